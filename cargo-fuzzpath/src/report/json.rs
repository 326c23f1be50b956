//! The parts that several objects of `--json` share.
//!
//! Scripts read them, so a name that was released keeps its meaning.

use crate::base::events::{Confirmation, Finding, Frame, Input};
use crate::launch::Invocation;
use crate::project::Target;
use serde_json::{json, Value};
use std::path::Path;

/// A failure and its input, as every command describes one.
pub fn finding(invocation: &Invocation, finding: &Finding) -> Value {
    let confirmation = match finding.confirmation {
        Confirmation::Reproduced => "reproduced",
        Confirmation::Differed => "differed",
        Confirmation::NotReproduced => "not_reproduced",
        Confirmation::Growth => "growth",
        Confirmation::Unchecked => "unchecked",
    };
    let input = (finding.confirmation != Confirmation::Growth).then(|| input(&finding.input));
    json!({
        "package": invocation.target.project.package,
        "target": invocation.target.name,
        "kind": kind(finding),
        "message": finding.message,
        "location": finding.location.as_ref().map(|at| frame(invocation.target, at)),
        "backtrace": finding.frames.iter().map(|at| frame(invocation.target, at)).collect::<Value>(),
        "output": finding.output,
        "input": input,
        "steps": finding.input.timeline.as_ref().map(|timeline| &timeline.steps),
        "file": finding.file.as_deref().map(path),
        "confirmation": confirmation,
        "reproduce": finding.file.as_ref().map(|file| invocation.command("run", file)),
    })
}

/// A failure's kind, as one word.
pub fn kind(finding: &Finding) -> String {
    finding.kind.replace(' ', "_")
}

/// An input's bytes, and the value that they decode to.
pub fn input(input: &Input) -> Value {
    let hex: String = input.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    json!({"length": input.bytes.len(), "hex": hex, "value": input.debug})
}

/// A place in the source. A panic's location names no function.
pub fn frame(target: Target, frame: &Frame) -> Value {
    json!({
        "function": Some(&frame.function).filter(|name| !name.is_empty()),
        "file": path(&target.project.source_file(&frame.file)),
        "line": frame.line,
        "column": frame.column,
    })
}

/// A path that holds wherever the reader is.
pub fn path(path: &Path) -> Value {
    json!(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy())
}
