//! `run`: fuzz a target or all of them, or run one on some files.

use super::shared::Command;
use crate::analyses::hunt::Preconditions;
use crate::analyses::search::{self, News, Participant, Summary};
use crate::analyses::second_opinion;
use crate::base::{interrupt, sys, text, units, Outcome};
use crate::common::events::Event;
use crate::launch::twin::{Priority, Workshop};
use crate::launch::{Budget, Job, LaunchOptions, Launcher, SearchOptions};
use crate::project::{selection, Project};
use crate::report::{self, Output};
use anyhow::{bail, Result};
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

/// Fuzz a target, or run it on the given files
#[derive(Args)]
#[command(alias = "r")]
pub struct Run {
    /// The target, unless there is only one; then corpus folders to fuzz, or files to run
    #[arg(value_name = "TARGET | CORPUS | FILE")]
    words: Vec<PathBuf>,
    /// Stop after this long, such as 90s or 1.5h
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    time: Option<Duration>,
    /// Stop after this long with no new edge
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    until_plateau: Option<Duration>,
    /// Stop after this many runs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    runs: Option<u64>,
    /// Search with this many processes, which share their finds
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: u16,
    /// Go on after failures, and keep one input for each distinct one
    #[arg(long)]
    keep_going: bool,
    /// Fuzz every target in turn, and share --time or --runs among them
    #[arg(long, conflicts_with = "words")]
    all: bool,
    /// Repeat a search; 0 picks a seed at random
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The longest input, such as 4096 or 4k
    #[arg(long, value_name = "SIZE", value_parser = units::input_len)]
    max_len: Option<u64>,
    /// A dictionary of words to insert
    #[arg(long, value_name = "FILE")]
    dict: Vec<PathBuf>,
    /// Report a failing input as it was found
    #[arg(long)]
    no_minimize: bool,
    /// Run the files under this debugger, such as gdb
    #[arg(long, value_name = "PROGRAM", conflicts_with = "all")]
    debugger: Option<PathBuf>,
    /// How to search [default: guided]
    #[arg(long, value_parser = ["guided", "classic"])]
    strategy: Option<String>,
    /// How an input's weight falls along its line of descent [default: min]
    #[arg(long, value_parser = ["min", "product", "lukasiewicz"])]
    t_norm: Option<String>,
    /// The degree that --t-norm combines, above 0 and at most 1 [default: 0.9]
    #[arg(long, value_name = "D", value_parser = units::degree)]
    confidence: Option<f64>,
    #[arg(skip)]
    preconditions: Preconditions,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Run {
    fn run(self, out: Output) -> Result<Outcome> {
        if self.all {
            let projects = self.projects()?;
            return Workshop::during(Priority::Low, |workshop| {
                self.fuzz_all(out, &projects, workshop)
            });
        }
        let project = selection::project(&self.launch.build.location, &self.words)?;
        let (target, paths) = selection::target_and_paths(&project, &self.words)?;
        if let Some(program) = &self.debugger {
            if paths.is_empty() || paths.iter().any(|path| path.is_dir()) {
                bail!("--debugger runs files, and does not search\nName an input that fails.");
            }
            let launcher =
                Launcher::build_as_recorded(target, &self.launch, out.for_target(), &paths)?;
            let (mut debugger, _scratch) = launcher.debugger(program, &paths)?;
            let error = sys::exec(&mut debugger);
            bail!(
                "cannot start {}: {error}\nInstall it, or name another debugger.",
                text::path(program)
            );
        }
        if !paths.iter().all(|path| path.is_dir()) {
            let launcher =
                Launcher::build_as_recorded(target, &self.launch, out.for_target(), &paths)?;
            return self.run_files(out, &launcher, &paths);
        }
        let (launcher, summary) = Workshop::during(Priority::Low, |workshop| {
            let twin = workshop.foresee(target, &self.launch)?;
            let launcher = Launcher::build(target, &self.launch, out.for_target())?.with_twin(twin);
            let summary = self.fuzz(out, (&launcher, workshop), paths, self.budget())?;
            anyhow::Ok((launcher, summary))
        })?;
        report::search::verdict(out, target, &summary);
        let blocker = search::plateau::blocker(&launcher, &summary, self.until_plateau);
        report::search::conclude(out, launcher.invocation(), &summary, blocker.as_ref());
        Ok(if summary.failures.is_empty() { Outcome::Done } else { Outcome::TargetFailed })
    }
}

impl Run {
    fn fuzz<'a>(
        &self,
        out: Output,
        (launcher, workshop): (&Launcher<'a>, &Workshop<'a>),
        folders: Vec<PathBuf>,
        budget: Budget,
    ) -> Result<Summary> {
        let (invocation, status_line) = (launcher.invocation(), launcher.status_line());
        let listener = |news: News| report::search::news(out, invocation, status_line, news);
        let ledger = self.preconditions.file_for(launcher)?;
        search::fuzz(
            (launcher, workshop),
            folders,
            self.options(budget),
            ledger.as_deref(),
            !self.no_minimize,
            &listener,
        )
    }

    /// Those whose targets `--all` means.
    fn projects(&self) -> Result<Vec<Project>> {
        if self.time.is_none() && self.runs.is_none() && self.until_plateau.is_none() {
            bail!("--all needs a budget, or the first target would never end\nAdd one, such as `--time 10min`.");
        }
        self.launch.build.location.in_scope()
    }

    fn fuzz_all<'a>(
        &'a self,
        out: Output,
        projects: &'a [Project],
        workshop: &Workshop<'a>,
    ) -> Result<Outcome> {
        let complain = |error: &anyhow::Error| {
            if !interrupt::has_happened() {
                out.error(error);
            }
        };
        let mut participants: Vec<Participant> = Vec::new();
        for target in
            projects.iter().flat_map(Project::targets).take_while(|_| !interrupt::has_happened())
        {
            let last = participants.last().and_then(Participant::launcher);
            let built = Launcher::after(last, target, &self.launch, out.for_target());
            participants.push(Participant::new(target, built.inspect_err(complain)));
        }
        if interrupt::has_happened() {
            return Ok(Outcome::Interrupted);
        }
        if participants.is_empty() {
            bail!("there is no target to fuzz\nAdd one with `cargo fuzzpath add NAME`.");
        }

        search::take_turns(&mut participants, self.budget(), &|launcher, budget| {
            let summary =
                self.fuzz(out, (launcher, workshop), Vec::new(), budget).inspect_err(complain)?;
            report::search::verdict(out, launcher.target(), &summary);
            Ok(summary)
        });
        report::search::summaries(out, &participants);
        let has_failed = participants.iter().any(Participant::has_failed);
        let is_lacking =
            |one: &Participant| one.error.is_some() || one.target.project.is_beside_unreadable;
        Ok(Outcome::of_targets(has_failed, participants.iter().any(is_lacking)))
    }

    /// Runs the files up to the first that fails, or under `--keep-going` all of them.
    fn run_files(&self, out: Output, launcher: &Launcher, files: &[PathBuf]) -> Result<Outcome> {
        let options = self.options(Budget { time: None, ..self.budget() });
        // Folders among the files are the binary's to refuse.
        let is_refused = files.iter().any(|path| path.is_dir());
        let doubtful =
            if is_refused { Vec::new() } else { second_opinion::needing_twin(launcher, files)? };
        let needs_twin = |file: &PathBuf| {
            !is_refused && (doubtful.contains(file) || launcher.is_recorded_for_twin(file))
        };
        let is_together = |a: &PathBuf, b: &PathBuf| {
            is_refused || !self.keep_going && needs_twin(a) == needs_twin(b)
        };
        let (invocation, mut outcome) = (launcher.invocation(), Outcome::Done);
        for files in files.chunk_by(is_together) {
            let launcher = launcher.or_sanitized(needs_twin(&files[0]))?;
            let mut found = None;
            let ended = launcher.run(Job::Reproduce { files, options }, |event| match event {
                Event::Passed { file, is_rejected } => {
                    report::input::passed(out, invocation.target, &file, is_rejected)
                }
                Event::Skipped { file, steps } => report::input::warn_of_skipped(&file, steps),
                Event::Found { failure } => found = Some(failure),
                _ => {}
            })?;
            if let Some(mut failure) = found {
                second_opinion::annotate(&launcher, &mut failure);
                report::failure::found(out, invocation, &failure);
            }
            if ended != Outcome::Done {
                outcome = ended;
            }
            if interrupt::has_happened() || outcome != Outcome::Done && !self.keep_going {
                break;
            }
        }
        Ok(outcome)
    }

    fn budget(&self) -> Budget {
        Budget { time: self.time, runs: self.runs }
    }

    fn options(&self, budget: Budget) -> SearchOptions<'_> {
        SearchOptions {
            budget,
            until_plateau: self.until_plateau,
            jobs: self.jobs,
            keeps_going: self.keep_going,
            seed: self.seed,
            max_len: self.max_len,
            dictionaries: &self.dict,
            strategy: self.strategy.as_deref(),
            t_norm: self.t_norm.as_deref(),
            confidence: self.confidence,
        }
    }
}
