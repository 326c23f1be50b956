//! The hooks that record a worker's last words, for the supervisor to read.

use super::last_words::Cause;
use super::platform::{faults, optional_function, process, Fault};
use super::slot::{Header, Slot};
use crate::common::exit;
use std::panic::PanicHookInfo;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Arc, Weak};

/// A fault this close to the stack pointer is an overflow. Frames are probed a page at a time.
const STACK_REACH: usize = 64 << 10;

static HEADER: AtomicPtr<Header> = AtomicPtr::new(std::ptr::null_mut());
static WORKER: AtomicU32 = AtomicU32::new(0);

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
pub(super) fn record(cause: Cause, number: u64) {
    if let Some(header) = claim() {
        header.last_words.write(cause, number, header.runs.load(Relaxed));
    }
}

/// Records a death and ends the process.
pub(super) fn die(cause: Cause, number: u64) -> ! {
    record(cause, number);
    process::exit_now(exit::CRASH)
}

/// Makes this process the one whose death goes into `slot`.
pub(super) fn report_to(slot: &Slot) {
    HEADER.store(std::ptr::from_ref::<Header>(slot).cast_mut(), Relaxed);
    WORKER.store(std::process::id(), Relaxed);
}

/// Tells whether the panic hook that ends the process at any panic is still in use.
pub(super) struct FirstHook(Weak<()>);

/// Installs the hooks, before the target's set-up. libfuzzer-sys then wraps the panic hook.
pub(super) fn install_hooks() -> FirstHook {
    let token = Arc::new(());
    let first_hook = FirstHook(Arc::downgrade(&token));
    std::panic::set_hook(Box::new(move |panic| {
        let _held = &token;
        if let Some(header) = claim() {
            write_panic(header, panic);
        }
        process::exit_now(exit::CRASH)
    }));
    faults::catch(on_fault, on_exit);
    type SetCallback = unsafe extern "C" fn(extern "C" fn());
    if let Some(set_callback) = optional_function!("__sanitizer_set_death_callback" as SetCallback)
    {
        // SAFETY: the callback has the signature that the sanitizer expects.
        unsafe { set_callback(on_sanitizer_death) };
    }
    first_hook
}

/// Call after the target's set-up, which may have replaced the panic hook in order to catch its
/// own panics. That keeps working, and a panic that escapes is still known as one.
pub(super) fn observe_panics(first_hook: FirstHook, ignores_caught: bool) {
    let is_dropped = ignores_caught && first_hook.0.strong_count() > 0;
    let theirs = Some(std::panic::take_hook()).filter(|_| !is_dropped);
    std::panic::set_hook(Box::new(move |panic| {
        // An escaping panic causes this second one when it reaches the target's C entry point.
        let is_echo = message(panic) == "panic in a function that cannot unwind";
        match header() {
            Some(header) if !is_echo && header.last_words.writer.load(SeqCst) == 0 => {
                write_panic(header, panic)
            }
            _ => {}
        }
        match &theirs {
            Some(theirs) => theirs(panic),
            None if is_echo => process::exit_now(exit::CRASH),
            None => {}
        }
    }));
}

fn message<'a>(panic: &'a PanicHookInfo) -> &'a str {
    let payload = panic.payload();
    let text = payload.downcast_ref::<&str>().copied();
    text.or_else(|| payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("(the panic's payload is not text)")
}

fn write_panic(header: &Header, panic: &PanicHookInfo) {
    let (file, line, column) =
        panic.location().map_or(("", 0, 0), |at| (at.file(), at.line(), at.column()));
    header.last_words.message.set(message(panic).as_bytes());
    header.last_words.file.set(file.as_bytes());
    header.last_words.column.store(column.into(), Relaxed);
    header.last_words.write(Cause::Panic, line.into(), header.runs.load(Relaxed));
}

fn on_fault(fault: Fault) {
    let follows_panic = header().is_some_and(|header| {
        header.last_words.cause() == Cause::Panic
            && header.last_words.run.load(Relaxed) == header.runs.load(Relaxed)
    });
    if fault.is_abort() && follows_panic {
        process::exit_now(exit::CRASH);
    }
    if fault.address.is_some_and(|address| address.abs_diff(fault.stack_pointer) < STACK_REACH) {
        die(Cause::StackOverflow, 0);
    }
    if let Some((header, address)) = header().zip(fault.address) {
        header.last_words.address.store(address as u64, Relaxed);
    }
    die(Cause::Signal, fault.signal as u64);
}

extern "C" fn on_exit() {
    record(Cause::Exit, 0);
}

extern "C" fn on_sanitizer_death() {
    record(Cause::Sanitizer, 0);
}
