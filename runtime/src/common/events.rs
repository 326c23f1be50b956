//! All that a target's binary says. The subcommand reads events from a pipe, and a binary that
//! stands alone prints them in libFuzzer's manner.

use super::branch::{Branch, ComparedTexts};
use super::failure::{Failure, Frame, Identity, Input};
use super::timeline::{Census, Problem};
use super::wire::wire;
use std::path::PathBuf;
use std::time::Duration;

/// Something that the binary says.
#[derive(Debug, PartialEq)]
pub enum Event {
    Error {
        message: String,
    },
    /// The error of a search in which no input got as far as the code under test.
    Untested {
        message: String,
    },
    Warning {
        message: String,
    },
    /// A warning of what the system cannot do, which holds for every target.
    Lack {
        message: String,
    },
    /// Why the work is taking longer.
    Note {
        message: String,
    },
    /// The dictionaries have been read, and the stored inputs listed. Their sizes ascend.
    Planned {
        words: u64,
        sizes: Vec<u64>,
    },
    Started {
        seed: u64,
        edges: u64,
        files: u64,
    },
    /// The stored corpus has been run.
    Loaded {
        status: Status,
    },
    Progress {
        status: Status,
    },
    Sampled {
        sample: Sample,
    },
    /// An input has reached `unsafe` code, or has ended in a signal.
    WantsTwin,
    /// The search waits for its twin to start: to explain a failure, or else before it passes.
    AwaitsTwin {
        for_failure: bool,
    },
    /// The runs are over. If a failure ended them, it is reported next.
    Done {
        status: Status,
        is_cut_by_failure: bool,
    },
    /// A search has said all that it has to.
    Exiting {
        code: i32,
        elapsed: Duration,
    },
    Running {
        file: PathBuf,
    },
    Passed {
        file: PathBuf,
        is_rejected: bool,
    },
    /// A timeline holds this many steps of kinds that the target does not list, or a text was not followed.
    Skipped {
        file: PathBuf,
        steps: u64,
        problems: Vec<Problem>,
    },
    /// What the runs of a stateful target have exercised.
    Counted {
        census: Census,
    },
    /// Two runs of one timeline have differed.
    Unsteady {
        message: String,
    },
    Found {
        failure: Failure,
    },
    /// The first failure of its identity, in a search that goes on.
    Survived {
        failure: Failure,
    },
    /// The minimizer's status, with the length of its best input.
    Minimizing {
        elapsed: Duration,
        runs: u64,
        length: u64,
    },
    Minimized {
        minimized: Box<Minimized>,
    },
    /// A merge has listed its files, of which `initial` are in the first folder.
    Merging {
        files: u64,
        initial: u64,
    },
    /// How many files have been run for their coverage.
    Surveying {
        done: u64,
        files: u64,
    },
    /// A file of a corpus fails, and the work goes on without it.
    SetAside {
        file: PathBuf,
        failure: Failure,
    },
    /// What a merge has added.
    Merged {
        files: u64,
        features: u64,
        edges: u64,
    },
    Culled {
        culled: Culled,
    },
    Decoded {
        input: Input,
    },
    /// A run's branches, as indices into `sites`.
    Path {
        sites: Vec<Frame>,
        branches: Vec<usize>,
        is_cut: bool,
    },
    /// Where each edge's code starts, from the start of the binary. It is 0 for a shared library's.
    Blocks {
        offsets: Vec<u32>,
    },
    /// The edges of a file that passed, and its comparisons in order, without repeats.
    Traced {
        edges: Vec<u32>,
        numbers: Vec<Branch>,
        texts: Vec<ComparedTexts>,
    },
}
wire!(enum Event {
    Error { message },
    Untested { message },
    Warning { message },
    Lack { message },
    Note { message },
    Planned { words, sizes },
    Started { seed, edges, files },
    Loaded { status },
    Progress { status },
    Sampled { sample },
    WantsTwin,
    AwaitsTwin { for_failure },
    Done { status, is_cut_by_failure },
    Exiting { code, elapsed },
    Running { file },
    Passed { file, is_rejected },
    Skipped { file, steps, problems },
    Counted { census },
    Unsteady { message },
    Found { failure },
    Survived { failure },
    Minimizing { elapsed, runs, length },
    Minimized { minimized },
    Merging { files, initial },
    Surveying { done, files },
    SetAside { file, failure },
    Merged { files, features, edges },
    Culled { culled },
    Decoded { input },
    Path { sites, branches, is_cut },
    Blocks { offsets },
    Traced { edges, numbers, texts },
});

/// A search at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub elapsed: Duration,
    pub runs: u64,
    pub rejected: u64,
    pub sanitized: Sanitized,
    pub edges: u64,
    /// The values that the target itself has called news.
    pub states: u64,
    pub unstable_edges: u64,
    pub total_edges: u64,
    /// Edges, once for each class of hit count.
    pub features: u64,
    pub paths: u64,
    pub corpus: u64,
    pub corpus_bytes: u64,
    /// Inputs kept since the stored corpus was loaded.
    pub finds: u64,
    pub since_find: Duration,
    pub since_edge: Duration,
    /// For how long the current input has run.
    pub stalled: Duration,
    /// Runs that had a new edge.
    pub edge_finds: u64,
    /// A rough estimate, or zero if there is none.
    pub runs_to_next_edge: u64,
    /// How near the corpus has come to the code that the search aims at. Zero is not at all.
    pub nearness: u64,
    pub peak_bytes: u64,
    /// The longest that any input was seen to run.
    pub slowest: Duration,
    /// The failures that the search went on after, and how often each was met.
    pub failures: Vec<(Identity, u64)>,
}
wire!(struct Status {
    elapsed, runs, rejected, sanitized, edges, states, unstable_edges, total_edges, features, paths, corpus,
    corpus_bytes, finds, since_find, since_edge, stalled, edge_finds, runs_to_next_edge,
    nearness,
    peak_bytes, slowest, failures,
});

/// A run of a search that did not fail. Those with the lowest lots are a fair sample of them all.
#[derive(Debug, PartialEq)]
pub struct Sample {
    pub lot: u64,
    /// Its number among those that its worker made after the stored inputs.
    pub run: u64,
    pub bytes: Vec<u8>,
    pub is_rejected: bool,
}
wire!(struct Sample { lot, run, bytes, is_rejected });

/// What a twin has run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sanitized {
    pub inputs: u64,
    /// Those of them that a limit cut short.
    pub cut: u64,
}
wire!(struct Sanitized { inputs, cut });

impl std::ops::AddAssign for Sanitized {
    fn add_assign(&mut self, more: Self) {
        (self.inputs, self.cut) = (self.inputs + more.inputs, self.cut + more.cut);
    }
}

impl Status {
    pub fn runs_per_second(&self) -> u64 {
        (self.runs as f64 / self.elapsed.as_secs_f64().max(1e-3)) as u64
    }

    /// A rough estimate, if there is one.
    pub fn seconds_to_next_edge(&self) -> Option<f64> {
        (self.runs_to_next_edge > 0)
            .then(|| self.runs_to_next_edge as f64 / self.runs_per_second().max(1) as f64)
    }
}

/// What came of minimizing.
#[derive(Debug, PartialEq)]
pub struct Minimized {
    pub from_len: u64,
    pub runs: u64,
    /// False if time ran out or the user interrupted.
    pub is_finished: bool,
    /// How many runs failed and how many there were, if not all did.
    pub flaky: Option<(u64, u64)>,
    /// What became of the steps, if the input is a timeline.
    pub shrinking: Option<Shrinking>,
    pub failure: Failure,
    /// Other failures that candidates gave.
    pub others: Vec<Failure>,
}
wire!(struct Minimized { from_len, runs, is_finished, flaky, shrinking, failure, others });

/// What became of a timeline's steps.
#[derive(Debug, PartialEq)]
pub struct Shrinking {
    pub from_steps: u64,
    pub to_steps: u64,
    /// Those that followed the failure or were skipped. Dropping them is part of slicing.
    pub unrun: u64,
    pub slicing: Changes,
    pub structure: Changes,
    pub rewinding: Changes,
}
wire!(struct Shrinking { from_steps, to_steps, unrun, slicing, structure, rewinding });

/// What one method of shrinking did to the steps.
#[derive(Debug, PartialEq)]
pub struct Changes {
    /// The steps that it removed, counted by name. The names ascend.
    pub removed: Vec<(String, u64)>,
    /// The steps that it drew in their place.
    pub added: u64,
    /// How many steps it changed the arguments of.
    pub simplified: u64,
}
wire!(struct Changes { removed, added, simplified });

/// Which files a corpus can do without.
#[derive(Debug, PartialEq)]
pub struct Culled {
    pub files: u64,
    /// How many are never removed. They are in neither list of names.
    pub hand_named: u64,
    pub edges: u64,
    pub needed: Vec<String>,
    pub needless: Vec<String>,
}
wire!(struct Culled { files, hand_named, edges, needed, needless });
