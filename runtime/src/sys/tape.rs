//! A record of what runs gave, which a fork writes and its parent reads after the fork has ended.

use super::counters::{self, Hit};
use super::shared;
use super::trace::Trace;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// A tape is full once it holds this much.
const FULL: usize = 8 << 20;
/// The most bytes in a note.
pub const LONGEST_NOTE: usize = 1 << 20;
/// More than a run and a note after it need, apart from the hits.
const SPARE: usize = LONGEST_NOTE + (256 << 10);

/// What an entry holds besides its hits and its trace.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    /// Stands for the question, so that the reader can tell whether it asks the same.
    pub key: u64,
    pub answer: u64,
    pub cost: u64,
}

#[derive(Clone, Copy, Default)]
struct Head {
    entry: Entry,
    path: u64,
    steps: u64,
    /// Of the hits, the compared numbers and the compared texts that follow.
    lens: [u32; 3],
    /// If so, what follows is as many bytes as the answer says.
    is_note: bool,
}

/// Shared memory, and this process's place in it. Only one process uses it at a time.
pub struct Tape {
    /// The end of the last whole entry.
    end: &'static AtomicU64,
    memory: &'static [AtomicU64],
    at: Cell<usize>,
}

impl Tape {
    pub fn new() -> std::io::Result<Self> {
        let words = shared::words((FULL + SPARE) / 8 + counters::edge_count())?;
        Ok(Self { end: &words[0], memory: &words[1..], at: Cell::new(0) })
    }

    pub fn erase(&self) {
        self.at.set(0);
        self.end.store(0, Ordering::Relaxed);
    }

    pub fn is_full(&self) -> bool {
        self.at.get() >= FULL
    }

    pub fn has_more(&self) -> bool {
        (self.at.get() as u64) < self.end.load(Ordering::Acquire)
    }

    pub fn push(&self, entry: Entry, hits: &[Hit], trace: Option<&Trace>) {
        let nothing = Trace::default();
        let Trace { path, steps, numbers, texts } = trace.unwrap_or(&nothing);
        let lens = [hits.len(), numbers.len(), texts.len()].map(|len| len as u32);
        self.write(&[Head { entry, path: *path, steps: *steps, lens, is_note: false }]);
        self.write(hits);
        self.write(numbers);
        self.write(texts);
        self.end.store(self.at.get() as u64, Ordering::Release);
    }

    pub fn push_note(&self, key: u64, note: &[u8]) {
        let entry = Entry { key, answer: note.len() as u64, cost: 0 };
        self.write(&[Head { entry, is_note: true, ..Head::default() }]);
        self.write(note);
        self.end.store(self.at.get() as u64, Ordering::Release);
    }

    /// Takes what is next, if it is an entry with this key.
    pub fn pop(&self, key: u64, hits: &mut Vec<Hit>, trace: Option<&mut Trace>) -> Option<Entry> {
        let head = self.pop_head(key, false)?;
        let mut unwanted = Trace::default();
        let trace = trace.unwrap_or(&mut unwanted);
        (trace.path, trace.steps) = (head.path, head.steps);
        // SAFETY: `push` wrote these types in this order. The only references in them are to
        // statics, which a fork shares.
        unsafe {
            self.read(head.lens[0], hits);
            self.read(head.lens[1], &mut trace.numbers);
            self.read(head.lens[2], &mut trace.texts);
        }
        Some(head.entry)
    }

    /// Takes what is next, if it is a note with this key.
    pub fn pop_note(&self, key: u64) -> Option<Vec<u8>> {
        let (head, mut note) = (self.pop_head(key, true)?, Vec::new());
        // SAFETY: any bytes are valid.
        unsafe { self.read(head.entry.answer as u32, &mut note) };
        Some(note)
    }

    fn pop_head(&self, key: u64, is_note: bool) -> Option<Head> {
        let start = self.has_more().then(|| self.at.get())?;
        // SAFETY: all that is pushed starts with a head, and is popped whole.
        let head = unsafe { self.advance::<Head>(1).read() };
        if (head.entry.key, head.is_note) != (key, is_note) {
            self.at.set(start);
            return None;
        }
        Some(head)
    }

    /// Moves past `count` items, and returns the address of the first.
    fn advance<T>(&self, count: usize) -> *mut T {
        const { assert!(align_of::<T>() <= 8) };
        let words = &self.memory[self.at.get() / 8..][..(count * size_of::<T>()).div_ceil(8)];
        self.at.set(self.at.get() + size_of_val(words));
        words.as_ptr().cast_mut().cast()
    }

    fn write<T: Copy>(&self, items: &[T]) {
        let to = self.advance::<T>(items.len());
        // SAFETY: `advance` checked the room and the alignment, and atomics may be written to.
        unsafe { to.copy_from_nonoverlapping(items.as_ptr(), items.len()) }
    }

    /// Requires that so many items of this type were written here.
    unsafe fn read<T: Copy>(&self, count: u32, into: &mut Vec<T>) {
        let from = self.advance::<T>(count as usize);
        into.clear();
        // SAFETY: as the caller promises.
        into.extend_from_slice(unsafe { std::slice::from_raw_parts(from, count as usize) });
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::{Against, Numbers};
    use super::*;
    use crate::engine::rng::Rng;

    #[test]
    fn entries_come_back_in_order_and_only_to_their_own_keys() {
        let (tape, mut rng) = (Tape::new().unwrap(), Rng::new(1));
        let mut written = Vec::new();
        for key in 0..500 {
            let hit = |edge| Hit { edge, class: 1 << (edge % 8) };
            let hits: Vec<Hit> = (0..rng.below(9) as u32).map(hit).collect();
            let compared = Numbers { site: 1, width: 8, value: key, against: Against::Constant(2) };
            let numbers = vec![compared; rng.below(4)];
            let trace = Trace { path: rng.next(), numbers, ..Trace::default() };
            tape.push(Entry { key, answer: !key, cost: 3 }, &hits, Some(&trace));
            tape.push_note(key, &vec![7; key as usize % 11]);
            written.push((key, hits, trace));
        }
        tape.at.set(0);
        let (mut hits, mut trace) = (Vec::new(), Trace::default());
        for (key, its_hits, its_trace) in written {
            assert!(tape.pop(key + 1, &mut hits, None).is_none());
            assert_eq!(tape.pop(key, &mut hits, Some(&mut trace)).unwrap().answer, !key);
            assert_eq!((&hits, trace.path), (&its_hits, its_trace.path));
            assert_eq!(format!("{:?}", trace.numbers), format!("{:?}", its_trace.numbers));
            assert!(tape.pop(key, &mut hits, None).is_none());
            assert_eq!(tape.pop_note(key), Some(vec![7; key as usize % 11]));
        }
        assert!(!tape.has_more());
    }
}
