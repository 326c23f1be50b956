//! The branches that an input takes, with its loops folded.

mod folding;

use super::output::Output;
use super::{json, place};
use crate::base::log;
use crate::base::units::counted;
use crate::common::escape::harmless;
use crate::common::failure::{Failure, Frame};
use crate::launch::Invocation;
use crate::project::Target;
use folding::Segment;
use serde_json::json;

/// Prints a path, each of whose `branches` is an index into `sites`.
pub fn print(out: Output, target: Target, sites: &[Frame], branches: Vec<usize>, is_cut: bool) {
    let frames: Vec<_> = sites.iter().map(|site| json::frame(target, site)).collect();
    out.object(
        "path",
        json!({"target": target.name, "sites": frames, "branches": branches, "is_cut": is_cut}),
    );
    let names: Vec<String> = sites.iter().map(|site| place::site(target, site)).collect();
    print_segments(out, &folding::fold(branches), &names, 0);
    if is_cut {
        log::warning("the path is longer than can be recorded; this is its start");
    }
}

/// Mentions the failure at the end of a path.
pub fn failure(out: Output, invocation: &Invocation, failure: &Failure) {
    out.object("failure", json::failure(invocation, failure));
    let summary = failure.message.lines().next().unwrap_or_default();
    log::note(format_args!(
        "The run ends in a failure: {}: {}",
        place::headline(invocation.target, failure),
        harmless(summary)
    ));
}

fn print_segments(out: Output, segments: &[Segment], names: &[String], depth: usize) {
    let indent = "  ".repeat(depth);
    for segment in segments {
        match segment {
            Segment::Branch(site) => out.line(format_args!("{indent}{}", names[*site])),
            Segment::Loop { times, body } => {
                out.line(format_args!("{indent}{}:", counted(*times, "time")));
                print_segments(out, body, names, depth + 1);
            }
        }
    }
}
