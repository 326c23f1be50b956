//! Tells a bug from a broken precondition.

use super::finding::Judgement;
use crate::analyses::transcript::Transcript;
use crate::common::failure::{Failure, Kind};
use crate::project::api::{standard, words, Function};
use crate::project::hunt::{self, parsers, Check};
use crate::project::store::marks::Verdict::{self, Bug, Precondition};

/// A failure, and all that bears on its verdict.
pub struct Case<'a> {
    pub failure: &'a Failure,
    pub transcript: &'a Transcript,
    /// The function that was called.
    pub function: Option<&'a Function>,
    /// The source at the stack's innermost frame. Under `#[track_caller]`, a panic's place is further out.
    pub innermost: &'a str,
    /// Whether the place of the panic is in the target itself.
    pub is_in_target: bool,
    /// Whether the type of the call is parsed from text.
    pub has_text_format: bool,
    /// Whether the target gives its input to a parser.
    pub is_parsing: bool,
}

/// What the docs of a function say if they ask something of its caller.
const DEMANDING: &[&str] = &["must be", "must not", "must have", "must contain", "must ensure"];

/// What the docs of a function say if it may never return.
const WAITING: &[&str] = &[
    "will block",
    "may block",
    "blocks the",
    "block the current",
    "blocks until",
    "block until",
    "blocking the",
    "deadlock",
    "waits for",
    "wait for",
    "waits until",
    "wait until",
    "infinite",
    "forever",
    "never return",
];

/// How the messages start of the checks that debug assertions add for undefined behaviour.
const UNDEFINED: [&str; 3] = ["unsafe precondition", "misaligned pointer", "null pointer"];

const REFUSED: &str = "the system refused a call";

/// How a panic came about.
#[derive(PartialEq)]
enum Cause {
    /// An `assert!` or a `panic!`.
    Explicit,
    Unreachable,
    Overflow,
    /// Indexing, `unwrap`, and whatever else `std` refuses.
    Implicit,
}

fn computes_with_any_type(function: &Function) -> bool {
    function.generics.bounds.iter().any(|(_, bound)| standard::is_arithmetic(bound))
}

/// The name of the macro with which some source starts.
fn macro_at(source: &str) -> Option<&str> {
    let (name, _) = source.split_once('!')?;
    name.chars().all(|c| c.is_alphanumeric() || "_:$".contains(c)).then_some(name)
}

impl Case<'_> {
    /// The verdict, and what may yet overturn it.
    pub fn judge(&self) -> Judgement {
        let message = &self.failure.message;
        let check = Check::of(message).filter(|_| self.is_in_target);
        let is_memory =
            message.contains("capacity overflow") || message.contains("memory allocation of");
        let (verdict, reason) = match self.failure.kind() {
            _ if UNDEFINED.iter().any(|it| message.starts_with(it)) => {
                (Bug, "safe calls lead to undefined behaviour")
            }
            Kind::Sanitizer => (Bug, "safe calls lead to a memory error"),
            Kind::Signal | Kind::Leak => (Bug, "safe calls must not crash the process"),
            _ if self.transcript.is_hostile => {
                (Precondition, "the caller's own types may have misbehaved")
            }
            _ if check == Some(Check::Law) => (Bug, "a trait's law does not hold"),
            _ if check.is_some() => self.round_trip(),
            Kind::Exit => (Precondition, "it ends the process, and was called no more"),
            Kind::Timeout | Kind::OutOfMemory | Kind::StackOverflow => self.exhaustion(),
            _ if is_memory && (self.transcript.has_numbers || self.is_parsed()) => {
                self.exhaustion()
            }
            Kind::Panic => self.panic(),
        };
        let doubt = match check {
            _ if verdict != Bug || self.failure.kind() == Kind::Sanitizer => None,
            Some(Check::RoundTrip) => Some("it held for no input, so the two may not be inverses"),
            None if self.may_follow_refusal() => Some(REFUSED),
            _ => None,
        };
        let is_general = verdict == Bug
            || !self.transcript.is_hostile
                && self.cause() == Cause::Explicit
                && !self.is_parsed()
                && check.is_none();
        Judgement { verdict, reason, check, is_general, doubt }
    }

    /// Whether it may be how the crate deals with an error of confinement's.
    fn may_follow_refusal(&self) -> bool {
        let is_unwrapped =
            ["unwrap", "expect"].iter().any(|it| self.transcript.source.starts_with(it));
        self.transcript.was_refused
            && (is_unwrapped || matches!(self.cause(), Cause::Explicit | Cause::Unreachable))
    }

    /// Whether nothing but a document went into the run.
    fn is_parsed(&self) -> bool {
        match &self.transcript.site {
            Some(site) => site.ends_with(" parsed"),
            None => self.is_parsing && !self.transcript.has_numbers,
        }
    }

    fn docs_say(&self, wanted: &[&str]) -> bool {
        let docs = self.function.map(|it| it.docs.to_lowercase()).unwrap_or_default();
        wanted.iter().any(|word| docs.contains(word))
    }

    fn round_trip(&self) -> (Verdict, &'static str) {
        let steps = &self.transcript.steps;
        let has_text = steps.iter().any(|it| it.kind.is_some() && it.code.contains(['"', '\'']));
        match self.has_text_format && has_text && !self.is_parsing {
            true => (Precondition, "the value was made of any text, which its format may not hold"),
            false => (Bug, "what is written is not read back"),
        }
    }

    fn exhaustion(&self) -> (Verdict, &'static str) {
        let is_slow = self.failure.kind() == Kind::Timeout;
        let waits = |it: &Function| {
            words::has_any(
                &it.name,
                &["wait", "recv", "lock", "join", "park", "sleep", "acquire", "block", "blocking"],
            )
        };
        let has_closure = self.transcript.steps.iter().any(|it| {
            it.kind.is_none()
                && !it.code.starts_with("assert")
                && (it.code.contains("|_") || it.code.contains("|p") || it.code.contains("||"))
        });
        let has_duration = self.transcript.steps.iter().any(|it| it.code.contains("Duration::new"));
        match self.failure.kind() {
            Kind::StackOverflow if !self.transcript.ends_in_large() && !has_closure => {
                (Bug, "the recursion has no limit")
            }
            _ if self.transcript.large.is_some() => {
                (Precondition, "a huge number asks for that much")
            }
            _ if is_slow
                && (has_duration || self.function.is_some_and(waits) || self.docs_say(WAITING))
                && !self.is_parsed() =>
            {
                (Precondition, "it is meant to wait, and was called no more")
            }
            _ if has_closure && !self.is_parsed() => {
                (Precondition, "its closure may keep it going")
            }
            Kind::Timeout => (Bug, "a small input takes this long"),
            Kind::StackOverflow => (Bug, "the recursion has no limit"),
            _ if self.transcript.has_numbers => {
                (Precondition, "its arguments ask for that much memory")
            }
            _ => (Bug, "a small input takes this much memory"),
        }
    }

    fn cause(&self) -> Cause {
        let message = &self.failure.message;
        let is_raising = |name: &&str| name.ends_with("panic") || name.contains("assert");
        let name =
            macro_at(&self.transcript.source).or(macro_at(self.innermost).filter(is_raising));
        let is_implicit = [
            "attempt to ",
            "index out of bounds",
            "called `",
            "range ",
            "slice index ",
            "byte index ",
        ]
        .iter()
        .any(|it| message.starts_with(it));
        match name {
            _ if message.contains("entered unreachable code") => Cause::Unreachable,
            _ if message.starts_with("attempt to ") && message.ends_with("with overflow") => {
                Cause::Overflow
            }
            _ if message.starts_with("assertion ") => Cause::Explicit,
            Some(name) if !is_implicit || is_raising(&name) => Cause::Explicit,
            _ => Cause::Implicit,
        }
    }

    fn panic(&self) -> (Verdict, &'static str) {
        let (cause, of_trait) = (self.cause(), self.function.map_or("", Function::std_trait));
        let is_documented = self.function.is_some_and(hunt::is_said_to_panic);
        let is_operator = self.function.and_then(|it| it.of_trait.as_ref()).is_some_and(|it| {
            it.head.starts_with("std::ops") || matches!(it.name(), "Sum" | "Product")
        });
        // A function that has no other way to refuse its argument, and is not said to parse it.
        let only_takes =
            |it: &Function| !parsers::can_fail(it) && !parsers::is_named_so(it) || it.is_async;
        let is_direct = self.transcript.calls.len() == 1;
        match cause {
            _ if self.failure.is_refusal() || self.failure.message.contains("Os { code") => {
                (Precondition, REFUSED)
            }
            Cause::Unreachable => (Bug, "code that is said to be unreachable is reached"),
            _ if of_trait.starts_with("Index") && cause != Cause::Overflow => {
                (Precondition, "indexing panics when the index is not there")
            }
            _ if is_operator && self.failure.message.contains("zero") => {
                (Precondition, "a division by zero panics")
            }
            _ if is_operator && self.failure.message.to_lowercase().contains("overflow") => {
                (Precondition, "an operator overflows, as those of integers do")
            }
            Cause::Overflow if self.function.is_some_and(computes_with_any_type) => {
                (Precondition, "the caller chose the type that overflows")
            }
            Cause::Overflow if is_documented && self.docs_say(&["overflow"]) => {
                (Precondition, "its docs say that it panics on overflow")
            }
            Cause::Overflow => (Bug, "arithmetic overflows, and wraps in a release build"),
            _ if self.is_in_target => (Precondition, "the function blames its caller"),
            Cause::Explicit
                if self.failure.message.starts_with("not ")
                    && self.failure.message.contains(" implemented")
                    && !self.is_parsed() =>
            {
                (Precondition, "it says that it is not implemented")
            }
            Cause::Explicit if !self.is_parsed() => {
                (Precondition, "an assertion refuses the arguments")
            }
            _ if is_documented
                && !(self.is_parsed()
                    && self
                        .function
                        .is_some_and(|it| parsers::can_fail(it) && it.inputs.len() == 1)) =>
            {
                (Precondition, "its docs or its name say that it panics")
            }
            _ if !self.is_parsed()
                && self.function.is_some_and(|it| !parsers::can_fail(it))
                && self.docs_say(DEMANDING) =>
            {
                (Precondition, "its docs say what its caller must see to")
            }
            Cause::Explicit if is_direct && self.function.is_some_and(only_takes) => {
                (Precondition, "an assertion refuses the input")
            }
            Cause::Explicit => (Bug, "bytes or text that are parsed lead to a panic"),
            Cause::Implicit
                if !self.is_parsed()
                    && self.function.is_some_and(|it| {
                        self.transcript.source.starts_with(&format!("{}(", it.name))
                    }) =>
            {
                (Precondition, "it panics as the function of `std` with its name does")
            }
            Cause::Implicit => (Bug, "no assertion and no doc asks for this panic"),
        }
    }
}
