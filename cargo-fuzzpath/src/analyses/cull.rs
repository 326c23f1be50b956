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
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long removing may go on after Ctrl-C.
const GRACE: Duration = Duration::from_millis(400);

/// What one build of one target makes of a corpus.
pub struct Survey<'a> {
    pub launcher: Launcher<'a>,
    culled: Culled,
    /// The files that fail, each with its failure.
    pub failing: Vec<(PathBuf, Failure)>,
    /// False if some files were not judged.
    pub is_finished: bool,
}

/// What was done to a corpus. The counts of files and edges are those of the first survey.
pub struct Thinned<'a> {
    pub surveys: Vec<Survey<'a>>,
    pub files: u64,
    pub hand_named: u64,
    pub edges: u64,
    pub removed: u64,
}

/// Runs a corpus. Gives nothing if the target is told to stop before it has chosen.
pub fn survey<'a>(launcher: Launcher<'a>, folder: &Path) -> Result<Option<Survey<'a>>> {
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
    let is_finished = outcome == Outcome::Done;
    Ok(culled.map(|culled| Survey { launcher, culled, failing, is_finished }))
}

/// Removes the files that all of the surveys, of which there is at least one, can do without.
pub fn thin<'a>(surveys: Vec<Survey<'a>>, folder: &Path) -> Result<Thinned<'a>> {
    let needed = Vec::from_iter(surveys.iter().flat_map(|survey| &survey.culled.needed));
    let mut needless = Vec::from_iter(&surveys[0].culled.needless);
    for survey in &surveys[1..] {
        let theirs: HashSet<&String> = survey.culled.needless.iter().collect();
        needless.retain(|name| theirs.contains(name));
    }
    let removed = remove(surveys[0].launcher.status_line(), folder, &needed, &needless)?;
    let Culled { files, hand_named, edges, .. } = surveys[0].culled;
    Ok(Thinned { surveys, files, hand_named, edges, removed })
}

/// Two at once could each remove what the other keeps. A search only adds files, and needs no lock.
pub fn lock(folder: &Path) -> Result<File> {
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
fn remove(
    status_line: &StatusLine,
    folder: &Path,
    needed: &[&String],
    needless: &[&String],
) -> Result<u64> {
    if let Some(gone) = needed.iter().find(|name| !folder.join(name).exists()) {
        bail!(
            "something else removed {}, which was to stay\nNothing was removed. Run this command again.",
            text::path(&folder.join(gone))
        );
    }
    let (started, mut removed, mut refused) = (Instant::now(), 0, Vec::new());
    for name in needless {
        if interrupt::has_happened() && started.elapsed() > GRACE {
            break;
        }
        if removed % 1000 == 999 {
            status_line.show(format!("removed {} of {} files", removed + 1, needless.len()));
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
