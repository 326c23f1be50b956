//! Calls into the fuzz target. Only workers have one.

use super::platform::{
    optional_function, process, run_constructors_after, seed_hash_maps, Constructor,
};
use super::recovery::{self, KnownPanics};
use super::sanitizer::{self, Fenced, LeakWatch};
use super::slot::{Header, Phase, Slot};
use super::{allocation, death, side};
use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::sync::atomic::{AtomicI32, AtomicPtr, Ordering::Relaxed};

type CustomMutator = unsafe extern "C" fn(*mut u8, usize, usize, u32) -> usize;
type CustomCrossover =
    unsafe extern "C" fn(*const u8, usize, *const u8, usize, *mut u8, usize, u32) -> usize;
type Initialize = unsafe extern "C" fn(*mut c_int, *mut *mut *mut c_char) -> c_int;

/// Our own mutation, as `fuzzer_mutate` offers it: changes an input within a length limit.
pub type Mutate<'a> = dyn FnMut(&mut Vec<u8>, usize) + 'a;

extern "C" {
    fn LLVMFuzzerTestOneInput(data: *const u8, len: usize) -> c_int;
}

static OWN_CONSTRUCTOR: AtomicPtr<Constructor> = AtomicPtr::new(std::ptr::null_mut());
static ARGC: AtomicI32 = AtomicI32::new(0);
static ARGV: AtomicPtr<*mut c_char> = AtomicPtr::new(std::ptr::null_mut());

thread_local! {
    static LENT_MUTATOR: Cell<Option<*mut Mutate<'static>>> = const { Cell::new(None) };
}

pub(super) fn remember_start(own: &'static Constructor, argc: c_int, argv: *mut *mut c_char) {
    OWN_CONSTRUCTOR.store(std::ptr::from_ref(own).cast_mut(), Relaxed);
    ARGC.store(argc, Relaxed);
    ARGV.store(argv, Relaxed);
}

fn custom_mutator() -> Option<CustomMutator> {
    optional_function!("LLVMFuzzerCustomMutator" as CustomMutator)
}

fn custom_crossover() -> Option<CustomCrossover> {
    optional_function!("LLVMFuzzerCustomCrossOver" as CustomCrossover)
}

/// Whether the target has a `fuzz_mutator!`.
pub fn has_custom_mutator() -> bool {
    custom_mutator().is_some()
}

/// Whether the target has a `fuzz_crossover!`.
pub fn has_custom_crossover() -> bool {
    custom_crossover().is_some()
}

/// What a worker needs to know before the target's set-up runs.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub allocation_limit: Option<u64>,
    pub ignores_caught_panics: bool,
    pub detects_leaks: bool,
    /// Makes the order of the target's hash maps repeatable.
    pub hash_seed: Option<u64>,
    /// Makes a sanitizer look for leaks whenever there may be one, whatever that costs.
    pub seeks_every_leak: bool,
    /// For a worker that runs none of the target's body.
    pub skips_set_up: bool,
    /// A variable of the environment to set.
    pub variable: Option<&'static str>,
    /// Leaves a death to a debugger.
    pub is_debugged: bool,
}

/// The binary's static constructors, and then the target's `init:`.
fn set_up() {
    let initialize = optional_function!("LLVMFuzzerInitialize" as Initialize);
    // SAFETY: these are what the program was started with.
    side::as_target(|| unsafe {
        run_constructors_after(
            OWN_CONSTRUCTOR.load(Relaxed),
            ARGC.load(Relaxed),
            ARGV.load(Relaxed),
        );
        if let Some(initialize) = initialize {
            initialize(ARGC.as_ptr(), ARGV.as_ptr());
        }
    });
}

/// Ends a worker whose work is done, with the exit handlers of its target.
pub fn tear_down(slot: &Slot) -> ! {
    process::flush_output();
    slot.enter(Phase::TearDown);
    side::as_target(|| process::exit_in_order())
}

/// Makes this process the worker, in a fork of one that is in the middle of a run. If it is to go on with another
/// input, that counts as a new run, and is given back for as long as that lasts.
pub fn continue_run(slot: &Slot, input: Option<&[u8]>) -> Option<&'static [u8]> {
    death::report_to(slot);
    slot.enter(Phase::Target);
    let input = input?;
    slot.runs.fetch_add(1, Relaxed);
    // SAFETY: the slot holds the copy until the next run, and the harness takes its own at once.
    Some(unsafe { std::slice::from_raw_parts(slot.store_input(input), input.len()) })
}

/// How a run came back.
#[derive(Clone, Copy, PartialEq)]
pub enum Return {
    Accepted,
    Rejected,
    /// From a known panic.
    Recovered,
}

/// A target whose set-up has run.
pub struct LiveTarget<'a> {
    slot: &'a Slot,
    is_sanitized: bool,
    leaks: Option<LeakWatch>,
    /// The panics to live through, unless there is a sanitizer.
    pub known_panics: Option<&'a KnownPanics>,
}

impl<'a> LiveTarget<'a> {
    /// Arms the hooks that record a death in `slot`, and runs the target's set-up.
    pub fn start(slot: &'a Slot, settings: Settings) -> Self {
        if !settings.is_debugged {
            death::report_to(slot);
        }
        death::install_hooks();
        allocation::set_limit(settings.allocation_limit);
        if let Some(seed) = settings.hash_seed {
            seed_hash_maps(seed);
        }
        settings.variable.inspect(|name| std::env::set_var(name, "1"));
        if !settings.skips_set_up {
            set_up();
        }
        death::observe_panics(settings.ignores_caught_panics);
        slot.enter(Phase::Engine);
        Self {
            slot,
            is_sanitized: sanitizer::is_present(),
            known_panics: None,
            leaks: settings
                .detects_leaks
                .then(|| LeakWatch::start(!settings.seeks_every_leak))
                .flatten(),
        }
    }

    /// Makes this process, a fork of the one that ran the set-up, the worker.
    pub fn continue_in_fork(&self) {
        death::report_to(self.slot);
        self.slot.enter(Phase::Engine);
    }

    pub fn slot(&self) -> &'a Slot {
        self.slot
    }

    /// Runs one input. This does not return if it fails, unless by a known panic.
    #[inline(always)]
    pub fn run(&mut self, input: &[u8]) -> Return {
        self.run_between(input, || {}, || {})
    }

    /// Like [`Self::run`], with nothing but the target between `before` and `after`.
    #[inline(always)]
    pub(super) fn run_between(
        &mut self,
        input: &[u8],
        before: impl FnOnce(),
        after: impl FnOnce(),
    ) -> Return {
        let shared = self.slot.store_input(input);
        if self.is_sanitized {
            return self.call_sanitized(input, before, after);
        }
        // SAFETY: the slot holds a copy of the input.
        unsafe { self.call(self.known_panics, shared, input.len(), before, after) }
    }

    /// Requires `len` readable bytes at `data`.
    #[inline(always)]
    unsafe fn call(
        &self,
        known_panics: Option<&KnownPanics>,
        data: *const u8,
        len: usize,
        before: impl FnOnce(),
        after: impl FnOnce(),
    ) -> Return {
        let slot: &Header = self.slot;
        slot.runs.store(slot.runs.load(Relaxed) + 1, Relaxed);
        slot.enter(Phase::Target);
        before();
        side::set_engine(false);
        // SAFETY: as the caller promises.
        let code = unsafe {
            match known_panics {
                Some(known) => recovery::call(known, LLVMFuzzerTestOneInput, data, len),
                None => LLVMFuzzerTestOneInput(data, len),
            }
        };
        side::set_engine(true);
        after();
        slot.enter(Phase::Engine);
        match code {
            -1 => {
                slot.rejected.store(slot.rejected.load(Relaxed) + 1, Relaxed);
                Return::Rejected
            }
            recovery::PANICKED if known_panics.is_some() => Return::Recovered,
            _ => Return::Accepted,
        }
    }

    #[cold]
    fn call_sanitized(
        &mut self,
        input: &[u8],
        before: impl FnOnce(),
        after: impl FnOnce(),
    ) -> Return {
        let own = Fenced::new(input);
        self.leaks.iter().for_each(LeakWatch::before_run);
        // SAFETY: `own` is a copy of the input.
        let returned = unsafe { self.call(None, own.start(), input.len(), before, after) };
        self.leaks.iter_mut().for_each(LeakWatch::after_run);
        returned
    }

    /// Applies the target's `fuzz_mutator!`, which may call back into `ours`.
    pub fn custom_mutate(&self, input: &mut Vec<u8>, max_len: usize, seed: u32, ours: &mut Mutate) {
        let Some(mutator) = custom_mutator() else { return };
        let max_len = max_len.max(1);
        let len = never_empty(input).len().min(max_len);
        if input.is_empty() {
            input.extend(never_empty(&[]));
        }
        input.resize(max_len, 0);
        // SAFETY: the buffer holds the larger of the two lengths, as the interface requires.
        let len = self.lend(ours, || unsafe { mutator(input.as_mut_ptr(), len, max_len, seed) });
        input.truncate(len.min(max_len));
    }

    /// Applies the target's `fuzz_crossover!`, which may call back into `ours`.
    pub fn custom_cross(
        &self,
        [a, b]: [&[u8]; 2],
        out: &mut Vec<u8>,
        max_len: usize,
        seed: u32,
        ours: &mut Mutate,
    ) {
        let Some(crossover) = custom_crossover() else { return };
        let (a, b, max_len) = (never_empty(a), never_empty(b), max_len.max(1));
        out.resize(max_len, 0);
        // SAFETY: each pointer comes with its buffer's length.
        let len = self.lend(ours, || unsafe {
            crossover(a.as_ptr(), a.len(), b.as_ptr(), b.len(), out.as_mut_ptr(), max_len, seed)
        });
        out.truncate(len);
    }

    fn lend(&self, ours: &mut Mutate, call: impl FnOnce() -> usize) -> usize {
        // SAFETY: only the lifetime changes, and the pointer is withdrawn before that ends.
        LENT_MUTATOR
            .set(Some(unsafe { std::mem::transmute::<*mut Mutate, *mut Mutate<'static>>(ours) }));
        self.slot.enter(Phase::CustomMutator);
        let len = side::as_target(call);
        self.slot.enter(Phase::Engine);
        LENT_MUTATOR.set(None);
        len
    }
}

/// libFuzzer never hands a custom mutator an empty input, and starts from this one.
fn never_empty(input: &[u8]) -> &[u8] {
    if input.is_empty() {
        b"\n"
    } else {
        input
    }
}

#[no_mangle]
unsafe extern "C" fn LLVMFuzzerMutate(data: *mut u8, len: usize, max_len: usize) -> usize {
    thread_local! {
        static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    }
    let Some(ours) = LENT_MUTATOR.get() else {
        return len.min(max_len);
    };
    // SAFETY: the caller's buffer holds the larger length, and the mutator is lent to this thread
    // for the length of the call that we are in.
    let (buffer, ours) =
        unsafe { (std::slice::from_raw_parts_mut(data, len.max(max_len)), &mut *ours) };
    side::as_engine(|| {
        let mut input = SCRATCH.take();
        input.clear();
        input.extend_from_slice(&buffer[..len.min(max_len)]);
        ours(&mut input, max_len);
        let mutant = never_empty(&input);
        let len = mutant.len().min(max_len);
        buffer[..len].copy_from_slice(&mutant[..len]);
        SCRATCH.set(input);
        len
    })
}
