//! The preconditions that are stored, which any search of a hunted target passes over.

use super::finding::Finding;
use super::ledger::Ledger;
use crate::analyses::inputs::files_in;
use crate::analyses::transcript::{Ran, Transcript};
use crate::base::{atomic, disk, text};
use crate::common::failure::Failure;
use crate::launch::Launcher;
use crate::project::store::artifacts::PRECONDITION;
use crate::project::store::marks::{self, Verdict};
use anyhow::Result;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// For each binary that has been searched, a ledger of the preconditions that are stored for its targets.
#[derive(Default)]
pub struct Preconditions(RefCell<BTreeMap<PathBuf, Ledger>>);

impl Preconditions {
    /// The ledger's file for a target, if that is a hunted one.
    pub fn file_for(&self, launcher: &Launcher) -> Result<Option<PathBuf>> {
        let (mut ledgers, binary) = (self.0.borrow_mut(), launcher.binary().path());
        if launcher.target().is_hunted() && !ledgers.contains_key(binary) {
            ledgers.insert(binary.to_owned(), ledger_for(launcher)?);
        }
        Ok(ledgers.get(binary).map(|ledger| ledger.file().to_owned()))
    }
}

fn ledger_for(launcher: &Launcher) -> Result<Ledger> {
    let (ledger, lenient, project) =
        (Ledger::of(&[])?, Ledger::of(&["all"])?, launcher.target().project);
    for target in project.targets().filter(|it| it.preconditions().exists() || it.known().exists())
    {
        let Some(sibling) = launcher.sibling(target)? else { continue };
        for (_, failure, transcript) in
            marked(&sibling)?.iter().filter(|it| it.0 == Verdict::Precondition)
        {
            ledger.steer(Some(failure), transcript, true);
        }
        for ran in Transcript::under(
            Some(lenient.file()),
            &sibling.hurried(),
            &files_in(&target.preconditions()),
        )? {
            // One that now fails at other code has no verdict.
            let is_general =
                [true, false].into_iter().find(|&it| ran.file.ends_with(name(&ran.transcript, it)));
            is_general.inspect(|&it| ledger.steer(ran.failure.as_ref(), &ran.transcript, it));
        }
    }
    Ok(ledger)
}

/// The failures of a target that the user has given a verdict, and that are still there.
pub(super) fn marked(launcher: &Launcher) -> Result<Vec<(Verdict, Failure, Transcript)>> {
    let mut all = Vec::new();
    for mark in marks::all(launcher.target()) {
        let mark = mark?;
        let Some(verdict) = mark.ruling.verdict else { continue };
        match Transcript::of(launcher, std::slice::from_ref(&mark.file))?.pop() {
            Some(Ran { failure: Some(failure), transcript, .. }) if mark.sighting.holds_for(launcher.target().project, &failure) => all.push((verdict, failure, transcript)),
            Some(Ran { failure: Some(_), .. }) => launcher.status_line().warn(&format!(
                "{} now fails in another way, so its verdict does not count; give it one again, or delete it",
                text::path(&mark.file)
            )),
            _ => {}
        }
    }
    Ok(all)
}

/// That of a precondition's file. It follows from the call and from the code that panicked, wherever that is.
fn name(transcript: &Transcript, is_general: bool) -> String {
    let origin = format!(
        "{is_general} {} {} {}",
        transcript.call(),
        transcript.site.is_some(),
        transcript.source
    );
    format!("{PRECONDITION}-{}", &disk::sha1(origin.as_bytes())[..8])
}

/// Stores a precondition's input, and says where.
pub(super) fn store(
    Finding { launcher, failure, transcript, judgement, .. }: &Finding,
) -> Result<PathBuf> {
    let target = launcher.target();
    let file = target.preconditions().join(name(transcript, judgement.is_general));
    disk::create_folder(&target.preconditions())?;
    atomic::replace(&file, &failure.input.bytes).map(|()| file)
}
