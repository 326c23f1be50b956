//! The 8-bit counter that the compiler puts on every edge, and the scan that follows every run.

use super::platform::VectorScan;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static START: AtomicUsize = AtomicUsize::new(0);
static LEN: AtomicUsize = AtomicUsize::new(0);

/// Hit counts fall in eight classes, each a bit: 1, 2, 3, 4–7, 8–15, 16–31, 32–127, and more.
/// A count's class is the larger of the entries for its low and its high four bits.
const CLASSES: [[u8; 16]; 2] = [
    [0, 1, 2, 4, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16],
    [0, 32, 64, 64, 64, 64, 64, 64, 128, 128, 128, 128, 128, 128, 128, 128],
];

fn class(count: u8) -> u8 {
    CLASSES[0][usize::from(count & 15)].max(CLASSES[1][usize::from(count >> 4)])
}

#[no_mangle]
extern "C" fn __sanitizer_cov_8bit_counters_init(start: usize, end: usize) {
    START.store(start, Relaxed);
    LEN.store(end - start, Relaxed);
}

/// Called if the user's own flags ask for a table of the edges' addresses, which we do not need.
#[no_mangle]
extern "C" fn __sanitizer_cov_pcs_init(_start: usize, _end: usize) {}

/// The number of edges in the binary.
pub fn edge_count() -> usize {
    LEN.load(Relaxed)
}

/// An edge, and the class of the number of times that a run took it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub edge: u32,
    pub class: u8,
}

/// The counters of the binary. The target's threads may write to them at any time, so they are
/// never borrowed.
pub struct Counters {
    start: *mut u8,
    len: usize,
    vectors: Option<VectorScan>,
}

impl Counters {
    pub fn of_binary() -> Self {
        Self {
            start: START.load(Relaxed) as *mut u8,
            len: edge_count(),
            vectors: VectorScan::for_counters(edge_count()),
        }
    }

    /// The class of an edge's count since the last drain, or zero.
    pub fn class(&self, edge: u32) -> u8 {
        assert!((edge as usize) < self.len);
        // SAFETY: checked just above.
        class(unsafe { self.start.add(edge as usize).read_volatile() })
    }

    pub fn clear(&mut self) {
        // SAFETY: the range is the counters' own.
        unsafe { self.start.write_bytes(0, self.len) }
    }

    /// Zeroes the counters, and lists in `news` each hit whose class is not among `known[edge]`.
    #[inline(always)]
    pub fn drain(&mut self, known: &[u8], news: &mut Vec<Hit>) {
        assert_eq!(known.len(), self.len);
        news.clear();
        let Some(vectors) = self.vectors else { return self.drain_words(known, news) };
        let list = &mut |edge, class| news.push(Hit { edge: edge as u32, class });
        // SAFETY: the scan was made for this many counters.
        unsafe { vectors.drain(self.start, known, &CLASSES, list) }
    }

    fn drain_words(&mut self, known: &[u8], news: &mut Vec<Hit>) {
        for (word, known) in known.chunks(8).enumerate() {
            // SAFETY: `known` is as long as the counters, so these offsets are within them.
            unsafe {
                let counters = self.start.add(word * 8);
                if known.len() == 8 && counters.cast::<u64>().read_unaligned() == 0 {
                    continue;
                }
                for (at, known) in known.iter().enumerate() {
                    let class = class(counters.add(at).replace(0));
                    if class & !known != 0 {
                        news.push(Hit { edge: (word * 8 + at) as u32, class });
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    #[test]
    fn a_drain_lists_exactly_the_unknown_hits_at_any_length_and_alignment() {
        let mut rng = Rng::new(1);
        for case in 0..3000 {
            let (offset, len, gap) = (rng.below(40), rng.below(700), 1 + rng.below(200));
            let mut memory: Vec<u8> = (0..offset + len + 40)
                .map(|_| if rng.one_in(gap) { rng.byte() } else { 0 })
                .collect();
            let known: Vec<u8> = (0..len).map(|_| rng.byte()).collect();
            let mut after = memory.clone();
            after[offset..offset + len].fill(0);
            let expected: Vec<Hit> = (0..len)
                .map(|edge| Hit { edge: edge as u32, class: class(memory[offset + edge]) })
                .filter(|hit| hit.class & !known[hit.edge as usize] != 0)
                .collect();
            let vectors = VectorScan::for_counters(len).filter(|_| case % 3 != 0);
            let mut news = Vec::new();
            Counters { start: memory[offset..].as_mut_ptr(), len, vectors }
                .drain(&known, &mut news);
            assert_eq!((news, memory), (expected, after));
        }
    }

    #[test]
    fn counts_fall_in_the_usual_classes() {
        let counts = [0, 1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 127, 128, 255];
        assert_eq!(counts.map(class), [0, 1, 2, 4, 8, 8, 16, 16, 32, 32, 64, 64, 128, 128]);
    }
}
