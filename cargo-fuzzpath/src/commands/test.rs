//! `test`: run every stored input, as a check for CI.

use super::shared::review::{self, Review};
use super::shared::stored::Stored;
use super::shared::Command;
use crate::analyses::inventory::Inventory;
use crate::analyses::standing::Standings;
use crate::base::{log, text, Outcome};
use crate::launch::LaunchOptions;
use crate::project::scaffold::cargo_test;
use crate::project::selection::{self, Selection};
use crate::project::store::regressions;
use crate::report::changes::Findings;
use crate::report::replay::Report;
use crate::report::{self, Output};
use anyhow::{anyhow, Result};
use clap::Args;
use std::path::PathBuf;

/// Run all seeds, corpus files, saved failures and regressions
#[derive(Args)]
pub struct Test {
    /// The target whose files to run [default: all]
    target: Option<String>,
    /// Run only this regression of the target
    #[arg(long, value_name = "FILE", requires = "target")]
    regression: Option<PathBuf>,
    #[command(flatten)]
    review: Review,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Test {
    fn run(self, out: Output) -> Result<Outcome> {
        let selections =
            selection::one_or_all(&self.launch.build.location, self.target.as_deref())?;
        let (since, projects) = (
            self.review.begin(out, &self.launch.build.location)?,
            Vec::from_iter(selections.iter().map(|it| &it.project)),
        );
        let targets = Vec::from_iter(projects.iter().flat_map(|it| it.targets()));
        let standings = &Standings::new(
            &targets,
            since.as_ref().map(|it| &it.revision),
            &self.launch,
            out.for_target(),
        );
        let mut stored =
            Stored { out, launch: &self.launch, standings, inventory: Inventory::default() };
        let (mut has_failed, mut affected) = (false, Vec::new());
        let mut is_incomplete = self.target.is_none() && selections[0].project.is_beside_unreadable;
        for selected in &selections {
            is_incomplete |= !self.check_layout(out, selected);
            let mut tested = 0;
            for launcher in stored.launchers(selected)? {
                let (target, mut report) = (launcher.target(), Report::new(out, launcher.target()));
                let totals =
                    stored.run(&launcher, self.regression.as_deref(), Some(&mut report))?;
                has_failed |= report.failed(totals) > 0;
                is_incomplete |= totals.is_incomplete;
                report.finish(totals);
                affected.extend(
                    since
                        .iter()
                        .filter(|it| launcher.binary().has_any(&it.changes))
                        .map(|_| (target, target.input_folders())),
                );
                tested += 1;
            }
            is_incomplete |= tested < selected.targets().len();
        }
        let rows = stored.inventory.finish();
        report::inventory::went_past(out, &rows);
        report::inventory::conclude(out, &rows);
        let findings = since.as_ref().map(|since| Findings {
            revision: &since.revision,
            is_broken: standings.lacks_revision(),
            reach: review::count_changed(
                since,
                affected,
                &projects,
                (&self.launch, out.for_target()),
            ),
        });
        self.review.conclude(
            out,
            ("test", Outcome::of_targets(has_failed, is_incomplete)),
            Some(&rows),
            findings.as_ref(),
        )
    }
}

impl Test {
    /// Returns false if some regressions that were meant will not run.
    fn check_layout(&self, out: Output, selected: &Selection) -> bool {
        if let Some(file) = cargo_test::outdated(&selected.project) {
            log::note(format_args!(
                "{} is of an earlier format, which can pass with a bug still there. Update it with `cargo fuzzpath refresh`.",
                text::path(&file)
            ));
        }
        let strays = regressions::strays(&selected.project);
        for stray in &strays {
            let cause = format!("{} belongs to no target, and is not run", text::path(stray));
            let advice = "If the target was renamed, rename this too. Otherwise move it away.";
            match self.target {
                Some(_) => log::warning(&format!("{cause}. {advice}")),
                None => out.error(&anyhow!("{cause}\n{advice}")),
            }
        }
        strays.is_empty() || self.target.is_some()
    }
}
