//! Lets a worker live through a panic that is known already, at a small part of the cost of a death.
//!
//! The target's frames are unwound, so their memory and locks are released. A static may still be left
//! half changed, so the supervisor doubts whatever else such a worker dies of.

use super::platform::{call_with_exit, faults, leave_call, optional_function, unwind_to};
use super::shared::Words;
use super::side;
use super::slot::Header;
use crate::base::hash::digest;
use crate::common::failure::label_in;
use std::cell::Cell;
use std::ffi::c_int;
use std::panic::PanicHookInfo;
use std::sync::atomic::Ordering::Relaxed;

/// What [`call`] gives for a run that ended in a known panic.
pub(super) const PANICKED: c_int = c_int::MIN;

const CAPACITY: usize = 1 << 12;
/// How many places of the table a key may be in.
const PROBES: usize = 8;
/// A deeper stack is not worth its walk.
const MOST_FRAMES: usize = 256;

thread_local! {
    /// While this thread is in [`call`]: the way out, and the panics that may take it.
    static EXIT: Cell<usize> = const { Cell::new(0) };
    static KNOWN: Cell<*const KnownPanics> = const { Cell::new(std::ptr::null()) };
    static IS_CLAIMED: Cell<bool> = const { Cell::new(false) };
}

/// The keys of known panics, each with a count. A supervisor adds them, and its workers count.
pub struct KnownPanics(Words);

impl KnownPanics {
    pub fn new() -> std::io::Result<Self> {
        Words::new(2 * CAPACITY).map(Self)
    }

    /// Where a key is, or else a free place for it.
    fn place(&self, key: u64) -> Option<usize> {
        let mut places = (0..PROBES).map(|probe| ((key >> 32) as usize + probe) % CAPACITY);
        places.find(|&at| [0, key].contains(&self.0[at].load(Relaxed)))
    }

    /// Adds a key, and gives its place, unless it is there already or there is no room.
    pub fn insert(&self, key: u64) -> Option<usize> {
        self.place(key).filter(|&at| self.0[at].swap(key, Relaxed) != key)
    }

    /// Whether there is a count to take at a place.
    pub fn has_come(&self, place: usize) -> bool {
        self.0[CAPACITY + place].load(Relaxed) > 0
    }

    /// How often the panic at a place has come since this was last asked.
    pub fn take_count(&self, place: usize) -> u64 {
        self.0[CAPACITY + place].swap(0, Relaxed)
    }

    /// From now on, no panic is known.
    pub fn forget_all(&self) {
        self.0[..CAPACITY].iter().for_each(|key| key.store(0, Relaxed));
    }
}

/// The outermost function of a `fuzz_target!`. It aborts if a panic reaches it.
pub fn boundary() -> Option<usize> {
    optional_function!("rust_fuzzer_test_input" as extern "C" fn()).map(|it| it as usize)
}

/// Calls the target, and gives its code or [`PANICKED`].
///
/// # Safety
///
/// `entry` must be safe to call with these arguments, and in no other thread at once.
#[inline]
pub(super) unsafe fn call(
    known: &KnownPanics,
    entry: unsafe extern "C" fn(*const u8, usize) -> c_int,
    data: *const u8,
    len: usize,
) -> c_int {
    side::replace(&KNOWN, known);
    // SAFETY: as the caller promises.
    let code = unsafe { call_with_exit(data, len, entry, EXIT.with(Cell::as_ptr)) };
    side::replace(&KNOWN, std::ptr::null());
    code
}

/// Whether a panic that would end the process is known. If not, the header gets its key.
pub(super) fn claim(panic: &PanicHookInfo, header: &Header) -> bool {
    header.last_words.key.store(0, Relaxed);
    // SAFETY: the pointer is null, or to a table that `call` borrows.
    let Some(known) = (unsafe { KNOWN.get().as_ref() }) else { return false };
    let Some(key) = key(panic).filter(|_| boundary().is_some()) else { return false };
    let Some(place) = known.place(key).filter(|&at| known.0[at].load(Relaxed) == key) else {
        header.last_words.key.store(key, Relaxed);
        return false;
    };
    known.0[CAPACITY + place].fetch_add((!header.is_repeating.load(Relaxed)).into(), Relaxed);
    header.has_recovered.store(true, Relaxed);
    // A panic in a destructor ends the process.
    KNOWN.set(std::ptr::null());
    IS_CLAIMED.set(true);
    true
}

/// A hash of a panic's place, of its label and of the set of calls that led there. It tells apart all that an identity does.
fn key(panic: &PanicHookInfo) -> Option<u64> {
    let (mut calls, mut depth) = ([0; MOST_FRAMES], 0);
    faults::walk_stack(&mut |address| {
        calls[depth] = address;
        depth += 1;
        depth < MOST_FRAMES
    });
    let distinct = (0..depth).filter(|&at| !calls[..at].contains(&calls[at])).map(|at| calls[at]);
    let parts = distinct.chain([std::ptr::from_ref(panic.location()?).addr()]);
    let (owned, fixed) =
        (panic.payload().downcast_ref::<String>(), panic.payload().downcast_ref::<&str>());
    let label = owned.map(String::as_str).or(fixed.copied()).and_then(label_in).unwrap_or_default();
    let sum = parts
        .fold(digest(label.as_bytes()), |sum, part| sum.wrapping_add(digest(&part.to_le_bytes())));
    (depth < MOST_FRAMES).then_some(sum | 1)
}

/// Whether the panic that this thread is raising was claimed.
pub(super) fn take_claim() -> bool {
    IS_CLAIMED.take()
}

/// Ends the run, once `std` has been told that the claimed panic is caught.
pub(super) fn leave_run() -> ! {
    extern "C" fn leave() -> ! {
        // SAFETY: a panic is only claimed within `call`, and its frames have been unwound.
        unsafe { leave_call(EXIT.get(), PANICKED) }
    }
    // SAFETY: a panic was about to unwind these frames, in the one thread that calls the target.
    unsafe { unwind_to(boundary().unwrap_or_default(), leave) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_added_once_and_a_crowded_part_of_the_table_takes_no_more() {
        let known = KnownPanics::new().unwrap();
        let places = Vec::from_iter((1..20).filter_map(|key| known.insert(key)));
        assert_eq!((places, known.insert(3)), (Vec::from_iter(0..PROBES), None));
        known.forget_all();
        assert_eq!(known.insert(19), Some(0));
    }
}
