//! Whose code a thread is running: the engine's, or the target's. Both call into the one `std`.

use std::cell::Cell;

thread_local! {
    static IS_ENGINE: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is at work for the engine. The target's own threads start out as not.
#[inline(always)]
pub fn is_engine() -> bool {
    IS_ENGINE.get()
}

#[inline(always)]
pub fn set_engine(is_engine: bool) {
    IS_ENGINE.set(is_engine);
}

/// Calls into the target.
pub fn as_target<T>(work: impl FnOnce() -> T) -> T {
    on_side(false, work)
}

/// Does the engine's work, when the target has called it.
pub fn as_engine<T>(work: impl FnOnce() -> T) -> T {
    on_side(true, work)
}

fn on_side<T>(is_engine: bool, work: impl FnOnce() -> T) -> T {
    let before = IS_ENGINE.replace(is_engine);
    let result = work();
    IS_ENGINE.set(before);
    result
}
