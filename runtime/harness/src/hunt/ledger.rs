//! What a search is to stay clear of, in the file that `FUZZPATH_LEDGER` names.
//!
//! A run that meets any of it is rejected, so no input means something else without the ledger.
//!
//! | Line | Meaning |
//! |---|---|
//! | `panic SITE`, `panic SITE CALL` | A known panic. It unwinds, which costs far less than a process. |
//! | `large CALL` | The call is slow, or out of memory, with large numbers. |
//! | `call CALL` | The call is not to be made. |
//! | `learn` | Lines of the first two kinds are to be added. A panic's line and input also go in a file beside the ledger, whose extension is the target's name. |
//! | `all` | Every panic is known, even in the first run. |
//! | `sample` | Only inputs that parse are to be accepted. |
//! | `differs KEY` | A comparison has put an input with this difference beside the ledger, as under `learn`. |
//! | `chart` | A comparison is to list, in a file beside the ledger, the routes of all runs in which the versions agree. |
//!
//! The first run of a process is never passed over, since that is how a failure is confirmed.

use super::protocol::mark;
use super::script;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A busy machine makes any run slow now and then, so a call is blamed only after this many.
const STRIKES: u32 = 4;

/// What the panic hook has to know of the run.
#[derive(Clone, Copy)]
pub struct Now {
    pub call: &'static str,
    /// Whether anything but the input and plain choices went into it.
    pub has_arguments: bool,
    pub is_passed_over: bool,
    /// Whether it has made a hostile call.
    pub is_hostile: bool,
}

thread_local! {
    pub static NOW: Cell<Now> = const { Cell::new(Now::START) };
    /// The line that the last panic would have, if it has none.
    static UNKNOWN: Cell<Option<String>> = const { Cell::new(None) };
}

impl Now {
    pub const START: Self =
        Self { call: "", has_arguments: false, is_passed_over: false, is_hostile: false };
}

/// This process's copy of the file.
#[derive(Default)]
pub struct Ledger {
    file: PathBuf,
    lines: Mutex<BTreeSet<String>>,
    /// For each call, its slow runs with a large number, less a little for each quick one.
    strikes: Mutex<BTreeMap<&'static str, f32>>,
    has_run: AtomicBool,
    pub bans_calls: bool,
    pub wants_samples: bool,
}

fn lock<T>(it: &Mutex<T>) -> MutexGuard<'_, T> {
    it.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Adds some lines to a file at once, as other processes may too.
pub fn append(file: &Path, lines: &str) {
    let file = std::fs::File::options().append(true).create(true).open(file);
    let _ = file.and_then(|mut file| file.write_all(format!("{lines}\n").as_bytes()));
}

impl Ledger {
    /// That of this process, if it has one.
    pub fn get() -> Option<&'static Self> {
        static LEDGER: OnceLock<Option<Ledger>> = OnceLock::new();
        LEDGER.get_or_init(Self::open).as_ref()
    }

    fn open() -> Option<Self> {
        let file = std::env::var_os("FUZZPATH_LEDGER");
        if file.is_some() || script::is_wanted() {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                let is_hostile = NOW.get().is_hostile;
                if is_hostile && is_sound(panic) {
                    return;
                }
                // The crate may have caught a known one, so this may also turn it off.
                let is_passed_over = !is_hostile && is_known(panic);
                NOW.set(Now { is_passed_over, ..NOW.get() });
                if !is_passed_over {
                    earlier(panic)
                }
            }));
        }
        let mut ledger = Self { file: file?.into(), ..Self::default() };
        ledger.reload();
        let bans_calls = lock(&ledger.lines).iter().any(|line| line.starts_with("call "));
        (ledger.bans_calls, ledger.wants_samples) = (bans_calls, ledger.has(&["sample"]));
        Some(ledger)
    }

    /// Takes in what other processes have added.
    fn reload(&self) {
        let text = std::fs::read_to_string(&self.file).unwrap_or_default();
        lock(&self.lines).extend(text.lines().map(String::from));
    }

    /// Whether it has the line of these words.
    #[export_name = "__sanitizer_fuzzpath_hunt_has"]
    #[inline(never)]
    pub fn has(&self, words: &[&str]) -> bool {
        lock(&self.lines).contains(&words.join(" "))
    }

    /// Whether this process has done a run.
    pub fn has_run(&self) -> bool {
        self.has_run.load(Relaxed)
    }

    /// Adds some lines, if it is to learn.
    pub fn learn(&self, lines: &str) {
        if self.has(&["learn"]) {
            append(&self.file, lines);
            self.reload();
        }
    }

    /// The path of a file beside it.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.file.with_file_name(name)
    }

    /// Puts an input beside it, for the sake of this line.
    pub fn set_aside(&self, line: &str, input: &[u8]) {
        let target = std::env::var("FUZZPATH_TARGET").unwrap_or_default();
        let _ = std::fs::write(
            self.beside(&format!("{}.{target}", mark(line.as_bytes()))),
            [line.as_bytes(), b"\n", input].concat(),
        );
    }

    /// Takes note of a run in which these calls drew large numbers.
    #[export_name = "__sanitizer_fuzzpath_hunt_blame"]
    #[inline(never)]
    pub fn blame(&self, calls: &[&'static str], was_slow: bool) {
        let mut strikes = lock(&self.strikes);
        for call in BTreeSet::from_iter(calls) {
            let count = strikes.entry(call).or_default();
            *count = (*count + if was_slow { 1.0 } else { -0.01 }).max(0.0);
            if *count >= STRIKES as f32 {
                strikes.clear();
                return self.learn(&format!("large {call}"));
            }
        }
    }

    /// Does a run, and gives false if that ended in a known panic. If not, the panic will be known.
    pub fn survives(&self, input: &[u8], run: &mut dyn FnMut()) -> bool {
        let outcome = panic::catch_unwind(AssertUnwindSafe(run));
        self.has_run.store(true, Relaxed);
        match outcome {
            Err(panic) if !NOW.get().is_passed_over => {
                if let Some(line) = UNKNOWN.take().filter(|_| self.has(&["learn"])) {
                    // The fuzzer reports only the first of several panics that look alike to it.
                    self.set_aside(&line, input);
                    self.learn(&line);
                }
                panic::resume_unwind(panic)
            }
            _ => !NOW.get().is_passed_over,
        }
    }
}

/// Whether a panic unwinds, and is none of the checks for undefined behaviour.
fn is_sound(panic: &PanicHookInfo) -> bool {
    let (payload, ends) = (
        panic.payload(),
        ["unsafe precondition", "misaligned pointer", "null pointer", "panic in a "],
    );
    let message = payload
        .downcast_ref::<&str>()
        .copied()
        .or(payload.downcast_ref::<String>().map(String::as_str));
    !message.is_some_and(|message| ends.iter().any(|it| message.starts_with(it)))
}

/// Whether a panic is in the ledger.
fn is_known(panic: &PanicHookInfo) -> bool {
    // A panic that reaches the fuzzer is followed by another there, which says that it cannot unwind.
    let at = panic.location().filter(|at| !at.file().ends_with("core/src/panicking.rs"));
    let (Some(at), now) = (at, NOW.get()) else { return false };
    let site = format!("{at} {}", if now.has_arguments { "drawn" } else { "parsed" });
    script::write_refusal();
    script::write(&["panic", &site]);
    let Some(ledger) = Ledger::get() else { return false };
    let line = ["panic", &site, now.call];
    let is_listed = || ledger.has(&line) || ledger.has(&line[..2]);
    if !is_listed() {
        ledger.reload();
    }
    let is_known = is_listed();
    UNKNOWN.set((!is_known).then(|| line.join(" ")));
    is_known && ledger.has_run() || ledger.has(&["all"])
}
