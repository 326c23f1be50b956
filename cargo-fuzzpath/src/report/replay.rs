//! What came of running a target's stored inputs.

use super::failure::{self, KEEP, REPRODUCE};
use super::output::Output;
use super::{input, json, place};
use crate::analyses::inventory::Row;
use crate::analyses::replay::{Remark, Totals};
use crate::analyses::standing::Standing;
use crate::base::steps::format::is_text;
use crate::base::units::counted;
use crate::base::{log, text};
use crate::common::escape::harmless;
use crate::common::failure::Failure;
use crate::common::texts;
use crate::launch::may_be_text;
use crate::launch::Invocation;
use crate::project::store::originals;
use crate::project::store::values::{Form, Record};
use crate::project::Target;
use console::style;
use serde_json::json;
use std::path::Path;

/// How many lines of an old or a new value a warning shows.
const SHOWN_LINES: usize = 12;

/// How many files with one failure are named.
const SHOWN_FILES: usize = 3;

/// The report on one target's files, which grows as they run.
pub struct Report<'a> {
    out: Output,
    target: Target<'a>,
    /// How many of its files fail without failing the command.
    excused: u64,
}

impl<'a> Report<'a> {
    /// One that has said nothing yet.
    pub fn new(out: Output, target: Target<'a>) -> Self {
        Self { out, target, excused: 0 }
    }

    /// Tells of a file that fails, which has just joined this row. Only the first that counts gets a report, and a few
    /// more a line.
    pub fn add_failure(
        &mut self,
        invocation: &Invocation,
        failure: &Failure,
        standing: &Standing,
        row: &Row,
    ) {
        let (out, target) = (self.out, invocation.target);
        out.object("failure", json::standing_failure(invocation, failure, standing));
        self.excused += u64::from(!standing.counts());
        let is_original = failure
            .file
            .as_ref()
            .is_some_and(|it| it.starts_with(originals::folder(&target.artifacts())));
        let own = row.specimens.iter().filter(|it| it.standing.counts());
        match (own.clone().count(), own.filter(|it| it.way.target.name == target.name).count()) {
            _ if !standing.counts() => {}
            (1, _) => {
                failure::describe_briefly(out, invocation, failure);
                let is_kept = failure
                    .file
                    .as_ref()
                    .is_some_and(|file| file.starts_with(target.regressions()));
                failure::file_and_commands(
                    out,
                    invocation,
                    failure,
                    &[REPRODUCE, KEEP][..if is_kept { 1 } else { 2 }],
                );
                out.line("");
            }
            (all, own) if all == own && all <= SHOWN_FILES && !is_original => {
                let file = failure.file.as_deref().map(text::path).unwrap_or_default();
                out.line(format_args!(
                    "{} {file}: {}",
                    style("FAILED:").red().bold(),
                    place::headline(target, failure)
                ));
            }
            _ => {}
        }
    }

    /// How many of its files fail the command.
    pub fn failed(&self, totals: Totals) -> u64 {
        totals.failed + totals.disarmed - self.excused
    }

    /// Prints the verdict.
    pub fn finish(self, totals: Totals) {
        let (failed, Self { out, target, excused }) = (self.failed(totals), self);
        let Totals { files, rejected, changed, is_incomplete, .. } = totals;
        out.object(
            "tested",
            json!({
                "package": target.project.package,
                "target": target.name,
                "files": files,
                "failed": failed,
                "excused": excused,
                "rejected": rejected,
                "changed": changed,
                "is_complete": !is_incomplete,
            }),
        );
        let verdict = match (files, failed) {
            (0, _) if is_incomplete => "no file ran".to_owned(),
            (0, _) => "no seeds, corpus or saved failures to run".to_owned(),
            (_, 0) => format!("{} passed", counted(files - excused, "file")),
            _ => format!("{failed} of {} failed", counted(files, "file")),
        };
        let asides = [
            (excused, "with a known or old failure"),
            (rejected, "rejected by the target"),
            (changed, "with a changed value"),
        ];
        let asides = asides.iter().filter(|(count, _)| *count > 0);
        let asides: String = asides.map(|(count, what)| format!(", {count} {what}")).collect();
        let rest = if is_incomplete && files > 0 { "; not all could be run" } else { "" };
        out.line(format_args!("{}: {verdict}{asides}{rest}", harmless(&target.label())));
    }
}

/// Tells of a file that was run in this way, unless it simply passes or fails.
pub fn remark(out: Output, invocation: &Invocation, remark: Remark) {
    let target = invocation.target;
    match remark {
        Remark::Failed(_) | Remark::Passed(_) => {}
        Remark::Skipped { file, steps, problems } => input::warn_of_skipped(file, steps, problems),
        Remark::Changed { file, record, now } => {
            warn_of_change(file, record, now);
            let new = now.filter(|now| now.form != Form::Bytes).map(|it| &it.value);
            let (target, file) = (target.name, json::path(file));
            let fields = json!({"target": target, "file": file, "old": record.value, "new": new});
            out.object("changed_value", fields);
        }
        Remark::Disarmed { file } => {
            let keep = invocation.command("keep", file);
            let advice = match may_be_text(file) || std::fs::read(file).is_ok_and(|it| is_text(&it))
            {
                true => texts::MEND.to_owned(),
                false => format!("Fuzz for a new input, or accept the new meaning:\n    {keep}"),
            };
            out.line(format_args!(
                "{} {}: it no longer means what it meant\n{advice}",
                style("FAILED:").red().bold(),
                text::path(file)
            ));
            let fields = json!({"target": target.name, "file": json::path(file), "keep": keep});
            out.object("disarmed", fields);
        }
        Remark::Unrun(error) => {
            out.error(&error.context(format!("cannot test all of `{}`", target.label())))
        }
    }
}

fn warn_of_change(file: &Path, record: &Record, now: Option<&Record>) {
    let excerpt = |value: &str| {
        let cut = value.lines().nth(SHOWN_LINES).map(|_| "…");
        let lines = value.lines().take(SHOWN_LINES).chain(cut);
        lines
            .map(|line| format!("\n    {}", console::truncate_str(line, 200, "…")))
            .collect::<String>()
    };
    let new = match now {
        Some(Record { form: Form::Bytes, .. }) => " plain bytes".to_owned(),
        Some(now) => excerpt(&now.value),
        None => " nothing: the bytes do not decode".to_owned(),
    };
    let old = match record.form {
        Form::Bytes => " plain bytes".to_owned(),
        _ => excerpt(&record.value),
    };
    log::warning(&format!(
        "{} now decodes to another value, so it may no longer test its failure\n  \
         Saved as:{old}\n  Now:{new}",
        text::path(file)
    ));
}
