//! The end of a hunt's report.

use super::words;
use crate::analyses::coverage::Share;
use crate::analyses::hunt::Summary;
use crate::base::text;
use crate::base::units::counted;
use crate::common::escape::harmless;
use crate::report::failure::heading;
use crate::report::output::Output;
use crate::report::{json, scrutiny, table};
use console::style;
use console::Alignment::Left;
use serde_json::{json, Value};

/// How many preconditions and reasons are listed, and how many functions for each reason.
const MOST_ROWS: usize = 30;
const MOST_REASONS: usize = 8;
const MOST_NAMES: usize = 4;

/// Prints it. The hunt kept to these `paths`.
pub fn print(out: Output, summary: &Summary, paths: &[String]) {
    let (mut bugs, preconditions): (Vec<_>, Vec<_>) =
        summary.findings.iter().partition(|it| it.is_bug());
    bugs.retain(|it| it.counts());
    if !preconditions.is_empty() {
        heading(
            out,
            &format!(
                "{}, which a caller must keep:",
                counted(preconditions.len() as u64, "precondition")
            ),
        );
        let rows = preconditions.iter().take(MOST_ROWS).map(|it| {
            [words::input_name(it), format!("{}: {}", words::headline(it), it.judgement.reason)]
        });
        table::lines([Left, Left], &Vec::from_iter(rows))
            .iter()
            .for_each(|line| out.line(format_args!("    {line}")));
        more(out, preconditions.len(), MOST_ROWS);
    }
    out.line(format_args!("\n{}", style(words::result(summary)).bold()));
    bugs.iter().for_each(|bug| out.line(format_args!("    {}", words::headline(bug))));
    out.line(scrutiny::sentence(&summary.scrutiny, summary.sanitized));
    out.line(words::reach(summary));
    print_uncalled(out, &words::uncalled(summary));
    let features = summary.library.features_off();
    if !features.is_empty() {
        out.line(harmless(&format!(
            "    Not built, unless --features names them: {}",
            features.join(", ")
        )));
    }
    let invocation = summary.launcher.invocation();
    let longer = format!("{}min", (summary.elapsed.as_secs() / 12).max(10));
    let again = ["-p", &summary.library.package, "--time", &longer]
        .into_iter()
        .chain(paths.iter().map(String::as_str));
    let is_alone = summary.library.folder == summary.library.workspace_root;
    let again = invocation.command_with("hunt", again.skip(if is_alone { 2 } else { 0 }));
    let (advice, next) = match bugs
        .first()
        .and_then(|bug| Some((bug.launcher.invocation(), bug.failure.file.as_ref()?)))
    {
        Some((invocation, file)) => {
            ("Guard against the first bug", invocation.command("keep", file))
        }
        None if summary.is_unfinished => ("It was still finding new code. Go on", again),
        None => ("Search for longer", again),
    };
    out.line(format_args!("\n{advice}:\n    {next}"));
    if !summary.findings.is_empty() {
        let verdict = if preconditions.is_empty() { "precondition" } else { "bug" };
        out.line(format_args!(
            "Overrule a verdict:\n    {}",
            invocation.command_with("keep", ["--verdict", verdict, "INPUT"])
        ));
    }
    let uncalled = words::uncalled(summary)
        .into_iter()
        .map(|(path, reason)| json!({"function": path, "reason": reason}));
    out.object(
        "hunt",
        json!({
            "package": summary.library.package,
            "fuzz_dir": json::path(text::relative(&invocation.target.project.folder)),
            "seed": summary.seed,
            "seconds": summary.elapsed.as_secs_f64(),
            "runs": summary.runs,
            "memory": scrutiny::as_json(&summary.scrutiny, summary.sanitized),
            "targets": summary.targets,
            "bugs": bugs.len(),
            "preconditions": preconditions.len(),
            "lines": summary.files().map(Share::lines),
            "functions": summary.functions.len(),
            "not_called": uncalled.collect::<Value>(),
            "next": next,
        }),
    );
}

/// Lists some functions by the reason that each was not called for.
pub fn print_uncalled(out: Output, uncalled: &[(&str, &str)]) {
    let groups = words::by_reason(uncalled);
    for (reason, paths) in groups.iter().take(MOST_REASONS) {
        let rest = paths
            .len()
            .checked_sub(MOST_NAMES)
            .filter(|&it| it > 0)
            .map(|it| format!(" and {it} more"));
        let names = paths[..paths.len().min(MOST_NAMES)].join(", ");
        out.line(harmless(&format!(
            "    Not called, since {reason}: {names}{}",
            rest.unwrap_or_default()
        )));
    }
    more(out, groups.len(), MOST_REASONS);
}

fn more(out: Output, count: usize, shown: usize) {
    if count > shown {
        out.line(format_args!("    … {} more, which --html and --json list", count - shown));
    }
}
