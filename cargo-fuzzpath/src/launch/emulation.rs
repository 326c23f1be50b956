//! What cannot be done with a binary of another architecture, which an emulator runs.

use super::confinement::WITHOUT;
use super::job::Job;
use crate::base::sys::Architecture;
use crate::project::settings::Settings;
use anyhow::{bail, Result};

/// A sanitizer reserves terabytes, and qemu-user may take real memory for each page of them.
pub const NO_SANITIZER: &str = "no sanitizer runs under an emulator";

/// Refuses to start such a binary if it has a sanitizer.
pub fn check_sanitizer(foreign: Option<&Architecture>, settings: &Settings) -> Result<()> {
    refuse(
        foreign.filter(|_| settings.sanitizer_name().is_some()),
        NO_SANITIZER,
        "Or add `-s none`.",
    )
}

/// Refuses to confine one: the emulator does not pass the rules on to the kernel.
pub fn check_confinement(foreign: Option<&Architecture>) -> Result<()> {
    refuse(foreign, "cannot confine a target under an emulator", WITHOUT)
}

/// Refuses to debug one.
pub fn check_debugger(foreign: Option<&Architecture>) -> Result<()> {
    refuse(foreign, "a debugger cannot start a binary under an emulator", "Or leave out --target.")
}

/// The warning for a job that would have had a twin, if its verdict rests on that.
pub fn without_twin(job: Job) -> Option<String> {
    matches!(job, Job::Search { .. } | Job::Replay { .. } | Job::Reproduce { .. })
        .then(|| format!("{NO_SANITIZER}, so memory errors are not looked for"))
}

fn refuse(foreign: Option<&Architecture>, cause: &str, other_way: &str) -> Result<()> {
    match foreign {
        Some(it) => bail!("{cause}\nRun this on an {} machine. {other_way}", it.name),
        None => Ok(()),
    }
}
