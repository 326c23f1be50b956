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
