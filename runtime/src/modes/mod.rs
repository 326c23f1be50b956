//! The jobs that a binary can do. Each runs in the supervisor and returns an exit code.

pub mod fuzz;
pub mod inspect;
pub mod minimize;
pub mod reproduce;

use crate::decode::{self, Value};
use crate::failure::Kind;
use crate::options::Options;
use crate::sys::process;
use std::path::PathBuf;

/// Where a failing input is saved.
fn artifact_path(options: &Options, kind: Kind, input: &[u8]) -> PathBuf {
    options.exact_artifact_path.clone().unwrap_or_else(|| {
        let mut path = options.artifact_prefix.clone();
        path.push(kind.prefix());
        path.push(crate::sha1::hex(input));
        path.into()
    })
}

/// The value to show in a report. Only the subcommand shows one.
fn value_for_report(options: &Options, input: &[u8]) -> Option<Value> {
    let is_wanted = crate::events::is_connected() && !process::interrupted();
    is_wanted.then(|| decode::decode(input, options.limits()).ok()).flatten()
}
