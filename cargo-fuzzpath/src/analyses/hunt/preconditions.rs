//! Has any search of a hunted target pass over the preconditions that are known.

use super::ledger::Ledger;
use crate::analyses::inputs::files_in;
use crate::analyses::transcript::Transcript;
use crate::launch::Launcher;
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
    let (ledger, lenient) = (Ledger::of(&[])?, Ledger::of(&["all"])?);
    for target in launcher.target().project.targets() {
        let marked = marks::all(target)?
            .into_iter()
            .filter(|it| it.1 == Verdict::Precondition)
            .map(|it| it.0);
        let files = Vec::from_iter(marked.chain(files_in(&target.preconditions())));
        let Some(sibling) = files.first().map(|_| launcher.sibling(target)).transpose()?.flatten()
        else {
            continue;
        };
        for (_, failure, transcript) in
            Transcript::under(Some(lenient.file()), &sibling.hurried(), &files)?
        {
            ledger.steer(failure.as_ref(), &transcript, true);
        }
    }
    Ok(ledger)
}
