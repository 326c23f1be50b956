//! `test`: run every stored input, as a check for CI.

use super::shared::Command;
use crate::analyses::replay;
use crate::base::{interrupt, Outcome};
use crate::launch::{LaunchOptions, Launcher};
use crate::project::selection;
use crate::project::store::regressions;
use crate::report::replay::Report;
use crate::report::Output;
use anyhow::{Context, Result};
use clap::Args;

/// Run all seeds, corpus files, saved failures and regressions
#[derive(Args)]
pub struct Test {
    /// The target whose files to run [default: all]
    target: Option<String>,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Test {
    fn run(self, out: Output) -> Result<Outcome> {
        let selections =
            selection::one_or_all(&self.launch.build.location, self.target.as_deref())?;
        let mut has_failed = false;
        let mut is_incomplete = self.target.is_none() && selections[0].project.is_beside_unreadable;
        let mut go_on = |error: anyhow::Error| {
            if interrupt::has_happened() {
                return Err(error);
            }
            out.error(&error);
            is_incomplete = true;
            Ok(())
        };
        for selected in &selections {
            regressions::warn_of_strays(&selected.project);
            let launchers = match Launcher::build_each(selected, &self.launch, out.for_target()) {
                Ok(launchers) => launchers,
                Err(error) => {
                    go_on(error)?;
                    continue;
                }
            };
            for launcher in launchers {
                let mut report = Report::new(out, launcher.invocation());
                let (ended, totals) = replay::stored(&launcher, &mut |remark| report.add(remark));
                has_failed |= totals.failed > 0;
                match ended.with_context(|| format!("cannot test `{}`", launcher.target().label()))
                {
                    Ok(()) => report.finish(totals),
                    Err(error) => go_on(error)?,
                }
            }
        }
        Ok(Outcome::of_targets(has_failed, is_incomplete))
    }
}
