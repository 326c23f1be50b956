//! A worker's last words: hooks that record why and where it died, for the supervisor to read.

use super::ffi::*;
use super::slot::{Header, Slot};
use std::panic::PanicHookInfo;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64, AtomicU8, AtomicUsize};
use std::sync::{Arc, Weak};

const MAX_FRAMES: usize = 256;

/// A fault this close to the stack pointer is an overflow. Frames are probed a page at a time.
const STACK_REACH: usize = 64 << 10;

/// What the worker saw of its own death.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Unknown,
    Panic,
    StackOverflow,
    Signal,
    Exit,
    Allocation,
    Sanitizer,
    Leak,
}

/// Text in shared memory, cut to fit.
#[repr(C)]
pub struct Text<const N: usize> {
    len: AtomicUsize,
    bytes: [AtomicU8; N],
}

impl<const N: usize> Text<N> {
    pub fn set(&self, text: &[u8]) {
        for (to, &from) in self.bytes.iter().zip(text) {
            to.store(from, Relaxed);
        }
        self.len.store(text.len(), Relaxed);
    }

    pub fn push(&self, text: &[u8]) {
        let len = self.len.fetch_add(text.len(), Relaxed);
        for (to, &from) in self.bytes.iter().skip(len).zip(text) {
            to.store(from, Relaxed);
        }
    }

    pub fn get(&self) -> String {
        let len = self.len.load(Relaxed);
        let bytes: Vec<u8> = self.bytes.iter().take(len).map(|byte| byte.load(Relaxed)).collect();
        String::from_utf8_lossy(&bytes).into_owned() + if len > N { "…" } else { "" }
    }
}

/// The record of a death, written without allocating.
#[repr(C)]
pub struct Record {
    /// The thread that is writing. The first to die has the last word.
    writer: AtomicI32,
    cause: AtomicU8,
    /// The run during which it was written.
    pub run: AtomicU64,
    /// A signal's number, an allocation's size, or a panic's line.
    pub number: AtomicU64,
    pub column: AtomicU64,
    /// The address of an invalid access to memory.
    address: AtomicU64,
    pub file: Text<1024>,
    pub message: Text<8192>,
    /// What a sanitizer has printed.
    pub report: Text<{ 32 << 10 }>,
    depth: AtomicUsize,
    frames: [AtomicUsize; MAX_FRAMES],
}

impl Record {
    pub fn cause(&self) -> Cause {
        use Cause::*;
        let causes = [Unknown, Panic, StackOverflow, Signal, Exit, Allocation, Sanitizer, Leak];
        *causes.get(usize::from(self.cause.load(Relaxed))).unwrap_or(&Unknown)
    }

    /// The address of the invalid access, if the worker died of one.
    pub fn fault_address(&self) -> Option<u64> {
        let is_fault = self.cause() == Cause::Signal && self.number.load(Relaxed) == SIGSEGV as u64;
        is_fault.then(|| self.address.load(Relaxed))
    }

    /// Makes room for another process's death.
    pub fn clear(&self) {
        self.cause.store(Cause::Unknown as u8, Relaxed);
        self.address.store(0, Relaxed);
        self.report.set(b"");
        self.writer.store(0, SeqCst);
    }

    /// Return addresses, innermost first.
    pub fn frames(&self) -> Vec<usize> {
        let depth = self.depth.load(Relaxed);
        self.frames.iter().take(depth).map(|frame| frame.load(Relaxed)).collect()
    }

    fn write(&self, cause: Cause, number: u64, run: u64) {
        extern "C" fn step(frame: *mut c_void, record: *mut c_void) -> c_int {
            let mut is_exact = 0;
            // SAFETY: the unwinder passes a live frame, and the record that it was given below.
            let (address, record) =
                unsafe { (_Unwind_GetIPInfo(frame, &mut is_exact), &*record.cast::<Record>()) };
            let Some(free) = record.frames.get(record.depth.load(Relaxed)) else {
                return 1;
            };
            // An interrupted frame points at its instruction; all others point just past theirs.
            free.store(address + is_exact as usize, Relaxed);
            record.depth.fetch_add(1, Relaxed);
            0
        }
        self.cause.store(cause as u8, Relaxed);
        self.number.store(number, Relaxed);
        self.run.store(run, Relaxed);
        self.depth.store(0, Relaxed);
        // SAFETY: `step` expects a record, and this one outlives the call.
        unsafe { _Unwind_Backtrace(step, std::ptr::from_ref(self).cast_mut().cast()) };
    }
}

static HEADER: AtomicPtr<Header> = AtomicPtr::new(std::ptr::null_mut());
static WORKER: AtomicI32 = AtomicI32::new(0);

/// The header to write to. Processes that the target forks inherit the hooks, but get none.
pub(super) fn header() -> Option<&'static Header> {
    // SAFETY: a worker never returns from the call that borrows its slot.
    unsafe { HEADER.load(Relaxed).as_ref().filter(|_| getpid() == WORKER.load(Relaxed)) }
}

/// Claims the record for good. A thread that comes second waits for the first to end the process.
fn claim() -> Option<&'static Header> {
    let header = header()?;
    // SAFETY: always safe to call.
    let thread = unsafe { gettid() };
    match header.death.writer.compare_exchange(0, thread, SeqCst, SeqCst) {
        Ok(_) => Some(header),
        Err(writer) if writer == thread => None,
        Err(_) => loop {
            // SAFETY: always safe to call.
            unsafe { pause() };
        },
    }
}

/// Records a death, unless one is recorded already.
pub(super) fn record(cause: Cause, number: u64) {
    if let Some(header) = claim() {
        header.death.write(cause, number, header.runs.load(Relaxed));
    }
}

/// Records a death and ends the process.
pub(super) fn die(cause: Cause, number: u64) -> ! {
    record(cause, number);
    super::process::exit_now(crate::exit::CRASH)
}

/// Makes this process the one whose death goes into `slot`.
pub(super) fn report_to(slot: &Slot) {
    HEADER.store(std::ptr::from_ref::<Header>(slot).cast_mut(), Relaxed);
    // SAFETY: always safe to call.
    WORKER.store(unsafe { getpid() }, Relaxed);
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
        super::process::exit_now(crate::exit::CRASH)
    }));
    super::threads::give_signal_stack();
    let action = SigAction {
        handler: on_signal as *const () as usize,
        flags: SA_SIGINFO | SA_ONSTACK,
        mask: SigSet::of(&[SIGALRM]),
        ..SigAction::default()
    };
    let set_death_callback = optional_function!(
        "__sanitizer_set_death_callback" as unsafe extern "C" fn(extern "C" fn())
    );
    // SAFETY: each callback has the signature that its caller expects.
    unsafe {
        for signal in [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGALRM] {
            sigaction(signal, &action, std::ptr::null_mut());
        }
        atexit(on_exit);
        if let Some(set_death_callback) = set_death_callback {
            set_death_callback(on_sanitizer_death);
        }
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
            Some(header) if !is_echo && header.death.writer.load(SeqCst) == 0 => {
                write_panic(header, panic)
            }
            _ => {}
        }
        match &theirs {
            Some(theirs) => theirs(panic),
            None if is_echo => super::process::exit_now(crate::exit::CRASH),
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
    header.death.message.set(message(panic).as_bytes());
    header.death.file.set(file.as_bytes());
    header.death.column.store(column.into(), Relaxed);
    header.death.write(Cause::Panic, line.into(), header.runs.load(Relaxed));
}

extern "C" fn on_signal(signal: c_int, info: &SigInfo, context: &Context) {
    let follows_panic = header().is_some_and(|header| {
        header.death.cause() == Cause::Panic
            && header.death.run.load(Relaxed) == header.runs.load(Relaxed)
    });
    if signal == SIGABRT && follows_panic {
        super::process::exit_now(crate::exit::CRASH);
    }
    let is_fault = signal == SIGSEGV && info.code > 0;
    if is_fault && info.address.abs_diff(context.stack_pointer) < STACK_REACH {
        die(Cause::StackOverflow, 0);
    }
    if let Some(header) = header().filter(|_| is_fault) {
        header.death.address.store(info.address as u64, Relaxed);
    }
    die(Cause::Signal, signal as u64);
}

extern "C" fn on_exit() {
    record(Cause::Exit, 0);
}

extern "C" fn on_sanitizer_death() {
    record(Cause::Sanitizer, 0);
}
