//! Lists of plain values in shared memory, which one process writes and another then reads.

use super::breakpoints::Hidden;
use super::counters::Hit;
use super::modules;
use super::platform::Mapping;
use super::slot::MAX_INPUT;
use super::trace::{Numbers, Texts};
use std::sync::atomic::{AtomicUsize, Ordering};

/// A recording is full once it holds this much.
const FULL: usize = 8 << 20;

/// A type that a recording can hold.
///
/// # Safety
///
/// No other has its tag, its alignment is at most 8, and a copy of it is valid in a fork.
pub unsafe trait Plain: Copy {
    const TAG: u8;
}

macro_rules! plain {
    ($($type:ty = $tag:literal),*) => {$(
        // SAFETY: the tags differ, and the only references in these types are to statics.
        unsafe impl Plain for $type {
            const TAG: u8 = $tag;
        }
    )*};
}
plain!(u8 = 1, u64 = 2, Hit = 3, Numbers = 4, Texts = 5, Hidden = 6);

/// Offsets into the lists, which all processes share.
#[repr(C)]
struct Marks {
    /// The end of the last whole entry.
    end: AtomicUsize,
    read: AtomicUsize,
}

/// Entries of some lists each. An entry is there whole or not at all, whenever its writer dies. The
/// processes must take turns.
pub struct Recording {
    memory: Mapping,
    capacity: usize,
    /// How much this process has put since its last entry.
    pending: AtomicUsize,
}

impl Recording {
    /// One that always has room for another entry until it is full: an input or a journal, two
    /// lists of hits, and a trace.
    pub fn new() -> std::io::Result<Self> {
        let capacity = FULL + MAX_INPUT + 2 * size_of::<Hit>() * modules::edge_count() + (4 << 20);
        let memory = Mapping::shared(size_of::<Marks>() + capacity)?;
        Ok(Self { memory, capacity, pending: AtomicUsize::new(0) })
    }

    fn marks(&self) -> &Marks {
        // SAFETY: the mapping lives as long as `self`, and any bytes are valid for atomics.
        unsafe { &*(self.memory.address() as *const Marks) }
    }

    /// The address of a list's head, which holds its tag and length, and the offset after its items.
    fn place<T>(&self, at: usize, len: usize) -> Option<(*mut usize, usize)> {
        let size = len.checked_mul(size_of::<T>())?.checked_next_multiple_of(8)?;
        let end = at.checked_add(size)?.checked_add(size_of::<usize>())?;
        let head = self.memory.address() + size_of::<Marks>() + at;
        (at.is_multiple_of(8) && end <= self.capacity).then_some((head as *mut usize, end))
    }

    pub fn erase(&self) {
        self.marks().end.store(0, Ordering::Relaxed);
        self.marks().read.store(0, Ordering::Relaxed);
    }

    /// How many bytes its entries take.
    pub fn size(&self) -> usize {
        self.marks().end.load(Ordering::Acquire)
    }

    pub fn is_full(&self) -> bool {
        self.size() >= FULL
    }

    /// Whether something has not been taken yet.
    pub fn has_more(&self) -> bool {
        self.marks().read.load(Ordering::Relaxed) < self.size()
    }

    /// Adds a list to the entry that is being written.
    #[inline]
    pub fn put<T: Plain>(&self, items: &[T]) {
        let start = self.size();
        let (head, end) = self
            .place::<T>(start + self.pending.load(Ordering::Relaxed), items.len())
            .expect("a recording has room for an entry");
        // SAFETY: `place` checked the room and the alignment.
        unsafe {
            head.write(items.len() << 8 | usize::from(T::TAG));
            head.add(1).cast::<T>().copy_from_nonoverlapping(items.as_ptr(), items.len());
        }
        self.pending.store(end - start, Ordering::Relaxed);
    }

    /// Ends the entry.
    pub fn commit(&self) {
        let end = self.size() + self.pending.load(Ordering::Relaxed);
        self.pending.store(0, Ordering::Relaxed);
        self.marks().end.store(end, Ordering::Release);
    }

    /// Moves the next list to `into`, if it is of this type.
    #[inline]
    pub fn take<T: Plain>(&self, into: &mut Vec<T>) -> Option<()> {
        self.take_with(|items| items.clone_into(into))
    }

    /// The next list of bytes, cut to a length. A long one is never in this process's memory twice.
    pub fn take_bytes(&self, most: usize) -> Option<Vec<u8>> {
        const PIECE: usize = 1 << 20;
        self.take_with(|bytes: &[u8]| {
            let mut copy = Vec::with_capacity(bytes.len().min(most));
            for piece in bytes[..bytes.len().min(most)].chunks(PIECE) {
                copy.extend_from_slice(piece);
                if piece.len() == PIECE {
                    self.memory.let_go(piece);
                }
            }
            copy
        })
    }

    /// The next list, if it is so many of this type.
    #[inline]
    pub fn take_array<T: Plain, const N: usize>(&self) -> Option<[T; N]> {
        self.take_with(|items| items.try_into().ok())?
    }

    #[inline]
    fn take_with<T: Plain, R>(&self, copy: impl FnOnce(&[T]) -> R) -> Option<R> {
        let at = self.has_more().then(|| self.marks().read.load(Ordering::Relaxed))?;
        // SAFETY: `place` checked the room and the alignment.
        let head = unsafe { self.place::<T>(at, 0)?.0.read() };
        let (address, end) = self.place::<T>(at, head >> 8).filter(|_| head as u8 == T::TAG)?;
        self.marks().read.store(end, Ordering::Relaxed);
        // SAFETY: by its tag, `put` wrote so many of this type there, in this process or a fork.
        Some(copy(unsafe { std::slice::from_raw_parts(address.add(1).cast(), head >> 8) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    #[test]
    fn lists_come_back_in_order_and_only_as_their_own_types() {
        let (recording, mut rng) = (Recording::new().unwrap(), Rng::new(1));
        let mut written = Vec::new();
        for round in 0..500 {
            let hit = |edge| Hit { edge, class: 1 << (edge % 8) };
            let hits: Vec<Hit> = (0..rng.below(9) as u32).map(hit).collect();
            let bytes = vec![7_u8; round % 11];
            recording.put(&hits);
            recording.put(&bytes);
            recording.commit();
            written.push((hits, bytes));
        }
        let (mut hits, mut bytes) = (Vec::new(), Vec::new());
        for entry in written {
            assert!(recording.take(&mut bytes).is_none());
            recording.take(&mut hits).unwrap();
            assert!(recording.take(&mut hits).is_none());
            recording.take(&mut bytes).unwrap();
            assert_eq!((&hits, &bytes), (&entry.0, &entry.1));
        }
        assert!(!recording.has_more());
    }

    #[test]
    fn half_an_entry_is_never_read() {
        let recording = Recording::new().unwrap();
        recording.put(b"cut short");
        assert!(recording.take(&mut Vec::<u8>::new()).is_none());
    }
}
