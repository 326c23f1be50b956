//! What a running target tells us. The other side is the runtime's `events/structured.rs`.

use super::sys;
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// One message from the binary.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Error {
        message: String,
    },
    Warning {
        message: String,
    },
    Started {
        seed: u64,
        files: u64,
    },
    Progress {
        status: Status,
    },
    Done {
        status: Status,
    },
    Passed {
        #[serde(deserialize_with = "exact_path")]
        file: PathBuf,
        is_rejected: bool,
    },
    /// A timeline holds this many steps of kinds that the target does not list.
    Skipped {
        #[serde(deserialize_with = "exact_path")]
        file: PathBuf,
        steps: u64,
    },
    Found {
        finding: Finding,
    },
    Survived {
        finding: Finding,
    },
    Note {
        message: String,
    },
    Minimizing {
        seconds: f64,
        runs: u64,
        length: u64,
    },
    Minimized(Minimized),
    Surveying {
        done: u64,
        files: u64,
    },
    SetAside {
        file: PathBuf,
        finding: Finding,
    },
    Culled(Culled),
    Decoded {
        input: Input,
    },
    Path {
        sites: Vec<Frame>,
        branches: Vec<usize>,
        is_cut: bool,
    },
}

/// What came of minimizing.
#[derive(Deserialize)]
pub struct Minimized {
    pub from_len: u64,
    pub runs: u64,
    /// False if time ran out or the user interrupted.
    pub is_finished: bool,
    /// How many runs failed and how many there were, if not all did.
    pub flaky: Option<[u64; 2]>,
    pub shrinking: Option<Shrinking>,
    pub finding: Finding,
    /// Other failures that candidates gave.
    pub others: Vec<Finding>,
}

/// Which files a corpus can do without.
#[derive(Deserialize)]
pub struct Culled {
    pub files: u64,
    /// How many are never removed. They are in neither list of names.
    pub hand_named: u64,
    pub edges: u64,
    pub needed: Vec<String>,
    pub needless: Vec<String>,
}

/// What became of a timeline's steps.
#[derive(Deserialize)]
pub struct Shrinking {
    pub from_steps: u64,
    pub to_steps: u64,
    /// Those that followed the failure or were skipped.
    pub unrun: u64,
    pub slicing: Tally,
    pub structure: Tally,
    pub rewinding: Tally,
}

/// The steps that one method removed, by name, and how many it added and simplified.
#[derive(Deserialize)]
pub struct Tally {
    pub removed: BTreeMap<String, u64>,
    pub added: u64,
    pub simplified: u64,
}

/// The search at one moment.
#[derive(Default, Deserialize)]
pub struct Status {
    pub seconds: f64,
    pub runs: u64,
    pub rejected: u64,
    pub edges: u64,
    pub unstable_edges: u64,
    pub total_edges: u64,
    pub paths: u64,
    pub corpus: u64,
    pub seconds_since_find: f64,
    pub seconds_stalled: f64,
    pub seconds_to_next_edge: Option<f64>,
    /// For each identity that the search went on after, how often it was met.
    pub failures: BTreeMap<String, u64>,
}

/// A failure and its input.
#[derive(Clone, Deserialize)]
pub struct Finding {
    pub kind: String,
    /// The same for two findings just if they are one failure.
    pub identity: String,
    pub message: String,
    pub location: Option<Frame>,
    /// The user's own frames, innermost first.
    pub frames: Vec<Frame>,
    pub output: String,
    pub input: Input,
    #[serde(deserialize_with = "exact_path_or_none")]
    pub file: Option<PathBuf>,
    /// Whether that file has just been written.
    pub is_new: bool,
    pub confirmation: Confirmation,
}

/// What happened when a failing input ran alone in a fresh process.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Confirmation {
    Reproduced,
    Differed,
    NotReproduced,
    Growth,
    Unchecked,
}

/// Some bytes, and what the target makes of them.
#[derive(Clone, Default, Deserialize)]
pub struct Input {
    #[serde(deserialize_with = "bytes_from_characters")]
    pub bytes: Vec<u8>,
    /// The `{:#?}` of a typed target's argument.
    pub debug: Option<String>,
    pub is_undecodable: bool,
    pub timeline: Option<Timeline>,
}

/// The steps that a run of a stateful target took.
#[derive(Clone, Deserialize)]
pub struct Timeline {
    /// The timeline of just these steps, with every choice stored.
    #[serde(deserialize_with = "bytes_from_characters")]
    pub pinned: Vec<u8>,
    pub steps: Vec<String>,
    /// False if the run went on after the last.
    pub ends_in_step: bool,
}

fn bytes_from_characters<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    Ok(String::deserialize(deserializer)?.chars().map(|c| c as u8).collect())
}

fn exact_path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    Ok(sys::path_from_bytes(bytes_from_characters(deserializer)?))
}

fn exact_path_or_none<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    struct Exact(#[serde(deserialize_with = "exact_path")] PathBuf);
    Ok(Option::<Exact>::deserialize(deserializer)?.map(|exact| exact.0))
}

/// A place in the source.
#[derive(Clone, Deserialize, PartialEq)]
pub struct Frame {
    pub function: String,
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
}
