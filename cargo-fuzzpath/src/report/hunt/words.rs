//! What the terminal and the page both say of a hunt.

use crate::analyses::coverage::Share;
use crate::analyses::hunt::{Finding, Summary};
use crate::base::units::{counted, show_duration};
use crate::common::escape::harmless;
use crate::common::failure::Frame;
use crate::project::hunt::Check;
use crate::report::place;
use std::collections::BTreeMap;

/// Its place, unless that is in the target.
fn place_in_crate<'a>(finding: &'a Finding) -> Option<&'a Frame> {
    finding.failure.location.as_ref().filter(|at| !finding.launcher.target().lies_beside(&at.file))
}

/// The number and the text of the crate's line that failed.
pub fn source_line(finding: &Finding) -> Option<(u32, String)> {
    place::source_line(finding.launcher.target(), place_in_crate(finding)?)
}

/// The name of its file, by which commands find it.
pub fn input_name(finding: &Finding) -> String {
    let name = finding.failure.file.as_ref().and_then(|file| file.file_name());
    harmless(&name.unwrap_or_default().to_string_lossy())
}

/// What failed, and where.
pub fn headline(finding: &Finding) -> String {
    let (target, call) = (finding.launcher.target(), harmless(finding.call()));
    match finding.judgement.check {
        Some(Check::Law) => format!("broken law of {call}"),
        Some(Check::RoundTrip) => format!("round trip of {call}"),
        _ if place_in_crate(finding).is_none() => {
            format!("{} in {call}", finding.failure.kind().name())
        }
        _ => format!("{}, in {call}", place::headline(target, &finding.failure)),
    }
}

/// What a test is worth.
pub fn standing(reproduces: bool) -> &'static str {
    match reproduces {
        true => "This test reproduces it:",
        false => "These were the calls. As a plain test they did not fail in the same way:",
    }
}

/// The result in one sentence.
pub fn result(summary: &Summary) -> String {
    let bugs = summary.findings.iter().filter(|it| it.counts()).count() as u64;
    let noun = if summary.findings.iter().any(|it| it.is_bug() && !it.counts()) {
        "other bug"
    } else {
        "bug"
    };
    format!(
        "{} in {}, after {} of {} in {}.",
        if bugs == 0 { format!("No {noun}") } else { counted(bugs, noun) },
        harmless(&summary.library.package),
        counted(summary.runs, "run"),
        counted(summary.targets as u64, "target"),
        show_duration(summary.elapsed.as_secs_f64())
    )
}

/// How much of the crate was tested.
pub fn reach(summary: &Summary) -> String {
    let called = summary.functions.iter().filter(|it| it.1.is_none()).count();
    let lines = summary
        .files()
        .filter(|files| !files.is_empty())
        .map(Share::lines)
        .map(|it| format!(", and reached {} of the crate's lines ({it})", it.percent()));
    format!(
        "Called {called} of {}{}.",
        counted(summary.functions.len() as u64, "public function"),
        lines.unwrap_or_default()
    )
}

/// The path of each function that was not called, and the reason.
pub fn uncalled<'a>(summary: &'a Summary) -> Vec<(&'a str, &'a str)> {
    summary
        .functions
        .iter()
        .filter_map(|(function, reason)| Some((&*function.paths[0], reason.as_deref()?)))
        .collect()
}

/// Those by reason. The commonest comes first.
pub fn by_reason<'a>(uncalled: &[(&'a str, &'a str)]) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (path, reason) in uncalled {
        groups.entry(reason).or_default().push(path.split_once("::").map_or("", |it| it.1));
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, paths)| std::cmp::Reverse(paths.len()));
    groups
}
