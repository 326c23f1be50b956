//! Judges the failures of a hunt as they come, and steers its searches away from them.

use super::finding::{Finding, Judgement};
use super::ledger::Ledger;
use super::preconditions;
use super::verdict::Case;
use super::witnesses::Witnesses;
use crate::analyses::inputs::files_in;
use crate::analyses::standing::{Now, Standing, Standings};
use crate::analyses::transcript::{source_from, Ran, Transcript};
use crate::base::{disk, Shared};
use crate::common::failure::{Confirmation, Failure, Kind};
use crate::launch::{confinement, Launcher};
use crate::project::hunt::Layout;
use crate::project::store::marks::Verdict;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A failure that the user has passed judgement on.
struct Ruling {
    failure: Failure,
    verdict: Verdict,
    reason: &'static str,
}

/// All that is known of a hunt's failures. Several searches use it at once.
pub struct Triage<'a> {
    pub standings: &'a Standings<'a>,
    /// The known failures that are still there.
    known: Vec<(Failure, Standing)>,
    layout: &'a Layout<'a>,
    pub ledger: Ledger,
    /// One under which no panic is a failure, which spares looking up its stack again.
    lenient: Ledger,
    rulings: Vec<Ruling>,
    /// The only calls whose failures count, if the user has named some.
    pub scope: Option<BTreeSet<&'a str>>,
    /// The distinct failures so far.
    pub findings: Shared<Vec<Finding<'a>>>,
    /// The other ways to the bugs that are in doubt, which share their fate.
    alike: Shared<Vec<Finding<'a>>>,
    witnesses: Witnesses,
}

/// Runs some bytes alone. The failure has no file.
fn run(
    ledger: Option<&Path>,
    launcher: &Launcher,
    input: &[u8],
) -> Result<(Option<Failure>, Transcript)> {
    let folder = confinement::scratch_folder()?;
    let file = folder.path().join("input");
    std::fs::write(&file, input)?;
    let ran = Transcript::under(ledger, launcher, &[file])?.pop();
    Ok(ran
        .map(|ran| (ran.failure.map(|it| Failure { file: None, ..it }), ran.transcript))
        .unwrap_or_default())
}

/// What the twin sees in the input of a failure that may be a symptom, if that is a memory error.
fn memory_error_behind(
    launcher: &Launcher,
    failure: &Failure,
    transcript: &Transcript,
) -> Option<(Failure, Transcript)> {
    // The allocator aborts at a second free, and while a panic unwinds, that is taken for the panic.
    let is_suspect =
        failure.kind() == Kind::Signal || transcript.is_hostile && failure.kind() == Kind::Panic;
    (is_suspect && !failure.is_from_twin && launcher.may_have_twin()).then_some(())?;
    let (error, transcript) = run(None, &launcher.sanitized().ok()?, &failure.input.bytes).ok()?;
    Some((error.filter(Failure::is_memory_error)?, transcript))
}

impl<'a> Triage<'a> {
    /// Learns the failures that the user has marked or kept.
    pub fn new(
        layout: &'a Layout,
        launchers: &[Launcher],
        standings: &'a Standings,
    ) -> Result<Self> {
        let (mut rulings, mut known) = (Vec::new(), Vec::new());
        for launcher in launchers {
            known.extend(standings.check(launcher).into_iter().filter_map(
                |(entry, now)| match now {
                    Now::Fails(failure) => Some((*failure.clone(), standings.of_entry(entry))),
                    _ => None,
                },
            ));
            let marked = preconditions::marked(launcher)?.into_iter();
            rulings.extend(marked.map(|(verdict, failure, _)| Ruling {
                failure,
                verdict,
                reason: "you marked it so",
            }));
            let kept = Transcript::of(launcher, &files_in(&launcher.target().regressions()))?;
            let ruling = |failure| Ruling {
                failure,
                verdict: Verdict::Bug,
                reason: "you kept it as a regression",
            };
            rulings.extend(kept.into_iter().filter_map(|ran| ran.failure).map(ruling));
        }
        let (ledger, lenient) = (Ledger::of(&["learn"])?, Ledger::of(&["all"])?);
        Ok(Self {
            standings,
            known,
            layout,
            ledger,
            lenient,
            rulings,
            scope: None,
            findings: Shared::default(),
            alike: Shared::default(),
            witnesses: Witnesses::default(),
        })
    }

    fn is_in_scope(&self, transcript: &Transcript) -> bool {
        self.scope.as_ref().is_none_or(|calls| calls.contains(transcript.call()))
    }

    fn is_known_bug(&self, failure: &Failure) -> bool {
        self.findings.lock().iter().any(|it| it.is_bug() && it.stands_for(failure))
    }

    /// Judges what earlier commands stored for a target, and gives the bugs among that.
    pub fn resume(&self, launcher: &'a Launcher) -> Result<Vec<Finding<'a>>> {
        let target = launcher.target();
        let stored = [target.artifacts(), target.regressions(), target.known()]
            .map(|it| files_in(&it))
            .concat();
        let mut all = Transcript::of(launcher, &stored)?;
        all.extend(Transcript::of(&launcher.hurried(), &files_in(&target.preconditions()))?);
        all.retain(|ran| self.is_in_scope(&ran.transcript));
        // Each is stored again if it is still needed.
        all.iter()
            .filter(|ran| ran.file.starts_with(target.preconditions()))
            .try_for_each(|ran| disk::remove(&ran.file))?;
        let mut bugs = Vec::new();
        for Ran { file, failure, transcript } in all {
            let Some(failure) = failure else { continue };
            if file.starts_with(target.preconditions()) {
                bugs.extend(self.settle(
                    launcher,
                    Failure { file: None, ..failure },
                    transcript,
                )?);
                continue;
            }
            let finding = self.judge(launcher, failure, transcript);
            let is_misplaced = !finding.is_bug() && file.starts_with(target.artifacts());
            bugs.extend(self.admit(finding)?);
            is_misplaced.then(|| disk::remove(&file)).transpose()?;
        }
        Ok(bugs)
    }

    /// Deals with a failure that a search has met. Gives it if it is a new bug.
    pub fn meet(&self, launcher: &'a Launcher, met: &Failure) -> Result<Option<Finding<'a>>> {
        let is_settled = met.kind() == Kind::Panic && met.confirmation == Confirmation::Reproduced;
        let ledger = is_settled.then(|| self.lenient.file());
        let (again, transcript) = run(ledger, &launcher.showing(met)?.hurried(), &met.input.bytes)?;
        // One that comes only now and then is reported as it was met.
        let is_flaky = again.is_none()
            && met.confirmation == Confirmation::NotReproduced
            && !met.was_stopped();
        let failure = if is_settled || is_flaky {
            Some(Failure { file: None, ..met.clone() })
        } else {
            again
        };
        failure.map_or(Ok(None), |failure| self.settle(launcher, failure, transcript))
    }

    /// The same for the panics that a target has learnt to pass over, and that no search told of.
    pub fn meet_the_rest(&self, launcher: &'a Launcher) -> Result<Vec<Finding<'a>>> {
        let mut bugs = Vec::new();
        for input in self.ledger.take_unjudged(launcher.target().name) {
            if let (Some(mut failure), transcript) = run(None, &launcher.hurried(), &input)? {
                if let Some(timeline) = failure.input.timeline() {
                    failure.input.bytes = timeline.pinned.clone();
                }
                bugs.extend(self.settle(launcher, failure, transcript)?);
            }
        }
        Ok(bugs)
    }

    /// Takes in a failure that came under the low limits of a search.
    fn settle(
        &self,
        launcher: &'a Launcher,
        failure: Failure,
        transcript: Transcript,
    ) -> Result<Option<Finding<'a>>> {
        let (failure, transcript) =
            memory_error_behind(launcher, &failure, &transcript).unwrap_or((failure, transcript));
        let finding = self.judge(launcher, failure, transcript);
        let is_at_limit = matches!(finding.failure.kind(), Kind::Timeout | Kind::OutOfMemory);
        if !finding.is_bug() || !is_at_limit || self.is_known_bug(&finding.failure) {
            return self.admit(finding);
        }
        let (failure, transcript) = run(None, launcher, &finding.failure.input.bytes)?;
        failure.map_or(Ok(None), |failure| self.admit(self.judge(launcher, failure, transcript)))
    }

    /// The verdict on a failure, which came at the end of this run.
    pub fn judge(
        &self,
        launcher: &'a Launcher,
        failure: Failure,
        transcript: Transcript,
    ) -> Finding<'a> {
        let (target, call) = (launcher.target(), transcript.call());
        let innermost = failure.frames.first().and_then(|at| {
            source_from(target.project, (&at.file, at.line as usize, at.column as usize))
        });
        let case = Case {
            innermost: innermost.as_deref().unwrap_or_default(),
            failure: &failure,
            transcript: &transcript,
            function: self.layout.function_of(call),
            is_in_target: transcript.place().is_some_and(|(file, ..)| target.lies_beside(file)),
            has_text_format: self.layout.has_text_format(call),
            is_parsing: failure.input.timeline().is_none(),
        };
        let mut finding = Finding {
            launcher,
            judgement: case.judge(),
            failure,
            transcript: transcript.into(),
            test: None,
            diagnosis: None,
            standing: Standing::default(),
        };
        let own = self.known.iter().find(|it| finding.stands_for(&it.0)).map(|it| it.1.clone());
        let shared =
            || self.standings.known(target, &finding.failure).map(|it| self.standings.of_entry(it));
        finding.standing = own.or_else(shared).unwrap_or_default();
        if let Some(&Ruling { verdict, reason, .. }) = self.ruling_on(&finding) {
            finding.judgement =
                Judgement { verdict, reason, is_general: true, doubt: None, ..finding.judgement };
        }
        finding
    }

    fn ruling_on(&self, finding: &Finding) -> Option<&Ruling> {
        self.rulings.iter().find(|ruling| finding.stands_for(&ruling.failure))
    }

    /// Takes a finding in, and gives it back if it is a new bug.
    fn admit(&self, mut finding: Finding<'a>) -> Result<Option<Finding<'a>>> {
        let is_in_scope = self.is_in_scope(&finding.transcript);
        let is_general = finding.judgement.is_general && (is_in_scope || !finding.is_bug());
        if !finding.failure.is_from_twin {
            self.ledger.steer(Some(&finding.failure), &finding.transcript, is_general);
        }
        // One that the user has marked is stored already, and only for as long as the mark.
        if !finding.is_bug() && self.ruling_on(&finding).is_none() {
            finding.failure.file = Some(preconditions::store(&finding)?);
        }
        let mut findings = self.findings.lock();
        let is_covered =
            |it: &Finding| it.stands_for(&finding.failure) && (it.is_bug() || !finding.is_bug());
        if !is_in_scope || findings.iter().any(is_covered) {
            self.alike.lock().extend(finding.judgement.doubt.map(|_| finding));
            return Ok(None);
        }
        findings.push(finding.clone());
        Ok(finding.is_bug().then_some(finding))
    }

    /// Puts what has become of a bug in its place.
    pub fn replace(&self, old: &Finding, new: Finding<'a>) -> Result<()> {
        let mut findings = self.findings.lock();
        let Some(at) = findings.iter().position(|it| it.is_bug() && it.stands_for(&old.failure))
        else {
            return Ok(());
        };
        if new.is_bug() {
            findings[at] = new;
            return Ok(());
        }
        findings.remove(at);
        drop(findings);
        let alike =
            Vec::from_iter(self.alike.lock().extract_if(.., |it| old.stands_for(&it.failure)));
        let alike = alike.into_iter().map(|it| Finding { judgement: new.judgement.clone(), ..it });
        std::iter::once(new.clone()).chain(alike).try_for_each(|it| self.admit(it).map(drop))
    }

    /// A finding's doubt, unless an input of a target that has met it gets past that point.
    pub fn doubt(&self, finding: &Finding<'a>) -> Result<Option<&'static str>> {
        let Some(doubt) = finding.judgement.doubt else { return Ok(None) };
        let mut ways = self.alike.lock().clone();
        ways.retain(|it| finding.stands_for(&it.failure));
        let ways = ways
            .iter()
            .chain([finding])
            .map(|it| ((it.launcher.target().name, it.call()), it.launcher));
        for ((_, call), launcher) in BTreeMap::from_iter(ways) {
            if self.witnesses.vouch_for(launcher, call)? {
                return Ok(None);
            }
        }
        Ok(Some(doubt))
    }

    /// The findings, without the preconditions that are bugs when they are reached in another way.
    pub fn finish(self) -> Vec<Finding<'a>> {
        let all = self.findings.lock().clone();
        let is_outdone = |it: &Finding| {
            !it.is_bug() && it.failure.kind() == Kind::Panic && self.is_known_bug(&it.failure)
        };
        all.into_iter().filter(|it| !is_outdone(it)).collect()
    }
}
