//! The jobs that a binary can do. Each runs in the supervisor and returns an exit code.

pub mod fuzz;
pub mod inspect;
pub mod minimize;
pub mod reproduce;

use crate::decode::{self, Value};
use crate::failure::Kind;
use crate::options::Options;
use crate::sys::process;
use crate::Result;
use std::path::{Path, PathBuf};

/// Where a failing input is saved.
fn artifact_path(options: &Options, kind: Kind, input: &[u8]) -> PathBuf {
    options
        .exact_artifact_path
        .clone()
        .unwrap_or_else(|| named_by_contents(options, kind.prefix(), input))
}

fn named_by_contents(options: &Options, kind: &str, input: &[u8]) -> PathBuf {
    let mut path = options.artifact_prefix.clone();
    path.push(kind);
    path.push(crate::sha1::hex(input));
    path.into()
}

/// Better to refuse now than after a night's search.
fn check_artifact_folder(options: &Options) -> Result<()> {
    let example = artifact_path(options, Kind::Panic, b"");
    match example.parent().filter(|folder| *folder != Path::new("") && !folder.is_dir()) {
        Some(folder) => Err(format!(
            "the folder to save in, {}, does not exist\nCreate it, or name another.",
            folder.display()
        )),
        None => Ok(()),
    }
}

/// The value to show in a report. Only the subcommand shows one.
fn value_for_report(options: &Options, input: &[u8]) -> Option<Value> {
    let is_wanted = crate::events::is_connected() && !process::interrupted();
    is_wanted.then(|| decode::decode(input, options.limits()).ok()).flatten()
}
