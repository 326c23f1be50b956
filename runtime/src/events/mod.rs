//! All that the runtime says. Under the subcommand an event is a line of JSON on a pipe; a binary
//! that stands alone prints text in libFuzzer's manner.

mod crash;
mod structured;
mod text;

use crate::decode::Value;
use crate::failure::Failure;
use crate::stats::Status;
use crate::sys::symbols::Frame;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

/// Names the descriptor of the subcommand's pipe.
const PIPE_VARIABLE: &str = "FUZZPATH_EVENTS_FD";

static PIPE: OnceLock<File> = OnceLock::new();

/// Whether a failure came back when its input ran alone in a fresh process.
#[derive(Clone, Copy, PartialEq)]
pub enum Confirmation {
    Reproduced,
    /// It failed alone too, but in another way.
    Differed,
    NotReproduced,
    /// Memory built up over many runs, and the last input is not to blame.
    Growth,
    /// The user interrupted the check.
    Unchecked,
}

/// A failure and its input.
pub struct Finding<'a> {
    pub failure: &'a Failure,
    pub input: &'a [u8],
    /// Only looked up for the subcommand.
    pub value: Option<Value>,
    /// The file that holds the input, unless there is none.
    pub file: Option<&'a Path>,
    /// Whether the search wrote that file.
    pub is_new: bool,
    pub confirmation: Confirmation,
}

impl<'a> Finding<'a> {
    /// The failure that a file gave when it was run alone.
    pub fn of_file(failure: &'a Failure, input: &'a [u8], file: &'a Path) -> Self {
        let confirmation = Confirmation::Reproduced;
        Self { failure, input, value: None, file: Some(file), is_new: false, confirmation }
    }
}

/// What came of minimizing.
pub struct Minimized<'a> {
    pub from_len: usize,
    pub runs: u64,
    /// False if time ran out or the user interrupted.
    pub is_finished: bool,
    /// How many runs failed and how many there were, if not all did.
    pub flaky: Option<[u32; 2]>,
    /// What became of the steps, if the input is a timeline.
    pub shrinking: Option<&'a crate::shrink::timeline::Summary>,
    pub finding: Finding<'a>,
    /// Other failures that candidates gave.
    pub others: &'a [Finding<'a>],
}

/// Something to say.
pub enum Event<'a> {
    Error(&'a str),
    Warning(&'a str),
    /// Why the work is taking longer.
    Note(&'a str),
    Started {
        seed: u64,
        edges: usize,
        files: usize,
    },
    /// The dictionaries have been read, and the stored inputs listed with their sizes.
    Planned {
        words: usize,
        stored: &'a [(u64, std::path::PathBuf)],
    },
    /// The stored corpus has been run.
    Loaded(&'a Status),
    Progress(&'a Status),
    /// The search has ended, however that came about.
    Done(&'a Status),
    Running(&'a Path),
    Passed {
        file: &'a Path,
        is_rejected: bool,
    },
    /// A timeline holds this many steps of kinds that the target does not list.
    Skipped {
        file: &'a Path,
        steps: usize,
    },
    Found(&'a Finding<'a>),
    /// The first failure of its identity, in a search that goes on.
    Survived(&'a Finding<'a>),
    /// The minimizer's status, with the length of its best input.
    Minimizing {
        elapsed: std::time::Duration,
        runs: u64,
        length: usize,
    },
    Minimized(&'a Minimized<'a>),
    /// A merge has listed its files, of which `initial` are in the first folder.
    Merging {
        files: usize,
        initial: usize,
    },
    /// How many files have been run for their coverage.
    Surveying {
        done: usize,
        files: usize,
    },
    /// A file of a corpus fails, and the work goes on without it.
    SetAside {
        file: &'a Path,
        finding: &'a Finding<'a>,
    },
    /// What a merge has added.
    Merged {
        files: usize,
        features: usize,
        edges: usize,
    },
    /// The names of the files that a corpus needs and does not, of those that may be removed.
    Culled {
        files: usize,
        hand_named: usize,
        edges: usize,
        needed: &'a [&'a str],
        needless: &'a [&'a str],
    },
    Decoded {
        input: &'a [u8],
        value: &'a Value,
    },
    /// A run's branches, as indices into `sites`.
    Path {
        sites: &'a [Frame],
        branches: &'a [u32],
        is_cut: bool,
    },
}

impl Event<'_> {
    /// Errors in writing are dropped: with nobody listening, the work and its files still matter.
    pub fn send(&self) {
        let _ = match PIPE.get() {
            Some(mut pipe) => pipe.write_all(structured::line(self).as_bytes()),
            None => std::io::stderr().write_all(text::lines(self).as_bytes()),
        };
    }
}

/// Takes up the subcommand's pipe, if there is one.
pub fn connect() {
    let fd = std::env::var(PIPE_VARIABLE).ok().and_then(|fd| fd.parse().ok());
    if let Some(mut pipe) = fd.and_then(crate::sys::files::adopt) {
        crate::sys::process::die_with_parent();
        // The subcommand may have been killed before that call.
        if pipe.write_all(b"\n").is_err() {
            crate::sys::process::exit_now(crate::exit::INTERRUPTED);
        }
        PIPE.get_or_init(|| pipe);
    }
    std::env::remove_var(PIPE_VARIABLE);
}

/// Whether the subcommand is listening.
pub fn is_connected() -> bool {
    PIPE.get().is_some()
}

/// The `stat::` lines of `-print_final_stats`, which go to standard error in either case.
pub fn print_final_stats(status: &Status) {
    let _ = std::io::stderr().write_all(text::final_stats(status).as_bytes());
}
