//! One input: what it decodes to, and how its run ended if that was no failure.

use super::output::Output;
use super::{json, timeline};
use crate::base::units::counted;
use crate::base::{log, text};
use crate::common::escape::harmless;
use crate::common::failure::Input;
use crate::common::history;
use crate::project::Target;
use serde_json::json;
use std::path::Path;

/// Prints what an input decodes to, in full.
pub fn decoded(out: Output, target: Target, input: &Input) {
    let steps = input.timeline().map(|timeline| &timeline.steps);
    out.object(
        "decoded",
        json!({"target": target.name, "input": json::input(input), "steps": steps}),
    );
    out.line(harmless(&value(input, usize::MAX)));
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

/// Warns that a stored timeline has lost some of its steps to an edit of the target.
pub fn warn_of_skipped(file: &Path, steps: u64) {
    log::warning(&format!(
        "{}: skipped {} of a kind that the target no longer has, so it may no longer test its failure\n  \
         If a step was renamed, give it its old name back, or fuzz for a new input.",
        text::path(file),
        counted(steps, "step")
    ));
}

/// An input as its target sees it. Raw bytes are cut after `most_bytes`.
pub(super) fn value(input: &Input, most_bytes: usize) -> String {
    let program = input.timeline().map(|it| match it.steps.is_empty() {
        true => "(no steps)".to_owned(),
        false => timeline::listing(&it.steps).join("\n"),
    });
    program
        .or_else(|| input.debug().map(String::from))
        .unwrap_or_else(|| bytes(history::last(&input.bytes), most_bytes))
}

/// Bytes as a literal, cut after `most`.
pub(super) fn bytes(bytes: &[u8], most: usize) -> String {
    let shown = &bytes[..bytes.len().min(most)];
    format!("b\"{}\"{}", shown.escape_ascii(), if shown.len() < bytes.len() { " …" } else { "" })
}
