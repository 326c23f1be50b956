//! The output of `--json`: one object a line on standard output, in place of the text.
//!
//! Scripts read it, so a name that was released keeps its meaning.

use crate::base::escape;
use crate::base::events::{Confirmation, Finding, Frame, Input};
use crate::launch::Launcher;
use serde_json::{json, Value};
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_ON: AtomicBool = AtomicBool::new(false);

/// Turns `--json` on or off for the whole command.
pub fn set(is_on: bool) {
    IS_ON.store(is_on, Relaxed);
}

pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

pub fn stdout() -> crate::launch::Stdout {
    if is_on() {
        crate::launch::Stdout::ToStderr
    } else {
        crate::launch::Stdout::Inherit
    }
}

/// Under `--json`, prints the object `fields` with a `type` that says what it is.
pub fn result(kind: &str, mut fields: Value) {
    if is_on() {
        fields["type"] = json!(kind);
        let _ = writeln!(std::io::stdout(), "{}", escape::harmless_json(&fields.to_string()));
    }
}

/// A failure and its input, as every command describes one.
pub fn finding(launcher: &Launcher, finding: &Finding) -> Value {
    let confirmation = match finding.confirmation {
        Confirmation::Reproduced => "reproduced",
        Confirmation::Differed => "differed",
        Confirmation::NotReproduced => "not_reproduced",
        Confirmation::Growth => "growth",
        Confirmation::Unchecked => "unchecked",
    };
    let input = (finding.confirmation != Confirmation::Growth).then(|| input(&finding.input));
    json!({
        "package": launcher.target().project.package,
        "target": launcher.target().name,
        "kind": finding.kind.replace(' ', "_"),
        "message": finding.message,
        "location": finding.location.as_ref().map(|at| frame(launcher, at)),
        "backtrace": finding.frames.iter().map(|at| frame(launcher, at)).collect::<Value>(),
        "output": finding.output,
        "input": input,
        "steps": finding.input.timeline.as_ref().map(|timeline| &timeline.steps),
        "file": finding.file.as_deref().map(path),
        "confirmation": confirmation,
        "reproduce": finding.file.as_ref().map(|file| launcher.invocation().command("run", file)),
    })
}

/// An input's bytes, and the value that they decode to.
pub fn input(input: &Input) -> Value {
    let hex: String = input.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    json!({"length": input.bytes.len(), "hex": hex, "value": input.debug})
}

/// A place in the source. A panic's location names no function.
pub fn frame(launcher: &Launcher, frame: &Frame) -> Value {
    json!({
        "function": Some(&frame.function).filter(|name| !name.is_empty()),
        "file": path(&launcher.target().project.source_file(&frame.file)),
        "line": frame.line,
        "column": frame.column,
    })
}

/// A path that holds wherever the reader is.
pub fn path(path: &Path) -> Value {
    json!(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy())
}
