//! The differences between two versions of a crate.

use super::failure::{self, REPRODUCE};
use super::output::Output;
use super::{hunt, json, place, table};
use crate::analyses::hunt::{Comparison, Difference};
use crate::analyses::standing::Standing;
use crate::base::units::{counted, show_duration};
use crate::common::escape::harmless;
use crate::project::hunt::Check;
use console::style;
use console::Alignment::Left;
use serde_json::{json, Value};
use std::collections::BTreeSet;

/// How much of a long result is shown, and how much of that comes before the first letter that differs.
const SHOWN: usize = 240;
const LEAD: usize = 60;

/// How many differences get a report. The others get a line.
const MOST_REPORTS: usize = 30;

/// The parts of two results that show how they differ.
fn excerpts(results: &[String; 2]) -> [String; 2] {
    let shared = results[0].chars().zip(results[1].chars()).take_while(|(a, b)| a == b).count();
    let skipped = if shared + LEAD > SHOWN { shared - LEAD } else { 0 };
    results.each_ref().map(|text| {
        let rest = harmless(&String::from_iter(text.chars().skip(skipped)));
        format!(
            "{}{}",
            if skipped > 0 { "…" } else { "" },
            console::truncate_str(&rest, SHOWN, "…")
        )
    })
}

fn difference(out: Output, number: usize, against: &str, it: &Difference) {
    let (invocation, call) = (it.launcher.invocation(), harmless(&it.call));
    let mut fields = json::standing_failure(invocation, &it.failure, &Standing::default());
    (fields["check"], fields["call"], fields["code"]) =
        (json!(Check::Difference.name()), json!(it.call), json!(it.code.join("\n")));
    fields["results"] = json!({"earlier": it.results[0], "today": it.results[1]});
    fields["other_calls"] = json!(it.other_calls);
    out.object("failure", fields);
    let label = style(format!("DIFFERENCE {number}:")).red().bold();
    if number > MOST_REPORTS {
        return out.line(format_args!(
            "{label} {}",
            console::truncate_str(&harmless(&it.code.join(" ")), SHOWN, "…")
        ));
    }
    let place = it
        .failure
        .location
        .as_ref()
        .map(|at| format!(", at {}", place::position(invocation.target, at)));
    out.line(format_args!("\n{label} {}", style(call + &place.unwrap_or_default()).bold()));
    failure::block(out, &it.code.join("\n"));
    let [earlier, today] = excerpts(&it.results);
    let rows = [[format!("{}:", harmless(against)), earlier], ["today:".to_owned(), today]];
    table::lines([Left, Left], &rows).iter().for_each(|line| out.line(line));
    if !it.other_calls.is_empty() {
        out.line(format_args!(
            "It shows in {} too.",
            harmless(&Vec::from_iter(it.other_calls.clone()).join(", "))
        ));
    }
    failure::commands(out, invocation, &it.failure, &[REPRODUCE]);
}

/// Prints them all, and the summary. Only today's version has the `unshared` functions in their present form.
pub fn print(out: Output, comparison: &Comparison, unshared: &BTreeSet<String>) {
    let Comparison { library, against, differences, functions, .. } = comparison;
    (1..).zip(differences).for_each(|(number, it)| difference(out, number, against, it));
    let result = format!(
        "{} between {} and {}, after {} of {} in {}.",
        if differences.is_empty() {
            "No difference".to_owned()
        } else {
            counted(differences.len() as u64, "difference")
        },
        library.package,
        against,
        counted(comparison.runs, "run"),
        counted(comparison.targets as u64, "target"),
        show_duration(comparison.elapsed.as_secs_f64())
    );
    out.line(format_args!("\n{}", style(harmless(&result)).bold()));
    let called = functions.iter().filter(|it| it.1.is_none()).count();
    out.line(format_args!(
        "Called {called} of the {} that both have.",
        counted(functions.len() as u64, "public function")
    ));
    let reason = format!("{against} lacks it, or has other types");
    let uncalled = functions
        .iter()
        .filter_map(|(function, reason)| Some((&*function.paths[0], reason.as_deref()?)));
    let uncalled = Vec::from_iter(uncalled.chain(unshared.iter().map(|path| (&**path, &*reason))));
    hunt::print_uncalled(out, &uncalled);
    out.object(
        "hunt",
        json!({
            "package": library.package,
            "against": against,
            "fuzz_dir": json::path(&comparison.launcher.target().project.folder),
            "seed": comparison.seed,
            "seconds": comparison.elapsed.as_secs_f64(),
            "runs": comparison.runs,
            "targets": comparison.targets,
            "differences": differences.len(),
            "functions": functions.len() + unshared.len(),
            "not_called": uncalled.iter().map(|(path, reason)| json!({"function": path, "reason": reason})).collect::<Value>(),
        }),
    );
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_results_are_shown_where_they_differ() {
        let [a, b] = super::excerpts(
            &["b", "c"].map(|it| format!("{}{it}{}", "a".repeat(999), "z".repeat(999))),
        );
        assert!(
            a.starts_with("…a") && a.contains("abz") && b.contains("acz") && b.ends_with("z…"),
            "{a}"
        );
    }
}
