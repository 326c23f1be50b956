//! Where in the source something happened, in words.

use crate::base::escape::harmless;
use crate::base::events::{Finding, Frame};
use crate::base::text;
use crate::project::Target;

/// A failure's kind and place.
pub fn headline(target: Target, finding: &Finding) -> String {
    let at = finding.location.as_ref().map(|at| format!(" at {}", position(target, at)));
    format!("{}{}", finding.kind, at.unwrap_or_default())
}

/// A frame's function and place.
pub fn site(target: Target, frame: &Frame) -> String {
    // The name that `fuzz_target!` gives to its body means nothing to its author.
    let function = frame.function.replace("_::__libfuzzer_sys_run", "fuzz_target!");
    format!("{} at {}", harmless(&function), position(target, frame))
}

/// A file, line and column, as short as they can be from the current folder.
fn position(target: Target, frame: &Frame) -> String {
    let column = if frame.column > 0 { format!(":{}", frame.column) } else { String::new() };
    format!("{}:{}{column}", text::path(&target.project.source_file(&frame.file)), frame.line)
}

/// A frame's line of source, and its number.
pub fn source_line(target: Target, at: &Frame) -> Option<(u32, String)> {
    let source = std::fs::read_to_string(target.project.source_file(&at.file)).ok()?;
    Some((
        at.line,
        source.lines().nth(at.line.checked_sub(1)? as usize)?.chars().take(200).collect(),
    ))
}
