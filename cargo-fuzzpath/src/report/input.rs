//! One input: what it decodes to, and how its run ended if that was no failure.

use super::json;
use super::output::Output;
use crate::base::steps;
use crate::base::units::{counted, grouped};
use crate::base::{log, text};
use crate::common::escape::harmless;
use crate::common::events::Sample;
use crate::common::failure::Input;
use crate::common::history;
use crate::common::repeats::{self, Part};
use crate::common::timeline::Problem;
use crate::launch;
use crate::project::Target;
use serde_json::{json, Value};
use std::path::Path;

/// Names the file whose value follows. A `.value` file may start with such a comment.
pub fn heading(out: Output, file: &Path) {
    out.line(format_args!("// {}", text::path(file)));
}

/// Prints what an input decodes to, in full.
pub fn decoded(out: Output, target: Target, file: &Path, input: &Input) {
    let mut fields = as_json(target, input);
    fields["file"] = json::path(file);
    out.object("decoded", fields);
    out.line(in_full(input));
}

/// Prints an input that a search ran.
pub fn sample(out: Output, target: Target, sample: &Sample, input: &Input) {
    let mut fields = as_json(target, input);
    (fields["run"], fields["is_rejected"]) = (json!(sample.run), json!(sample.is_rejected));
    out.object("sample", fields);
    let remark = match sample.is_rejected {
        true if input.is_undecodable() => ": rejected, since it does not decode",
        true => ": rejected by the target",
        false => "",
    };
    out.line(format_args!("// run {}{remark}\n{}", grouped(sample.run), in_full(input)));
}

fn as_json(target: Target, input: &Input) -> Value {
    let steps = input.timeline().map(|timeline| &timeline.steps);
    let text = input.timeline().map(|_| in_full(input) + "\n");
    json!({"target": target.name, "input": json::input(input), "steps": steps, "text": text})
}

fn in_full(input: &Input) -> String {
    if let Some(timeline) = input.timeline() {
        return harmless(
            steps::text(timeline.spelt.as_ref().unwrap_or(&timeline.steps)).trim_end(),
        );
    }
    harmless(&meaning(input).unwrap_or_else(|| literal(history::last(&input.bytes), usize::MAX)))
}

/// Says that a file ran without a failure.
pub fn passed(out: Output, target: Target, file: &Path, is_rejected: bool) {
    let verdict = if is_rejected { "rejected by the target" } else { "passed" };
    out.line(format_args!("{}: {verdict}", text::path(file)));
    out.object(
        "passed",
        json!({"target": target.name, "file": json::path(file), "is_rejected": is_rejected}),
    );
}

/// Warns that a stored timeline has lost some of its steps to an edit of the target, or that a text was not followed.
pub fn warn_of_skipped(file: &Path, steps: u64, problems: &[Problem]) {
    problems
        .iter()
        .for_each(|it| log::warning_once(&format!("{}:{}", text::path(file), launch::wording(it))));
    if steps == 0 {
        return;
    }
    log::warning(&format!(
        "{}: skipped {} of a kind that the target no longer has, so it may no longer test its failure\n  \
         If a step was renamed, give it its old name back, or fuzz for a new input.",
        text::path(file),
        counted(steps, "step")
    ));
}

/// The steps or the value of an input that its target does not take as raw bytes.
fn meaning(input: &Input) -> Option<String> {
    let program = input.timeline().map(|it| match it.steps.is_empty() {
        true => "(no steps)".to_owned(),
        false => steps::listing(&it.steps).join("\n"),
    });
    program.or_else(|| input.debug().map(String::from))
}

/// An input as its target sees it, for a report. A long repetition in bytes or in text is a piece and a count,
/// and the rest is cut after `most_bytes`.
pub(super) fn value(input: &Input, most_bytes: usize) -> String {
    let parts = repeats::fold(history::last(&input.bytes));
    let is_text =
        |debug: &String| str::from_utf8(&input.bytes).is_ok_and(|it| format!("{it:?}") == *debug);
    if let Some(meaning) =
        meaning(input).filter(|it| !is_text(it) || parts.iter().all(|it| it.times == 1))
    {
        return meaning;
    }
    let (mut terms, mut room) = (Vec::new(), most_bytes);
    for Part { piece, times } in &parts {
        let count = (*times > 1).then(|| format!(" × {}", grouped(*times as u64)));
        terms.push(literal(piece, room) + &count.unwrap_or_default());
        let Some(left) = room.checked_sub(piece.len()) else { break };
        room = left;
    }
    if parts.is_empty() {
        return literal(&[], 0);
    }
    terms.join(" + ")
}

/// Bytes as a literal, cut after `most`.
pub(super) fn literal(bytes: &[u8], most: usize) -> String {
    let shown = &bytes[..bytes.len().min(most)];
    format!("b\"{}\"{}", shown.escape_ascii(), if shown.len() < bytes.len() { " …" } else { "" })
}
