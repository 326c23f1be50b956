//! Judges the failures of a hunt as they come, and steers its searches away from them.

use super::finding::{Check, Finding, Judgement};
use super::ledger::Ledger;
use super::verdict::{Case, ASSERTED};
use crate::analyses::inputs::files_in;
use crate::analyses::transcript::Transcript;
use crate::base::{atomic, disk};
use crate::common::failure::{Confirmation, Failure, Kind};
use crate::launch::{confinement, Launcher};
use crate::project::hunt::Layout;
use crate::project::store::artifacts::PRECONDITION;
use crate::project::store::marks::{self, Verdict};
use anyhow::Result;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How many of a corpus's inputs are searched for a round trip that holds.
const MOST_WITNESSES: usize = 500;

/// All that is known of a hunt's failures. Several searches use it at once.
pub struct Triage<'a> {
    layout: &'a Layout<'a>,
    pub ledger: Ledger,
    /// One under which no panic is a failure, which spares looking up its stack again.
    lenient: Ledger,
    /// The failures that the user has given a verdict.
    marks: Vec<(Failure, Judgement)>,
    /// The only calls whose failures count, if the user has named some.
    pub scope: Option<BTreeSet<&'a str>>,
    findings: Mutex<Vec<Finding<'a>>>,
}

impl<'a> Triage<'a> {
    /// Learns the failures that the user has marked or kept.
    pub fn new(layout: &'a Layout, launchers: &[Launcher]) -> Result<Self> {
        let mut marks = Vec::new();
        for launcher in launchers {
            let marked = marks::all(launcher.target())?
                .into_iter()
                .map(|(file, it)| (file, it, "you marked it so"));
            let kept = files_in(&launcher.target().regressions()).into_iter();
            for (file, verdict, reason) in
                marked.chain(kept.map(|it| (it, Verdict::Bug, "you kept it as a regression")))
            {
                let failures = Transcript::of(launcher, &[file])?.into_iter().filter_map(|it| it.1);
                marks.extend(
                    failures.map(|failure| (failure, Judgement { verdict, reason, check: None })),
                );
            }
        }
        let (ledger, lenient) = (Ledger::of(&["learn"])?, Ledger::of(&["all"])?);
        Ok(Self { layout, ledger, lenient, marks, scope: None, findings: Mutex::default() })
    }

    fn is_in_scope(&self, transcript: &Transcript) -> bool {
        self.scope.as_ref().is_none_or(|calls| calls.contains(transcript.call()))
    }

    /// The distinct failures so far.
    pub fn findings(&self) -> MutexGuard<'_, Vec<Finding<'a>>> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Judges what earlier commands stored for a target, and gives the bugs among that.
    pub fn resume(&self, launcher: &'a Launcher) -> Result<Vec<(Finding<'a>, Transcript)>> {
        let target = launcher.target();
        let stored = [target.artifacts(), target.regressions(), target.known()]
            .map(|it| files_in(&it))
            .concat();
        let mut all = Transcript::of(launcher, &stored)?;
        all.extend(Transcript::of(&launcher.hurried(), &files_in(&target.preconditions()))?);
        let mut bugs = Vec::new();
        for (file, failure, transcript) in all.into_iter().filter(|it| self.is_in_scope(&it.2)) {
            // Each is stored again if it is still needed.
            if file.starts_with(target.preconditions()) {
                disk::remove(&file)?;
            }
            let Some(failure) = failure else { continue };
            let finding = self.judge(launcher, failure, &transcript);
            if !finding.is_bug() && file.parent() == Some(&target.artifacts()) {
                store_precondition(&finding)?;
                disk::remove(&file)?;
            }
            bugs.extend(self.admit(finding, &transcript)?.map(|bug| (bug, transcript)));
        }
        Ok(bugs)
    }

    /// Deals with a failure that a search has met. Gives it if it is a new bug.
    pub fn meet(
        &self,
        launcher: &'a Launcher,
        met: &Failure,
    ) -> Result<Option<(Finding<'a>, Transcript)>> {
        if met.kind() == Kind::Panic
            && self.findings().iter().any(|it| it.is_bug() && it.stands_for(met))
        {
            return Ok(None);
        }
        let folder = confinement::scratch_folder()?;
        let file = [folder.path().join("input")];
        fs::write(&file[0], &met.input.bytes)?;

        let is_settled = met.kind() == Kind::Panic && met.confirmation == Confirmation::Reproduced;
        let ledger = is_settled.then(|| self.lenient.file());
        let Some((_, failure, transcript)) =
            Transcript::under(ledger, &launcher.hurried(), &file)?.pop()
        else {
            return Ok(None);
        };
        // One that comes only now and then is reported as it was met.
        let is_flaky = met.confirmation == Confirmation::NotReproduced && !met.was_stopped();
        let Some(failure) =
            (is_settled.then(|| met.clone())).or(failure).or(is_flaky.then(|| met.clone()))
        else {
            return Ok(None);
        };
        let mut finding = self.judge(launcher, Failure { file: None, ..failure }, &transcript);
        // It has passed only the low limits of the search.
        if finding.is_bug() && matches!(finding.failure.kind(), Kind::Timeout | Kind::OutOfMemory) {
            self.ledger.steer(Some(&finding.failure), &transcript, false);
            if self.findings().iter().any(|it| it.is_bug() && it.stands_for(&finding.failure)) {
                return Ok(None);
            }
            let Some(failure) = Transcript::of(launcher, &file)?.pop().and_then(|it| it.1) else {
                return Ok(None);
            };
            finding = self.judge(launcher, Failure { file: None, ..failure }, &transcript);
        }
        Ok(self.admit(finding, &transcript)?.map(|bug| (bug, transcript)))
    }

    /// The verdict on a failure, which came at the end of this run.
    pub fn judge(
        &self,
        launcher: &'a Launcher,
        failure: Failure,
        transcript: &Transcript,
    ) -> Finding<'a> {
        let (target, call) = (launcher.target(), transcript.call());
        let place = transcript
            .place()
            .map(|(file, line, column)| (target.project.source_file(file.as_ref()), line, column));
        let source = place.as_ref().and_then(|(file, line, column)| {
            let text = disk::read_text(file).ok()?;
            Some(String::from_iter(
                text.lines().nth(line.checked_sub(1)?)?.chars().skip(column.saturating_sub(1)),
            ))
        });
        let case = Case {
            failure: &failure,
            transcript,
            function: self.layout.function_of(call),
            source: source.as_deref().unwrap_or_default(),
            is_in_target: place.is_some_and(|(file, ..)| {
                disk::is_within(&file, &target.source().with_file_name(""))
            }),
            has_text_format: self.layout.has_text_format(call),
            is_parsing: failure.input.timeline().is_none(),
        };
        let mut finding = Finding {
            launcher,
            judgement: case.judge(),
            failure,
            call: call.to_owned(),
            test: None,
        };
        if let Some((_, mark)) = self.marks.iter().find(|(marked, _)| finding.stands_for(marked)) {
            finding.judgement = Judgement { check: finding.judgement.check, ..mark.clone() };
        }
        finding
    }

    /// Takes a finding in, and gives it back if it is a new bug.
    pub fn admit(
        &self,
        mut finding: Finding<'a>,
        transcript: &Transcript,
    ) -> Result<Option<Finding<'a>>> {
        let is_in_scope = self.is_in_scope(transcript);
        let from_anywhere = is_in_scope && finding.is_bug() || finding.judgement.reason == ASSERTED;
        self.ledger.steer(Some(&finding.failure), transcript, from_anywhere);
        let mut findings = self.findings();
        if !is_in_scope
            || findings
                .iter()
                .any(|it| it.stands_for(&finding.failure) && (it.is_bug() || !finding.is_bug()))
        {
            return Ok(None);
        }
        let project = finding.launcher.target().project;
        if !finding.is_bug()
            && !finding.failure.file.as_ref().is_some_and(|file| project.is_curated(file))
        {
            finding.failure.file = Some(store_precondition(&finding)?);
        }
        findings.push(finding.clone());
        Ok(finding.is_bug().then_some(finding))
    }

    /// Takes back a bug that has turned out to be none.
    pub fn overturn(
        &self,
        bug: &Finding,
        precondition: Finding<'a>,
        transcript: &Transcript,
    ) -> Result<()> {
        self.findings().retain(|it| !it.is_bug() || !it.stands_for(&bug.failure));
        self.admit(precondition, transcript).map(drop)
    }

    /// Whether a finding is a round trip that has not been seen to hold, as when two functions only
    /// seem to be inverses.
    pub fn is_in_doubt(&self, finding: &Finding) -> Result<bool> {
        let is_marked = self.marks.iter().any(|(marked, _)| finding.stands_for(marked));
        if finding.judgement.check != Some(Check::RoundTrip) || is_marked {
            return Ok(false);
        }
        let mut corpus = files_in(&finding.launcher.target().corpus());
        corpus.truncate(MOST_WITNESSES);
        let runs = Transcript::of(finding.launcher, &corpus)?;
        Ok(!runs.iter().any(|(.., run)| run.checked.contains(&finding.call)))
    }

    /// The findings, without the preconditions that are bugs when they are reached in another way.
    pub fn finish(self) -> Vec<Finding<'a>> {
        let all = self.findings().clone();
        let is_outdone = |it: &Finding| {
            !it.is_bug()
                && it.failure.kind() == Kind::Panic
                && all.iter().any(|bug| bug.is_bug() && bug.stands_for(&it.failure))
        };
        let (outdone, rest): (Vec<_>, Vec<_>) = all.iter().cloned().partition(is_outdone);
        let files = outdone.iter().filter_map(|it| {
            it.failure
                .file
                .as_ref()
                .filter(|file| file.starts_with(it.launcher.target().preconditions()))
        });
        files.for_each(|file| _ = disk::remove(file));
        rest
    }
}

fn store_precondition(Finding { launcher, failure, .. }: &Finding) -> Result<PathBuf> {
    let folder = launcher.target().preconditions();
    let file = folder.join(format!("{PRECONDITION}{}", &disk::sha1(&failure.input.bytes)[..8]));
    disk::create_folder(&folder)?;
    atomic::replace(&file, &failure.input.bytes).map(|()| file)
}
