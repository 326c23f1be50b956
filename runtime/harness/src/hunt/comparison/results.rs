//! What the statements of one version's run gave.

use super::super::ledger::NOW;
use super::super::script;
use super::routes::{self, Counters, Route};
use super::showing::{Means, Text};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::OnceLock;

/// The shape of a statement that gave nothing.
const PANIC: &str = "a panic";

/// What one statement gave.
#[derive(PartialEq)]
pub struct Seen {
    pub call: &'static str,
    pub code: &'static str,
    /// Its variant, if it is a `Result` or an `Option`.
    pub shape: &'static str,
    pub text: Text,
    /// Where it panicked, if it did.
    pub site: Option<String>,
}

/// One version's run, so far.
#[derive(Default)]
pub struct Run {
    pub results: Vec<Seen>,
    /// The statements whose route is wanted, and that.
    pub watched: Range<usize>,
    pub route: Route,
    /// The counters before and after the present one.
    counters: Vec<Counters>,
    pub is_scripted: bool,
}

thread_local! {
    pub static RUN: RefCell<Run> = RefCell::default();
    /// The statement that is under way.
    static CODE: Cell<&'static str> = const { Cell::new("") };
}

impl Seen {
    /// As a person reads it.
    pub fn shown(&self) -> &str {
        if self.text.0 == Means::Nothing && self.site.is_none() {
            self.shape
        } else {
            &self.text.1
        }
    }
}

impl Run {
    pub fn new(watched: Range<usize>, is_scripted: bool) -> Self {
        Self { watched, is_scripted, ..Self::default() }
    }

    /// The result of a panic with this message, at this place.
    pub fn panic(message: &str, site: String) -> Seen {
        let text =
            (Means::Nothing, format!("{PANIC}: {}", message.lines().next().unwrap_or_default()));
        Seen { call: NOW.get().call, code: CODE.get(), shape: PANIC, text, site: Some(site) }
    }

    pub fn push(&mut self, seen: Seen) {
        if self.is_scripted {
            script::write(&["result", seen.shown()]);
        }
        if let [.., before, after] = &std::mem::take(&mut self.counters)[..] {
            let is_refusal = matches!(seen.shape, "Err(…)" | "None");
            self.route.extend(
                before
                    .edges_until(after)
                    .into_iter()
                    .filter(|&edge| !is_ours(edge))
                    .map(|edge| routes::way(edge, is_refusal)),
            );
        }
        self.results.push(seen);
    }
}

/// The edges that a statement with no code takes, which are this module's.
static OURS: OnceLock<Route> = OnceLock::new();

fn is_ours(edge: usize) -> bool {
    OURS.get().is_some_and(|ways| ways.contains(&routes::way(edge, false)))
}

/// Learns which edges say nothing of a statement. It comes before the first run.
pub fn calibrate() {
    RUN.set(Run::new(0..1, false));
    begin("");
    end();
    record("", (Means::Nothing, String::new()));
    OURS.get_or_init(|| RUN.take().route);
}

/// Comes just before a statement.
#[inline(never)]
pub fn begin(code: &'static str) {
    CODE.set(code);
    end();
}

/// Comes just after it.
#[export_name = "__sanitizer_fuzzpath_hunt_end"]
#[inline(never)]
pub fn end() {
    RUN.with_borrow_mut(|run| {
        if run.watched.contains(&run.results.len()) {
            run.counters.push(Counters::now());
        }
    })
}

/// Takes note of what it gave.
#[inline(never)]
pub fn record(shape: &'static str, text: Text) {
    RUN.with_borrow_mut(|run| {
        run.push(Seen { call: NOW.get().call, code: CODE.get(), shape, text, site: None })
    })
}
