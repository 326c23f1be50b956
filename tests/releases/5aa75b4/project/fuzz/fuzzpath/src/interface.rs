//! What the harness tells cargo-fuzzpath's runtime as a timeline runs. Both compile this file.
//!
//! The runtime looks for the harness's [`Listen`] and never the reverse, so a target links under
//! any other fuzzer too.

/// Goes up with every change to this file. A project's copy of the harness may be of any age.
pub const VERSION: u32 = 2;

/// `__sanitizer_fuzzpath_listen`, whose name and signature never change. It takes the caller's
/// [`VERSION`] and returns its own. If they agree, later timelines report to the listener, if any.
pub type Listen = extern "C" fn(u32, Option<&'static Listener>) -> u32;

/// The `{:#?}` of what some bytes give as the type of an argument, if they decode.
pub type Describe = fn(&[u8]) -> Option<String>;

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
}
