//! `run` as a search, of one target or of several in turns.

use crate::analyses::hunt::Preconditions;
use crate::analyses::inventory::{Inventory, Row, State};
use crate::analyses::search::{self, Manner, Met, News, Participant, Summary, Turn};
use crate::analyses::standing::Standings;
use crate::base::{interrupt, Outcome};
use crate::commands::shared::review::{self, Review};
use crate::launch::twin::{Priority, Workshop};
use crate::launch::{LaunchOptions, Launcher, Recalled, SearchOptions};
use crate::project::revision::Since;
use crate::project::Target;
use crate::report::changes::Findings;
use crate::report::search::Report;
use crate::report::{self, Output};
use anyhow::{ensure, Result};
use std::path::PathBuf;

/// What all the searches of one command share.
pub struct Searches<'c> {
    pub launch: &'c LaunchOptions,
    pub review: &'c Review,
    /// With the budget of all of them together.
    pub options: SearchOptions<'c>,
    pub minimizes: bool,
    pub preconditions: Preconditions,
}

impl Searches<'_> {
    /// Gives one target the whole budget.
    pub fn fuzz_one(&self, out: Output, target: Target, folders: Vec<PathBuf>) -> Result<Outcome> {
        let standings = &Standings::new(
            &Vec::from_iter(target.project.targets()),
            None,
            self.launch,
            out.for_target(),
        );
        let mut inventory = Inventory::default();
        let (launcher, summary) = Workshop::during(Priority::Low, |workshop| {
            let twin = workshop.foresee(target, self.launch)?;
            let launcher = Launcher::build(target, self.launch, out.for_target())?.with_twin(twin);
            check_known(out, &launcher, standings, &mut inventory);
            let turn = Turn {
                launcher: &launcher,
                budget: self.options.budget,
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
        let blocker = search::plateau::blocker(&launcher, &summary, self.options.until_plateau);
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
        let seed =
            self.options.seed.filter(|&seed| seed > 0).map(|seed| seed.saturating_add(number));
        let manner = Manner {
            ledger: ledger.as_deref(),
            minimizes: self.minimizes,
            standings,
            aim,
            earlier,
        };
        search::fuzz(
            (launcher, workshop),
            folders,
            SearchOptions { seed, budget, ..self.options },
            manner,
            &listener,
        )
    }

    /// Shares the budget among some targets. Only a lone one has `folders`.
    pub fn fuzz_in_turns<'a>(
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
            &Standings::new(&marked, since.map(|it| &it.revision), self.launch, out.for_target());
        let (mut participants, mut inventory) = (Vec::<Participant>::new(), Inventory::default());
        for &target in targets.iter().take_while(|_| !interrupt::has_happened()) {
            let last = participants.last().and_then(|it| it.launcher.as_ref());
            let built = Launcher::after(last, target, self.launch, out.for_target());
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
                Some(since) => search::take_aimed_turns(
                    &mut participants,
                    &since.changes,
                    self.options.budget,
                    turn,
                ),
                None => {
                    search::take_turns(&mut participants, self.options.budget, turn);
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
                review::count_changed(since, affected, &projects, (self.launch, out.for_target()));
            Findings { revision: &since.revision, is_broken: standings.lacks_revision(), reach }
        });
        let has_failed = participants.iter().any(Participant::has_failed);
        let is_lacking =
            |one: &Participant| one.error.is_some() || one.target.project.is_beside_unreadable;
        let outcome = Outcome::of_targets(has_failed, participants.iter().any(is_lacking));
        self.review.conclude(out, ("run", outcome), Some(&rows), findings.as_ref())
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
    report::inventory::lapsed(out, launcher, standings);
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
