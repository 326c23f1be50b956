//! `hunt`: find a crate's bugs with no code written.

mod against;
mod members;

use super::shared::review::{self, Review};
use super::shared::{destination, Command};
use crate::analyses::hunt::{self, Effort, Finding, News, NothingToCall, Quarry, Summary};
use crate::analyses::inventory::Inventory;
use crate::base::{interrupt, log, units, Outcome};
use crate::launch::{confinement, emulation, LaunchOptions, Recalled};
use crate::project::revision::Since;
use crate::project::scaffold::crates;
use crate::report::changes::Findings;
use crate::report::hunt::Report;
use crate::report::Output;
use anyhow::{bail, Result};
use clap::Args;
use members::Member;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

/// The longest that a hunt with no `--time` searches, and the least that one member then gets.
const USUAL_TIME: Duration = Duration::from_secs(120);
const LEAST_SHARE: Duration = Duration::from_secs(10);
/// Each job may take the whole limit on memory.
const MOST_USUAL_JOBS: usize = 8;

/// Write targets for a crate's whole API, and find its bugs
#[derive(Args)]
pub struct Hunt {
    /// Keep to these modules, types, functions or source files
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Search for this long [default: until nothing more is found, for at most 2min]
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    time: Option<Duration>,
    /// Search for this many runs, shared evenly among the targets
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=i64::MAX as u64))]
    runs: Option<u64>,
    /// The seed of the searches; 0 picks one at random
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Search with this many processes [default: one for each core, up to 8]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// A workspace member to hunt in [default: the current one, or at the root all]
    #[arg(short, long, value_name = "MEMBER")]
    package: Vec<String>,
    /// Write the report as one page too [default: fuzz/coverage/hunt.html]
    #[arg(long, value_name = "FILE")]
    html: Option<Option<PathBuf>>,
    /// Find the calls that give other results than in this git revision or published version
    #[arg(long, value_name = "REV | VERSION", conflicts_with_all = ["since", "html"])]
    against: Option<String>,
    #[command(flatten)]
    review: Review,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Hunt {
    fn run(mut self, out: Output) -> Result<Outcome> {
        if !self.launch.unconfined {
            emulation::check_confinement(self.launch.build.foreign_architecture())?;
            confinement::check()?;
        }
        // In `--html parse`, the word after the option is a path in the API.
        let named = self
            .html
            .as_mut()
            .and_then(|file| file.take_if(|it| it.extension().is_none() && it.iter().count() == 1));
        self.paths.extend(named.map(|word| word.to_string_lossy().into_owned()));
        let (here, since) = (
            self.launch.build.location.start_in_crate()?,
            self.review.begin(out, &self.launch.build.location)?,
        );
        let workspace = crates::workspace(&here)?;
        let packages = crates::members(&workspace, &self.package, &here)?;
        let mut members: Vec<Member> = packages
            .into_iter()
            .map(|it| Member::of(&self.launch.build, &workspace, it))
            .collect::<Result<_>>()?;
        members::turn_on(&std::mem::take(&mut self.launch.build.features), &mut members)?;
        let page = destination::page_for_hunt(self.html.clone(), &members[0].folder)?;
        let (mut quarries, mut outcomes) = (Vec::new(), Vec::new());
        for member in &members {
            log::note(format_args!("Reading the API of {}", member.library.package));
            match member.quarry(&self.launch.build, &workspace, &self.paths) {
                Ok(quarry) => quarries.push(quarry),
                Err(error) if members.len() == 1 || interrupt::has_happened() => return Err(error),
                Err(error) => {
                    out.error(&error);
                    outcomes.push(Outcome::CouldNotDoTheJob);
                }
            }
        }
        members::narrow(&mut quarries, &self.paths)?;
        let (effort, mut report) = (self.effort(quarries.len()), Report::new(out, &self.paths));
        for quarry in quarries.iter_mut().take_while(|_| !interrupt::has_happened()) {
            let ended = match &self.against {
                Some(name) => {
                    against::compare(out, quarry, (name, effort), &self.launch, &self.review)
                }
                None => self.hunt(out, quarry, (effort, since.as_ref()), &mut report),
            };
            match ended {
                Ok(outcome) => outcomes.push(outcome),
                Err(error) if error.is::<NothingToCall>() && members.len() > 1 => {
                    log::note(error.to_string().lines().next().unwrap_or_default())
                }
                Err(error) if interrupt::has_happened() => return Err(error),
                Err(error) => {
                    out.error(&error);
                    outcomes.push(Outcome::CouldNotDoTheJob);
                }
            }
        }
        report.total();
        if let Some((file, page)) = page.zip(report.page()) {
            destination::write_anywhere(&file, &page)?;
            crate::report::coverage::page_written(out, &file);
        }
        if outcomes.is_empty() {
            bail!("no member has a public function that can be called\nTurn on their features with --features, or write a target with `cargo fuzzpath init`.");
        }
        Ok(Outcome::of_targets(
            outcomes.contains(&Outcome::TargetFailed),
            outcomes.contains(&Outcome::CouldNotDoTheJob),
        ))
    }
}

impl Hunt {
    fn hunt(
        &self,
        out: Output,
        quarry: &mut Quarry,
        (effort, since): (Effort, Option<&Since>),
        report: &mut Report,
    ) -> Result<Outcome> {
        members::learn_names(&self.launch.build, quarry);
        let mut reviewed = Ok(Outcome::Done);
        let listener = &mut |news: News| {
            report.add(news);
            if let News::Ended(summary) = news {
                reviewed = self.review_of(out, summary, since);
            }
        };
        let outcome =
            hunt::hunt(quarry, effort, since, (&self.launch, out.for_target()), listener)?;
        reviewed.map(|_| outcome)
    }

    /// Ends the report on one crate.
    fn review_of(&self, out: Output, summary: &Summary, since: Option<&Since>) -> Result<Outcome> {
        let mut inventory = Inventory::default();
        for Finding { launcher, failure, standing, .. } in
            summary.findings.iter().filter(|it| it.is_bug())
        {
            inventory.add_failing(
                Recalled::of(launcher.target(), launcher.invocation()),
                failure,
                standing.clone(),
            );
        }
        let (rows, project) = (inventory.finish(), summary.launcher.target().project);
        crate::report::inventory::went_past(out, &rows);
        let findings = since.map(|since| {
            let mut reach =
                summary.coverage.as_ref().map(|it| review::reach_of(since, it, &[project]));
            // The others are for the hunts in their own crates.
            reach
                .iter_mut()
                .for_each(|it| it.outside.retain(|file| file.starts_with(&summary.library.folder)));
            Findings { revision: &since.revision, is_broken: summary.lacks_revision, reach }
        });
        let (command, outcome) = (format!("hunt -p {}", summary.library.package), summary.outcome);
        self.review.conclude(out, (&command, outcome), Some(&rows), findings.as_ref())
    }

    fn effort(&self, members: usize) -> Effort {
        let members = members.max(1) as u32;
        let usual = self.runs.is_none().then(|| (USUAL_TIME / members).max(LEAST_SHARE));
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Effort {
            time: self.time.map(|time| time / members).or(usual),
            ends_by_itself: self.time.is_none(),
            runs: self.runs.map(|runs| runs.div_ceil(members.into())),
            jobs: self.jobs.map_or(cores.min(MOST_USUAL_JOBS), Into::into),
            seed: self
                .seed
                .filter(|&seed| seed > 0)
                .unwrap_or_else(|| RandomState::new().hash_one(()) >> 33),
        }
    }
}
