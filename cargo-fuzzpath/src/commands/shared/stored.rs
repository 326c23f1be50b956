//! Runs the stored inputs of some targets, for `test` and `failures`.

use crate::analyses::inventory::Inventory;
use crate::analyses::replay::{Remark, Replay, Totals};
use crate::analyses::standing::Standings;
use crate::base::interrupt;
use crate::launch::{Invocation, LaunchOptions, Launcher, Recalled};
use crate::project::selection::Selection;
use crate::report::replay::Report;
use crate::report::{self, Output};
use anyhow::{Error, Result};
use std::path::Path;

/// Such a run, and the failures that it has come to.
pub struct Stored<'a> {
    pub out: Output,
    pub launch: &'a LaunchOptions,
    pub standings: &'a Standings<'a>,
    pub inventory: Inventory<'a>,
}

impl<'a> Stored<'a> {
    /// The targets that build, together if they can be and else one by one.
    pub fn launchers(
        &self,
        selected: &'a Selection,
    ) -> Result<Box<dyn Iterator<Item = Launcher<'a>> + 'a>> {
        let Self { out, launch, .. } = *self;
        let joint = match Launcher::build_each(selected, launch, out.for_target()) {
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
            Launcher::build(target, launch, out.for_target()).inspect_err(&mut complain).ok()
        })))
    }

    /// Runs one regression of a target, or else all its inputs. `report` hears of those that fail.
    pub fn run(
        &mut self,
        launcher: &Launcher<'a>,
        regression: Option<&Path>,
        mut report: Option<&mut Report>,
    ) -> Result<Totals> {
        let Self { out, launch, standings, ref mut inventory } = *self;
        let target = launcher.target();
        for entry in
            regression.map_or_else(|| inventory.add_known(launcher, standings), |_| Vec::new())
        {
            report::inventory::fixed(out, launcher.invocation(), entry);
        }
        if report.is_some() && regression.is_none() {
            report::inventory::lapsed(out, launcher, standings);
        }
        let listener = &mut |invocation: &Invocation, remark: Remark| match remark {
            Remark::Passed(file) => inventory.add_passing(Recalled::of(target, invocation), file),
            Remark::Failed(failure) => {
                // The generated test asks for one regression, which fails whatever else is said of it.
                let standing = match &failure.file {
                    _ if regression.is_some() => Default::default(),
                    Some(file) if !file.starts_with(launcher.artifacts()) => {
                        standings.of_stored(invocation, failure)
                    }
                    _ => standings.of(invocation, &[failure]),
                };
                let row = inventory.add_failing(
                    Recalled::of(target, invocation),
                    failure,
                    standing.clone(),
                );
                report
                    .iter_mut()
                    .for_each(|it| it.add_failure(invocation, failure, &standing, row));
            }
            other => report::replay::remark(out, invocation, other),
        };
        let mut replay = Replay {
            options: launch,
            launcher,
            stdout: out.for_target(),
            listener,
            totals: Totals::default(),
        };
        match regression {
            Some(file) => replay.regression(file)?,
            None => replay.everything()?,
        }
        Ok(replay.totals)
    }
}
