//! The record of a failure, and when two are the same.

use super::exit;
pub use super::frame::Frame;
use super::scaling::Scaling;
use super::timeline::Timeline;
use super::wire::wire;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// One way in which a target failed, from the moment that its worker dies to the report.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub identity: Identity,
    pub message: String,
    pub detail: Option<Detail>,
    /// How its cost grew, if it came of repeating a piece of an input.
    pub scaling: Option<Scaling>,
    /// The stack as return addresses, innermost first. `location` and `frames` are only
    /// complete in an event.
    pub addresses: Vec<usize>,
    /// Where a person should look first.
    pub location: Option<Frame>,
    /// The user's own frames, innermost first.
    pub frames: Vec<Frame>,
    /// The end of what the run printed, if that was captured.
    pub output: String,
    /// What a sanitizer printed.
    pub sanitizer_report: String,
    /// A file's bytes, and the meaning of its last input.
    pub input: Input,
    /// If the file is a history, its first few inputs, each with how often it is run.
    pub history: Vec<(u64, Input)>,
    /// The file that holds the input, unless there is none.
    pub file: Option<PathBuf>,
    /// Whether this job has just written that file.
    pub is_just_saved: bool,
    pub confirmation: Confirmation,
    /// Whether it takes another binary than the one that was asked for: the target's sanitized twin.
    pub is_from_twin: bool,
}
wire!(struct Failure {
    identity, message, detail, scaling, addresses, location, frames, output, sanitizer_report, input, history, file,
    is_just_saved, confirmation, is_from_twin,
});

impl Failure {
    pub fn kind(&self) -> Kind {
        self.identity.kind
    }

    /// Whether the two are one failure.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.identity.is_same_as(&other.identity)
    }

    /// What the first line of a panic's message has between `[label: ` and `]`. It sets the panic apart from
    /// the others at its place.
    pub fn label(&self) -> Option<&str> {
        label_in(&self.message).filter(|_| self.kind() == Kind::Panic)
    }

    /// Whether the supervisor stopped the run, at whatever place it had reached.
    pub fn was_stopped(&self) -> bool {
        self.identity.was_stopped
    }

    /// Whether it is about all that its process has done, and not just about the last thing.
    pub fn builds_up(&self) -> bool {
        matches!(self.kind(), Kind::Timeout | Kind::OutOfMemory | Kind::Leak)
    }

    /// Whether a sanitizer has seen more than a signal, which any binary sees.
    pub fn is_memory_error(&self) -> bool {
        let is_signal = |name| self.message.ends_with(name);
        self.kind() == Kind::Sanitizer
            && !["SEGV", "BUS", "FPE", "ILL", "ABRT", "TRAP"].into_iter().any(is_signal)
    }

    /// Whether it is a panic at an error that confinement gives.
    pub fn is_refusal(&self) -> bool {
        let words = ["Os { code: 13,", "(os error 13)"];
        self.kind() == Kind::Panic && words.iter().any(|words| self.message.contains(words))
    }

    /// The limit on all of a process's memory, if that is what it passed.
    pub fn memory_limit(&self) -> Option<u64> {
        match self.detail {
            Some(Detail::Memory { limit, .. }) => Some(limit),
            _ => None,
        }
    }
}

/// What comes before a label.
pub const LABEL: &str = "[label: ";

/// The label in a panic's message.
pub fn label_in(message: &str) -> Option<&str> {
    Some(message.lines().next()?.split_once(LABEL)?.1.rsplit_once(']')?.0)
}

/// What stands between a place and its caller.
pub const CALLED_FROM: &str = " < ";

/// What makes two failures the same: a kind and a place, and never a message's values.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub kind: Kind,
    /// Whether it passed a limit that the supervisor watches.
    pub was_stopped: bool,
    /// A loop or a recursion has several, and most failures one. A run that was stopped may have none.
    pub places: Vec<String>,
}
wire!(struct Identity { kind, was_stopped, places });

impl Identity {
    /// Whether the two are of one kind and share a place. Nothing else decides what is one failure.
    /// Memory that was seen too late to find its place may be any loop's.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let (own, others) = (&self.places, &other.places);
        (self.kind, self.was_stopped) == (other.kind, other.was_stopped)
            && (own == others
                || self.kind == Kind::OutOfMemory && (own.is_empty() || others.is_empty())
                || self.shares_place_with(other))
    }

    pub fn shares_place_with(&self, other: &Self) -> bool {
        self.places.iter().any(|place| other.places.contains(place))
    }

    /// Whether it is the one that this or an earlier release stored as `text`. The first release knew
    /// no callers and no place of a stopped run, and had a recursion's functions on one line.
    pub fn is_stored_as(&self, text: &str) -> bool {
        let Some(stored) =
            text.strip_prefix(self.kind.name()).and_then(|rest| rest.strip_prefix(' '))
        else {
            return false;
        };
        let is_it = |place: &String| match self.kind {
            Kind::StackOverflow => {
                format!(" {} ", stored.replace('\n', " ")).contains(&format!(" {place} "))
            }
            _ => stored
                .lines()
                .any(|line| line == place || place.split(CALLED_FROM).next() == Some(line)),
        };
        self.was_stopped && stored.is_empty() || self.places.iter().any(is_it)
    }
}

/// The counts in `.failures/` store this text.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kind.name(), self.places.join("\n"))
    }
}

/// The ways for a target to die.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Panic,
    StackOverflow,
    Signal,
    Exit,
    Timeout,
    OutOfMemory,
    Sanitizer,
    Leak,
}
wire!(
    enum Kind {
        Panic,
        StackOverflow,
        Signal,
        Exit,
        Timeout,
        OutOfMemory,
        Sanitizer,
        Leak,
    }
);

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Panic => "panic",
            Kind::StackOverflow => "stack overflow",
            Kind::Signal => "signal",
            Kind::Exit => "exit",
            Kind::Timeout => "timeout",
            Kind::OutOfMemory => "out of memory",
            Kind::Sanitizer => "sanitizer report",
            Kind::Leak => "leak",
        }
    }

    /// How an artifact's name starts.
    pub fn prefix(self) -> &'static str {
        match self {
            Kind::Timeout => "timeout-",
            Kind::OutOfMemory => "oom-",
            Kind::Leak => "leak-",
            _ => "crash-",
        }
    }

    /// What the binary exits with after such a failure.
    pub fn exit_code(self) -> i32 {
        match self {
            Kind::Timeout => exit::TIMEOUT,
            Kind::OutOfMemory => exit::OUT_OF_MEMORY,
            _ => exit::CRASH,
        }
    }
}

/// The numbers behind a failure's message. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    Time { limit: Duration },
    Memory { used: u64, limit: u64 },
    Allocation { size: u64 },
    InvalidAccess { address: u64 },
}
wire!(enum Detail {
    Time { limit }, Memory { used, limit }, Allocation { size }, InvalidAccess { address },
});

/// Whether a failure came back when its input ran alone in a fresh process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Confirmation {
    Reproduced,
    /// It failed alone too, but in another way.
    Differed,
    NotReproduced,
    /// Memory built up over many runs, and the last input is not to blame.
    Growth,
    Unchecked,
}
wire!(
    enum Confirmation {
        Reproduced,
        Differed,
        NotReproduced,
        Growth,
        Unchecked,
    }
);

/// Some bytes, and what they mean to the target if that was asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    pub bytes: Vec<u8>,
    pub meaning: Option<Meaning>,
}
wire!(struct Input { bytes, meaning });

impl From<Vec<u8>> for Input {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, meaning: None }
    }
}

impl Input {
    /// The `{:#?}` of a typed target's argument.
    pub fn debug(&self) -> Option<&str> {
        match &self.meaning {
            Some(Meaning::Typed { debug }) => Some(debug),
            _ => None,
        }
    }

    pub fn is_undecodable(&self) -> bool {
        self.meaning == Some(Meaning::Undecodable)
    }

    /// The steps that a stateful target took.
    pub fn timeline(&self) -> Option<&Timeline> {
        match &self.meaning {
            Some(Meaning::Steps { timeline }) => Some(timeline),
            _ => None,
        }
    }
}

/// An input as the target sees it.
#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// The target takes raw bytes.
    Bytes,
    /// The `{:#?}` of the target's argument.
    Typed {
        debug: String,
    },
    Steps {
        timeline: Timeline,
    },
    /// The input is too short for the type, or decoding it fails.
    Undecodable,
}
wire!(enum Meaning { Bytes, Typed { debug }, Steps { timeline }, Undecodable });

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(kind: Kind, places: &[&str]) -> Identity {
        let places = places.iter().map(|&place| place.into()).collect();
        Identity { kind, was_stopped: kind == Kind::Timeout, places }
    }

    #[test]
    fn an_identity_is_known_by_its_own_text_and_by_that_of_the_first_release() {
        for (identity, first_release, other) in [
            (identity(Kind::Panic, &["a.rs:3:5 < f"]), "panic a.rs:3:5", "panic a.rs:3:5 < g"),
            (identity(Kind::Timeout, &["a.rs:3:0 < f", "stack 1"]), "timeout ", "timeout stack 2"),
            (
                identity(Kind::StackOverflow, &["list", "value"]),
                "stack overflow map value",
                "stack overflow values",
            ),
        ] {
            assert!(
                identity.is_stored_as(&identity.to_string())
                    && identity.is_stored_as(first_release)
            );
            assert!(!identity.is_stored_as(other) && !identity.is_stored_as("leak a.rs:3:5"));
        }
    }
}
