//! Follows the panics that the target may yet catch, so that a death can be traced to its first.
//!
//! The target can replace any panic hook, and `resume_unwind` calls none. But every panic that unwinds
//! goes through the unwinder with its stack still whole, so the linker wraps the way in.

use super::platform::faults;
use super::stack::Stack;
use super::{recovery, side};
use std::any::{Any, TypeId};
use std::ffi::c_int;
use std::panic::{catch_unwind, resume_unwind, PanicHookInfo};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

/// By the unwinder's ABI an exception starts with its language.
const RUST: u64 = u64::from_ne_bytes(*b"MOZ\0RUST");
/// How many caught panics are remembered, in case they are resumed.
const MOST_CAUGHT: usize = 64;
/// The words of `std` for a panic that only passes on another's, as `join().unwrap()` does.
const ECHOES: [&str; 2] = [": Any { .. }", "a scoped thread panicked"];

static IS_FOLLOWING: AtomicBool = AtomicBool::new(false);
/// Oldest first.
static PANICS: Mutex<Vec<Panic>> = Mutex::new(Vec::new());

/// Where a panic began.
pub(super) struct Panic {
    pub message: String,
    /// The file, line and column, if our hook saw it.
    pub location: (String, u32, u32),
    pub addresses: Vec<usize>,
    thread: i32,
    /// The payload's address and type, which stay as the panic is caught and resumed.
    payload: (usize, TypeId),
    /// Whether it began in `resume_unwind`.
    is_resumed: bool,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Hooked,
    /// We have caught it for its payload, and are about to raise it again.
    Inspected,
    /// With the address of its exception.
    Raised(usize),
}

fn name_of(payload: &(dyn Any + Send)) -> (usize, TypeId) {
    (std::ptr::from_ref(payload).addr(), Any::type_id(payload))
}

impl Panic {
    fn here(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<&str>().copied();
        let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        let stack = Stack::new();
        stack.capture();
        Self {
            message: text.unwrap_or("(the panic's payload is not text)").to_owned(),
            location: Default::default(),
            addresses: stack.addresses(),
            thread: faults::thread_id(),
            payload: name_of(payload),
            is_resumed: false,
            stage: Stage::Hooked,
        }
    }

    fn is_caught(&self) -> bool {
        // SAFETY: the exception is in the arena, which stays mapped. Freeing it writes over its start.
        matches!(self.stage, Stage::Raised(at) if at == 0 || unsafe { *(at as *const u64) } != RUST)
    }
}

/// `None` in a signal handler that has interrupted this module.
fn panics() -> Option<MutexGuard<'static, Vec<Panic>>> {
    (0..100_000).find_map(|_| PANICS.try_lock().inspect_err(|_| std::thread::yield_now()).ok())
}

fn take(is_it: impl Fn(&Panic) -> bool) -> Option<Panic> {
    let mut panics = panics()?;
    panics.iter().rposition(is_it).map(|at| panics.remove(at))
}

fn take_own(stage: Stage) -> Option<Panic> {
    let thread = faults::thread_id();
    take(|panic| panic.thread == thread && panic.stage == stage)
}

fn add(panic: Panic) {
    let Some(mut panics) = panics() else { return };
    // The last exception at this address is over, whatever it looks like now.
    for old in panics.iter_mut().filter(|old| matches!(old.stage, Stage::Raised(_))) {
        if old.stage == panic.stage || old.is_caught() {
            old.stage = Stage::Raised(0);
        }
    }
    if panics.iter().filter(|old| old.is_caught()).count() >= MOST_CAUGHT {
        let oldest = panics.iter().position(Panic::is_caught);
        oldest.map(|at| panics.remove(at));
    }
    panics.push(panic);
}

/// From now on, follows this process's panics.
pub(super) fn follow() {
    IS_FOLLOWING.store(true, Relaxed);
}

/// Notes what only a panic hook is told.
pub(super) fn note(info: &PanicHookInfo) {
    side::as_engine(|| {
        let location = info.location().map(|at| (at.file().to_owned(), at.line(), at.column()));
        // A hook of the target's may lead from one of ours to the other.
        let first = take_own(Stage::Hooked);
        let new =
            || Panic { location: location.unwrap_or_default(), ..Panic::here(info.payload()) };
        add(first.unwrap_or_else(new));
    });
}

/// Shows the first of this thread's panics that nothing has caught, if it has one. Those that came of
/// it, in a `Drop` or at the target's C entry point, are not the failure. This does not allocate.
pub(super) fn with_uncaught(look: impl FnOnce(&Panic)) -> Option<()> {
    let (thread, panics) = (faults::thread_id(), panics()?);
    let mut at = panics.iter().position(|panic| panic.thread == thread && !panic.is_caught())?;
    while at > 0 && ECHOES.iter().any(|words| panics[at].message.ends_with(words)) {
        at -= 1;
    }
    look(&panics[at]);
    Some(())
}

/// A panic that no hook of ours saw. It is an earlier one if `resume_unwind` carries that on.
fn unhooked(payload: &(dyn Any + Send)) -> Panic {
    let new = Panic::here(payload);
    let resume = resume_unwind as fn(Box<dyn Any + Send>) -> ! as usize;
    if !new.addresses.iter().take(12).any(|&address| faults::function_at(address) == resume) {
        return new;
    }
    // A payload that was made to be resumed may lie where an earlier one did.
    let is_it =
        |old: &Panic| old.payload == new.payload && old.message == new.message && !old.is_resumed;
    take(|old| is_it(old) && old.is_caught()).unwrap_or(Panic { is_resumed: true, ..new })
}

#[no_mangle]
unsafe extern "C-unwind" fn __wrap__Unwind_RaiseException(exception: *mut u64) -> c_int {
    extern "C-unwind" {
        fn __real__Unwind_RaiseException(exception: *mut u64) -> c_int;
    }
    // SAFETY: the caller's argument passes through unchanged.
    let raise = || unsafe { __real__Unwind_RaiseException(exception) };
    if recovery::take_claim() {
        drop(catch_unwind(std::panic::AssertUnwindSafe(raise)));
        recovery::leave_run();
    }
    // SAFETY: it points to an exception.
    if !IS_FOLLOWING.load(Relaxed) || unsafe { *exception } != RUST {
        return raise();
    }
    if side::is_engine() {
        if let Some(panic) = take_own(Stage::Inspected) {
            add(Panic { stage: Stage::Raised(exception as usize), ..panic });
            side::set_engine(false);
        }
        return raise();
    }
    let payload = match catch_unwind(std::panic::AssertUnwindSafe(raise)) {
        Ok(error) => return error,
        Err(payload) => payload,
    };
    // The new exception is made on the engine's side, and comes back to this function.
    side::set_engine(true);
    let panic = take_own(Stage::Hooked).unwrap_or_else(|| unhooked(&*payload));
    add(Panic {
        thread: faults::thread_id(),
        payload: name_of(&*payload),
        stage: Stage::Inspected,
        ..panic
    });
    resume_unwind(payload)
}
