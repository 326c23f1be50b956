//! Where in the source something happened, in words.

use crate::base::text;
use crate::common::escape::harmless;
use crate::common::failure::{Failure, Frame, LABEL};
use crate::project::Target;

/// A failure's kind and place.
pub fn headline(target: Target, failure: &Failure) -> String {
    if let Some((start, _)) = failure.message.split_once(LABEL).filter(|_| target.is_comparison()) {
        return harmless(start.trim_end());
    }
    let at = failure.location.as_ref().map(|at| format!(" at {}", position(target, at)));
    let label = failure.label().map(|label| format!(" [{}]", harmless(label)));
    format!("{}{}{}", failure.kind().name(), at.unwrap_or_default(), label.unwrap_or_default())
}

/// A frame's function and place.
pub fn site(target: Target, frame: &Frame) -> String {
    match frame.function.is_empty() {
        true => position(target, frame),
        false => format!("{} at {}", function(frame), position(target, frame)),
    }
}

/// A frame's function.
pub fn function(frame: &Frame) -> String {
    // The name that `fuzz_target!` gives to its body means nothing to its author.
    harmless(&frame.function.replace("_::__libfuzzer_sys_run", "fuzz_target!"))
}

/// A file, line and column, as short as they can be from the current folder.
pub fn position(target: Target, frame: &Frame) -> String {
    let column = if frame.column > 0 { format!(":{}", frame.column) } else { String::new() };
    format!(
        "{}:{}{column}",
        text::path(&target.project.source_file(frame.file.as_ref())),
        frame.line
    )
}

/// A frame's line of source, and its number.
pub fn source_line(target: Target, at: &Frame) -> Option<(u32, String)> {
    let source = std::fs::read_to_string(target.project.source_file(at.file.as_ref())).ok()?;
    Some((
        at.line,
        source.lines().nth(at.line.checked_sub(1)? as usize)?.chars().take(200).collect(),
    ))
}
