//! A search while it goes on, and its summary.

use super::output::Output;
use super::{blocker, census, failure, json, minimized, place, scrutiny, table};
use crate::analyses::blockers::Blocker;
use crate::analyses::search::{Met, News, Participant, Summary};
use crate::analyses::standing::is_shared;
use crate::base::units::{counted, grouped, show_count, show_duration};
use crate::base::{log, text, StatusLine};
use crate::common::events::Status;
use crate::common::failure::Failure;
use crate::launch::pair::Scrutiny;
use crate::launch::{Invocation, Launcher};
use crate::project::Target;
use console::Alignment::{Left, Right};
use serde_json::{json, Value};
use std::cell::RefCell;

/// The report on the searches of one command, while they go on.
pub struct Report<'a> {
    out: Output,
    /// The failures that have had a full report.
    told: RefCell<Vec<(Target<'a>, Failure)>>,
}

impl<'a> Report<'a> {
    /// One that has said nothing yet.
    pub fn new(out: Output) -> Self {
        Self { out, told: RefCell::default() }
    }

    /// Tells of something that has just happened. A failure that another target has had gets one line.
    pub fn news(&self, launcher: &Launcher<'a>, event: News) {
        let (target, mut told) = (launcher.target(), self.told.borrow_mut());
        if let Some((failure, _)) =
            event.failure().filter(|(_, standing)| standing.counts() && self.out == Output::Text)
        {
            if let Some((other, _)) = told
                .iter()
                .find(|it| it.0.name != target.name && is_shared((it.0, &it.1), (target, failure)))
            {
                let file = failure.file.as_deref().map(text::path).unwrap_or_default();
                return self.out.line(format_args!(
                    "Fails as {} does: {} ({file})",
                    other.label(),
                    place::headline(target, failure)
                ));
            }
            told.push((target, failure.clone()));
        }
        news(self.out, launcher.invocation(), launcher.status_line(), event)
    }
}

fn news(out: Output, invocation: &Invocation, status_line: &StatusLine, news: News) {
    match news {
        News::Started { seed, jobs, files } => log::note(format_args!(
            "Fuzzing {} with seed {seed}{}, from {}",
            invocation.target.label(),
            if jobs > 1 { format!(" and {jobs} jobs") } else { String::new() },
            counted(files, "stored input")
        )),
        News::WantsTwin => status_line.note("The inputs reach `unsafe` code, so a second build checks some of them with AddressSanitizer."),
        News::AwaitsTwin => status_line.note("Waiting for the build with AddressSanitizer. `-s none` does without it."),
        News::Progress { status, lacks_twin } => status_line.show(line(status, lacks_twin)),
        News::Ended(status) => {
            status_line.clear();
            log::note(line(status, false));
        }
        News::Found(failure, standing) => failure::found(out, invocation, failure, standing),
        News::Minimized { minimized, original, diagnosis, standing } => { minimized::failure(out, invocation, minimized, original, diagnosis, standing)
        }
        News::StillFails(failure, standing) => failure::recalled(out, invocation, failure, standing),
        News::Fixed(file) => log::note(format_args!("{} no longer fails.", text::path(file))),
    }
}

/// The status of a search, on one line.
fn line(status: &Status, lacks_twin: bool) -> String {
    let mut fields = vec![
        show_duration(status.elapsed.as_secs_f64()),
        format!("{} runs/s", show_count(status.runs_per_second())),
        format!("edges {}/{}", status.edges, status.total_edges),
        format!("paths {}", show_count(status.paths)),
        format!("corpus {}", status.corpus),
        format!("rejected {}%", 100 * status.rejected / status.runs.max(1)),
        format!("last find {} ago", show_duration(status.since_find.as_secs_f64())),
    ];
    if status.states > 0 {
        fields.insert(3, format!("states {}", status.states));
    }
    if status.sanitized.inputs > 0 {
        fields.push(format!("sanitized {}", show_count(status.sanitized.inputs)));
    } else if lacks_twin {
        fields.push("sanitizer building".to_owned());
    }
    if status.unstable_edges > 0 {
        let share = (100 * status.unstable_edges).div_ceil(status.edges.max(status.unstable_edges));
        fields.push(format!("unstable {share}%"));
    }
    if !status.failures.is_empty() {
        let times = show_count(status.failures.iter().map(|(_, count)| count).sum());
        fields.push(format!("failures {} distinct of {times}", status.failures.len()));
    }
    if status.stalled.as_secs_f64() >= 1.0 {
        fields.push(format!(
            "stuck on one input for {}",
            show_duration(status.stalled.as_secs_f64())
        ));
    } else if let Some(seconds) = status.seconds_to_next_edge() {
        fields.push(format!("next edge in ~{}", show_duration(seconds.max(0.1))));
    }
    fields.join(StatusLine::GAP)
}

/// Concludes a search on one target, after its verdict.
pub fn conclude(out: Output, invocation: &Invocation, summary: &Summary, found: Option<&Blocker>) {
    steps(out, invocation.target, summary);
    if let Some(found) = found {
        let dry = show_duration(summary.status.since_edge.as_secs_f64());
        blocker::print(out, &format!("\nNo new edge for {dry}. The most code lies behind"), found);
        out.line(format_args!(
            "For the others: {}",
            invocation.command_with("coverage", [invocation.target.label()])
        ));
    }
    let mut fields = as_json(invocation.target, summary);
    fields["blocker"] = json!(found.map(blocker::as_json));
    out.object("summary", fields);
}

/// Says what the steps of a stateful target exercised, unless a failure cut its search short.
fn steps(out: Output, target: Target, summary: &Summary) {
    if summary.failures.is_empty() || summary.went_on {
        census::print(out, target, &summary.census);
        census::warn_of_gaps(target, &summary.census);
    }
}

/// Prints the verdict, unless the report of the only failure has said it all.
pub fn verdict(out: Output, target: Target, summary: &Summary) {
    let Status { runs, elapsed, .. } = summary.status;
    let effort = format!("{} ({})", counted(runs, "run"), show_duration(elapsed.as_secs_f64()));
    let memory = scrutiny::sentence(&summary.scrutiny, summary.status.sanitized);
    if summary.failures.is_empty() && summary.has_started {
        let other = if summary.known.is_empty() { "" } else { " other" };
        out.line(format_args!("No{other} failure in {effort}."));
        out.line(memory);
    } else if summary.went_on {
        let distinct = counted(summary.failures.len() as u64, "distinct failure");
        out.line(format_args!("\n{distinct} in {effort}:\n"));
        let row = |met: &Met| {
            let file = met.failure.file.as_deref().map(text::path);
            let headline = place::headline(target, &met.failure);
            [grouped(met.count), grouped(met.total), headline, file.unwrap_or_default()]
        };
        let columns = [("times", Right), ("in all", Right), ("failure", Left), ("file", Left)];
        table::print(out, columns, &summary.failures.iter().map(row).collect::<Vec<_>>());
        out.line(format_args!("\n{memory}"));
    }
}

fn as_json(target: Target, summary: &Summary) -> Value {
    let failure = |met: &Met| {
        let failure = &met.failure;
        json!({
            "kind": json::kind(failure),
            "location": failure.location.as_ref().map(|at| json::frame(target, at)),
            "file": failure.file.as_deref().map(json::path),
            "count": met.count,
            "total_count": met.total,
            "is_new": met.standing.is_new,
        })
    };
    let status = &summary.status;
    json!({
        "package": target.project.package,
        "target": target.name,
        "seed": summary.seed,
        "seconds": status.elapsed.as_secs_f64(),
        "runs": status.runs,
        "rejected": status.rejected,
        "edges": status.edges,
        "unstable_edges": status.unstable_edges,
        "total_edges": status.total_edges,
        "corpus": status.corpus,
        "states": status.states,
        "steps": census::as_json(&summary.census),
        "unsteady": summary.unsteadiness,
        "memory": scrutiny::as_json(&summary.scrutiny, status.sanitized),
        "failures": summary.failures.iter().map(failure).collect::<Value>(),
        "known": summary.known.iter().map(failure).collect::<Value>(),
    })
}

/// Concludes the searches of targets that took turns.
pub fn summaries(out: Output, participants: &[Participant]) {
    for Participant { target, summary, error, .. } in participants {
        summary.iter().for_each(|it| steps(out, *target, it));
        let mut fields = match summary {
            Some(summary) => as_json(*target, summary),
            None => {
                json!({"package": target.project.package, "target": target.name, "failures": []})
            }
        };
        fields["error"] = json!(error);
        out.object("summary", fields);
    }
    out.line("");
    let columns = [
        ("target", Left),
        ("time", Right),
        ("runs", Right),
        ("edges", Right),
        ("corpus", Right),
        ("result", Left),
    ];
    table::print(out, columns, &participants.iter().map(row).collect::<Vec<_>>());
}

fn row(Participant { target, summary, error, .. }: &Participant) -> [String; 6] {
    let verdict = match (error, summary) {
        (Some(error), _) => format!("error: {error}"),
        (None, None) => "not run".to_owned(),
        (None, Some(summary)) => {
            match Vec::from_iter(summary.failures.iter().filter(|it| it.standing.counts()))[..] {
                [] if summary.status.rejected == summary.status.runs.max(1) => {
                    "every input was rejected".to_owned()
                }
                [] if matches!(summary.scrutiny, Scrutiny::Failed(_) | Scrutiny::Emulated) => {
                    "no failure, but memory errors were not looked for".to_owned()
                }
                [] if !summary.failures.is_empty() => "no new failure".to_owned(),
                [] if !summary.known.is_empty() => "no failure but known ones".to_owned(),
                [] => "no failure".to_owned(),
                [only] => format!("FAILED: {}", place::headline(*target, &only.failure)),
                ref all => format!("FAILED: {}", counted(all.len() as u64, "distinct failure")),
            }
        }
    };
    let figures = summary.as_ref().map(|Summary { status, .. }| {
        let edges = format!("{}/{}", status.edges, status.total_edges);
        [
            show_duration(status.elapsed.as_secs_f64()),
            grouped(status.runs),
            edges,
            grouped(status.corpus),
        ]
    });
    let [time, runs, edges, corpus] = figures.unwrap_or_default();
    [target.label(), time, runs, edges, corpus, verdict]
}
