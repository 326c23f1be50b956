//! The output of `--json`: one object a line on standard output, in place of the text.
//!
//! Scripts read it, so a name that was released keeps its meaning.

use serde_json::{json, Value};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn set(is_on: bool) {
    IS_ON.store(is_on, Relaxed);
}

pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Under `--json`, prints the object `fields` with a `type` that says what it is.
pub fn result(kind: &str, mut fields: Value) {
    if is_on() {
        fields["type"] = json!(kind);
        let _ = writeln!(std::io::stdout(), "{}", escape_controls(&fields.to_string()));
    }
}

/// JSON allows some characters unescaped that a terminal would obey.
fn escape_controls(line: &str) -> String {
    let escape = |c: char| match crate::text::is_harmful(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    line.chars().map(escape).collect()
}
