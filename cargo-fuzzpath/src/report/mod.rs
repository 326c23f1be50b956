//! The report of a failure: what a person needs, in the order that they need it.

pub mod folding;
pub mod timeline;

use crate::base::escape::harmless;
use crate::base::events::{Confirmation, Finding, Frame, Input};
use crate::base::text;
use crate::base::units::counted;
use crate::launch::Launcher;
use crate::output::stdout::result;
use console::style;

const SHOWN_BYTES: usize = 512;
const SHOWN_LINES: usize = 60;
const SHOWN_FRAMES: usize = 16;

/// Prints the failure, its input, its backtrace and its output.
pub fn describe(launcher: &Launcher, finding: &Finding) {
    result(format_args!(
        "\n{} {}",
        style("FAILED:").red().bold(),
        style(headline(launcher, finding)).bold()
    ));
    block(&finding.message);
    if let Some((number, line)) = finding.location.as_ref().and_then(|at| source_line(launcher, at))
    {
        result(format_args!(
            "\n    {} {}",
            style(format!("{number} |")).dim(),
            harmless(line.trim())
        ));
    }
    if finding.confirmation != Confirmation::Growth {
        if let Some(steps) = &finding.input.timeline {
            heading(&timeline::heading(steps));
            timeline::print(steps);
        } else {
            heading(&format!("Input, {}:", counted(finding.input.bytes.len() as u64, "byte")));
            block(&value(&finding.input, SHOWN_BYTES));
        }
        backtrace(launcher, &finding.frames);
    }
    if !finding.output.trim().is_empty() {
        heading("Output:");
        let lines: Vec<&str> = finding.output.trim_end().lines().collect();
        lines[lines.len().saturating_sub(2 * SHOWN_LINES)..]
            .iter()
            .for_each(|line| result(format_args!("    {}", harmless(line))));
    }
    result("");
    if let Some(caveat) = caveat(finding.confirmation) {
        result(format_args!("{}\n", style(caveat).yellow()));
    }
}

/// A failure's kind and place.
pub fn headline(launcher: &Launcher, finding: &Finding) -> String {
    let at = finding.location.as_ref().map(|at| format!(" at {}", place(launcher, at)));
    format!("{}{}", finding.kind, at.unwrap_or_default())
}

/// Prints where the input is, and a command for each `(label, verb)`, and one to explain it.
pub fn next_steps(launcher: &Launcher, finding: &Finding, steps: &[(&str, &str)]) {
    match &finding.file {
        Some(file) => {
            result(format_args!("{:<11}{}", "File:", text::path(file)));
            let comes_back = finding.confirmation != Confirmation::NotReproduced;
            for (label, verb) in steps.iter().chain(comes_back.then_some(&("Explain", "explain"))) {
                result(format_args!(
                    "{:<11}{}",
                    format!("{label}:"),
                    launcher.invocation().command(verb, file)
                ));
            }
        }
        None if finding.confirmation == Confirmation::Growth => {}
        None => result(format_args!(
            "The input could not be saved. In full, it is:\n{}",
            bytes(&finding.input.bytes, usize::MAX)
        )),
    }
}

fn caveat(confirmation: Confirmation) -> Option<&'static str> {
    Some(match confirmation {
        Confirmation::Reproduced => return None,
        Confirmation::Differed => "Alone in a fresh process, this input failed in another way.",
        Confirmation::NotReproduced => {
            "This failure did not reproduce when the input ran alone in a fresh process.\n\
             It may depend on earlier inputs, on timing or on randomness."
        }
        Confirmation::Growth => {
            "Memory grew over many runs, and no single input is to blame.\n\
             Look for a leak or an unbounded cache, or raise --memory-limit."
        }
        Confirmation::Unchecked => "This failure was not confirmed in a fresh process.",
    })
}

/// An input as its target sees it. Raw bytes are cut after `most_bytes`.
pub fn value(input: &Input, most_bytes: usize) -> String {
    let program = input.timeline.as_ref().map(|it| match it.steps.is_empty() {
        true => "(no steps)".to_owned(),
        false => timeline::listing(&it.steps).join("\n"),
    });
    program.or_else(|| input.debug.clone()).unwrap_or_else(|| bytes(&input.bytes, most_bytes))
}

fn bytes(bytes: &[u8], most: usize) -> String {
    let shown = &bytes[..bytes.len().min(most)];
    format!("b\"{}\"{}", shown.escape_ascii(), if shown.len() < bytes.len() { " …" } else { "" })
}

fn backtrace(launcher: &Launcher, frames: &[Frame]) {
    if frames.is_empty() {
        return;
    }
    heading("Backtrace:");
    let repeats: Vec<&[Frame]> = frames.chunk_by(|a, b| a == b).collect();
    for same in repeats.iter().take(SHOWN_FRAMES) {
        let times = if same.len() > 1 { " (recursing)" } else { "" };
        result(format_args!("    {}{times}", site(launcher, &same[0])));
    }
    if repeats.len() > SHOWN_FRAMES {
        result("    …");
    }
}

/// A frame's function and place.
pub fn site(launcher: &Launcher, frame: &Frame) -> String {
    // The name that `fuzz_target!` gives to its body means nothing to its author.
    let function = frame.function.replace("_::__libfuzzer_sys_run", "fuzz_target!");
    format!("{} at {}", harmless(&function), place(launcher, frame))
}

/// A file, line and column, as short as they can be from the current folder.
fn place(launcher: &Launcher, frame: &Frame) -> String {
    let column = if frame.column > 0 { format!(":{}", frame.column) } else { String::new() };
    format!(
        "{}:{}{column}",
        text::path(&launcher.target().project.source_file(&frame.file)),
        frame.line
    )
}

/// A frame's line of source, and its number.
pub fn source_line(launcher: &Launcher, at: &Frame) -> Option<(u32, String)> {
    let source = std::fs::read_to_string(launcher.target().project.source_file(&at.file)).ok()?;
    Some((
        at.line,
        source.lines().nth(at.line.checked_sub(1)? as usize)?.chars().take(200).collect(),
    ))
}

fn heading(title: &str) {
    result(format_args!("\n{}", style(title).bold()));
}

fn block(text: &str) {
    for line in text.lines().take(SHOWN_LINES) {
        result(format_args!(
            "    {}",
            console::truncate_str(&harmless(line), 4 * SHOWN_BYTES + 8, " …")
        ));
    }
    if let more @ 1.. = text.lines().count().saturating_sub(SHOWN_LINES) {
        result(format_args!("    … {} more", counted(more as u64, "line")));
    }
}
