//! Makes a bug ready to be shown: stores it, shrinks it, and writes its test.

use super::finding::{Finding, Judgement};
use super::reproduction;
use super::triage::Triage;
use crate::analyses::inputs::files_in;
use crate::analyses::minimize;
use crate::analyses::transcript::Transcript;
use crate::base::{atomic, disk, interrupt};
use crate::common::failure::{Confirmation, Failure};
use crate::compile::Probe;
use crate::project::store::artifacts;
use crate::project::store::marks::Verdict;
use anyhow::Result;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The folder for the tests, among a target's artifacts.
const TESTS: &str = ".tests";

/// The bugs that wait to be shown. Several threads work on them.
pub struct Presenter<'a, 'b> {
    pub triage: &'b Triage<'a>,
    pub probe: &'b Probe<'b>,
    /// Also holds the round trips that have not yet been seen to hold, each marked so.
    pub waiting: Mutex<VecDeque<(Finding<'a>, Transcript, bool)>>,
}

impl<'a> Presenter<'a, '_> {
    fn waiting(&self) -> MutexGuard<'_, VecDeque<(Finding<'a>, Transcript, bool)>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds some to the end of the line.
    pub fn add(&self, bugs: impl IntoIterator<Item = (Finding<'a>, Transcript)>) {
        self.waiting().extend(bugs.into_iter().map(|(bug, transcript)| (bug, transcript, false)));
    }

    /// The next that is still a bug once it is small. Those in doubt are settled once the search `is_over`.
    pub fn next(&self, is_over: bool) -> Result<Option<Finding<'a>>> {
        let take = || {
            let mut waiting = self.waiting();
            waiting
                .iter()
                .position(|(.., is_in_doubt)| is_over || !is_in_doubt)
                .and_then(|at| waiting.remove(at))
        };
        while let Some((bug, transcript, _)) = take() {
            if interrupt::has_happened() {
                return stored(bug).map(Some);
            }
            match self.triage.is_in_doubt(&bug)? {
                true if !is_over => self.waiting().push_back((bug, transcript, true)),
                true => {
                    let reason = "it holds for no input, so the two may not be meant as inverses";
                    let judgement =
                        Judgement { verdict: Verdict::Precondition, reason, ..bug.judgement };
                    self.dismiss(&bug, Finding { judgement, ..bug.clone() }, &transcript)?
                }
                false => {
                    if let Some(bug) = self.prepare(bug, transcript)? {
                        return Ok(Some(bug));
                    }
                }
            }
        }
        Ok(None)
    }

    fn prepare(&self, bug: Finding<'a>, mut transcript: Transcript) -> Result<Option<Finding<'a>>> {
        let (launcher, is_new) = (bug.launcher, bug.failure.file.is_none());
        let (older, mut bug) = (files_in(&launcher.artifacts()), stored(bug)?);
        if let Some((minimized, original)) =
            is_new.then(|| minimize::found(launcher, &bug.failure)).flatten()
        {
            for other in minimized.others {
                if other.file.as_ref().is_some_and(|file| !older.contains(file)) {
                    forget(&other, &bug)?;
                }
                if !self.triage.findings().iter().any(|it| it.stands_for(&other))
                    && !interrupt::has_happened()
                {
                    self.add(self.triage.meet(launcher, &other)?);
                }
            }
            let files = Vec::from_iter(minimized.failure.file.clone());
            let small = if interrupt::has_happened() {
                None
            } else {
                Transcript::of(launcher, &files)?.pop()
            };
            transcript = small.map_or(transcript, |it| it.2);
            let small = self.triage.judge(launcher, minimized.failure, &transcript);
            if !small.is_bug() {
                disk::remove(&original)?;
                return self.dismiss(&bug, small, &transcript).map(|()| None);
            }
            bug = small;
        }
        if !interrupt::has_happened() {
            let mut test = reproduction::test(self.probe, &bug, &transcript)?;
            let name =
                bug.failure.file.as_ref().and_then(|file| file.file_name()).unwrap_or_default();
            let file = test
                .file
                .insert(launcher.artifacts().join(TESTS).join(format!("{}.rs", name.display())));
            disk::create_folder(&launcher.artifacts().join(TESTS))?;
            atomic::replace_text(file, &test.source)?;
            bug.test = Some(test);
        }
        let mut findings = self.triage.findings();
        findings
            .iter_mut()
            .find(|it| it.is_bug() && it.stands_for(&bug.failure))
            .into_iter()
            .for_each(|it| *it = bug.clone());
        Ok(Some(bug))
    }

    fn dismiss(
        &self,
        bug: &Finding,
        precondition: Finding<'a>,
        transcript: &Transcript,
    ) -> Result<()> {
        let failure = precondition.failure.clone();
        self.triage.overturn(bug, precondition, transcript)?;
        forget(&failure, bug)
    }
}

/// Removes a failure's file, if that is among the artifacts of this finding's target.
fn forget(failure: &Failure, beside: &Finding) -> Result<()> {
    let folder = beside.launcher.artifacts();
    let Some(file) = failure.file.as_ref().filter(|file| file.starts_with(&folder)) else {
        return Ok(());
    };
    artifacts::forget(&folder, &failure.input.bytes);
    disk::remove(file)
}

/// The same, with its input among the artifacts unless it has a file.
fn stored(mut bug: Finding) -> Result<Finding> {
    let (folder, failure) = (bug.launcher.artifacts(), &mut bug.failure);
    if failure.file.is_none() {
        let file =
            folder.join(format!("{}{}", failure.kind().prefix(), disk::sha1(&failure.input.bytes)));
        disk::create_folder(&folder)?;
        atomic::replace(&file, &failure.input.bytes)?;
        (failure.file, failure.is_just_saved) = (Some(file), true);
        bug.launcher.keep_records(failure);
    }
    // It has failed alone, in a process of its own.
    if failure.confirmation == Confirmation::Unchecked {
        failure.confirmation = Confirmation::Reproduced;
    }
    Ok(bug)
}
