//! `test`: run every stored input, as a check for CI.

use super::shared::Command;
use crate::analyses::replay::{Replay, Totals};
use crate::base::{interrupt, log, text, Outcome};
use crate::launch::{LaunchOptions, Launcher};
use crate::project::scaffold::cargo_test;
use crate::project::selection::{self, Selection};
use crate::project::store::regressions;
use crate::report::replay::Report;
use crate::report::Output;
use anyhow::{anyhow, Error, Result};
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
    launch: LaunchOptions,
}

impl Command for Test {
    fn run(self, out: Output) -> Result<Outcome> {
        let selections =
            selection::one_or_all(&self.launch.build.location, self.target.as_deref())?;
        let mut has_failed = false;
        let mut is_incomplete = self.target.is_none() && selections[0].project.is_beside_unreadable;
        for selected in &selections {
            is_incomplete |= !self.check_layout(out, selected);
            let mut tested = 0;
            for launcher in self.launchers(out, selected)? {
                let totals = self.test(out, &launcher)?;
                has_failed |= totals.failed + totals.disarmed > 0;
                is_incomplete |= totals.is_incomplete;
                tested += 1;
            }
            is_incomplete |= tested < selected.targets().len();
        }
        Ok(Outcome::of_targets(has_failed, is_incomplete))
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

    /// The targets that build, together if they can be and else one by one.
    fn launchers<'a>(
        &'a self,
        out: Output,
        selected: &'a Selection,
    ) -> Result<Box<dyn Iterator<Item = Launcher<'a>> + 'a>> {
        let joint = match Launcher::build_each(selected, &self.launch, out.for_target()) {
            Ok(launchers) => return Ok(Box::new(launchers)),
            Err(error) if interrupt::has_happened() => return Err(error),
            Err(error) => error,
        };
        let targets = selected.targets();
        if targets.len() < 2 {
            out.error(&joint);
            return Ok(Box::new(std::iter::empty()));
        }
        // A mistake in the manifest stops every target in the same words.
        let mut last = String::new();
        let mut complain = move |error: &Error| {
            let is_new = std::mem::replace(&mut last, format!("{error:#}")) != last;
            if is_new && !interrupt::has_happened() {
                out.error(error);
            }
        };
        Ok(Box::new(targets.into_iter().filter_map(move |target| {
            Launcher::build(target, &self.launch, out.for_target()).inspect_err(&mut complain).ok()
        })))
    }

    fn test(&self, out: Output, launcher: &Launcher) -> Result<Totals> {
        let mut report = Report::new(out, launcher.target());
        let mut replay = Replay {
            options: &self.launch,
            launcher,
            stdout: out.for_target(),
            listener: &mut |invocation, remark| report.add(invocation, remark),
            totals: Totals::default(),
        };
        match &self.regression {
            Some(file) => replay.regression(file)?,
            None => replay.everything()?,
        }
        let totals = replay.totals;
        report.finish(totals);
        Ok(totals)
    }
}
