//! What a hunt tells.

use super::finding::Finding;
use crate::analyses::coverage::File;
use crate::common::events::Sanitized;
use crate::launch::pair::Scrutiny;
use crate::launch::Launcher;
use crate::project::api::{Function, Library};
use crate::project::scaffold::copies::Update;
use std::path::Path;
use std::time::Duration;

/// One thing that has just happened.
pub enum News<'a> {
    /// The project has got a copy of the harness in this folder, or a newer one.
    Harness(&'a Path, &'a Update),
    /// The search begins.
    Started {
        folder: &'a Path,
        targets: usize,
        calls: usize,
        samples: usize,
        seed: u64,
        jobs: usize,
    },
    /// A bug, with its smallest input and its test.
    Bug(&'a Finding<'a>),
    Ended(&'a Summary<'a>),
}

/// What came of a hunt in one crate.
pub struct Summary<'a> {
    pub library: &'a Library,
    /// One of its targets.
    pub launcher: &'a Launcher<'a>,
    pub seed: u64,
    pub elapsed: Duration,
    pub runs: u64,
    /// What was done about memory errors.
    pub scrutiny: Scrutiny,
    pub sanitized: Sanitized,
    pub targets: usize,
    /// Whether some target was still finding new code at the end.
    pub is_unfinished: bool,
    pub findings: Vec<Finding<'a>>,
    /// The counts of lines, unless they could not be taken.
    pub files: Option<Vec<File>>,
    /// Each function that was to be tested, with the reason if it was not called.
    pub functions: Vec<(&'a Function, Option<String>)>,
}
