//! Removes the files of a corpus that add no coverage.
//!
//! The folder is never replaced or rewritten. Files are only unlinked, once all have been judged,
//! and any part of those can go without the rest, so no moment is a bad one to be killed at.

use crate::base::units::counted;
use crate::base::{disk, interrupt, log, sys, text, Outcome, StatusLine};
use crate::common::events::{Culled, Event};
use crate::common::failure::Failure;
use crate::launch::{Job, Launcher};
use anyhow::{bail, Context, Result};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long removing may go on after Ctrl-C.
const GRACE: Duration = Duration::from_millis(400);

/// What was done to a corpus.
pub struct Thinned {
    pub culled: Culled,
    pub removed: u64,
    /// The files that fail, each with its failure.
    pub failing: Vec<(PathBuf, Failure)>,
    /// False if some files were not judged.
    pub is_finished: bool,
}

/// Thins a corpus out. Nothing is done to it if the target ends before it has chosen.
pub fn corpus(launcher: &Launcher, folder: &Path) -> Result<(Outcome, Option<Thinned>)> {
    let _lock = lock(folder)?;
    disk::create_folder(&launcher.artifacts())?;
    let (status_line, mut culled, mut failing) = (launcher.status_line(), None, Vec::new());
    let outcome = launcher.run(Job::Cull { folder }, |event| match event {
        Event::Surveying { done, files } => {
            status_line.show(format!("ran {done} of {}", counted(files, "file")))
        }
        Event::SetAside { file, failure } => failing.push((file, failure)),
        Event::Culled { culled: result } => culled = Some(result),
        _ => {}
    })?;
    let Some(culled) = culled else { return Ok((outcome, None)) };
    let (removed, is_finished) = (remove(status_line, folder, &culled)?, outcome == Outcome::Done);
    Ok((outcome, Some(Thinned { culled, removed, failing, is_finished })))
}

/// Two at once could each remove what the other keeps. A search only adds files, and needs no lock.
fn lock(folder: &Path) -> Result<File> {
    let file = File::open(folder)
        .with_context(|| format!("cannot open {}\nCheck its permissions.", text::path(folder)))?;
    // Some network file systems cannot lock a folder. `remove` checks the files as well.
    if sys::try_lock(&file).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
        log::note(format_args!("Waiting for another `cmin` on {}", text::path(folder)));
        sys::lock(&file)?;
    }
    Ok(file)
}

/// Removes the needless files, and returns how many are gone.
fn remove(status_line: &StatusLine, folder: &Path, culled: &Culled) -> Result<u64> {
    if let Some(gone) = culled.needed.iter().find(|name| !folder.join(name).exists()) {
        bail!(
            "something else removed {}, which was to stay\nNothing was removed. Run this command again.",
            text::path(&folder.join(gone))
        );
    }
    let (started, mut removed, mut refused) = (Instant::now(), 0, Vec::new());
    for name in &culled.needless {
        if interrupt::has_happened() && started.elapsed() > GRACE {
            break;
        }
        if removed % 1000 == 999 {
            status_line.show(format!("removed {} of {} files", removed + 1, culled.needless.len()));
        }
        match fs::remove_file(folder.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => refused.push(error),
            _ => removed += 1,
        }
    }
    status_line.clear();
    if let Some(error) = refused.first() {
        let files = counted(refused.len() as u64, "file");
        let cause = format!("cannot remove {files} from {}: {error}", text::path(folder));
        if removed == 0 {
            bail!("{cause}\nNothing was removed. Check the folder's permissions.");
        }
        log::warning(&cause);
    }
    Ok(removed)
}
