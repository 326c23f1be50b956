//! Scores what an engine saved, by the same binary whichever engine it was.

use crate::engine::last_number;
use crate::files;
use crate::fuzzer::{self, Artifact};
use crate::process::Group;
use anyhow::{bail, Context, Result};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Seconds to wait for one artifact, in case the judge's own time limit fails to end it.
const PATIENCE: f64 = 10.0;

/// Replays `corpus`, a snapshot inside a trial's folder. An input that fails under the judge,
/// having passed under its engine, is deleted and earns nothing.
pub fn edges(judge: &Path, corpus: &Path) -> Result<u64> {
    let folder = tempfile::tempdir_in(corpus.parent().context("the corpus has no parent")?)?;
    loop {
        let mut command = Command::new(judge);
        command.arg(corpus).args(["-runs=0", fuzzer::TIMEOUT]);
        let group = Group::start(&mut command, folder.path())?;
        if group.wait(f64::INFINITY)?.is_some_and(|status| status.success()) {
            return last_number(&group.log()?, "cov:").context("the judge printed no `cov:`");
        }
        if !discard_culprit(folder.path(), corpus)? {
            bail!("{} failed to replay a corpus:\n{}", judge.display(), group.log_tail());
        }
        eprintln!("warning: left out an input that fails under {}", judge.display());
    }
}

fn discard_culprit(artifacts: &Path, corpus: &Path) -> Result<bool> {
    let Some(Artifact { path: artifact, .. }) = fuzzer::artifacts(artifacts)?.pop() else {
        return Ok(false);
    };
    let culprit = files::read(&artifact)?;
    fs::remove_file(artifact)?;
    for input in files::list(corpus)? {
        if files::read(&input)? == culprit {
            fs::remove_file(input)?;
            return Ok(true);
        }
    }
    Ok(false)
}

/// Runs each artifact in a folder inside `scratch`, and returns the places where they panic.
/// A failure of another kind, or one that the judge does not see, earns nothing.
pub fn panics(judge: &Path, artifacts: &[Artifact], scratch: &Path) -> Result<BTreeSet<String>> {
    let folder = tempfile::tempdir_in(scratch)?;
    let mut places = BTreeSet::new();
    for artifact in artifacts {
        let mut command = Command::new(judge);
        command.arg(&artifact.path).arg(fuzzer::SHORT_TIMEOUT).env("RUST_BACKTRACE", "0");
        let group = Group::start(&mut command, folder.path())?;
        group.wait(PATIENCE)?;
        places.extend(panic_place(&group.log()?));
    }
    Ok(places)
}

/// The file, line and column of the first panic in `log`. The path starts at the crate's folder,
/// so that it is the same on every machine.
fn panic_place(log: &str) -> Option<String> {
    let mut threads = log.lines().filter(|line| line.starts_with("thread '"));
    let (_, place) = threads.find_map(|line| line.split_once(" panicked at "))?;
    let place = place.trim_end_matches(':');
    // A registry's name, or the compiler's commit, comes between these and the crate.
    let mut roots = ["/registry/src/", "/rustc/"].into_iter();
    let short = roots.find_map(|root| Some(place.split_once(root)?.1.split_once('/')?.1));
    Some(short.unwrap_or(place).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place_of(path: &str) -> Option<String> {
        panic_place(&format!("Running: a\n\nthread '<unnamed>' (7) panicked at {path}:\nboom\n"))
    }

    #[test]
    fn a_place_starts_at_the_folder_of_its_crate() {
        let dependency = place_of("/home/.cargo/registry/src/index-1f/image-0.12.3/src/a.rs:4:9");
        assert_eq!(dependency.unwrap(), "image-0.12.3/src/a.rs:4:9");
        let library = place_of("/rustc/5980/library/core/src/num/mod.rs:1:5");
        assert_eq!(library.unwrap(), "library/core/src/num/mod.rs:1:5");
        assert_eq!(place_of("fuzz_targets/svg.rs:2:3").unwrap(), "fuzz_targets/svg.rs:2:3");
    }

    #[test]
    fn only_the_first_panic_counts() {
        let log = "thread 'a' panicked at a.rs:1:1:\nboom\nthread 'a' panicked at b.rs:2:2:\n";
        assert_eq!(panic_place(log).unwrap(), "a.rs:1:1");
    }

    #[test]
    fn a_failure_that_is_no_panic_has_no_place() {
        assert_eq!(panic_place("memory allocation of 9 bytes failed\n"), None);
        assert_eq!(panic_place("==7== ERROR: libFuzzer: timeout after 1 seconds\n"), None);
    }
}
