//! Whose code a thread is running: the engine's, or the target's. Both call into the one `std`.

use std::cell::Cell;
use std::thread::LocalKey;

thread_local! {
    static IS_ENGINE: Cell<bool> = const { Cell::new(false) };
}

/// Sets a thread's variable with no call. Whether the key's own methods are inlined depends on how
/// the compiler splits the crate.
#[inline(always)]
pub(super) fn replace<T: Copy>(key: &'static LocalKey<Cell<T>>, value: T) -> T {
    key.try_with(|cell| cell.replace(value)).unwrap_or(value)
}

/// Whether this thread is at work for the engine. The target's own threads start out as not.
#[inline(always)]
pub fn is_engine() -> bool {
    IS_ENGINE.get()
}

#[inline(always)]
pub fn set_engine(is_engine: bool) {
    replace(&IS_ENGINE, is_engine);
}

/// Calls into the target.
pub fn as_target<T>(work: impl FnOnce() -> T) -> T {
    on_side(false, work)
}

/// Does the engine's work, when the target has called it.
pub fn as_engine<T>(work: impl FnOnce() -> T) -> T {
    on_side(true, work)
}

#[inline(always)]
fn on_side<T>(is_engine: bool, work: impl FnOnce() -> T) -> T {
    let before = replace(&IS_ENGINE, is_engine);
    let result = work();
    set_engine(before);
    result
}
