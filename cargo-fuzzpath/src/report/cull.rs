//! What became of a corpus that was thinned out.

use super::failure::{self, REPRODUCE};
use super::output::Output;
use super::{json, place};
use crate::analyses::cull::Thinned;
use crate::base::text;
use crate::base::units::counted;
use crate::common::failure::Failure;
use crate::launch::Invocation;
use serde_json::json;
use std::path::{Path, PathBuf};

/// How many failing inputs are named in the text.
const FAILURES_SHOWN: usize = 10;

/// Prints the files that fail, and how many were kept.
pub fn print(out: Output, folder: &Path, thinned: &Thinned) {
    for survey in &thinned.surveys {
        failures(out, survey.launcher.invocation(), &survey.failing);
    }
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
    let Thinned { ref surveys, files, hand_named, edges, removed } = *thinned;
    let is_finished = surveys.iter().all(|survey| survey.is_finished);
    let (kept, of) = (files - removed, counted(files, "file"));
    let caveat = match is_finished {
        true => format!(", with all {}.", counted(edges, "edge")),
        false => ". Stopped early: no edge is lost, and more files may be needless.".to_owned(),
    };
    out.line(format_args!("Kept {kept} of {of} in {}{caveat}", text::path(folder)));
    if let others @ 1.. = surveys.len() as u64 - 1 {
        let others = counted(others, "other build");
        out.line(format_args!("That includes all that is needed by {others} that grew it."));
    }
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
            "failed": surveys.iter().map(|survey| survey.failing.len()).sum::<usize>(),
            "edges": is_finished.then_some(edges),
            "is_finished": is_finished,
        }),
    );
}
