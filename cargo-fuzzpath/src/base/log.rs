//! Notes and warnings, on standard error.

use crate::common::escape::harmless;
use console::style;
use std::io::Write;

/// Prints a line of progress.
pub fn note(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Prints what went wrong without stopping the command.
pub fn warning(message: &str) {
    note(format_args!("{}: {}", style("warning").yellow().bold().for_stderr(), harmless(message)));
}

/// The same, unless this command has given that warning already.
pub fn warning_once(message: &str) {
    static GIVEN: std::sync::Mutex<Vec<String>> = std::sync::Mutex::new(Vec::new());
    if let Some(mut given) = GIVEN.lock().ok().filter(|given| given.iter().all(|it| it != message))
    {
        given.push(message.to_owned());
        warning(message);
    }
}
