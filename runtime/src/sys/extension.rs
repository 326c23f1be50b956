//! What the runtime offers a harness beyond its [journal](super::journal). That of the first release takes none of it.

use super::interface::{Extend, Extension};
use super::platform::optional_function;
use super::{census, modules, side};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Takes how much of a timeline has been played and its length, and may give another to go on with.
type Pause<'a> = dyn FnMut(usize, usize) -> Option<&'static [u8]> + 'a;

pub(super) static EXTENSION: Extension = Extension {
    signal: modules::signal,
    count: census::count,
    pause,
    wants_counts: AtomicBool::new(false),
    wants_pauses: AtomicBool::new(false),
    wants_spelling: AtomicBool::new(false),
};

thread_local! {
    static PAUSE: Cell<Option<*mut Pause<'static>>> = const { Cell::new(None) };
}

/// Offers it to the harness, and tells whether the binary holds one that takes it.
pub fn offer() -> bool {
    optional_function!("__sanitizer_fuzzpath_extend" as Extend)
        .map(|extend| extend(&EXTENSION))
        .is_some()
}

/// Has this process and its later forks count in a table, until they end or that is dropped.
pub fn count_in(table: &census::Table) {
    table.listen();
    EXTENSION.wants_counts.store(true, Relaxed);
}

/// Does some work, during which the timelines of this thread call `pause` between their steps.
pub fn with_pauses(pause: &mut Pause, work: &mut dyn FnMut()) {
    // SAFETY: only the lifetime changes, and the pointer is withdrawn before that ends.
    PAUSE.set(Some(unsafe { std::mem::transmute::<*mut Pause, *mut Pause<'static>>(pause) }));
    EXTENSION.wants_pauses.store(true, Relaxed);
    work();
    EXTENSION.wants_pauses.store(false, Relaxed);
    PAUSE.set(None);
}

fn pause(played: usize, len: usize) -> Option<&'static [u8]> {
    let pause = PAUSE.get()?;
    // SAFETY: it is lent to this thread, and runs no timeline itself.
    side::as_engine(|| unsafe { (*pause)(played, len) })
}
