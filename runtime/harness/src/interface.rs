//! What the harness tells cargo-fuzzpath's runtime as a timeline runs. Both compile this file.
//!
//! The runtime looks for the harness's [`Listen`] and never the reverse, so a target links under
//! any other fuzzer too.

use std::sync::atomic::AtomicBool;

/// That of the [`Listener`] and its events. A project's copy of the harness may be of any age, so all else is an [`Extension`].
pub const VERSION: u32 = 2;

/// `__sanitizer_fuzzpath_listen`, whose name and signature never change. It takes the caller's
/// [`VERSION`] and returns its own. If they agree, later timelines report to the listener, if any.
pub type Listen = extern "C" fn(u32, Option<&'static Listener>) -> u32;

/// The `{:#?}` of what some bytes give as the type of an argument, if they decode.
pub type Describe = fn(&[u8]) -> Option<String>;

/// `__sanitizer_fuzzpath_extend`, which the first release's harness lacks. Later timelines use the extension.
pub type Extend = extern "C" fn(&'static Extension);

/// What the runtime offers beyond a listener. One compiler builds both sides.
#[repr(C)]
pub struct Extension {
    /// Makes a run news if no other has had this value under this name's hash.
    pub signal: fn(u32, u64),
    /// Adds one to a count of a name's hash. The name itself may be empty.
    pub count: fn(Count, u32, &str),
    /// Takes how many bytes of a timeline have been played, and its length. It may give another timeline that starts
    /// with the same steps, to go on with.
    pub pause: fn(usize, usize) -> Option<&'static [u8]>,
    pub wants_counts: AtomicBool,
    pub wants_pauses: AtomicBool,
    /// Whether a listener that wants text is to get [`Event::Spelt`] too.
    pub wants_spelling: AtomicBool,
}

/// What is counted. Each row of four is about one kind of thing.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Count {
    Ran = 0,
    Enabled,
    Disabled,
    Skipped,
    ChanceMissed = 4,
    ChanceCame,
    GoalMissed = 8,
    GoalMet,
    /// A timeline has ended. In place of a hash it has its number of steps.
    Length = 12,
}

/// What stands between the parts of an [`Event::Problem`].
pub const GAP: char = '\x1f';

/// Where reports go.
#[repr(C)]
pub struct Listener {
    /// Takes an event, its two numbers, and the address and length of its bytes.
    pub report: extern "C" fn(Event, u64, u64, *const u8, usize),
    /// Whether to format anything.
    pub wants_text: bool,
}

/// Each is reported before the target acts on it, so that it outlives any death.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Event {
    /// A timeline was made. Its length in bytes.
    Opened,
    /// A step begins. Its kind, its label, its name.
    Step,
    /// A draw. Its tag above 16 bits of name; a number's distance from the simplest, or the
    /// address of a type's [`Describe`]; its value.
    Argument,
    /// The last draw as text.
    Shown,
    /// The name of a value that the step put in a pool.
    Made,
    /// A comment on the step.
    Note,
    /// A key, and 1 if this is outside any step.
    Reads,
    Writes,
    /// The last step is over.
    Ended,
    /// A kind of step, enabled or not, is listed for the first time. The kind.
    Listed,
    /// No kind is enabled after the last step.
    Stuck,
    /// The last draw as a text must have it. This and the later events need an extension.
    Spelt,
    /// A text was not followed. The line, and 1 if it is wrong and does not just ask for what cannot happen. A message,
    /// and perhaps a word and those that may be meant.
    Problem,
    /// That was about a value for which no bytes are known. The address of its [`Describe`], and its start above 32 bits
    /// of its end.
    Unmatched,
    /// The runtime's own: the stack of the last draw, or how many branches came before the next event.
    Stack,
    Branches,
}
