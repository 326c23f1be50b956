//! The harness's reports of a timeline's last run. Forks share them, so they outlive any death.

use super::interface::{Describe, Event, Listen, Listener, VERSION};
use super::platform::{faults, optional_function, Mapping};
use super::{branches, extension::EXTENSION};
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
pub struct Report<'a> {
    pub event: Event,
    pub numbers: [u64; 2],
    pub bytes: &'a [u8],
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
    let describe = unsafe { std::mem::transmute::<usize, Option<Describe>>(describer as usize) }?;
    super::side::as_target(|| describe(value))
}

extern "C" fn report(event: Event, first: u64, second: u64, bytes: *const u8, len: usize) {
    if branches::is_listing() && matches!(event, Event::Step | Event::Ended) {
        write(Event::Branches, branches::listed(), 0, bytes, 0);
    }
    write(event, first, second, bytes, len);
    // SAFETY: the harness passes the parts of a slice.
    let is_true = || unsafe { std::slice::from_raw_parts(bytes, len) }.ends_with(b" true");
    if event == Event::Shown && EXTENSION.wants_spelling.load(Relaxed) && is_true() {
        let (mut stack, mut depth) = ([0_usize; 24], 0);
        faults::walk_stack(&mut |address| {
            (stack[depth], depth) = (address, depth + 1);
            depth < stack.len()
        });
        write(Event::Stack, 0, 0, stack.as_ptr().cast(), size_of_val(&stack[..depth]));
    }
}

fn write(event: Event, first: u64, second: u64, bytes: *const u8, len: usize) {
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
pub struct Journal(Mapping);

impl Journal {
    /// `None` if the binary does not hold the harness.
    pub fn new() -> std::io::Result<Option<Self>> {
        harness_version().map(|_| Mapping::shared(size_of::<Pages>()).map(Self)).transpose()
    }

    fn pages(&self) -> *mut Pages {
        self.0.address() as *mut Pages
    }

    /// Has the harness report here. Text, reads and writes run more of the target's code.
    pub fn listen(&self, wants_text: bool, wants_spelling: bool) {
        EXTENSION.wants_spelling.store(wants_spelling, Relaxed);
        static LISTENERS: [Listener; 2] =
            [Listener { report, wants_text: false }, Listener { report, wants_text: true }];
        CURRENT.store(self.pages(), Relaxed);
        listen(VERSION, Some(&LISTENERS[usize::from(wants_text)]));
    }

    /// Ends [`Self::listen`] in this process.
    pub fn stop(&self) {
        if CURRENT.compare_exchange(self.pages(), std::ptr::null_mut(), Relaxed, Relaxed).is_ok() {
            listen(VERSION, None);
        }
    }

    /// What is written so far.
    pub fn copy(&self) -> Vec<u8> {
        let mut written = Vec::new();
        self.take(&mut written);
        self.restore(&written, None);
        written
    }

    /// Goes back to a copy, perhaps for another timeline of this length that starts alike.
    pub fn restore(&self, written: &[u8], timeline_len: Option<usize>) {
        // SAFETY: as in `take`.
        let pages = unsafe { &*self.pages() };
        let put = |at: usize, bytes: &[u8]| {
            pages.bytes[at..].iter().zip(bytes).for_each(|(to, &from)| to.store(from, Relaxed))
        };
        put(0, written);
        timeline_len.inspect(|len| put(1, &len.to_le_bytes()));
        pages.len.store(written.len(), Relaxed);
    }

    /// Moves what is written to `into`, for [`reports`]. That is nothing if some did not fit.
    pub fn take(&self, into: &mut Vec<u8>) {
        // SAFETY: the mapping lives as long as `self`, and any bytes are valid for atomics.
        let pages = unsafe { &*self.pages() };
        let written = pages.bytes.get(..pages.len.swap(0, Relaxed)).unwrap_or_default();
        into.clear();
        into.extend(written.iter().map(|byte| byte.load(Relaxed)));
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The reports in what a journal held. `None` if the target wrote over them.
pub fn reports(mut written: &[u8]) -> Option<Vec<Report<'_>>> {
    use Event::*;
    let events = [
        Opened, Step, Argument, Shown, Made, Note, Reads, Writes, Ended, Listed, Stuck, Spelt,
        Problem, Unmatched, Stack, Branches,
    ];
    let mut reports = Vec::new();
    while let Some((head, tail)) = written.split_first_chunk::<HEAD>() {
        let number = |index: usize| u64::from_le_bytes(head[1..].as_chunks().0[index]);
        let event = *events.get(usize::from(head[0]))?;
        let (bytes, tail) = tail.split_at_checked(number(2) as usize)?;
        reports.push(Report { event, numbers: [number(0), number(1)], bytes });
        written = tail;
    }
    Some(reports)
}
