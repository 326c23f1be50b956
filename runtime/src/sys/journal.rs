//! The harness's reports of a timeline's last run. Forks share them, so they outlive any death.

use super::ffi::{self, optional_function};
use crate::timeline::interface::{Describe, Event, Listen, Listener, VERSION};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicUsize, Ordering::Relaxed};

const CAPACITY: usize = 64 << 20;
/// A report's event, its two numbers and its length come before its bytes.
const HEAD: usize = 25;

struct Pages {
    /// Past the capacity if reports were lost.
    len: AtomicUsize,
    bytes: [AtomicU8; CAPACITY],
}

static CURRENT: AtomicPtr<Pages> = AtomicPtr::new(std::ptr::null_mut());

/// One thing that the harness said.
pub struct Report {
    pub event: Event,
    pub numbers: [u64; 2],
    pub bytes: Vec<u8>,
}

fn listen(version: u32, listener: Option<&'static Listener>) -> Option<u32> {
    optional_function!("__sanitizer_fuzzpath_listen" as Listen)
        .map(|listen| listen(version, listener))
}

/// The version of the harness's interface, if the binary holds the harness.
pub fn harness_version() -> Option<u32> {
    // No harness has version 0, so this changes nothing.
    listen(0, None)
}

/// Calls a [`Describe`] that the harness reported. Only a process that may die can do that.
pub fn describe(describer: u64, value: &[u8]) -> Option<String> {
    // SAFETY: the address is that of such a function in a fork of the same process, and one
    // compiler built both sides.
    unsafe { std::mem::transmute::<usize, Option<Describe>>(describer as usize) }?(value)
}

extern "C" fn report(event: Event, first: u64, second: u64, bytes: *const u8, len: usize) {
    // SAFETY: the pointer is null, or to a mapping that withdraws it before it is unmapped.
    let Some(pages) = (unsafe { CURRENT.load(Relaxed).as_ref() }) else { return };
    let start = if event == Event::Opened { 0 } else { pages.len.load(Relaxed) };
    let end = start.saturating_add(HEAD + len);
    if let Some(room) = pages.bytes.get(start..end) {
        let (to, numbers) = (room.as_ptr() as *mut u8, [first, second, len as u64]);
        // SAFETY: there is room for all three, the harness passes the parts of a slice, and it
        // reports under its lock.
        unsafe {
            to.write(event as u8);
            to.add(1).cast::<[u64; 3]>().write_unaligned(numbers);
            to.add(HEAD).copy_from_nonoverlapping(bytes, len);
        }
    }
    pages.len.store(end, Relaxed);
}

/// Room for the reports of one run.
pub struct Journal(*mut Pages);

impl Journal {
    pub fn new() -> std::io::Result<Self> {
        ffi::map(size_of::<Pages>(), ffi::MAP_SHARED).map(|address| Self(address as *mut Pages))
    }

    /// Has the harness report here, in this process and in its later forks.
    pub fn listen(&self, wants_text: bool) {
        static LISTENERS: [Listener; 2] =
            [Listener { report, wants_text: false }, Listener { report, wants_text: true }];
        CURRENT.store(self.0, Relaxed);
        listen(VERSION, Some(&LISTENERS[usize::from(wants_text)]));
    }

    /// Ends [`Self::listen`] in this process.
    pub fn stop(&self) {
        if CURRENT.compare_exchange(self.0, std::ptr::null_mut(), Relaxed, Relaxed).is_ok() {
            listen(VERSION, None);
        }
    }

    /// Empties the journal. `None` if the reports did not fit, or the target wrote over them.
    pub fn take(&self) -> Option<Vec<Report>> {
        use Event::*;
        // SAFETY: the mapping lives as long as `self`, and any bytes are valid for atomics.
        let pages = unsafe { &*self.0 };
        let written = pages.bytes.get(..pages.len.swap(0, Relaxed))?;
        let written: Vec<u8> = written.iter().map(|byte| byte.load(Relaxed)).collect();
        let (mut reports, mut rest) = (Vec::new(), &written[..]);
        while let Some((head, tail)) = rest.split_first_chunk::<HEAD>() {
            let number = |index: usize| u64::from_le_bytes(head[1..].as_chunks().0[index]);
            let events =
                [Opened, Step, Argument, Shown, Made, Note, Reads, Writes, Ended, Listed, Stuck];
            let event = *events.get(usize::from(head[0]))?;
            let (bytes, tail) = tail.split_at_checked(number(2) as usize)?;
            reports.push(Report { event, numbers: [number(0), number(1)], bytes: bytes.into() });
            rest = tail;
        }
        Some(reports)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.stop();
        // SAFETY: nothing points to the mapping any more.
        unsafe { ffi::munmap(self.0 as usize, size_of::<Pages>()) };
    }
}
