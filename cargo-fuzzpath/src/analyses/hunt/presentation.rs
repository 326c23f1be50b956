//! Makes a bug ready to be shown: stores it, shrinks it, and writes its test.

use super::finding::{Finding, Judgement};

use super::ledger::Ledger;
use super::searchers::Judge;
use super::triage::Triage;
use crate::analyses::transcript::Transcript;
use crate::analyses::{explain, minimize, reproduction};
use crate::base::units::counted;
use crate::base::{atomic, disk, interrupt, Shared};
use crate::common::failure::{Confirmation, Failure};
use crate::compile::Probe;
use crate::launch::Launcher;
use crate::project::store::artifacts;
use crate::project::store::marks::Verdict;
use crate::project::Target;
use anyhow::Result;
use std::collections::VecDeque;

/// The folder for the tests, among a target's artifacts.
const TESTS: &str = ".tests";

/// The bugs that wait to be shown. Several threads work on them.
pub struct Presenter<'a, 'b> {
    triage: &'b Triage<'a>,
    probe: &'b Probe<'b>,
    queues: Shared<Queues<'a>>,
}

#[derive(Default)]
struct Queues<'a> {
    new: VecDeque<Finding<'a>>,
    /// Those whose calls have not yet been seen to pass.
    in_doubt: VecDeque<Finding<'a>>,
}

impl<'a, 'b> Presenter<'a, 'b> {
    /// One with no bug yet.
    pub fn new(triage: &'b Triage<'a>, probe: &'b Probe) -> Self {
        Self { triage, probe, queues: Shared::default() }
    }

    /// Adds some to the end of the line.
    pub fn add(&self, bugs: impl IntoIterator<Item = Finding<'a>>) {
        self.queues.lock().new.extend(bugs);
    }

    /// The next that is still a bug once it is small. Those in doubt are settled once the search `is_over`.
    /// An error or Ctrl-C leaves a bug as far as it had come.
    pub fn next(&self, is_over: bool) -> Option<Finding<'a>> {
        loop {
            let mut queues = self.queues.lock();
            let first = queues
                .new
                .pop_front()
                .or_else(|| is_over.then(|| queues.in_doubt.pop_front())?)?;
            drop(queues);
            let mut bug = first.clone();
            let prepared = self.prepare(&mut bug, is_over);
            if let Ok(false) = prepared {
                continue;
            }
            if let (Err(error), false) =
                (prepared.and(self.triage.replace(&first, bug.clone())), interrupt::has_happened())
            {
                bug.launcher.status_line().warn(&format!("cannot show a bug in full: {error:#}"));
            }
            if bug.is_bug() {
                return Some(bug);
            }
        }
    }

    /// Gives false if it has to wait.
    fn prepare(&self, bug: &mut Finding<'a>, is_over: bool) -> Result<bool> {
        if bug.standing.known.is_some() {
            return Ok(true);
        }
        let (folder, is_new, met) =
            (bug.launcher.artifacts(), bug.failure.file.is_none(), bug.failure.clone());
        match if interrupt::has_happened() { None } else { self.triage.doubt(bug)? } {
            Some(_) if !is_over => {
                self.queues.lock().in_doubt.push_back(bug.clone());
                return Ok(false);
            }
            Some(reason) => {
                bug.judgement = Judgement {
                    verdict: Verdict::Precondition,
                    reason,
                    doubt: None,
                    ..bug.judgement
                };
            }
            None if is_new => store(bug).and_then(|()| self.shrink(bug))?,
            None => {}
        }
        if !bug.is_bug() {
            return forget(bug).map(|()| true);
        }
        if bug.standing.known.is_none() {
            bug.standing =
                self.triage.standings.of(bug.launcher.invocation(), &[&bug.failure, &met]);
        }
        if !bug.counts() {
            return Ok(true);
        }
        bug.diagnosis = explain::in_brief(bug.launcher, &bug.failure);
        let mut test = reproduction::test(self.probe, &bug.case())?;
        let name = bug.failure.file.as_ref().and_then(|file| file.file_name()).unwrap_or_default();
        let file = test.file.insert(folder.join(TESTS).join(format!("{}.rs", name.display())));
        disk::create_folder(&folder.join(TESTS))?;
        atomic::replace_text(file, &test.source)?;
        bug.test = Some(test);
        Ok(true)
    }

    fn shrink(&self, bug: &mut Finding<'a>) -> Result<()> {
        let launcher = bug.launcher;
        let Some((minimized, original)) = minimize::found(launcher, &bug.failure) else {
            return Ok(());
        };
        let mut large = bug.clone();
        bug.failure = minimized.failure;
        for other in minimized.others {
            if !self.triage.findings.lock().iter().any(|it| it.stands_for(&other)) {
                self.add(self.triage.meet(launcher, &other)?);
            }
        }
        let Some(ran) = Transcript::of(launcher, bug.failure.file.as_slice())?.pop() else {
            return Ok(());
        };
        *bug = self.triage.judge(launcher, bug.failure.clone(), ran.transcript);
        // The same panic may be a precondition when it is reached in another way.
        if !bug.is_bug()
            && (bug.call(), &bug.transcript.site) != (large.call(), &large.transcript.site)
        {
            forget(bug)?;
            large.failure.file = None;
            store(&mut large)?;
            *bug = large;
        } else if bug.is_bug() {
            return Ok(());
        }
        disk::remove(&original)
    }
}

impl<'a> Judge<'a> for Presenter<'a, '_> {
    fn ledger(&self) -> &Ledger {
        &self.triage.ledger
    }

    fn meet(&self, launcher: &'a Launcher<'a>, failure: &Failure) -> Result<()> {
        self.triage.meet(launcher, failure).map(|bug| self.add(bug))
    }

    fn meet_the_rest(&self, launcher: &'a Launcher<'a>) -> Result<()> {
        self.triage.meet_the_rest(launcher).map(|bugs| self.add(bugs))
    }

    fn count(&self, target: Target) -> usize {
        self.triage
            .findings
            .lock()
            .iter()
            .filter(|it| it.launcher.target().name == target.name)
            .count()
    }

    fn progress(&self) -> Vec<String> {
        let (bugs, preconditions): (Vec<_>, Vec<_>) =
            self.triage.findings.lock().iter().map(|it| it.is_bug()).partition(|it| *it);
        vec![counted(bugs.len() as u64, "bug"), counted(preconditions.len() as u64, "precondition")]
    }
}

/// Removes its file, if that is among the artifacts.
fn forget(Finding { launcher, failure, .. }: &Finding) -> Result<()> {
    let folder = launcher.artifacts();
    let Some(file) = failure.file.as_ref().filter(|file| file.starts_with(&folder)) else {
        return Ok(());
    };
    artifacts::forget(&folder, &failure.input.bytes);
    disk::remove(file)
}

/// Writes its input among the artifacts.
fn store(bug: &mut Finding) -> Result<()> {
    let (folder, failure) = (bug.launcher.artifacts(), &mut bug.failure);
    let file =
        folder.join(format!("{}{}", failure.kind().prefix(), disk::sha1(&failure.input.bytes)));
    disk::create_folder(&folder)?;
    atomic::replace(&file, &failure.input.bytes)?;
    (failure.file, failure.is_just_saved) = (Some(file), true);
    bug.launcher.keep_records(failure);

    // It has failed alone, in a process of its own.
    if failure.confirmation == Confirmation::Unchecked {
        failure.confirmation = Confirmation::Reproduced;
    }
    Ok(())
}
