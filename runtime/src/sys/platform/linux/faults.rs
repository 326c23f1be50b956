//! What a dying process needs: fatal signals, and its own stack. Nothing here allocates.

use super::ffi::*;
use super::memory::Mapping;
use std::sync::OnceLock;

static HANDLER: OnceLock<fn(Fault)> = OnceLock::new();

/// A fatal signal.
pub struct Fault {
    pub signal: i32,
    /// The address, if the signal is for an invalid access to memory.
    pub address: Option<usize>,
    pub stack_pointer: usize,
}

impl Fault {
    pub fn is_abort(&self) -> bool {
        self.signal == SIGABRT
    }
}

/// Has `on_fault` called for each fatal signal, that of [`super::process::Child::halt`] among them,
/// and `on_exit` if the process exits.
pub fn catch(on_fault: fn(Fault), on_exit: extern "C" fn()) {
    extern "C" fn on_signal(signal: c_int, info: &SigInfo, context: &Context) {
        let address = (signal == SIGSEGV && info.code > 0).then_some(info.address);
        if let Some(handler) = HANDLER.get() {
            handler(Fault { signal, address, stack_pointer: context.stack_pointer });
        }
    }
    HANDLER.get_or_init(|| on_fault);
    super::threads::give_signal_stack().map(Mapping::leak);
    let action = SigAction {
        handler: on_signal as *const () as usize,
        flags: SA_SIGINFO | SA_ONSTACK,
        mask: SigSet::of(&[SIGALRM]),
        ..SigAction::default()
    };
    // SAFETY: each callback has the signature that its caller expects.
    unsafe {
        for signal in [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGALRM] {
            sigaction(signal, &action, std::ptr::null_mut());
        }
        atexit(on_exit);
    }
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
