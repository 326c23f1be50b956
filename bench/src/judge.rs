//! Counts a corpus's edges, by the same binary whichever engine saved it.

use crate::engine::last_number;
use crate::process::Group;
use crate::{files, trial};
use anyhow::{bail, Context, Result};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Replays `corpus`, a snapshot inside a trial's folder. An input that fails under the judge,
/// having passed under its engine, is deleted and earns nothing.
pub fn edges(judge: &Path, corpus: &Path) -> Result<u64> {
    let folder = tempfile::tempdir_in(corpus.parent().context("the corpus has no parent")?)?;
    loop {
        let mut command = Command::new(judge);
        command.arg(corpus).args(["-runs=0", trial::TIMEOUT]);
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
    let Some((artifact, _)) = trial::artifact(artifacts)? else {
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
