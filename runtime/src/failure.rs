//! What a failure is, and when two are the same.

use crate::exit;
use crate::sanitizer_report::Report;
use crate::sorted::sort_by;
use crate::sys::death::{Cause, Record};
use crate::sys::process::{describe_signal, Status};
use crate::sys::symbols::{self, Frame};

/// A function must appear this often near the top of an overflowed stack to count as recursing.
const RECURSION: usize = 3;

/// How the names start of the stateful harness's functions, and of those that run shuttle's threads.
const TIMELINE_FRAMES: [&str; 4] =
    ["fuzzpath::", "__sanitizer_fuzzpath_", "shuttle_engine::", "corosensei::"];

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

    pub fn exit_code(self) -> i32 {
        match self {
            Kind::Timeout => exit::TIMEOUT,
            Kind::OutOfMemory => exit::OUT_OF_MEMORY,
            _ => exit::CRASH,
        }
    }
}

/// A limit that the supervisor enforces from outside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Breach {
    Time(std::time::Duration),
    Memory { used: u64, limit: u64 },
}

/// What makes two failures the same. It never holds a message's values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    pub kind: Kind,
    place: String,
}

impl Identity {
    /// Text that is the same for two failures just if their identities are.
    pub fn name(&self) -> String {
        format!("{} {}", self.kind.name(), self.place)
    }
}

/// One death of the target. Its addresses are only looked up when they are asked for.
#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
    /// Set if the supervisor ended the run, at whatever place it had reached.
    pub breach: Option<Breach>,
    /// The end of what the worker printed, if that was captured.
    pub output: String,
    pub report: Report,
    /// The size of the allocation that was over the limit.
    pub allocation: Option<u64>,
    /// The address of an invalid access to memory.
    pub fault_address: Option<u64>,
    panic_location: Option<Frame>,
    addresses: Vec<usize>,
}

impl Failure {
    /// Combines what the worker recorded with what the supervisor saw.
    pub fn new(record: &Record, cause: Cause, status: Status, breach: Option<Breach>) -> Self {
        let number = record.number.load(std::sync::atomic::Ordering::Relaxed);
        let report = Report(record.report.get());
        let (kind, message) = match (breach, cause, status) {
            (Some(Breach::Time(limit)), ..) => {
                (Kind::Timeout, format!("one input ran for more than {} s", limit.as_secs_f64()))
            }
            (Some(Breach::Memory { used, limit }), ..) => (
                Kind::OutOfMemory,
                format!(
                    "{} MiB in use, over the limit of {} MiB",
                    used.div_ceil(1 << 20),
                    limit >> 20
                ),
            ),
            (_, Cause::Panic, _) => (Kind::Panic, record.message.get()),
            (_, Cause::StackOverflow, _) => (Kind::StackOverflow, "the stack ran out".to_owned()),
            (_, Cause::Signal, _) => (Kind::Signal, describe_signal(number as i32)),
            (_, Cause::Allocation, _) => (
                Kind::OutOfMemory,
                format!("a single allocation of {number} bytes is over the limit"),
            ),
            (_, Cause::Sanitizer, _) => (Kind::Sanitizer, report.verdict()),
            (_, Cause::Leak, _) => (Kind::Leak, report.leaked()),
            (_, _, Status::Signalled(signal)) => (Kind::Signal, describe_signal(signal)),
            (_, _, Status::Exited(code)) => {
                (Kind::Exit, format!("the target exited with status {code}"))
            }
        };
        let panic_location = (kind == Kind::Panic).then(|| Frame {
            function: String::new(),
            file: record.file.get(),
            line: number as u32,
            column: record.column.load(std::sync::atomic::Ordering::Relaxed) as u32,
        });
        let addresses = match cause {
            Cause::Unknown => Vec::new(),
            // A leak is found after its run. What matters is where the memory was allocated.
            Cause::Leak => report.stacks().into_iter().next().unwrap_or_default(),
            _ => record.frames(),
        };
        Self {
            kind,
            message,
            breach,
            output: String::new(),
            report,
            allocation: (cause == Cause::Allocation).then_some(number),
            fault_address: record.fault_address().filter(|_| kind == Kind::Signal),
            panic_location,
            addresses,
        }
    }

    /// The stack without `std`, the harness and this runtime, innermost first.
    pub fn own_frames(&self) -> impl Iterator<Item = Frame> + '_ {
        self.own_frames_by_address().map(|(_, frame)| frame)
    }

    /// The same, each with its address.
    pub fn own_frames_by_address(&self) -> impl Iterator<Item = (usize, Frame)> + '_ {
        self.addresses.iter().flat_map(|&address| {
            symbols::resolve(address).into_iter().filter(is_own).map(move |frame| (address, frame))
        })
    }

    /// Where a person should look first.
    pub fn location(&self) -> Option<Frame> {
        let panic = self.panic_location.clone();
        panic
            .clone()
            .filter(|at| !is_in_std(&at.file))
            .or_else(|| self.own_frames().next())
            .or(panic)
    }

    /// Its kind and its place. This looks addresses up.
    pub fn identity(&self) -> Identity {
        let location = || self.location().map(|at| at.place()).unwrap_or_default();
        let place = match self.kind {
            // Where a run happened to be when it was stopped says little.
            _ if self.breach.is_some() => String::new(),
            Kind::StackOverflow => self.recursing_functions().join(" "),
            Kind::Sanitizer if self.message.ends_with("data race") => self.racing_places(),
            // These messages are names, with no values in them.
            Kind::Signal | Kind::Sanitizer => format!("{} {}", self.message, location()),
            _ => location(),
        };
        Identity { kind: self.kind, place }
    }

    /// Either of the two accesses may be the one that comes second.
    fn racing_places(&self) -> String {
        let place = |stack: &Vec<usize>| {
            let at = stack.iter().flat_map(|&address| symbols::resolve(address)).find(is_own)?;
            Some(at.place())
        };
        let mut places: Vec<String> =
            self.report.stacks().iter().take(2).filter_map(place).collect();
        sort_by(&mut places, Ord::cmp);
        format!("{} {}", self.message, places.join(" "))
    }

    /// The functions that recur near the top of the stack, sorted.
    pub fn recursing_functions(&self) -> Vec<String> {
        let mut names: Vec<String> = self.own_frames().map(|frame| frame.function).collect();
        sort_by(&mut names, Ord::cmp);
        let repeated = names.chunk_by(|a, b| a == b).filter(|same| same.len() >= RECURSION);
        repeated.map(|same| same[0].clone()).collect()
    }
}

/// A failure, and an input that gave it.
#[derive(Clone)]
pub struct Case {
    pub failure: Failure,
    pub input: Vec<u8>,
}

fn is_in_std(file: &str) -> bool {
    ["/rustc/", "/rust/deps/", "library/"].iter().any(|start| file.starts_with(start))
        || file.contains("/lib/rustlib/src/rust/")
}

/// Whether a frame is in the user's crates or their dependencies. This runtime has no debug
/// information, and so no files.
pub fn is_own(frame: &Frame) -> bool {
    let is_harness =
        frame.function == "rust_fuzzer_test_input" || frame.file.contains("/libfuzzer-sys");
    let name = frame.function.trim_start_matches('<');
    let is_timeline = TIMELINE_FRAMES.iter().any(|start| name.starts_with(start));
    !frame.file.is_empty() && !is_in_std(&frame.file) && !is_harness && !is_timeline
}
