//! Prints an explanation, as text or as JSON.

use super::{chart, story};
use crate::analyses::explain::{Diagnosis, Explanation, Rate};
use crate::base::units::counted;
use crate::base::{log, text};
use crate::common::escape::harmless;
use crate::common::failure::{Failure, Frame};
use crate::launch::Invocation;
use crate::project::Target;
use crate::report::output::Output;
use crate::report::{cause, json, place};
use console::{style, Term};
use serde_json::{json, Value};
use std::path::Path;

const SHOWN_ROWS: usize = 24;

/// Says which failure is about to be explained.
pub fn started(target: Target, failure: &Failure, seed: u64) {
    let headline = place::headline(target, failure);
    log::note(format_args!("Explaining the {headline}, with seed {seed}"));
}

/// Says where the page is.
pub fn page_written(out: Output, file: &Path) {
    out.line(format_args!("{:<11}{}", "Page:", text::path(file)));
}

fn width() -> usize {
    Term::stdout().size_checked().map_or(80, |(_, width)| usize::from(width).min(100))
}

fn paragraph(text: &str) -> String {
    wrap(&harmless(text), width()).join("\n")
}

/// Prints the failure and its causes.
pub fn lead(out: Output, target: Target, failure: &Failure, diagnosis: &Diagnosis) {
    let headline = style(place::headline(target, failure)).bold();
    out.line(format_args!("\n{} {headline}", style("FAILED:").red().bold()));
    if let Some(line) = failure.message.lines().next() {
        out.line(format_args!("    {}", console::truncate_str(&harmless(line), 200, " …")));
    }
    match diagnosis.causes.first() {
        Some(first) => {
            out.line(format_args!(
                "\n{} {}",
                style("Cause:").bold(),
                harmless(&cause::sentence(target, first))
            ));
            cause::lines(first).for_each(|(label, at)| print_place(out, target, label, Ok(at)));
        }
        None => out.line(format_args!("\n{}", paragraph(story::lack_of_cause(diagnosis)))),
    }
    for (label, fact) in cause::runaway(target, failure, diagnosis) {
        out.line(format_args!("    {label:<11}{}", harmless(&fact)));
    }
    for (index, other) in diagnosis.causes.iter().enumerate().skip(1) {
        let gap = if index == 1 { "\n" } else { "" };
        out.line(format_args!(
            "{gap}{} {}",
            style("Or:").bold(),
            harmless(&cause::sentence(target, other))
        ));
    }
}

fn print_place(out: Output, target: Target, label: &str, place: Result<&Frame, &str>) {
    out.line(format_args!(
        "    {label:<11}{}",
        place.map_or_else(str::to_owned, |at| place::site(target, at))
    ));
    if let Some((number, line)) = place.ok().and_then(|at| place::source_line(target, at)) {
        let number = style(format!("{number} |")).dim();
        out.line(format_args!("    {:<11}{number} {}", "", harmless(line.trim())));
    }
}

/// Prints all that follows the [`lead`].
pub fn print(out: Output, invocation: &Invocation, explanation: &Explanation) {
    out.object("explanation", as_json(invocation, explanation));
    let Explanation { history, curve, .. } = explanation;
    if history.len() > 0 && curve.at(0).is_some() {
        let title = format!("Chance of this failure, with the first {}s kept:", history.noun());
        out.line(format_args!("\n{}", style(title).bold()));
        chart::lines(curve, history, width()).iter().for_each(|line| out.line(line));
    }
    out.line(format_args!("\n{}", paragraph(&story::sentences(explanation).join(" "))));
    print_decisive(out, explanation);
    if let Some(comparison) = story::comparison(explanation) {
        out.line(format_args!("\n{}", paragraph(&comparison)));
    }
    for (label, way) in story::ways(explanation) {
        print_place(out, invocation.target, label, way);
    }
    for caveat in story::caveats(explanation) {
        out.line(format_args!("\n{}", style(paragraph(&caveat)).yellow()));
    }
    let runs = counted(explanation.runs, "run");
    out.line(format_args!("\nMeasured in {runs}, with --seed {}.", explanation.seed));
}

fn print_decisive(out: Output, explanation: &Explanation) {
    let (history, count) = (&explanation.history, explanation.curve.decisive.len());
    if count == 0 {
        return;
    }
    let line = |number: &str, jump: &str, alone: &str, what: &str| {
        format!("{number:>8}  {jump:>11}  {alone:>13}  {what}").trim_end().to_owned()
    };
    let heading = line(history.noun(), "chance", "redrawn alone", "");
    out.line(format_args!("\n{}", style(heading).bold()));
    if let hidden @ 1.. = count.saturating_sub(SHOWN_ROWS) {
        out.line(format_args!("       … {hidden} earlier ones, which --html and --json list"));
    }
    for row in story::rows(explanation).skip(count.saturating_sub(SHOWN_ROWS)) {
        let what = harmless(&history.describe(row.at));
        out.line(line(&history.number(row.at).to_string(), &row.jump, &row.alone, &what));
    }
}

/// Breaks text between words.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < width => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

fn as_json(invocation: &Invocation, explanation: &Explanation) -> Value {
    let Explanation { history, curve, diagnosis, .. } = explanation;
    let measured = |key: &str, index: usize, rate: Rate| {
        let ((low, high), probability) = (rate.interval(), rate.probability());
        json!({key: index, "probability": probability, "low": low, "high": high, "samples": rate.samples})
    };
    let points = curve.points.iter().map(|point| measured("kept", point.kept, point.rate));
    let changes = curve.alone.iter().map(|(&at, &rate)| measured("at", at, rate));
    let frame = |frame| json::frame(invocation.target, frame);
    let divergence = explanation.divergence.as_ref().map(|divergence| {
        let mut branch = frame(&divergence.branch);
        branch["failing"] = divergence.failing.as_ref().map(frame).into();
        branch["passing"] = divergence.passing.as_ref().map(frame).into();
        branch
    });
    json!({
        "failure": json::failure(invocation, &explanation.failure),
        "causes": cause::as_json(invocation.target, Some(diagnosis)),
        "cycle": diagnosis.cycle.iter().map(frame).collect::<Value>(),
        "scaling": diagnosis.scaling.as_ref().map(json::scaling),
        "unit": history.noun(),
        "length": history.len(),
        "points": points.collect::<Value>(),
        "decisive": curve.decisive,
        "inevitable": curve.inevitable().map(|point| point.kept),
        "changes": changes.collect::<Value>(),
        "divergence": divergence,
        "seed": explanation.seed,
        "runs": explanation.runs,
        "is_finished": explanation.extent.is_finished,
    })
}
