//! What came of running a target's stored inputs.

use super::failure::{self, KEEP, MINIMIZE, REPRODUCE};
use super::output::Output;
use super::{input, json, place};
use crate::analyses::replay::{Remark, Totals};
use crate::base::units::counted;
use crate::base::{log, text};
use crate::common::escape::harmless;
use crate::common::failure::{Failure, Identity};
use crate::launch::Invocation;
use crate::project::store::values::{Form, Record};
use crate::project::Target;
use console::style;
use serde_json::json;
use std::path::Path;

/// How many lines of an old or a new value a warning shows.
const SHOWN_LINES: usize = 12;

/// The report on one target's files, which grows as they run.
pub struct Report<'a> {
    out: Output,
    target: Target<'a>,
    /// The failures that have been described in full.
    described: Vec<Identity>,
}

impl<'a> Report<'a> {
    /// One that has said nothing yet.
    pub fn new(out: Output, target: Target<'a>) -> Self {
        Self { out, target, described: Vec::new() }
    }

    /// Tells of a file that was run in this way.
    pub fn add(&mut self, invocation: &Invocation, remark: Remark) {
        let Self { out, target, .. } = *self;
        match remark {
            Remark::Failed(failure) => self.add_failure(invocation, failure),
            Remark::Skipped { file, steps } => input::warn_of_skipped(file, steps),
            Remark::Changed { file, record, now } => {
                warn_of_change(file, record, now);
                let new = now.filter(|now| now.form != Form::Bytes).map(|it| &it.value);
                let (target, file) = (target.name, json::path(file));
                let fields =
                    json!({"target": target, "file": file, "old": record.value, "new": new});
                out.object("changed_value", fields);
            }
            Remark::Disarmed { file } => {
                let keep = invocation.command("keep", file);
                out.line(format_args!(
                    "{} {}: it no longer means what it meant\n\
                     Fuzz for a new input, or accept the new meaning:\n    {keep}",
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

    /// Gives the first file with each failure a full report, and the others a line.
    fn add_failure(&mut self, invocation: &Invocation, failure: &Failure) {
        let out = self.out;
        out.object("failure", json::failure(invocation, failure));
        let headline = place::headline(invocation.target, failure);
        if !self.described.iter().any(|known| known.is_same_as(&failure.identity)) {
            self.described.push(failure.identity.clone());
            failure::describe(out, invocation, failure, None);
            let regressions = invocation.target.regressions();
            let is_kept = failure.file.as_ref().is_some_and(|file| file.starts_with(regressions));
            let steps = [REPRODUCE, MINIMIZE, KEEP];
            failure::next_steps(out, invocation, failure, &steps[..if is_kept { 2 } else { 3 }]);
            return out.line("");
        }
        let file = failure.file.as_deref().map(text::path).unwrap_or_default();
        out.line(format_args!("{} {file}: {headline}", style("FAILED:").red().bold()));
    }

    /// Prints the verdict.
    pub fn finish(self, totals: Totals) {
        let Self { out, target, .. } = self;
        let Totals { files, failed, rejected, changed, disarmed, is_incomplete } = totals;
        let failed = failed + disarmed;
        out.object(
            "tested",
            json!({
                "package": target.project.package,
                "target": target.name,
                "files": files,
                "failed": failed,
                "rejected": rejected,
                "changed": changed,
                "is_complete": !is_incomplete,
            }),
        );
        let verdict = match (files, failed) {
            (0, _) if is_incomplete => "no file ran".to_owned(),
            (0, _) => "no seeds, corpus or saved failures to run".to_owned(),
            (_, 0) => format!("{} passed", counted(files, "file")),
            _ => format!("{failed} of {} failed", counted(files, "file")),
        };
        let asides = [(rejected, "rejected by the target"), (changed, "with a changed value")];
        let asides = asides.iter().filter(|(count, _)| *count > 0);
        let asides: String = asides.map(|(count, what)| format!(", {count} {what}")).collect();
        let rest = if is_incomplete && files > 0 { "; not all could be run" } else { "" };
        out.line(format_args!("{}: {verdict}{asides}{rest}", harmless(&target.label())));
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
