//! What came of minimizing.

use super::failure::{self, MINIMIZE, REPRODUCE};
use super::output::Output;
use super::{cause, json, place, timeline};
use crate::analyses::explain::Diagnosis;
use crate::analyses::standing::Standing;
use crate::base::text;
use crate::base::units::{counted, grouped};
use crate::common::events::Minimized;
use crate::launch::Invocation;
use serde_json::{json, Value};
use std::path::Path;

/// Reports on a file that the user named. It `is_unchanged` if the result has the same bytes.
pub fn file(out: Output, invocation: &Invocation, minimized: &Minimized, is_unchanged: bool) {
    if minimized.is_finished && is_unchanged {
        out.line("No simpler input gives the same failure.");
    }
    print(out, invocation, minimized, None, None);
    out.object("minimized", as_json(invocation, minimized));
}

/// Reports a failure that a search found and minimized.
pub(super) fn failure(
    out: Output,
    invocation: &Invocation,
    minimized: &Minimized,
    original: &Path,
    diagnosis: Option<&Diagnosis>,
    standing: &Standing,
) {
    let mut fields = json::standing_failure(invocation, &minimized.failure, standing);
    fields["original"] = json::path(original);
    fields["causes"] = cause::as_json(invocation.target, diagnosis);
    out.object("failure", fields);
    match standing.is_new {
        Some(false) => failure::old(out, invocation, &minimized.failure),
        _ => print(out, invocation, minimized, Some(original), diagnosis),
    }
}

/// Prints the result, what else was met, and the next steps.
fn print(
    out: Output,
    invocation: &Invocation,
    minimized: &Minimized,
    original: Option<&Path>,
    diagnosis: Option<&Diagnosis>,
) {
    let Minimized { from_len, runs, failure, .. } = minimized;
    let (from, to) = match &minimized.shrinking {
        Some(shrinking) => (shrinking.from_steps, counted(shrinking.to_steps, "step")),
        None => (*from_len, counted(failure.input.bytes.len() as u64, "byte")),
    };
    let runs = counted(*runs, "run");
    let caveat =
        if minimized.is_finished { "" } else { " Stopped early: this is the best so far." };
    match failure.history.is_empty() {
        true => {
            out.line(format_args!("Minimized from {} to {to} in {runs}.{caveat}", grouped(from)))
        }
        false => out.line(format_args!("Minimized in {runs}.{caveat}")),
    }
    minimized.shrinking.iter().for_each(|shrinking| timeline::print_methods(out, shrinking));
    failure::describe(out, invocation, failure, diagnosis);
    if let Some((failures, runs)) = minimized.flaky {
        let share = 100 * failures / runs.max(1);
        out.line(format_args!(
            "This failure is flaky: it came back in {failures} of {runs} runs ({share}%).\n"
        ));
    }
    for other in &minimized.others {
        let Some(file) = &other.file else { continue };
        out.line(format_args!(
            "Another failure was met on the way: {}\n    saved as {}\n",
            place::headline(invocation.target, other),
            text::path(file)
        ));
    }
    if let count @ 1.. = minimized.others.iter().filter(|it| it.file.is_none()).count() {
        out.line(format_args!(
            "Met on the way and not saved: {}. Only `hunt` can tell a bug from a precondition.\n",
            counted(count as u64, "other failure")
        ));
    }
    let is_done = minimized.is_finished && original.is_none();
    failure::next_steps(
        out,
        invocation,
        failure,
        if is_done { &[REPRODUCE] } else { &[REPRODUCE, MINIMIZE] },
    );
    if let Some(original) = original {
        out.line(format_args!("{:<11}{}", "Original:", text::path(original)));
    }
}

fn as_json(invocation: &Invocation, minimized: &Minimized) -> Value {
    let mut result = json::failure(invocation, &minimized.failure);
    result["from_length"] = json!(minimized.from_len);
    result["runs"] = json!(minimized.runs);
    result["is_finished"] = json!(minimized.is_finished);
    result["flaky"] =
        json!(minimized.flaky.map(|(failures, runs)| json!({"failures": failures, "runs": runs})));
    result["others"] =
        minimized.others.iter().map(|other| json::failure(invocation, other)).collect();
    if let Some(shrinking) = &minimized.shrinking {
        result["from_steps"] = json!(shrinking.from_steps);
        result["methods"] = timeline::methods_as_json(shrinking);
    }
    result
}
