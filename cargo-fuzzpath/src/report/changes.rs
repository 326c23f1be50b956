//! What a command has found out about the changes since a revision.

use super::json;
use super::output::Output;
use crate::analyses::coverage::Reach;
use crate::analyses::inventory::{Row, State};
use crate::base::units::counted;
use crate::base::{disk, text};
use crate::common::escape::harmless;
use crate::project::revision::Revision;
use serde_json::{json, Value};
use std::path::{Path, PathBuf};

/// How many stretches of lines and how many files are listed.
pub(super) const MOST_LISTED: usize = 30;

/// That.
pub struct Findings<'a> {
    pub revision: &'a Revision,
    /// Whether a build of it was needed, and failed.
    pub is_broken: bool,
    /// There is none if the lines could not be counted.
    pub reach: Option<Reach>,
}

/// A file and some of its lines, in order.
pub(super) fn stretch(file: &Path, lines: &[usize]) -> String {
    let last = lines[1..].last().map(|last| format!("-{last}"));
    format!("{}:{}{}", text::path(file), lines[0], last.unwrap_or_default())
}

impl Findings<'_> {
    /// How many failures are new.
    pub(super) fn verdict(&self, rows: &[Row]) -> String {
        let (name, new) =
            (harmless(&self.revision.name), rows.iter().filter(|row| row.counts()).count() as u64);
        let old = rows.iter().filter(|row| row.state() == State::Open && !row.counts()).count();
        let start =
            if new == 0 { "No new failure".to_owned() } else { counted(new, "new failure") };
        let old = (old > 0).then(|| format!(", and {old} that it has too"));
        let doubt =
            if self.is_broken { " It does not build, so every failure counts as new." } else { "" };
        format!("{start} since {name}{}.{doubt}", old.unwrap_or_default())
    }

    /// How many changed lines were reached.
    pub(super) fn coverage(&self) -> String {
        let name = harmless(&self.revision.name);
        match self.reach.as_ref().map(|it| (it.reached, it.total())) {
            None => format!(
                "It is not known which of the lines that changed since {name} were reached."
            ),
            Some((_, 0)) => format!("No line of code in a target has changed since {name}."),
            Some((reached, total)) => format!(
                "Inputs reached {reached} of the {} of code that changed since {name}.",
                counted(total as u64, "line")
            ),
        }
    }

    /// Prints the lines, and then the verdict on these failures if the command looks for any.
    pub fn print(&self, out: Output, rows: Option<&[Row]>) {
        out.line(format_args!("\n{}", self.coverage()));
        let (missed, outside) =
            self.reach.as_ref().map_or((&[][..], &[][..]), |it| (&it.missed, &it.outside));
        let first_line = |(file, lines): &(PathBuf, Vec<usize>)| {
            let source = disk::read_text(file).unwrap_or_default();
            let line = harmless(source.lines().nth(lines[0] - 1).unwrap_or_default().trim());
            format!("{}  {}", stretch(file, lines), console::truncate_str(&line, 80, "…"))
        };
        list(out, "No input reached these:", missed.iter().map(first_line).collect());
        list(
            out,
            "These changed files are part of no target:",
            outside.iter().map(|it| text::path(it)).collect(),
        );
        rows.inspect(|rows| out.line(console::style(self.verdict(rows)).bold()));
        let missed =
            missed.iter().map(|(file, lines)| json!({"file": json::path(file), "lines": lines}));
        out.object(
            "changes",
            json!({
                "since": self.revision.name,
                "commit": self.revision.commit(),
                "is_broken": self.is_broken,
                "lines": self.reach.as_ref().map(|it| json!({"covered": it.reached, "total": it.total()})),
                "missed": missed.collect::<Value>(),
                "outside": outside.iter().map(|it| json::path(it)).collect::<Value>(),
            }),
        );
    }
}

fn list(out: Output, heading: &str, lines: Vec<String>) {
    lines.first().inspect(|_| out.line(heading));
    lines.iter().take(MOST_LISTED).for_each(|line| out.line(format_args!("    {line}")));
    if let more @ 1.. = lines.len().saturating_sub(MOST_LISTED) {
        out.line(format_args!("    … {more} more, which --json lists"));
    }
}
