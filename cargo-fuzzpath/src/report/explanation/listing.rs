//! The input on the page, with its likeliest cause and its decisive bytes or steps marked.

use crate::analyses::explain::Explanation;
use crate::base::units::counted;
use crate::report::html::escape;
use std::collections::BTreeSet;
use std::ops::Range;

/// The page's section for the input.
pub fn of(explanation: &Explanation) -> String {
    if explanation.history.is_timeline() {
        steps(explanation)
    } else {
        bytes(explanation)
    }
}

/// The attributes of a byte or a step.
fn mark(Explanation { curve, diagnosis, .. }: &Explanation, at: usize) -> String {
    let is_cause =
        diagnosis.causes.first().is_some_and(|it| (it.at..it.at + it.length).contains(&at));
    match (is_cause, curve.decisive.contains(&at)) {
        (true, _) => format!(" id=at{at} class=cause"),
        (_, true) => format!(" id=at{at} class=decisive"),
        _ => String::new(),
    }
}

/// The bytes or steps that must not be left out, in order.
fn marked(Explanation { curve, diagnosis, .. }: &Explanation) -> BTreeSet<usize> {
    curve.decisive.iter().copied().chain(diagnosis.causes.first().map(|it| it.at)).collect()
}

const KEY: &str = "The <span class=cause>cause</span> is blue, and what else is <span class=decisive>decisive</span> is red.";

fn steps(explanation @ Explanation { history, curve, .. }: &Explanation) -> String {
    let row = |at: usize| {
        let mark = mark(explanation, at);
        let height = 100.0 * curve.height(at + 1);
        let number = curve.at(at + 1).map(|_| format!("{height:.0}%")).unwrap_or_default();
        format!(
            "<tr{mark}><td class=number>{}<td class=\"code wraps\">{}<td class=number>{number}\
             <td class=number><span class=bar><span style=\"width:{height:.0}%\"></span></span>\n",
            history.number(at),
            escape(&history.describe(at)),
        )
    };
    let table = |steps: Range<usize>| {
        format!("<table class=steps>\n{}</table>\n", String::from_iter(steps.map(row)))
    };
    let (mut tables, mut shown) = (String::new(), 0);
    for run in excerpts(history.len(), 40, marked(explanation).into_iter()) {
        if run.start > shown {
            let skipped = counted((run.start - shown) as u64, "step");
            let table = table(shown..run.start);
            tables +=
                &format!("<details class=gap><summary>{skipped}</summary>{table}</details>\n");
        }
        shown = run.end;
        tables += &table(run);
    }
    format!(
        "<h2>The steps</h2>\n<p class=faint>Each with the chance of the failure after it. A bar \
         without a number lies between measured points. {KEY}</p>\n{tables}"
    )
}

fn bytes(explanation @ Explanation { failure, .. }: &Explanation) -> String {
    const ROW: usize = 16;
    let input = &failure.input.bytes;
    let marked = marked(explanation).into_iter().filter(|&at| at < input.len()).map(|at| at / ROW);
    let (mut rows, mut shown) = (String::new(), 0);
    for run in excerpts(input.len().div_ceil(ROW), 32, marked) {
        if run.start > shown {
            let skipped = counted(((run.start - shown) * ROW) as u64, "byte");
            rows += &format!("<tr><th><td class=gap colspan={ROW}>… {skipped} …\n");
        }
        shown = run.end;
        for start in run.map(|row| row * ROW) {
            rows += &format!("<tr><th>{start}");
            for (at, &byte) in (start..start + ROW).zip(&input[start..]) {
                let letter = byte.is_ascii_graphic().then(|| escape(&char::from(byte).to_string()));
                let (mark, letter) = (mark(explanation, at), letter.unwrap_or_default());
                rows += &format!("<td{mark}>{byte:02x}<small>{letter}</small>");
            }
            rows += &"<td>".repeat((start + ROW).saturating_sub(input.len()));
            rows += "\n";
        }
    }
    let value = failure.input.debug().map(|value| format!("<pre>{}</pre>\n", escape(value)));
    let value = value.unwrap_or_default();
    format!("<h2>The input</h2>\n<p class=faint>{KEY}</p>\n{value}<table class=\"bytes code\">\n{rows}</table>\n")
}

/// Of `count` rows, the runs to show: all of a few, or else the ends and those near `marked` ones.
fn excerpts(count: usize, most: usize, marked: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let reach = if count <= most { count } else { 2 };
    let mut runs: Vec<Range<usize>> = Vec::new();
    for row in [0].into_iter().chain(marked).chain([count.saturating_sub(1)]) {
        let near = row.saturating_sub(reach)..count.min(row + reach + 1);
        match runs.last_mut() {
            Some(run) if near.start <= run.end + 1 => run.end = near.end,
            _ => runs.push(near),
        }
    }
    runs
}
