//! Prints an explanation, as text or as JSON.

use super::statistics::Rate;
use super::{chart, Explanation};
use crate::base::escape::harmless;
use crate::base::units::counted;
use crate::launch::Launcher;
use crate::output::json;
use crate::output::stdout::result;
use crate::report;
use console::{style, Term};
use serde_json::{json, Value};

const SHOWN_ROWS: usize = 24;

pub fn print(launcher: &Launcher, explanation: &Explanation) {
    json::result("explanation", as_json(launcher, explanation));
    let Explanation { failure, history, curve, .. } = explanation;
    let width = Term::stdout().size_checked().map_or(80, |(_, width)| usize::from(width).min(100));
    let paragraph = |text: &str| wrap(&harmless(text), width).join("\n");

    let headline = style(report::headline(launcher, failure)).bold();
    result(format_args!("\n{} {headline}", style("FAILED:").red().bold()));
    if let Some(line) = failure.message.lines().next() {
        result(format_args!("    {}", console::truncate_str(&harmless(line), 200, " …")));
    }
    if history.len() > 0 && curve.at(0).is_some() {
        let title = format!("Chance of this failure, with the first {}s kept:", history.noun());
        result(format_args!("\n{}", style(title).bold()));
        chart::lines(curve, history, width).iter().for_each(result);
    }
    result(format_args!("\n{}", paragraph(&explanation.sentences().join(" "))));
    print_decisive(explanation);
    if let Some(comparison) = explanation.comparison() {
        result(format_args!("\n{}", paragraph(&comparison)));
    }
    for (label, way) in explanation.ways() {
        let place = way.map_or_else(str::to_owned, |frame| report::site(launcher, frame));
        result(format_args!("    {label:<9}{place}"));
        if let Some((number, line)) = way.ok().and_then(|at| report::source_line(launcher, at)) {
            let number = style(format!("{number} |")).dim();
            result(format_args!("    {:<9}{number} {}", "", harmless(line.trim())));
        }
    }
    for caveat in explanation.caveats() {
        result(format_args!("\n{}", style(paragraph(&caveat)).yellow()));
    }
    let runs = counted(explanation.runs, "run");
    result(format_args!("\nMeasured in {runs}, with --seed {}.", explanation.seed));
}

fn print_decisive(explanation: &Explanation) {
    let (history, count) = (&explanation.history, explanation.curve.decisive.len());
    if count == 0 {
        return;
    }
    let line = |number: &str, jump: &str, alone: &str, what: &str| {
        format!("{number:>8}  {jump:>11}  {alone:>13}  {what}").trim_end().to_owned()
    };
    let heading = line(history.noun(), "chance", "redrawn alone", "");
    result(format_args!("\n{}", style(heading).bold()));
    if let hidden @ 1.. = count.saturating_sub(SHOWN_ROWS) {
        result(format_args!("       … {hidden} earlier ones, which --html and --json list"));
    }
    for row in explanation.rows().skip(count.saturating_sub(SHOWN_ROWS)) {
        let what = harmless(&history.describe(row.at));
        result(line(&history.number(row.at).to_string(), &row.jump, &row.alone, &what));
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

fn as_json(launcher: &Launcher, explanation: &Explanation) -> Value {
    let Explanation { history, curve, .. } = explanation;
    let measured = |key: &str, index: usize, rate: Rate| {
        let ((low, high), probability) = (rate.interval(), rate.probability());
        json!({key: index, "probability": probability, "low": low, "high": high, "samples": rate.samples})
    };
    let points = curve.points.iter().map(|point| measured("kept", point.kept, point.rate));
    let changes = curve.alone.iter().map(|(&at, &rate)| measured("at", at, rate));
    let frame = |frame| json::frame(launcher, frame);
    let divergence = explanation.divergence.as_ref().map(|divergence| {
        let mut branch = frame(&divergence.branch);
        branch["failing"] = divergence.failing.as_ref().map(frame).into();
        branch["passing"] = divergence.passing.as_ref().map(frame).into();
        branch
    });
    json!({
        "failure": json::finding(launcher, &explanation.failure),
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
