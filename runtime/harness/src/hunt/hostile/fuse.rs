thread_local! {
    /// Which callback from now is to panic, or zero.
    pub static FUSE: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

/// Stands for a caller's own code, which may panic.
pub fn callback() {
    if FUSE.replace(FUSE.get().saturating_sub(1)) == 1 && !std::thread::panicking() {
        std::panic::resume_unwind(Box::new("a callback panics"));
    }
}

/// Has the `nth` callback within some work panic, and goes on after any panic.
pub fn panic_at<T>(nth: u32, work: impl FnOnce() -> T) -> Option<T> {
    FUSE.set(nth);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    FUSE.set(0);
    result.ok()
}
