//! Refuses what another release of the harness wrote or speaks, rather than misread it.

use crate::base::Result;
use crate::input::steps::format::{foreign_version, HEADER};
use crate::modes::files::Listing;
use crate::sys::interface::VERSION;
use crate::sys::journal;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Checks the binary's harness, if it holds one, and the inputs in these files and folders.
pub fn check(paths: &[PathBuf]) -> Result<()> {
    let (age, next_step) = match journal::harness_version() {
        None => return Ok(()),
        Some(VERSION) => {
            let stored = Listing::of(paths).files.into_iter().map(|(_, file)| file);
            return stored.chain(paths.iter().cloned()).try_for_each(|file| check_file(&file));
        }
        Some(..VERSION) => ("older", "Run"),
        Some(_) => ("newer", "Update cargo-fuzzpath, or go back to its copy with"),
    };
    Err(format!(
        "the project's copy of the `fuzzpath` crate is {age} than this cargo-fuzzpath\n\
         {next_step} `cargo fuzzpath refresh`."
    ))
}

fn check_file(path: &Path) -> Result<()> {
    let mut header = *HEADER;
    // Reading from a pipe would take the input's first bytes away.
    if path.is_file() {
        let _ = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut header));
    }
    foreign_version(&header).map_or(Ok(()), |version| {
        Err(format!(
            "{} is a timeline of version {version}, and this release reads version 1\n\
             Update cargo-fuzzpath and run `cargo fuzzpath refresh`, or move the file away.",
            path.display()
        ))
    })
}
