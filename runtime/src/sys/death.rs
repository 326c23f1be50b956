//! The hooks that record a worker's last words, for the supervisor to read.

use super::last_words::Cause;
use super::platform::{faults, optional_function, process, Fault};
use super::slot::{Header, Phase, Slot};
use super::{breakpoints, panics, recovery, side};
use crate::common::exit;
use std::ffi::{c_int, c_void};
use std::panic::PanicHookInfo;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::sync::{PoisonError, RwLock};

/// A fault this close to the stack pointer is an overflow. Frames are probed a page at a time.
const STACK_REACH: usize = 64 << 10;

type Hook = Box<dyn Fn(&PanicHookInfo) + Send + Sync>;

static HEADER: AtomicPtr<Header> = AtomicPtr::new(std::ptr::null_mut());
static WORKER: AtomicU32 = AtomicU32::new(0);
/// The hook that the target's set-up left. Ours hold nothing, so that they need no allocation.
static THEIR_HOOK: RwLock<Option<Hook>> = RwLock::new(None);
static HAS_FIRST_HOOK: AtomicBool = AtomicBool::new(false);

/// The header to write to. Processes that the target forks inherit the hooks, but get none.
pub(super) fn header() -> Option<&'static Header> {
    // SAFETY: a worker never returns from the call that borrows its slot.
    unsafe { HEADER.load(Relaxed).as_ref().filter(|_| std::process::id() == WORKER.load(Relaxed)) }
}

/// Claims the record for good. A thread that comes second waits for the first to end the process.
fn claim() -> Option<&'static Header> {
    let header = header()?;
    let thread = faults::thread_id();
    match header.last_words.writer.compare_exchange(0, thread, SeqCst, SeqCst) {
        Ok(_) => Some(header),
        Err(writer) if writer == thread => None,
        Err(_) => faults::wait_for_the_end(),
    }
}

/// Records a death, unless one is recorded already.
fn record(cause: Cause, number: u64) {
    if let Some(header) = claim() {
        header.last_words.write(cause, number);
    }
}

/// Records a death and ends the process.
pub(super) fn die(cause: Cause, number: u64) -> ! {
    record(cause, number);
    end()
}

/// A process that nobody supervises aborts, where its own parent or a debugger can see that.
fn end() -> ! {
    match header() {
        Some(_) => process::exit_now(exit::CRASH),
        None => std::process::abort(),
    }
}

/// Records this thread's panic as the death. Returns false if it is in none.
fn record_panic(cause: Cause) -> bool {
    if !std::thread::panicking() {
        return false;
    }
    let Some(header) = claim() else { return true };
    let words = &header.last_words;
    let written = panics::with_uncaught(|panic| {
        let (file, line, column) = &panic.location;
        words.write_panic(cause, &panic.message, (file, *line, *column), &panic.addresses);
    });
    if written.is_none() {
        words.message.set(b"(the target's own panic hook ended the process)");
        words.write(cause, 0);
    }
    true
}

fn die_of_panic(panic: &PanicHookInfo) -> ! {
    let cause = if side::is_engine() { Cause::OwnPanic } else { Cause::Panic };
    if header().is_none() {
        eprintln!("{panic}");
    }
    panics::note(panic);
    record_panic(cause);
    end()
}

/// Makes this process the one whose death goes into `slot`.
pub(super) fn report_to(slot: &Slot) {
    HEADER.store(std::ptr::from_ref::<Header>(slot).cast_mut(), Relaxed);
    WORKER.store(std::process::id(), Relaxed);
}

/// Lives in the hook that ends the process at any panic, and so tells if that is dropped.
struct FirstHook;

impl Drop for FirstHook {
    fn drop(&mut self) {
        HAS_FIRST_HOOK.store(false, Relaxed);
    }
}

fn set_their_hook(hook: Option<Hook>) {
    *THEIR_HOOK.write().unwrap_or_else(PoisonError::into_inner) = hook;
}

/// Whether any panic ends the process, even one that the target would catch.
fn is_fatal() -> bool {
    HAS_FIRST_HOOK.load(Relaxed)
}

/// Installs the hooks, before the target's set-up. libfuzzer-sys then wraps the panic hook.
pub(super) fn install_hooks() {
    set_their_hook(None);
    let token = FirstHook;
    std::panic::set_hook(Box::new(move |panic| {
        let _held = &token;
        die_of_panic(panic)
    }));
    HAS_FIRST_HOOK.store(true, Relaxed);
    panics::follow();
    faults::catch(on_fault, on_exit);
    type SetCallback = unsafe extern "C" fn(extern "C" fn());
    if let Some(set_callback) = optional_function!("__sanitizer_set_death_callback" as SetCallback)
    {
        // SAFETY: the callback has the signature that the sanitizer expects.
        unsafe { set_callback(on_sanitizer_death) };
    }
}

/// Call after the target's set-up, which may have replaced the panic hook in order to catch its
/// own panics. That keeps working.
pub(super) fn observe_panics(ignores_caught: bool) {
    let is_dropped = ignores_caught && is_fatal();
    set_their_hook(Some(std::panic::take_hook()).filter(|_| !is_dropped));
    std::panic::set_hook(Box::new(|panic| {
        if side::is_engine() {
            die_of_panic(panic);
        }
        // An earlier panic has reached the target's C entry point. `std` would print that it aborts.
        if panic.payload().downcast_ref() == Some(&"panic in a function that cannot unwind")
            && header().is_some()
        {
            die_of_panic(panic);
        }
        if is_fatal() && header().is_some_and(|header| recovery::claim(panic, header)) {
            return;
        }
        panics::note(panic);
        if let Some(theirs) = THEIR_HOOK.read().ok().as_deref().and_then(Option::as_ref) {
            theirs(panic);
        }
    }));
}

fn on_fault(fault: &mut Fault) {
    if fault.breakpoint().is_some_and(breakpoints::pass) {
        return;
    }
    let Some(header) = header() else { return fault.take_its_course() };
    if fault.is_sample() && header.is_held() {
        return header.last_words.samples.add();
    }
    if fault.is_abort() && record_panic(Cause::Panic) {
        end();
    }
    if fault.address.is_some_and(|address| address.abs_diff(fault.stack_pointer) < STACK_REACH) {
        die(Cause::StackOverflow, 0);
    }
    // AddressSanitizer says whether it was a read or a write, and does not return.
    if optional_function!("__asan_init" as unsafe extern "C" fn()).is_some() {
        fault.pass_on();
    }
    header.last_words.address.store(fault.address.unwrap_or(0) as u64, Relaxed);
    die(Cause::Signal, fault.signal as u64);
}

extern "C" fn on_exit() {
    let is_due = header().is_some_and(|header| header.phase() == Phase::TearDown);
    if !is_due && !record_panic(Cause::Panic) {
        record(Cause::Exit, 0);
    }
}

extern "C" fn on_sanitizer_death() {
    record(Cause::Sanitizer, 0);
}

/// The harness takes backtraces of shuttle's threads as they go on and on, since their stacks are
/// gone by the time that shuttle gives up.
#[no_mangle]
unsafe extern "C" fn __wrap__Unwind_Backtrace(step: faults::Step, state: *mut c_void) -> c_int {
    if let Some(header) = header().filter(|header| !side::is_engine() && !header.is_held()) {
        header.last_words.samples.add();
    }
    // SAFETY: the caller's arguments pass through unchanged.
    unsafe { faults::real_backtrace(step, state) }
}
