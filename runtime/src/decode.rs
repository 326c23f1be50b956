//! What an input means to a typed target.

use crate::cage::{Cage, Ending, Limits, Output};
use crate::sys::files;
use crate::Result;
use std::sync::atomic::Ordering::Relaxed;

/// While this names a file, libfuzzer-sys writes the input's Debug value there and skips the body.
pub const DEBUG_PATH: &str = "RUST_LIBFUZZER_DEBUG_PATH";

/// An input as the target sees it.
#[derive(Debug, PartialEq)]
pub enum Value {
    /// The target takes raw bytes.
    Bytes,
    /// The `{:#?}` of the target's argument.
    Typed(String),
    /// The input is too short for the type, or decoding it fails.
    Undecodable,
}

/// Decodes `input` in a process of its own, since libfuzzer-sys reads its switch only once.
pub fn decode(input: &[u8], limits: Limits) -> Result<Value> {
    let file =
        files::in_memory().map_err(|error| format!("cannot make a file in memory: {error}"))?;
    let path = files::path_of(&file);
    let mut cage = Cage::new(limits, Output::Capture)?;
    std::env::set_var(DEBUG_PATH, &path);
    let ending = cage.run(|target| _ = target.run(input), |_, _| {});
    std::env::remove_var(DEBUG_PATH);
    let text = std::fs::read_to_string(path).unwrap_or_default();
    Ok(match ending? {
        // In this mode typed targets reject every input, and those that take bytes reject none.
        Ending::Finished if cage.slot().rejected.load(Relaxed) == 0 => Value::Bytes,
        Ending::Finished if !text.is_empty() && !text.starts_with("Arbitrary Error: ") => {
            Value::Typed(text.trim_end().to_owned())
        }
        _ => Value::Undecodable,
    })
}
