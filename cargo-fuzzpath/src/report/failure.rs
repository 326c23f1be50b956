//! The report of a failure: what a person needs, in the order that they need it.

use super::output::Output;
use super::{cause, input, json, place, timeline};
use crate::analyses::explain::Diagnosis;
use crate::analyses::standing::Standing;
use crate::base::text;
use crate::base::units::{counted, grouped};
use crate::common::escape::harmless;
use crate::common::failure::{Confirmation, Failure, Frame};
use crate::common::history;
use crate::launch::Invocation;
use crate::project::Target;
use console::style;

const SHOWN_BYTES: usize = 512;
const SHOWN_LINES: usize = 60;
const SHOWN_FRAMES: usize = 16;
const BRIEF_FRAMES: usize = 3;

/// A command that a report suggests for a failing input.
pub(super) struct NextStep {
    label: &'static str,
    verb: &'static str,
}

/// Runs it again.
pub(super) const REPRODUCE: NextStep = NextStep { label: "Reproduce", verb: "run" };
/// Shrinks it.
pub(super) const MINIMIZE: NextStep = NextStep { label: "Minimize", verb: "tmin" };
/// Makes it a regression.
pub(super) const KEEP: NextStep = NextStep { label: "Keep", verb: "keep" };
const EXPLAIN: NextStep = NextStep { label: "Explain", verb: "explain" };
const DEBUG: NextStep = NextStep { label: "Debug", verb: "run --debugger gdb" };

/// Reports a failure in full, with its input as it was found.
pub fn found(out: Output, invocation: &Invocation, failure: &Failure, standing: &Standing) {
    out.object("failure", json::standing_failure(invocation, failure, standing));
    if standing.is_new == Some(false) {
        return old(out, invocation, failure);
    }
    describe(out, invocation, failure, None);
    let is_flaky = failure.confirmation == Confirmation::NotReproduced;
    let steps: &[NextStep] = if is_flaky { &[REPRODUCE] } else { &[REPRODUCE, MINIMIZE] };
    next_steps(out, invocation, failure, steps);
}

/// Tells in one line of a failure that an earlier revision has too.
pub(super) fn old(out: Output, invocation: &Invocation, failure: &Failure) {
    let file = failure.file.as_ref().map(|file| format!(" ({})", text::path(file)));
    out.line(format_args!(
        "Not new: {}{}",
        place::headline(invocation.target, failure),
        file.unwrap_or_default()
    ));
}

/// Reports, in brief, a failure that an earlier search reported in full.
pub(super) fn recalled(
    out: Output,
    invocation: &Invocation,
    failure: &Failure,
    standing: &Standing,
) {
    out.object("failure", json::standing_failure(invocation, failure, standing));
    if standing.is_new == Some(false) {
        return old(out, invocation, failure);
    }
    out.line(format_args!("\nStill fails: {}", place::headline(invocation.target, failure)));
    next_steps(out, invocation, failure, &[REPRODUCE]);
}

/// Prints the failure, its input, its backtrace and its output.
pub(super) fn describe(
    out: Output,
    invocation: &Invocation,
    failure: &Failure,
    diagnosis: Option<&Diagnosis>,
) {
    describe_with(out, invocation, failure, (diagnosis, SHOWN_FRAMES));
}

/// The same for one of many, with only the top of its backtrace.
pub(super) fn describe_briefly(out: Output, invocation: &Invocation, failure: &Failure) {
    describe_with(out, invocation, failure, (None, BRIEF_FRAMES));
}

fn describe_with(
    out: Output,
    invocation: &Invocation,
    failure: &Failure,
    (diagnosis, most_frames): (Option<&Diagnosis>, usize),
) {
    out.line(format_args!(
        "\n{} {}",
        style("FAILED:").red().bold(),
        style(place::headline(invocation.target, failure)).bold()
    ));
    block(out, &failure.message);
    if let Some(scaling) = &failure.scaling {
        block(
            out,
            &format!(
                "{scaling}\nIf real inputs cannot be so long, give their limit with --max-len."
            ),
        );
    }
    if let Some((number, line)) =
        failure.location.as_ref().and_then(|at| place::source_line(invocation.target, at))
    {
        out.line(format_args!(
            "\n    {} {}",
            style(format!("{number} |")).dim(),
            harmless(line.trim())
        ));
    }
    cause::print_brief(out, invocation.target, failure, diagnosis);
    if failure.confirmation != Confirmation::Growth {
        if let Some(entries) = history::parse(&failure.input.bytes) {
            earlier_inputs(out, failure, &entries);
        } else if let Some(steps) = failure.input.timeline() {
            heading(out, &timeline::heading(steps));
            timeline::print(out, steps);
        } else {
            heading(out, &format!("Input, {}:", counted(failure.input.bytes.len() as u64, "byte")));
            block(out, &input::value(&failure.input, SHOWN_BYTES));
        }
        backtrace(out, invocation.target, &failure.frames, most_frames);
    }
    if !failure.output.trim().is_empty() {
        heading(out, "Output:");
        let lines: Vec<&str> = failure.output.trim_end().lines().collect();
        lines[lines.len().saturating_sub(2 * SHOWN_LINES)..]
            .iter()
            .for_each(|line| out.line(format_args!("    {}", harmless(line))));
    }
    out.line("");
    if let Some(caveat) = caveat(failure.confirmation) {
        out.line(format_args!("{}\n", style(caveat).yellow()));
    }
}

/// Prints where the input is, the commands for these steps, and those to look into it.
pub(super) fn next_steps(
    out: Output,
    invocation: &Invocation,
    failure: &Failure,
    steps: &[NextStep],
) {
    let comes_back = failure.confirmation != Confirmation::NotReproduced;
    let is_one_input = history::parse(&failure.input.bytes).is_none();
    let is_native = invocation.options.build.foreign_architecture().is_none();
    let more = [(&EXPLAIN, comes_back && is_one_input), (&DEBUG, comes_back && is_native)];
    let more = more.into_iter().filter_map(|(step, is_of_use)| is_of_use.then_some(step));
    file_and_commands(out, invocation, failure, steps.iter().chain(more));
}

/// Prints where the input is, and the commands for just these steps.
pub(super) fn file_and_commands<'a>(
    out: Output,
    invocation: &Invocation,
    failure: &Failure,
    steps: impl IntoIterator<Item = &'a NextStep>,
) {
    match &failure.file {
        Some(file) => {
            out.line(format_args!("{:<11}{}", "File:", text::path(file)));
            commands(out, invocation, failure, steps);
        }
        None if failure.confirmation == Confirmation::Growth => {}
        None => out.line(format_args!(
            "The input could not be saved. In full, it is:\n{}",
            input::literal(&failure.input.bytes, usize::MAX)
        )),
    }
}

/// Prints the commands for these steps, if the input has a file.
pub(super) fn commands<'a>(
    out: Output,
    invocation: &Invocation,
    failure: &Failure,
    steps: impl IntoIterator<Item = &'a NextStep>,
) {
    let Some(file) = &failure.file else { return };
    for NextStep { label, verb } in steps {
        out.line(format_args!("{:<11}{}", format!("{label}:"), invocation.command(verb, file)));
    }
}

/// Prints the inputs of a failure that needs several.
fn earlier_inputs(out: Output, failure: &Failure, entries: &[history::Entry]) {
    let runs = counted(history::count(entries), "input");
    heading(
        out,
        &format!("Alone, the input did not reproduce this. It needs {runs} in one process:"),
    );
    for (times, input) in &failure.history {
        let times =
            if *times > 1 { format!("  ({} times)", grouped(*times)) } else { String::new() };
        block(out, &(input::value(input, SHOWN_BYTES) + &times));
    }
    if let more @ 1.. = entries.len() - failure.history.len() {
        out.line(format_args!("    … {more} more"));
    }
}

pub(super) fn caveat(confirmation: Confirmation) -> Option<&'static str> {
    Some(match confirmation {
        Confirmation::Reproduced => return None,
        Confirmation::Differed => "Alone in a fresh process, this input failed in another way.",
        Confirmation::NotReproduced => {
            "This failure did not reproduce when the input ran alone in a fresh process.\n\
             Nor did it after the earlier inputs. It may depend on timing or on randomness."
        }
        Confirmation::Growth => {
            "Memory grew over many runs, and no single input is to blame.\n\
             Look for a leak or an unbounded cache, or raise --memory-limit."
        }
        Confirmation::Unchecked => "This failure was not confirmed in a fresh process.",
    })
}

fn backtrace(out: Output, target: Target, frames: &[Frame], most: usize) {
    if frames.is_empty() {
        return;
    }
    heading(out, "Backtrace:");
    let repeats: Vec<&[Frame]> = frames.chunk_by(|a, b| a == b).collect();
    for same in repeats.iter().take(most) {
        let times = if same.len() > 1 { " (recursing)" } else { "" };
        out.line(format_args!("    {}{times}", place::site(target, &same[0])));
    }
    if repeats.len() > most {
        out.line("    …");
    }
}

pub(super) fn heading(out: Output, title: &str) {
    out.line(format_args!("\n{}", style(title).bold()));
}

pub(super) fn block(out: Output, text: &str) {
    for line in text.lines().take(SHOWN_LINES) {
        out.line(format_args!(
            "    {}",
            console::truncate_str(&harmless(line), 4 * SHOWN_BYTES + 8, " …")
        ));
    }
    if let more @ 1.. = text.lines().count().saturating_sub(SHOWN_LINES) {
        out.line(format_args!("    … {} more", counted(more as u64, "line")));
    }
}
