//! What came of a search.

use crate::base::events::{Finding, Status};
use crate::base::units::{counted, grouped, show_duration};
use crate::base::{log, text};
use crate::launch::Launcher;
use crate::output::{json, stdout, table};
use crate::report;
use console::Alignment::{Left, Right};
use serde_json::{json, Value};

/// A failure that a search met.
pub struct Met {
    /// The one that stands for all with its identity.
    pub finding: Finding,
    pub count: u64,
    /// The count with those of earlier searches.
    pub total: u64,
}

/// The last status of a search, and its failures.
pub struct Summary {
    pub seed: u64,
    pub status: Status,
    pub failures: Vec<Met>,
    /// Whether the search went on after a failure.
    pub went_on: bool,
    /// False if a flag such as `-merge=1` gave the binary another job.
    pub has_started: bool,
}

impl Summary {
    /// Takes in a later search on the same target, after this one found nothing.
    pub fn extend(&mut self, mut later: Self) {
        later.status.seconds += self.status.seconds;
        later.status.runs += self.status.runs;
        later.status.rejected += self.status.rejected;
        *self = Self { seed: self.seed, ..later };
    }

    /// Prints the verdict, unless the report of the only failure has said it all.
    pub fn print(&self, launcher: &Launcher) {
        let Status { runs, rejected, seconds, .. } = self.status;
        let effort = format!("{} ({})", counted(runs, "run"), show_duration(seconds));
        if self.failures.is_empty() && self.has_started {
            if runs > 0 && rejected == runs {
                log::warning("the target rejected every input, so nothing was tested; add a seed that it accepts, or raise --max-len");
            }
            stdout::result(format_args!("No failure in {effort}."));
        } else if self.went_on {
            let distinct = counted(self.failures.len() as u64, "distinct failure");
            stdout::result(format_args!("\n{distinct} in {effort}:\n"));
            let row = |met: &Met| {
                let file = met.finding.file.as_deref().map(text::path);
                let headline = report::headline(launcher, &met.finding);
                [grouped(met.count), grouped(met.total), headline, file.unwrap_or_default()]
            };
            let columns = [("times", Right), ("in all", Right), ("failure", Left), ("file", Left)];
            table::print(columns, &self.failures.iter().map(row).collect::<Vec<_>>());
        }
    }

    pub fn json(&self, launcher: &Launcher) -> Value {
        let failure = |met: &Met| {
            let finding = json::finding(launcher, &met.finding);
            json!({
                "kind": finding["kind"],
                "location": finding["location"],
                "file": finding["file"],
                "count": met.count,
                "total_count": met.total,
            })
        };
        let status = &self.status;
        json!({
            "package": launcher.target().project.package,
            "target": launcher.target().name,
            "seed": self.seed,
            "seconds": status.seconds,
            "runs": status.runs,
            "rejected": status.rejected,
            "edges": status.edges,
            "unstable_edges": status.unstable_edges,
            "total_edges": status.total_edges,
            "corpus": status.corpus,
            "failures": self.failures.iter().map(failure).collect::<Value>(),
        })
    }
}
