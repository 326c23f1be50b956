//! What became of a project's copy of the harness.

use super::json;
use super::output::Output;
use crate::base::{log, text};
use crate::project::scaffold::copies::Update;
use serde_json::{json, Value};
use std::path::Path;

/// Says that a project has got its copy.
pub fn copied(out: Output, copy: &Path, update: &Update) {
    let copy = text::path(copy);
    out.line(format_args!("Copied the `fuzzpath` crate to {copy}. Commit it with the target."));
    edits(out, update);
}

/// Notes that a copy was made or changed on the way to something else.
pub fn provided(copy: &Path, update: &Update) {
    log::note(format_args!(
        "Wrote the `fuzzpath` crate, which the targets use, to {}",
        text::path(copy)
    ));
    warn_of_replaced(update);
}

/// Says whether the copy had to change to be up to date.
pub fn refreshed(out: Output, copy: &Path, update: &Update) {
    out.line(match update.is_changed {
        true => format!("Refreshed {}.", text::path(copy)),
        false => format!("{} is up to date.", text::path(copy)),
    });
    edits(out, update);
    let set_aside: Value = update.set_aside.iter().map(|file| json::path(file)).collect();
    out.object(
        "refreshed",
        json!({"folder": json::path(copy), "is_changed": update.is_changed, "set_aside": set_aside}),
    );
}

fn edits(out: Output, update: &Update) {
    for file in &update.left {
        out.line(format_args!(
            "{} keeps your edits. For the original, delete it and refresh.",
            text::path(file)
        ));
    }
    warn_of_replaced(update);
}

fn warn_of_replaced(update: &Update) {
    for file in &update.set_aside {
        log::warning(&format!("a file that you had edited had to change; yours is now {}, so carry your edits over from there", text::path(file)));
    }
}
