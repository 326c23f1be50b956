//! What became of a corpus that was thinned out.

use super::failure::{self, REPRODUCE};
use super::output::Output;
use super::{json, place};
use crate::analyses::cull::Thinned;
use crate::base::text;
use crate::base::units::counted;
use crate::common::events::Culled;
use crate::common::failure::Failure;
use crate::launch::Invocation;
use serde_json::json;
use std::path::{Path, PathBuf};

/// How many failing inputs are named in the text.
const FAILURES_SHOWN: usize = 10;

/// Prints the files that fail, and how many were kept.
pub fn print(out: Output, invocation: &Invocation, folder: &Path, thinned: &Thinned) {
    failures(out, invocation, &thinned.failing);
    summary(out, folder, thinned);
}

fn failures(out: Output, invocation: &Invocation, failing: &[(PathBuf, Failure)]) {
    for (index, (file, failure)) in failing.iter().enumerate() {
        let mut fields = json::failure(invocation, failure);
        fields["source"] = json::path(file);
        out.object("failure", fields);
        if index < FAILURES_SHOWN {
            let fate = match failure.file.as_ref().filter(|artifact| *artifact != file) {
                Some(artifact) if file.exists() => format!("copied to {}", text::path(artifact)),
                Some(artifact) => format!("moved to {}", text::path(artifact)),
                None => "left where it is".to_owned(),
            };
            let headline = place::headline(invocation.target, failure);
            out.line(format_args!("{} fails: {headline}\n    {fate}", text::path(file)));
        }
    }
    if failing.len() > FAILURES_SHOWN {
        out.line(format_args!("and {} more fail.", failing.len() - FAILURES_SHOWN));
    }
    if let Some((_, first)) = failing.first() {
        failure::next_steps(out, invocation, first, &[REPRODUCE]);
    }
}

fn summary(out: Output, folder: &Path, thinned: &Thinned) {
    let Thinned { removed, is_finished, .. } = *thinned;
    let Culled { files, hand_named, edges, .. } = thinned.culled;
    let (kept, of) = (files - removed, counted(files, "file"));
    let caveat = match is_finished {
        true => format!(", with all {}.", counted(edges, "edge")),
        false => ". Stopped early: no edge is lost, and more files may be needless.".to_owned(),
    };
    out.line(format_args!("Kept {kept} of {of} in {}{caveat}", text::path(folder)));
    if hand_named > 0 {
        out.line(format_args!(
            "That includes {hand_named} with other names or in subfolders. Only files named by a bare SHA-1 are ever removed."
        ));
    }
    out.object(
        "cmin",
        json!({
            "corpus": json::path(folder),
            "files": files,
            "kept": kept,
            "removed": removed,
            "hand_named": hand_named,
            "failed": thinned.failing.len(),
            "edges": is_finished.then_some(edges),
            "is_finished": is_finished,
        }),
    );
}
