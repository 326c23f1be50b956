//! An explanation as a web page.

use super::listing;
use super::story::{self, percent};
use crate::analyses::explain::{Explanation, Point};
use crate::base::units::counted;
use crate::common::failure::Frame;
use crate::project::Target;
use crate::report::html::{self, escape};
use crate::report::{cause, place};

/// The whole page.
pub fn page(target: Target, explanation: &Explanation) -> String {
    let Explanation { failure, history, curve, seed, .. } = explanation;
    let headline = place::headline(target, failure);
    let mut body = format!(
        "<h1>{}</h1>\n<p class=faint>Target <code>{}</code>, {}. Measured in {}, with seed {seed}.</p>\n<pre>{}</pre>\n",
        escape(&headline),
        escape(target.name),
        counted(history.len() as u64, history.noun()),
        counted(explanation.runs, "run"),
        escape(&failure.message),
    );
    body += &causes(target, explanation);
    body += "<h2>The chance of the failure</h2>\n";
    body += &format!("<p>{}</p>\n", escape(&story::sentences(explanation).join(" ")));
    for caveat in story::caveats(explanation) {
        body += &format!("<p class=caveat>{}</p>\n", escape(&caveat));
    }
    if history.len() > 0 && curve.at(0).is_some() {
        body += &plot(explanation);
    }
    body += &decisive(explanation);
    body += &branch(target, explanation);
    body += &listing::of(explanation);
    body += &points(explanation);
    html::page(&format!("{}: {headline}", target.name), include_str!("page.css"), &body)
}

fn causes(target: Target, Explanation { failure, diagnosis, .. }: &Explanation) -> String {
    let sentence = |cause| html::with_code(&cause::sentence(target, cause));
    let (mut lead, mut rows) = (escape(story::lack_of_cause(diagnosis)), String::new());
    if let Some(first) = diagnosis.causes.first() {
        lead = format!("<b>Cause:</b> {}", sentence(first));
        rows.extend(cause::lines(first).map(|(label, at)| place_row(target, label, Ok(at))));
    }
    for (label, fact) in cause::runaway(target, failure, diagnosis) {
        rows += &format!("<tr><td class=number>{label}<td class=wraps>{}\n", escape(&fact));
    }
    let others =
        diagnosis.causes.iter().skip(1).map(|it| format!("<p><b>Or:</b> {}</p>\n", sentence(it)));
    format!("<p class=lead>{lead}</p>\n<table>\n{rows}</table>\n{}", String::from_iter(others))
}

fn place_row(target: Target, label: &str, at: Result<&Frame, &str>) -> String {
    let place = at.map_or_else(str::to_owned, |frame| place::site(target, frame));
    let source = at.ok().and_then(|at| place::source_line(target, at));
    let source = source.map(|(_, line)| format!("<pre>{}</pre>", escape(line.trim())));
    format!(
        "<tr><td class=number>{label}<td class=wraps>{}{}\n",
        escape(&place),
        source.unwrap_or_default()
    )
}

/// The drawing stretches to any width. Its text lies over it, so that it keeps its size.
fn plot(Explanation { history, curve, .. }: &Explanation) -> String {
    /// The least distance between two labels, in percent of the width.
    const LABEL_GAP: f64 = 12.0;
    let x = |kept: usize| 100.0 * kept as f64 / history.len() as f64;
    let corner = |point: &Point, y: f64| format!("{:.3},{:.2} ", x(point.kept), 100.0 * (1.0 - y));
    let points = || curve.points.iter();
    let line: String = points().map(|point| corner(point, point.rate.probability())).collect();
    let upper = points().map(|point| corner(point, point.rate.interval().1));
    let lower = points().rev().map(|point| corner(point, point.rate.interval().0));
    let band: String = upper.chain(lower).collect();

    let (mut shapes, mut labels) = (String::new(), String::new());
    for y in (0..=100).step_by(25) {
        shapes += &format!("<path class=\"grid\" d=\"M0 {y}H100\"/>");
        labels += &format!("<span class=y style=\"bottom:{y}%\">{y}%</span>");
    }
    for kept in (0..=history.len()).step_by(tick(history.len())) {
        labels += &format!("<span class=x style=\"left:{:.2}%\">{kept}</span>", x(kept));
    }
    let mut last_flag = f64::INFINITY;
    for &at in curve.decisive.iter().rev() {
        let (left, right) = (x(at), x(at + 1));
        shapes += &format!("<path class=\"jump\" d=\"M{left:.3} 0H{right:.3}V100H{left:.3}Z\"/>");
        if last_flag - left >= LABEL_GAP {
            last_flag = left;
            let (middle, number) = ((left + right) / 2.0, history.number(at));
            labels +=
                &format!("<a class=flag href=\"#at{at}\" style=\"left:{middle:.2}%\">{number}</a>");
        }
    }
    for point in points() {
        labels += &format!(
            "<span class=dot style=\"left:{:.2}%;bottom:{:.2}%\" title=\"{} kept: {} ({}), {}\"></span>",
            x(point.kept),
            100.0 * point.rate.probability(),
            point.kept,
            escape(&percent(point.rate)),
            interval(point),
            counted(point.rate.samples as u64, "sample"),
        );
    }
    let noun = history.noun();
    format!(
        "<figure>\n<div class=plot><svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\" role=\"img\" \
         aria-label=\"The chance of the failure against the number of {noun}s kept\">{shapes}\
         <polygon class=\"band\" points=\"{band}\"/><polyline class=\"curve\" points=\"{line}\"/></svg>\n{labels}</div>\n\
         <figcaption>The chance of this failure against the number of leading {noun}s kept, with the \
         rest drawn at random. Dots are measured, the band is their 95% interval, and the decisive \
         {noun}s are red.</figcaption>\n</figure>\n"
    )
}

/// A round distance that gives at most five gaps between ticks.
fn tick(len: usize) -> usize {
    let round = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    round.into_iter().find(|distance| distance * 5 >= len).unwrap_or(len)
}

fn interval(point: &Point) -> String {
    let (low, high) = point.rate.interval();
    format!("{:.1}–{:.1}%", 100.0 * low, 100.0 * high)
}

fn decisive(explanation: &Explanation) -> String {
    let (history, noun) = (&explanation.history, explanation.history.noun());
    let row = |row: story::Row| {
        format!(
            "<tr><td class=number><a href=\"#at{}\">{}</a><td class=\"code wraps\">{}<td class=number>{}<td class=number>{}\n",
            row.at,
            history.number(row.at),
            escape(&history.describe(row.at)),
            escape(&row.jump),
            escape(&row.alone)
        )
    };
    let rows: String = story::rows(explanation).map(row).collect();
    if rows.is_empty() {
        return rows;
    }
    format!(
        "<h2>Decisive {noun}s</h2>\n<p class=faint>The curve before and after each, and how often the \
         failure returns with only that {noun} redrawn.</p>\n<table>\n<tr><th class=number>{noun}<th><th class=number>chance\
         <th class=number>redrawn alone\n{rows}</table>\n"
    )
}

fn branch(target: Target, explanation: &Explanation) -> String {
    let Some(comparison) = story::comparison(explanation) else { return String::new() };
    let rows = String::from_iter(
        story::ways(explanation).into_iter().map(|(label, way)| place_row(target, label, way)),
    );
    let comparison = html::with_code(&comparison);
    format!("<h2>The first branch</h2>\n<p>{comparison}</p>\n<table>\n{rows}</table>\n")
}

fn points(Explanation { history, curve, .. }: &Explanation) -> String {
    let row = |point: &Point| {
        let (chance, samples) = (escape(&percent(point.rate)), point.rate.samples);
        format!("<tr><td>{}<td>{chance}<td>{}<td>{samples}\n", point.kept, interval(point))
    };
    format!(
        "<details><summary>All measured points</summary>\n<table>\n\
         <tr><th>{}s kept<th>chance<th>95% interval<th>samples\n{}</table></details>\n",
        history.noun(),
        curve.points.iter().map(row).collect::<String>()
    )
}
