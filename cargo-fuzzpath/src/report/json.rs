//! The parts that several objects of `--json` share.
//!
//! Scripts read them, so a name that was released keeps its meaning.

use crate::analyses::inventory::State;
use crate::analyses::standing::Standing;
use crate::common::failure::{Confirmation, Failure, Frame, Input};
use crate::common::scaling::Scaling;
use crate::common::{history, repeats};
use crate::launch::Invocation;
use crate::project::Target;
use serde_json::{json, Value};
use std::path::Path;

/// A failure and its input, as every command describes one.
pub fn failure(invocation: &Invocation, failure: &Failure) -> Value {
    let entries = history::parse(&failure.input.bytes);
    let confirmation = match failure.confirmation {
        // This says what the input did alone.
        Confirmation::Reproduced if entries.is_some() => "not_reproduced",
        Confirmation::Reproduced => "reproduced",
        Confirmation::Differed => "differed",
        Confirmation::NotReproduced => "not_reproduced",
        Confirmation::Growth => "growth",
        Confirmation::Unchecked => "unchecked",
    };
    let input = (failure.confirmation != Confirmation::Growth).then(|| input(&failure.input));
    json!({
        "package": invocation.target.project.package,
        "target": invocation.target.name,
        "kind": kind(failure),
        "message": failure.message,
        "label": failure.label(),
        "sanitizer": if failure.is_from_twin { Some("address") } else { invocation.settings.sanitizer_name() },
        "scaling": failure.scaling.as_ref().map(scaling),
        "location": failure.location.as_ref().map(|at| frame(invocation.target, at)),
        "backtrace": failure.frames.iter().map(|at| frame(invocation.target, at)).collect::<Value>(),
        "output": failure.output,
        "input": input,
        "steps": failure.input.timeline().map(|timeline| &timeline.steps),
        "history": entries.map(|entries| entries.iter().map(entry).collect::<Value>()),
        "file": failure.file.as_deref().map(path),
        "confirmation": confirmation,
        "reproduce": failure.file.as_ref().map(|file| invocation.command("run", file)),
    })
}

/// The same, with whether it fails the command.
pub fn standing_failure(invocation: &Invocation, own: &Failure, standing: &Standing) -> Value {
    let mut fields = failure(invocation, own);
    add_standing(&mut fields, standing);
    fields
}

/// Adds to a failure whether it fails the command.
pub fn add_standing(fields: &mut Value, standing: &Standing) {
    fields["state"] = json!(State::of(standing).name());
    (fields["known"], fields["is_new"]) = (json!(standing.known), json!(standing.is_new));
}

/// How a cost grows.
pub fn scaling(scaling: &Scaling) -> Value {
    let (of, unit) = scaling.names();
    json!({
        "of": of,
        "unit": unit,
        "degree": scaling.degree(),
        "pieces": scaling.pieces.iter().map(|piece| hex(piece)).collect::<Value>(),
        "samples": ([scaling.from, scaling.to].map(|(repeats, amount)| json!({"repeats": repeats, "amount": amount}))),
    })
}

fn entry(entry: &history::Entry) -> Value {
    json!({"times": entry.times, "length": entry.input.len(), "hex": hex(entry.input)})
}

/// Bytes as two digits each.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A failure's kind, as one word.
pub fn kind(failure: &Failure) -> String {
    failure.kind().name().replace(' ', "_")
}

/// The bytes of an input, or of a history's last, and the value that they decode to.
pub fn input(input: &Input) -> Value {
    let bytes = history::last(&input.bytes);
    let (parts, mut at) = (repeats::fold(bytes), 0);
    let repeats = parts.iter().filter_map(|part| {
        at += part.size();
        (part.times > 1)
            .then(|| json!({"at": at - part.size(), "hex": hex(&part.piece), "times": part.times}))
    });
    json!({"length": bytes.len(), "hex": hex(bytes), "value": input.debug(), "repeats": repeats.collect::<Value>()})
}

/// A place in the source. A panic's location names no function.
pub fn frame(target: Target, frame: &Frame) -> Value {
    json!({
        "function": Some(&frame.function).filter(|name| !name.is_empty()),
        "file": path(&target.project.source_file(frame.file.as_ref())),
        "line": frame.line,
        "column": frame.column,
    })
}

/// A path that holds wherever the reader is.
pub fn path(path: &Path) -> Value {
    json!(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy())
}
