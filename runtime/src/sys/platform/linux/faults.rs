//! What a dying process needs: fatal signals, and its own stack. Nothing here allocates.

use super::ffi::*;
use super::memory::Mapping;
use std::sync::OnceLock;

pub use super::ffi::{_Unwind_Backtrace as real_backtrace, UnwindStep as Step};

const FATAL: [c_int; 8] = [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGALRM, SAMPLE];

type Handler = extern "C" fn(c_int, &SigInfo, &mut Context);

struct Handlers {
    ours: fn(&mut Fault),
    /// Those that ours replaced.
    earlier: [SigAction; FATAL.len()],
}

static HANDLERS: OnceLock<Handlers> = OnceLock::new();

/// A fatal signal.
pub struct Fault<'a> {
    pub signal: i32,
    /// The address, if the signal is for an invalid access to memory.
    pub address: Option<usize>,
    pub stack_pointer: usize,
    info: &'a SigInfo,
    context: &'a mut Context,
}

impl Fault<'_> {
    pub fn is_abort(&self) -> bool {
        self.signal == SIGABRT
    }

    /// Whether it may be from [`super::process::Child::sample`].
    pub fn is_sample(&self) -> bool {
        self.signal == SAMPLE
    }

    /// The thread's registers, if it has stopped at a breakpoint.
    pub fn breakpoint(&mut self) -> Option<&mut Context> {
        (self.signal == SIGTRAP && self.info.code > 0).then_some(self.context)
    }

    /// Has it do what it would with no handler.
    pub fn take_its_course(&self) {
        // SAFETY: these only change this process's signal state.
        unsafe {
            signal(self.signal, SIG_DFL);
            raise(self.signal);
        }
    }

    /// Calls the handler that ours replaced, if there was one.
    pub fn pass_on(&mut self) {
        let index = FATAL.iter().position(|&signal| signal == self.signal);
        let earlier = HANDLERS.get().zip(index).map(|(all, index)| &all.earlier[index]);
        if let Some(action) =
            earlier.filter(|it| it.flags & SA_SIGINFO != 0 && it.handler > SIG_IGN)
        {
            // SAFETY: by its flag, it has this signature.
            let handler = unsafe { std::mem::transmute::<usize, Handler>(action.handler) };
            handler(self.signal, self.info, self.context);
        }
    }
}

extern "C" fn on_signal(signal: c_int, info: &SigInfo, context: &mut Context) {
    let address = (signal == SIGSEGV && info.code > 0).then_some(info.address);
    if let Some(handlers) = HANDLERS.get() {
        let stack_pointer = context.stack_pointer;
        (handlers.ours)(&mut Fault { signal, address, stack_pointer, info, context });
    }
}

/// Whether the handler for breakpoints is still ours.
pub fn catches_breakpoints() -> bool {
    let mut action = SigAction::default();
    // SAFETY: with no new action, this only reads the present one.
    unsafe { sigaction(SIGTRAP, std::ptr::null(), &mut action) };
    action.handler == on_signal as Handler as usize
}

/// Has `on_fault` called for each fatal signal, and `on_exit` if the process exits.
pub fn catch(on_fault: fn(&mut Fault), on_exit: extern "C" fn()) {
    HANDLERS.get_or_init(|| {
        super::threads::give_signal_stack().map(Mapping::leak);
        let action = SigAction {
            handler: on_signal as Handler as usize,
            flags: SA_SIGINFO | SA_ONSTACK | SA_RESTART,
            mask: SigSet::of(&[SIGALRM, SAMPLE]),
            ..SigAction::default()
        };
        let mut earlier = FATAL.map(|_| SigAction::default());
        // SAFETY: each callback has the signature that its caller expects.
        unsafe {
            for (signal, earlier) in FATAL.into_iter().zip(&mut earlier) {
                sigaction(signal, &action, earlier);
            }
            atexit(on_exit);
        }
        Handlers { ours: on_fault, earlier }
    });
}

/// The start of the function that a return address lies in.
pub fn function_at(address: usize) -> usize {
    // SAFETY: the address is only looked up.
    unsafe { _Unwind_FindEnclosingFunction(address) }
}

/// Visits this thread's return addresses, innermost first, for as long as `visit` says to go on.
#[inline(always)]
pub fn walk_stack(mut visit: &mut dyn FnMut(usize) -> bool) {
    extern "C" fn step(frame: *mut c_void, visit: *mut c_void) -> c_int {
        let mut is_exact = 0;
        // SAFETY: the unwinder passes a live frame, and the visitor that it was given below.
        let (address, visit) = unsafe {
            (
                _Unwind_GetIPInfo(frame, &mut is_exact),
                &mut *visit.cast::<&mut dyn FnMut(usize) -> bool>(),
            )
        };
        // An interrupted frame points at its instruction; all others point just past theirs.
        c_int::from(!visit(address + is_exact as usize))
    }
    // SAFETY: `step` expects a visitor, and this one outlives the call.
    unsafe { _Unwind_Backtrace(step, (&raw mut visit).cast()) };
}

/// A number, not zero, that no other thread of this process has.
pub fn thread_id() -> i32 {
    // SAFETY: always safe to call.
    unsafe { gettid() }
}

/// Holds this thread until another ends the process.
pub fn wait_for_the_end() -> ! {
    loop {
        // SAFETY: always safe to call.
        unsafe { pause() };
    }
}
