//! What the sanitizers offer and ask for, when one is linked in.

use super::death;
use super::last_words::Cause;
use super::platform::optional_function;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_char, c_int, c_void, CStr};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

type Switch = unsafe extern "C" fn();
type InstallHooks = unsafe extern "C" fn(
    extern "C" fn(*const c_void, usize),
    extern "C" fn(*const c_void),
) -> c_int;

/// How often one surplus of allocations is looked into before the looks are spaced out.
const PATIENCE: u32 = 32;

/// Allocations less frees, on all threads.
static SURPLUS: AtomicIsize = AtomicIsize::new(0);

/// Whether any sanitizer is linked in.
pub fn is_present() -> bool {
    optional_function!("__sanitizer_set_death_callback" as Switch).is_some()
}

/// From now on, what this thread allocates outside a watched run is never taken for a leak.
pub(super) fn overlook_leaks() {
    if let Some(disable) = optional_function!("__lsan_disable" as Switch) {
        // SAFETY: always safe to call.
        unsafe { disable() };
    }
}

/// A copy of an input that ends where its allocation does, so that a read past its end is seen.
pub(super) struct Fenced {
    block: *mut u8,
    layout: Layout,
    len: usize,
}

impl Fenced {
    pub fn new(input: &[u8]) -> Self {
        let layout = Layout::for_value::<[u8]>(if input.is_empty() { &[0] } else { input });
        // SAFETY: the layout has a size, and room for the input.
        unsafe {
            let block = System.alloc(layout);
            assert!(!block.is_null(), "no memory for a copy of the input");
            block.copy_from_nonoverlapping(input.as_ptr(), input.len());
            Self { block, layout, len: input.len() }
        }
    }

    pub fn start(&self) -> *const u8 {
        self.block.wrapping_add(self.layout.size() - self.len)
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it so.
        unsafe { System.dealloc(self.block, self.layout) }
    }
}

/// Looks for leaks after each run that allocated more often than it freed.
pub(super) struct LeakWatch {
    enable: Switch,
    disable: Switch,
    check: unsafe extern "C" fn() -> c_int,
    /// For each size of surplus, how many runs have ended with it.
    seen: [u32; 16],
    /// A look takes milliseconds, and a target that fills a cache has a surplus after every run.
    may_skip: bool,
    has_skipped: bool,
}

impl LeakWatch {
    /// Starts watching, if the sanitizer can.
    pub fn start(may_skip: bool) -> Option<Self> {
        extern "C" fn on_allocation(_: *const c_void, _: usize) {
            SURPLUS.fetch_add(1, Relaxed);
        }
        extern "C" fn on_free(_: *const c_void) {
            SURPLUS.fetch_sub(1, Relaxed);
        }
        let install =
            optional_function!("__sanitizer_install_malloc_and_free_hooks" as InstallHooks)?;
        let watch = Self {
            enable: optional_function!("__lsan_enable" as Switch)?,
            disable: optional_function!("__lsan_disable" as Switch)?,
            check: optional_function!(
                "__lsan_do_recoverable_leak_check" as unsafe extern "C" fn() -> c_int
            )?,
            seen: [0; 16],
            may_skip,
            has_skipped: false,
        };
        // SAFETY: the hooks have the documented signatures, and do not allocate.
        unsafe { install(on_allocation, on_free) };
        use_up_freed_blocks();
        Some(watch)
    }

    pub fn before_run(&self) {
        SURPLUS.store(0, Relaxed);
        // SAFETY: every call follows one to `disable`, here or in `overlook_leaks`.
        unsafe { (self.enable)() };
    }

    /// Ends the process if memory has leaked.
    pub fn after_run(&mut self) {
        // SAFETY: always safe to call.
        unsafe { (self.disable)() };
        let Ok(surplus @ 1..) = usize::try_from(SURPLUS.load(Relaxed)) else { return };
        let seen = &mut self.seen[surplus % 16];
        *seen = seen.wrapping_add(1);
        self.has_skipped = self.may_skip && *seen > PATIENCE && !seen.is_power_of_two();
        if !self.has_skipped {
            self.look();
        }
    }

    fn look(&self) {
        wipe_stack();
        // SAFETY: always safe to call.
        if unsafe { (self.check)() } != 0 {
            death::die(Cause::Leak, 0);
        }
    }
}

/// What leaked since the last look must not pass.
impl Drop for LeakWatch {
    fn drop(&mut self) {
        if self.has_skipped {
            self.look();
        }
    }
}

/// Start-up has left dead pointers to the blocks that it freed. A leak that was given one of those
/// blocks would look alive.
fn use_up_freed_blocks() {
    extern "C" {
        fn malloc(size: usize) -> *mut c_void;
    }
    // AddressSanitizer holds freed blocks back by itself.
    if optional_function!("__asan_init" as Switch).is_some() {
        return;
    }
    let next = |&size: &usize| Some(size + (size / 8).max(16)).filter(|&size| size <= 16 << 10);
    for size in std::iter::successors(Some(16), next) {
        for _ in 0..((32 << 10) / size).clamp(4, 128) {
            // SAFETY: the memory is never used or freed.
            std::hint::black_box(unsafe { malloc(size) });
        }
    }
}

/// A pointer that the run left on the stack would make its allocation look alive.
#[inline(never)]
fn wipe_stack() {
    std::hint::black_box(&mut [0_u8; 32 << 10]);
}

/// Sanitizers pass all that they print through here.
#[no_mangle]
unsafe extern "C" fn __sanitizer_on_print(text: *const c_char) {
    if let Some(header) = death::header() {
        // SAFETY: the sanitizer passes a C string.
        header.last_words.report.push(unsafe { CStr::from_ptr(text) }.to_bytes());
    }
}

/// Rust defines some statics more than once, which is no fault.
#[no_mangle]
extern "C" fn __asan_default_options() -> *const c_char {
    c"detect_odr_violation=0".as_ptr()
}

/// Leaks are sought after runs, where an input can be blamed.
#[no_mangle]
extern "C" fn __lsan_default_options() -> *const c_char {
    c"leak_check_at_exit=0".as_ptr()
}

/// A race must end the run that has it, and its frames must show their addresses. The calls that
/// `std` and this runtime make to libc are left out, since the locks around them cannot be seen.
#[no_mangle]
extern "C" fn __tsan_default_options() -> *const c_char {
    c"halt_on_error=1:atexit_sleep_ms=0:report_thread_leaks=0:report_signal_unsafe=0:ignore_interceptors_accesses=1:stack_trace_format=DEFAULT".as_ptr()
}
