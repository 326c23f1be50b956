//! One run of a target: its choices, the calls that are under way, and what it has lent them.

use super::hostile::{panic_at, FUSE};
use super::ledger::{Ledger, Now, NOW};
use super::protocol::{mark, LARGE};
use super::script::{self, Binding, Script};
use super::source::Source;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// The most calls in one run, and the most items that are taken from one iterator.
const MOST_CALLS: usize = 2000;
const MOST_ITEMS: usize = 1000;
/// A large number may be to blame for a run that takes this long.
const SLOW: Duration = Duration::from_millis(5);

/// A target's name, and what it does with a run.
pub type Entry = (&'static str, fn(&Hunt));

/// One run of a target.
pub struct Hunt {
    pub(super) source: Source,
    /// How many visits, and how many values in the making, are under way.
    pub(super) depth: Cell<usize>,
    pub(super) nesting: Cell<usize>,
    /// Whether a visit makes every call that needs no argument, and no others.
    pub(super) is_touring: Cell<bool>,
    /// Whether a parser has yet to get the input, and whether the next bytes that are drawn are that.
    pub(super) has_input: Cell<bool>,
    pub(super) is_input_next: Cell<bool>,
    pub(super) has_parsed: Cell<bool>,
    is_rejected: Cell<bool>,
    calls: Cell<usize>,
    /// Which callback is to panic within each statement of the present call, or zero.
    fuse: Cell<u32>,
    /// The calls that have drawn a large number, and when the first did.
    large: RefCell<Vec<&'static str>>,
    large_since: Cell<Option<Instant>>,
    loans: RefCell<Vec<*mut dyn Any>>,
    ledger: Option<&'static Ledger>,
    script: Option<RefCell<Script>>,
}

/// Runs an input through the one of these targets that the process is for. False rejects it.
pub fn dispatch(targets: &[Entry], input: &[u8]) -> bool {
    static CHOSEN: OnceLock<fn(&Hunt)> = OnceLock::new();
    let (target, ledger) = (CHOSEN.get_or_init(|| chosen(targets)), Ledger::get());
    NOW.set(Now::START);
    if script::is_wanted() {
        script::write(&["run", &mark(input)]);
    }
    let hunt = Hunt::new(input, ledger, script::is_wanted());
    let _forks = ForkGuard(std::process::id());
    let Some(ledger) = ledger else {
        target(&hunt);
        return hunt.conclude();
    };
    ledger.survives(input, &mut || target(&hunt)) & hunt.conclude()
}

/// Ends a copy of the process that a call has forked, which would otherwise go on with the search.
pub(super) struct ForkGuard(pub u32);

impl Drop for ForkGuard {
    fn drop(&mut self) {
        extern "C" {
            fn _exit(status: i32) -> !;
        }
        if std::process::id() != self.0 {
            // SAFETY: it only ends the process, and runs none of the fuzzer's handlers.
            unsafe { _exit(0) }
        }
    }
}

/// That of these targets which the process is for.
pub(super) fn chosen<T: Copy>(targets: &[(&str, T)]) -> T {
    let own = || Some(std::env::args().next()?.rsplit('/').next()?.to_owned());
    let name = std::env::var("FUZZPATH_TARGET").ok().or_else(own).unwrap_or_default();
    let names = || Vec::from_iter(targets.iter().map(|target| target.0)).join(", ");
    let target = targets.iter().find(|target| target.0 == name);
    target.unwrap_or_else(|| panic!("set FUZZPATH_TARGET to one of: {}", names())).1
}

impl Hunt {
    pub(super) fn new(input: &[u8], ledger: Option<&'static Ledger>, is_scripted: bool) -> Self {
        Self {
            source: Source::new(input),
            depth: Cell::new(0),
            nesting: Cell::new(0),
            is_touring: Cell::new(false),
            has_input: Cell::new(false),
            is_input_next: Cell::new(false),
            has_parsed: Cell::new(false),
            is_rejected: Cell::new(false),
            calls: Cell::new(0),
            fuse: Cell::new(0),
            large: RefCell::default(),
            large_since: Cell::new(None),
            loans: RefCell::default(),
            ledger,
            script: is_scripted.then(RefCell::default),
        }
    }

    /// Tells the ledger how long the run took, and gives whether its input is accepted.
    pub(super) fn conclude(&self) -> bool {
        if let Some((ledger, since)) = self.ledger.zip(self.large_since.get()) {
            ledger.blame(&self.large.borrow(), since.elapsed() > SLOW);
        }
        !self.is_rejected.get()
            && (self.has_parsed.get() || self.ledger.is_none_or(|it| !it.wants_samples))
    }

    /// Does something with the script, if there is one.
    #[inline(always)]
    pub(super) fn script<T: Default>(&self, work: impl FnOnce(&mut Script) -> T) -> T {
        self.script.as_ref().map(|script| work(&mut script.borrow_mut())).unwrap_or_default()
    }

    /// Makes no further call, and keeps the input out of the corpus.
    pub(super) fn reject<T>(&self) -> Option<T> {
        self.is_rejected.set(true);
        None
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_rejected.get() || self.calls.get() >= MOST_CALLS
    }

    pub(super) fn is_banned(&self, call: &str) -> bool {
        self.ledger.is_some_and(|ledger| ledger.bans_calls && ledger.has(&["call", call]))
    }

    /// Begins a call whose `this` and `other` are at these places, and gives the call around it.
    #[export_name = "__sanitizer_fuzzpath_hunt_enter"]
    #[inline(never)]
    pub(super) fn enter(
        &self,
        call: &'static str,
        borrow: &'static str,
        places: &[&str],
    ) -> Option<&'static str> {
        if self.is_over() {
            return None;
        }
        if self.is_banned(call) {
            // A tour makes no choices, so the rest of it means the same without this call.
            return if self.is_touring.get() { None } else { self.reject() };
        }
        self.calls.set(self.calls.get() + 1);
        self.script(|script| {
            let subject = |(name, place): (&str, &&str)| Binding {
                name: name.into(),
                borrow,
                place: (*place).into(),
                is_mutable: borrow == "&mut ",
            };
            script.enter(call, ["this", "other"].into_iter().zip(places).map(subject).collect())
        });
        Some(NOW.replace(Now { call, ..NOW.get() }).call)
    }

    /// Ends that call, and gives the variable of its result.
    #[export_name = "__sanitizer_fuzzpath_hunt_leave"]
    #[inline(never)]
    pub(super) fn leave(&self, outer: &'static str) -> String {
        NOW.set(Now { call: outer, ..NOW.get() });
        self.script(Script::leave)
    }

    /// Draws which callback is to panic in a hostile call. Mostly none is.
    #[export_name = "__sanitizer_fuzzpath_hunt_fuse"]
    #[inline(never)]
    pub(super) fn draw_fuse(&self) -> u32 {
        const FUSES: [u32; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 6, 9];
        if !NOW.replace(Now { is_hostile: true, ..NOW.get() }).is_hostile {
            self.script(|_| script::write(&["hostile"]));
        }
        let fuse = FUSES[self.source.index("panic_at", FUSES.len())];
        self.source.show("panic_at", &fuse.to_string());
        fuse
    }

    /// Does the work of a call with this fuse. In a hostile run, gives nothing if that panics.
    #[inline(always)]
    pub(super) fn guard<T>(&self, fuse: u32, work: impl FnOnce() -> Option<T>) -> Option<T> {
        let (mut work, mut result) = (Some(work), None);
        self.guard_any(fuse, &mut || result = work.take().and_then(|work| work()));
        result
    }

    #[export_name = "__sanitizer_fuzzpath_hunt_guard"]
    #[inline(never)]
    fn guard_any(&self, fuse: u32, work: &mut dyn FnMut()) {
        if !NOW.get().is_hostile {
            return work();
        }
        let outer = self.fuse.replace(fuse);
        if panic_at(0, work).is_none() {
            self.script(|_| script::write(&["unwound"]));
        }
        self.fuse.set(outer);
    }

    /// Draws a number, unless it is a large one for a call that is known to be slow with those.
    #[export_name = "__sanitizer_fuzzpath_hunt_argument"]
    #[inline(never)]
    pub(super) fn number(&self, name: &str, width: usize, range: [i128; 2]) -> Option<i128> {
        let number = self.source.number(name, width, range);
        self.note_number(number.unsigned_abs()).map(|()| number)
    }

    pub(super) fn note_number(&self, magnitude: u128) -> Option<()> {
        let call = NOW.replace(Now { has_arguments: true, ..NOW.get() }).call;
        self.script(|_| script::write(&["number", &magnitude.to_string()]));
        if let Some(ledger) = self.ledger.filter(|_| magnitude > LARGE) {
            if ledger.has_run() && ledger.has(&["large", call]) {
                return self.reject();
            }
            self.large.borrow_mut().push(call);
            self.large_since.set(self.large_since.get().or_else(|| Some(Instant::now())));
        }
        Some(())
    }

    /// Keeps a value until the run ends.
    #[allow(clippy::mut_from_ref, reason = "each value is lent once")]
    pub(super) fn lend<T: 'static>(&self, value: T) -> &mut T {
        let loan = Box::into_raw(Box::new(value));
        self.loans.borrow_mut().push(loan);
        // SAFETY: nothing else uses the pointer until `self` is dropped, which the result cannot outlive.
        unsafe { &mut *loan }
    }

    #[doc(hidden)]
    #[export_name = "__sanitizer_fuzzpath_hunt_before"]
    #[inline(never)]
    pub fn before(&self, code: &str, file: &str) {
        self.script(|script| script.before(code, file));
        if let fuse @ 1.. = self.fuse.get() {
            self.script(|_| script::write(&["fuse", &fuse.to_string()]));
            FUSE.set(fuse);
        }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn after(&self) {
        FUSE.set(0);
    }

    #[doc(hidden)]
    #[export_name = "__sanitizer_fuzzpath_hunt_bind"]
    #[inline(never)]
    pub fn bind(&self, pattern: &str) {
        self.after();
        self.script(|script| script.bind(pattern));
    }

    #[doc(hidden)]
    #[export_name = "__sanitizer_fuzzpath_hunt_allow_change"]
    #[inline(never)]
    pub fn allow_change(&self) {
        self.script(Script::allow_change);
    }

    #[doc(hidden)]
    pub fn offer_input(&self) {
        self.is_input_next.set(self.nesting.get() == 0 && self.has_input.take());
    }

    /// For each item that may be taken from an iterator, whether to visit it.
    #[doc(hidden)]
    pub fn items(&self) -> impl Iterator<Item = bool> {
        let wanted = match self.is_touring.get() {
            true => 0..8,
            false => match self.source.index("item", 12) {
                8.. => 0..16,
                index => index..index + 1,
            },
        };
        (0..MOST_ITEMS).map(move |index| wanted.contains(&index))
    }

    /// Lets some statements end early by themselves.
    #[doc(hidden)]
    pub fn within<T>(statements: impl FnOnce() -> T) -> T {
        statements()
    }
}

impl Drop for Hunt {
    fn drop(&mut self) {
        for loan in self.loans.get_mut().drain(..).rev() {
            // SAFETY: it came from a box, and its borrow has ended.
            drop(unsafe { Box::from_raw(loan) });
        }
    }
}
