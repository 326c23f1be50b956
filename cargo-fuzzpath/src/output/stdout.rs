//! Results and errors as text.

use crate::base::escape::harmless;
use crate::base::log;
use console::style;
use serde_json::json;
use std::io::Write;

/// Prints a line of the result, unless that is in JSON. A reader that has left, as `head` does, is
/// no error.
pub fn result(line: impl std::fmt::Display) {
    if !crate::output::json::is_on() {
        let _ = writeln!(std::io::stdout(), "{line}");
    }
}

/// Prints an error's causes on one line. The later lines of each, which say what to do, follow.
pub fn error(error: &anyhow::Error) {
    let messages: Vec<String> =
        error.chain().map(|cause| harmless(cause.to_string().trim_end())).collect();
    let (causes, steps): (Vec<&str>, Vec<&str>) =
        messages.iter().map(|text| text.split_once('\n').unwrap_or((text, ""))).unzip();
    log::note(format_args!("{}: {}", style("error").red().bold().for_stderr(), causes.join(": ")));
    steps
        .iter()
        .rev()
        .flat_map(|step| step.lines())
        .for_each(|line| log::note(format_args!("  {line}")));
    let help: Vec<&str> = steps.into_iter().rev().filter(|step| !step.is_empty()).collect();
    crate::output::json::result(
        "error",
        json!({"message": causes.join(": "), "help": help.join("\n")}),
    );
}
