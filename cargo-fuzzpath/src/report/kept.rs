//! What became of an input that was kept as a regression.

use super::output::Output;
use super::{json, place};
use crate::base::{log, text};
use crate::common::failure::Failure;
use crate::launch::Invocation;
use serde_json::json;
use std::path::Path;

/// Says where the copy is.
pub fn copy(out: Output, copy: &Path) {
    out.line(format_args!("Kept as {}", text::path(copy)));
}

/// Says which file lets `cargo test` run it, if any does.
pub fn test(out: Output, test: Option<&Path>) {
    match test {
        Some(test) => out.line(format_args!("`cargo test` runs it through {}. Commit both.", text::path(test))),
        None => log::warning("the fuzz package depends on no crate of yours by path, so there is no `cargo test` to add it to; `cargo fuzzpath test` runs it"),
    }
}

/// Says whether it still fails.
pub fn verdict(
    out: Output,
    invocation: &Invocation,
    copy: &Path,
    test: Option<&Path>,
    failure: Option<&Failure>,
) {
    let target = invocation.target;
    let headline = failure.map(|failure| place::headline(target, failure));
    out.line(match (headline, invocation.settings.sanitizer_name()) {
        (Some(headline), None) => {
            format!("It still fails ({headline}), as the test will until that is fixed.")
        }
        (Some(headline), Some(name)) => format!(
            "It still fails ({headline}) under the {name} sanitizer. \
             `cargo test` has none, and may pass."
        ),
        (None, None) => "It does not fail now. \
            If it was found with a sanitizer or a lower limit, give that option here too."
            .to_owned(),
        (None, Some(_)) => "It does not fail now.".to_owned(),
    });
    out.object(
        "kept",
        json!({
            "target": target.name,
            "file": json::path(copy),
            "test": test.map(json::path),
            "still_fails": failure.is_some(),
        }),
    );
}
