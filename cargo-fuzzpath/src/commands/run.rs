//! `run`: fuzz a target or all of them, or run one on some files.

use super::shared::review::{self, Review};
use super::shared::Command;
use crate::analyses::hunt::Preconditions;
use crate::analyses::inventory::{Inventory, Row, State};
use crate::analyses::search::{self, Manner, Met, News, Participant, Samples, Summary, Turn};
use crate::analyses::second_opinion;
use crate::analyses::standing::{Standing, Standings};
use crate::base::{interrupt, sys, text, units, Outcome};
use crate::common::events::Event;
use crate::launch::twin::{Priority, Workshop};
use crate::launch::{Budget, Job, LaunchOptions, Launcher, Recalled, SearchOptions};
use crate::project::revision::Since;
use crate::project::{selection, Project, Target};
use crate::report::changes::Findings;
use crate::report::search::Report;
use crate::report::{self, Output};
use anyhow::{bail, ensure, Result};
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

/// How long `--since` searches, unless it is given a budget.
const TIME_FOR_CHANGES: Duration = Duration::from_secs(60);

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
    /// Print this many of the inputs that the search ran; with no other limit, stop soon
    #[arg(long, value_name = "N", conflicts_with_all = ["all", "debugger", "since"], value_parser = clap::value_parser!(u32).range(1..=100_000))]
    sample: Option<u32>,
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
    #[command(flatten)]
    review: Review,
    #[arg(skip)]
    preconditions: Preconditions,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Run {
    fn run(mut self, out: Output) -> Result<Outcome> {
        let since = self.review.begin(&self.launch.build.location)?;
        let is_endless = self.time.is_none() && self.runs.is_none() && self.until_plateau.is_none();
        if since.is_some() {
            (self.keep_going, self.time) =
                (true, self.time.or(is_endless.then_some(TIME_FOR_CHANGES)));
        } else if self.all && is_endless {
            bail!("--all needs a budget, or the first target would never end\nAdd one, such as `--time 10min`.");
        }
        if self.all || since.is_some() && self.words.is_empty() {
            let projects = self.launch.build.location.in_scope()?;
            let targets = Vec::from_iter(projects.iter().flat_map(Project::targets));
            return self.fuzz_in_turns(out, (&targets, Vec::new()), since.as_ref());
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
            ensure!(since.is_none(), "--since searches, and takes no files\nPut them among the seeds, and run `cargo fuzzpath test --since`.");
            if self.sample.is_some() {
                bail!("--sample shows what a search makes, and files were named\nPrint those with `cargo fuzzpath fmt`.");
            }
            let launcher =
                Launcher::build_as_recorded(target, &self.launch, out.for_target(), &paths)?;
            return self.run_files(out, &launcher, &paths);
        }
        match since {
            Some(since) => self.fuzz_in_turns(out, (&[target], paths), Some(&since)),
            None => self.fuzz_one(out, target, paths),
        }
    }
}

impl Run {
    fn fuzz_one(&self, out: Output, target: Target, folders: Vec<PathBuf>) -> Result<Outcome> {
        let standings = &Standings::new(
            &Vec::from_iter(target.project.targets()),
            None,
            &self.launch,
            out.for_target(),
        );
        let mut inventory = Inventory::default();
        let (launcher, summary) = Workshop::during(Priority::Low, |workshop| {
            let twin = workshop.foresee(target, &self.launch)?;
            let launcher = Launcher::build(target, &self.launch, out.for_target())?.with_twin(twin);
            check_known(out, &launcher, standings, &mut inventory);
            let turn = Turn {
                launcher: &launcher,
                budget: self.budget(),
                number: 0,
                earlier: None,
                aim: None,
            };
            let summary = self.fuzz(&Report::new(out), (turn, workshop), folders, standings)?;
            anyhow::Ok((launcher, summary))
        })?;
        summary
            .samples
            .decode(&launcher, |it, input| report::input::sample(out, target, it, input))?;
        let rows = rows(out, inventory, [(&launcher, &summary)]);
        report::search::verdict(out, target, &summary);
        let blocker = search::plateau::blocker(&launcher, &summary, self.until_plateau);
        report::search::conclude(out, launcher.invocation(), &summary, blocker.as_ref());
        self.review.conclude(
            out,
            ("run", Outcome::of_targets(summary.has_failed(), false)),
            Some(&rows),
            None,
        )
    }

    fn fuzz<'a>(
        &self,
        report: &Report<'a>,
        (turn, workshop): (Turn<'_, 'a>, &Workshop<'a>),
        folders: Vec<PathBuf>,
        standings: &Standings,
    ) -> Result<Summary> {
        let Turn { launcher, budget, number, earlier, aim } = turn;
        let listener = |news: News| report.news(launcher, news);
        let ledger = self.preconditions.file_for(launcher)?;
        // The same seed would repeat the last turn, unless that had found something.
        let seed = self.seed.filter(|&seed| seed > 0).map(|seed| seed.saturating_add(number));
        let manner = Manner {
            ledger: ledger.as_deref(),
            minimizes: !self.no_minimize,
            standings,
            aim,
            earlier,
        };
        search::fuzz(
            (launcher, workshop),
            folders,
            SearchOptions { seed, ..self.options(budget) },
            manner,
            &listener,
        )
    }

    /// Shares the budget among some targets. Only a lone one has `folders`.
    fn fuzz_in_turns<'a>(
        &'a self,
        out: Output,
        (targets, folders): (&[Target<'a>], Vec<PathBuf>),
        since: Option<&'a Since>,
    ) -> Result<Outcome> {
        let complain = |error: &anyhow::Error| {
            if !interrupt::has_happened() {
                out.error(error);
            }
        };
        let mut projects = Vec::from_iter(targets.iter().map(|it| it.project));
        projects.dedup_by_key(|it| &it.folder);
        ensure!(
            !targets.is_empty(),
            "there is no target to fuzz\nAdd one with `cargo fuzzpath add NAME`."
        );
        let marked = Vec::from_iter(projects.iter().flat_map(|it| it.targets()));
        let standings =
            &Standings::new(&marked, since.map(|it| &it.revision), &self.launch, out.for_target());
        let (mut participants, mut inventory) = (Vec::<Participant>::new(), Inventory::default());
        for &target in targets.iter().take_while(|_| !interrupt::has_happened()) {
            let last = participants.last().and_then(|it| it.launcher.as_ref());
            let built = Launcher::after(last, target, &self.launch, out.for_target());
            built.iter().for_each(|launcher| check_known(out, launcher, standings, &mut inventory));
            participants.push(Participant::new(target, built.inspect_err(complain)));
        }
        if interrupt::has_happened() {
            return Ok(Outcome::Interrupted);
        }
        let report = Report::new(out);
        Workshop::during(Priority::Low, |workshop| {
            let turn = &|turn: Turn<'_, 'a>| {
                let target = turn.launcher.target();
                let summary = self
                    .fuzz(&report, (turn, workshop), folders.clone(), standings)
                    .inspect_err(complain)?;
                since.is_none().then(|| report::search::verdict(out, target, &summary));
                Ok(summary)
            };
            match since {
                Some(since) => {
                    search::take_aimed_turns(&mut participants, &since.changes, self.budget(), turn)
                }
                None => {
                    search::take_turns(&mut participants, self.budget(), turn);
                    Ok(())
                }
            }
        })?;
        let searches =
            participants.iter().filter_map(|one| one.launcher.as_ref().zip(one.summary.as_ref()));
        let rows = rows(out, inventory, searches.clone());
        report::search::summaries(out, &participants);
        let findings = since.map(|since| {
            report::inventory::conclude(out, &rows);
            let affected =
                searches.filter(|(launcher, _)| launcher.binary().has_any(&since.changes));
            let affected = affected
                .map(|(launcher, summary)| (launcher.target(), summary.folders.clone()))
                .collect();
            let reach =
                review::count_changed(since, affected, &projects, (&self.launch, out.for_target()));
            Findings { revision: &since.revision, is_broken: standings.lacks_revision(), reach }
        });
        let has_failed = participants.iter().any(Participant::has_failed);
        let is_lacking =
            |one: &Participant| one.error.is_some() || one.target.project.is_beside_unreadable;
        let outcome = Outcome::of_targets(has_failed, participants.iter().any(is_lacking));
        self.review.conclude(out, ("run", outcome), Some(&rows), findings.as_ref())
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
                report::failure::found(out, invocation, &failure, &Standing::default());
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
        match (self.sample, self.time.or(self.until_plateau), self.runs) {
            (Some(wanted), None, None) => Samples::budget(wanted),
            _ => Budget { time: self.time, runs: self.runs },
        }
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
            samples: self.sample,
        }
    }
}

/// Takes in a target's known failures, and tells of those that are fixed.
fn check_known<'a>(
    out: Output,
    launcher: &Launcher<'a>,
    standings: &Standings,
    inventory: &mut Inventory<'a>,
) {
    for entry in inventory.add_known(launcher, standings) {
        report::inventory::fixed(out, launcher.invocation(), entry);
    }
}

/// The failures of some searches, with the known ones, of which it tells.
fn rows<'s, 'a: 's>(
    out: Output,
    mut inventory: Inventory<'a>,
    searches: impl IntoIterator<Item = (&'s Launcher<'a>, &'s Summary)>,
) -> Vec<Row<'a>> {
    for (launcher, summary) in searches {
        for Met { failure, standing, .. } in summary.failures.iter().chain(&summary.known) {
            inventory.add_failing(
                Recalled::of(launcher.target(), launcher.invocation()),
                failure,
                standing.clone(),
            );
        }
    }
    let mut rows = inventory.finish();
    rows.retain(|row| row.state() != State::Fixed);
    report::inventory::known(out, &rows);
    report::inventory::went_past(out, &rows);
    rows
}
