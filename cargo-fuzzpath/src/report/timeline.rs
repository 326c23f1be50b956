//! How a timeline and its shrinking are shown.

use super::output::Output;
use crate::base::steps::listing;
use crate::base::units::counted;
use crate::common::escape::harmless;
use crate::common::events::{Changes, Shrinking};
use crate::common::timeline::Timeline;
use serde_json::{json, Value};

/// A report shows this many steps from each end of a long timeline.
const SHOWN_AT_EACH_END: usize = 30;

/// Prints the steps of a failing run.
pub fn print(out: Output, timeline: &Timeline) {
    let mut lines = listing(&timeline.steps);
    if let hidden @ 2.. = lines.len().saturating_sub(2 * SHOWN_AT_EACH_END) {
        let gap = format!("… {hidden} more, which `cargo fuzzpath fmt` shows");
        lines.splice(SHOWN_AT_EACH_END..SHOWN_AT_EACH_END + hidden, [gap]);
    }
    for line in lines {
        out.line(format_args!("    {}", console::truncate_str(&harmless(&line), 400, " …")));
    }
}

/// A heading for those steps, which says where the run failed.
pub fn heading(timeline: &Timeline) -> String {
    match (timeline.steps.len() as u64, timeline.ends_in_step) {
        (0, _) => "Timeline, which fails with no steps.".to_owned(),
        (len, _) if timeline.has_passed => {
            format!("Timeline, {}, from a run that did not fail this time:", counted(len, "step"))
        }
        (len, true) => format!("Timeline, {}, failing in the last:", counted(len, "step")),
        (len, false) => format!("Timeline, {}, failing after the last:", counted(len, "step")),
    }
}

/// Each method with what it did, and the steps that it dropped for never having run.
fn methods(shrinking: &Shrinking) -> [(&'static str, &Changes, u64); 3] {
    [
        ("slicing", &shrinking.slicing, shrinking.unrun),
        ("structure", &shrinking.structure, 0),
        ("rewinding", &shrinking.rewinding, 0),
    ]
}

fn removed(changes: &Changes) -> u64 {
    changes.removed.iter().map(|(_, count)| count).sum()
}

/// Prints what each method removed.
pub fn print_methods(out: Output, shrinking: &Shrinking) {
    for (method, changes, unrun) in methods(shrinking) {
        let named = |(name, count): &(String, u64)| match count {
            1 => harmless(name).to_string(),
            _ => format!("{} ×{count}", harmless(name)),
        };
        let mut names: Vec<String> = changes.removed.iter().map(named).collect();
        names.extend((unrun > 0).then(|| format!("{unrun} that never ran")));
        let mut parts = vec![match unrun + removed(changes) {
            0 => "removed nothing".to_owned(),
            count => format!("removed {} ({})", counted(count, "step"), names.join(", ")),
        }];
        parts.extend((changes.added > 0).then(|| format!("drew {} anew", changes.added)));
        parts
            .extend((changes.simplified > 0).then(|| format!("simplified {}", changes.simplified)));
        out.line(format_args!("    {:<11}{}", format!("{method}:"), parts.join(", ")));
    }
}

/// The same as JSON.
pub fn methods_as_json(shrinking: &Shrinking) -> Value {
    let describe = |(method, changes, unrun): (&str, &Changes, u64)| {
        json!({
            "method": method,
            "removed": unrun + removed(changes),
            "removed_by_name": Value::from_iter(changes.removed.iter().cloned()),
            "added": changes.added,
            "simplified": changes.simplified,
        })
    };
    methods(shrinking).map(describe).into()
}
