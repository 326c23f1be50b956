//! What a hunt tells.

use super::finding::Finding;
use crate::analyses::coverage::{File, Merged};
use crate::analyses::standing::Entry;
use crate::base::Outcome;
use crate::common::events::Sanitized;
use crate::launch::pair::Scrutiny;
use crate::launch::Launcher;
use crate::project::api::{Function, Library};
use crate::project::scaffold::copies::Update;
use std::path::Path;
use std::time::Duration;

/// One thing that has just happened.
#[derive(Clone, Copy)]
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
    /// A known failure, of the target that this starts, is there no more.
    Fixed(&'a Launcher<'a>, &'a Entry<'a>),
    /// A bug, with its smallest input and its test.
    Bug(&'a Finding<'a>),
    Ended(&'a Summary<'a>),
}

/// What came of a hunt in one crate.
pub struct Summary<'a> {
    pub library: &'a Library,
    /// One of its targets.
    pub launcher: &'a Launcher<'a>,
    pub outcome: Outcome,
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
    pub coverage: Option<Merged<'a>>,
    /// Whether an earlier revision was needed, and did not build.
    pub lacks_revision: bool,
    /// Each function that was to be tested, with the reason if it was not called.
    pub functions: Vec<(&'a Function, Option<String>)>,
}

impl Summary<'_> {
    /// The counts of lines, unless they could not be taken.
    pub fn files(&self) -> Option<&[File]> {
        self.coverage.as_ref().map(|it| &it.files[..])
    }
}
