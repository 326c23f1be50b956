//! A script that completes the commands in a shell.

use super::output::Output;
use serde_json::json;

/// Prints it as it is.
pub fn script(out: Output, shell: &str, script: &str) {
    out.object("completions", json!({"shell": shell, "script": script}));
    out.line(script.trim_end());
}
