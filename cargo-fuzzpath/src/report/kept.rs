//! What became of an input that was kept as a regression, and of the test that runs it.

use super::output::Output;
use super::{json, place};
use crate::analyses::keep::Kept;
use crate::base::{log, text};
use crate::common::failure::Failure;
use crate::project::settings::Sanitizer;
use crate::project::store::marks::{Ruling, Verdict};
use crate::project::Target;
use serde_json::json;
use std::path::{Path, PathBuf};

/// Says where the copy is, and which file it takes the place of as a known failure.
pub fn copy(out: Output, copy: &Path, unmarked: Option<&Path>) {
    out.line(format_args!("Kept as {}", text::path(copy)));
    unmarked.inspect(|file| out.line(format_args!("Removed {} and its mark", text::path(file))));
}

/// Says that the generated test now has the current format.
pub fn migrated(out: Output, test: &Path) {
    out.line(format_args!(
        "Updated {} to the current format, with your edits.\n\
         Keep again each older regression that is a timeline, overflows the stack or needs an option, to record that.",
        text::path(test)
    ));
    out.object("migrated", json!({"file": json::path(test)}));
}

/// Names the files that a clone needs.
pub fn to_commit(out: Output, files: &[PathBuf]) {
    out.line("Commit:");
    files.iter().for_each(|file| out.line(format_args!("    {}", text::path(file))));
}

/// Says that a failure has a mark, which is in these files.
pub fn marked(out: Output, target: Target, failure: &Failure, ruling: &Ruling, files: &[PathBuf]) {
    let (headline, verdict) = (place::headline(target, failure), ruling.verdict.map(Verdict::name));
    verdict.inspect(|it| out.line(format_args!("The {headline} is a {it} from now on.")));
    if ruling.known.is_some() {
        out.line(format_args!(
            "The {headline} is known from now on: `run`, `hunt` and `test` go past it."
        ));
    }
    to_commit(out, files);
    out.object("marked", json!({"target": target.name, "file": json::path(&files[0]), "verdict": verdict, "known": ruling.known}));
}

/// Says whether it still fails, and whether its test was seen to.
pub fn verdict(
    out: Output,
    target: Target,
    copy: &Path,
    test: Option<&Path>,
    kept: &Kept,
    test_fails: bool,
) {
    if test.is_none() {
        log::warning("the fuzz package depends on no crate of yours by path, so there is no `cargo test` to add it to; `cargo fuzzpath test` runs it");
    } else if kept.needs.needs_tool {
        out.line(
            "`cargo test` runs it through cargo-fuzzpath, and fails where that is not installed.",
        );
    }
    if let Some(sanitizer) =
        kept.needs.sanitizer.filter(|_| test.is_some() && !kept.needs.needs_tool)
    {
        out.line(format_args!(
            "A plain build cannot see it, so the generated test builds this target with the {} sanitizer.",
            sanitizer.name()
        ));
    }
    let headline = kept.failure.as_ref().map(|failure| place::headline(target, failure));
    out.line(match (headline, test_fails) {
        (Some(headline), true) => {
            format!("It still fails ({headline}), and so does `cargo test` until that is fixed.")
        }
        (Some(headline), false) => format!("It still fails ({headline})."),
        (None, true) => "It does not fail here, but it does under `cargo test`.".to_owned(),
        (None, false) => "It does not fail now. \
            If it was found with a feature, a sanitizer or a lower limit, give that option here too."
            .to_owned(),
    });
    out.object(
        "kept",
        json!({
            "target": target.name,
            "file": json::path(copy),
            "test": test.map(json::path),
            "still_fails": kept.failure.is_some(),
            "test_fails": test_fails,
            "sanitizer": kept.needs.sanitizer.map(Sanitizer::name),
            "needs_tool": kept.needs.needs_tool,
        }),
    );
}
