//! What a target's binary can be asked to do.

use crate::base::Errand;
use crate::compile::Aim;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A job whose results come as events.
#[derive(Clone, Copy)]
pub enum Job<'a> {
    /// Fuzz from these folders. Finds go to the first if it `saves_finds`, and failing inputs to
    /// the target's artifacts.
    Search {
        folders: &'a [PathBuf],
        options: SearchOptions<'a>,
        saves_finds: bool,
        steering: Steering<'a>,
    },
    /// Be the twin of the search at the other end of a socket.
    Serve,
    /// Have a hunted target add to the file `script` what it does with these inputs, each run alone.
    Transcribe { paths: &'a [PathBuf], script: &'a Path, ledger: Option<&'a Path> },
    /// Run the inputs in some folders through a hunted target, which may have a ledger.
    Sample { folders: &'a [PathBuf], ledger: Option<&'a Path> },
    /// Run files with the target's output shown, up to the first that fails.
    Reproduce { files: &'a [PathBuf], options: SearchOptions<'a> },
    /// Run these files, and those in these folders, and go on past failures.
    Replay { paths: &'a [PathBuf], grouping: Grouping },
    /// Replay with the counts of lines going to the folder `profile`. It needs a build that counts them.
    CountLines { paths: &'a [PathBuf], grouping: Grouping, profile: &'a Path },
    /// Shrink a failing input. The result goes to `output`, or else to the target's artifacts.
    Minimize { input: &'a Path, time: Option<Duration>, output: Option<&'a Path> },
    /// Shrink what a search has just found, for this `time` whatever the user's flags say.
    MinimizeFound { input: &'a Path, time: Duration, is_hang: bool },
    /// Tell what an input decodes to.
    Decode { input: &'a Path },
    /// Tell which branches an input takes. A seed fixes the order of the target's hash maps.
    Path { input: &'a Path, seed: Option<u64>, timeout: Option<Duration> },
    /// Tell the edges and comparisons of these files, and of those in these folders.
    Trace { paths: &'a [PathBuf] },
    /// Tell which files a corpus can do without. Failing ones go to the target's artifacts.
    Cull { folder: &'a Path },
}

impl<'a> Job<'a> {
    /// What may end it early.
    pub(super) fn errand(self) -> Option<&'a Errand> {
        match self {
            Self::Search { steering, .. } => steering.errand,
            _ => None,
        }
    }
}

/// What a search may be given besides its options.
#[derive(Clone, Copy, Default)]
pub struct Steering<'a> {
    /// The file that lists what a hunted target is to stay clear of.
    pub ledger: Option<&'a Path>,
    /// A scratch folder for failing inputs, in place of its artifacts. Nothing else is then saved.
    pub failures: Option<&'a Path>,
    /// Whether its twin has had the stored inputs already.
    pub resumes_twin: bool,
    /// Whether the target is known to hang, so that runs are cut short from the start.
    pub may_hang: bool,
    /// The code to go to first.
    pub aim: Option<&'a Aim>,
    /// What ends it early, and with no error, once it is dismissed.
    pub errand: Option<&'a Errand>,
}

/// Which process each file of a replay runs in.
#[derive(Clone, Copy)]
pub enum Grouping {
    /// A fresh one.
    Alone,
    /// One that they share.
    Together,
}

/// When a search ends. `None` is no limit.
#[derive(Clone, Copy, Default)]
pub struct Budget {
    pub time: Option<Duration>,
    pub runs: Option<u64>,
}

/// How to search. What is not set is left to the target's settings, and then to the binary.
#[derive(Clone, Copy, Default)]
pub struct SearchOptions<'a> {
    pub budget: Budget,
    pub until_plateau: Option<Duration>,
    pub jobs: u16,
    pub keeps_going: bool,
    pub seed: Option<u64>,
    pub max_len: Option<u64>,
    /// Any that are given take the place of the manifest's.
    pub dictionaries: &'a [PathBuf],
    pub strategy: Option<&'a str>,
    pub t_norm: Option<&'a str>,
    pub confidence: Option<f64>,
    /// How many of its runs are to be shown.
    pub samples: Option<u32>,
}
