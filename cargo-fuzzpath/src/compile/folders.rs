//! Where a build's files go, and the locks that keep other commands out of there.

use super::options::{BuildOptions, Purpose};
use crate::base::{disk, log, sys, text, Errand};
use crate::project::Project;
use anyhow::Result;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Keeps backup programs out of a folder. Cargo writes it only in one that it creates itself.
const CACHE_TAG: (&str, &str) = ("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");

/// The folders of one kind of build. Both are absolute.
pub struct Folders {
    /// Cargo's `--target-dir`, which gets the binaries.
    pub target: PathBuf,
    /// That of all else. It is the same, unless `build.build-dir` is set.
    pub build: PathBuf,
}

impl Folders {
    /// Creates them. Each kind of build has its own, so that none undoes another's or cargo-fuzz's.
    pub fn of(
        project: &Project,
        options: &BuildOptions,
        sanitizer: Option<&str>,
        purpose: Purpose,
    ) -> Result<Self> {
        let own = sanitizer.map_or("fuzzpath".to_owned(), |name| format!("fuzzpath-{name}"));
        let target = options.target_dir.clone().unwrap_or_else(|| project.target_dir.join(own));
        let mut target = std::path::absolute(target)?;
        target.extend((purpose == Purpose::CountLines).then_some("coverage"));
        target.extend((purpose == Purpose::Twin && options.target_dir.is_some()).then_some("twin"));
        let build = project.build_dir.clone().unwrap_or_else(|| target.clone());
        create(&target).and_then(|()| create(&build))?;
        Ok(Self { target, build })
    }

    /// Cargo's own lock ends with cargo, before its binaries have been taken. An errand waits with no word.
    pub fn lock(&self, errand: Option<&Errand>) -> [Option<File>; 2] {
        let locks =
            [(&self.build, ".fuzzpath-build-lock"), (&self.target, ".fuzzpath-target-lock")];
        locks.map(|(folder, name)| match errand {
            None => lock(folder, name),
            Some(errand) => {
                let file = File::create(folder.join(name)).ok()?;
                while is_taken(&file) && !errand.is_dismissed() {
                    std::thread::sleep(Duration::from_millis(20));
                }
                Some(file)
            }
        })
    }
}

/// Takes the lock on a file, unless another process has it.
fn is_taken(file: &File) -> bool {
    sys::try_lock(file).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

/// Creates a build folder, unless it is there.
pub fn create(folder: &Path) -> Result<()> {
    if !folder.exists() {
        disk::create_folder(folder)?;
        let _ = fs::write(folder.join(CACHE_TAG.0), CACHE_TAG.1);
    }
    Ok(())
}

/// Waits for a lock in a folder, which lasts until the file is dropped. As cargo does, the caller
/// goes on without one where the file system has none.
pub fn lock(folder: &Path, name: &str) -> Option<File> {
    let file = File::create(folder.join(name)).ok()?;
    if is_taken(&file) {
        let verb = console::style("Blocking").cyan().bold().for_stderr();
        log::note(format_args!("{verb:>12} waiting for another build in {}", text::path(folder)));
        sys::lock(&file).ok()?;
    }
    Some(file)
}
