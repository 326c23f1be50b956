//! The 8-bit counter that the compiler puts on every edge, and the scan that follows every run.

use std::arch::x86_64::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static START: AtomicUsize = AtomicUsize::new(0);
static LEN: AtomicUsize = AtomicUsize::new(0);

const VECTOR: usize = 32;

/// Hit counts fall in eight classes, each a bit: 1, 2, 3, 4–7, 8–15, 16–31, 32–127, and more.
/// A count's class is the larger of the entries for its two halves.
const CLASS_OF_LOW: [u8; 16] = [0, 1, 2, 4, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16];
const CLASS_OF_HIGH: [u8; 16] =
    [0, 32, 64, 64, 64, 64, 64, 64, 128, 128, 128, 128, 128, 128, 128, 128];

fn class(count: u8) -> u8 {
    CLASS_OF_LOW[usize::from(count & 15)].max(CLASS_OF_HIGH[usize::from(count >> 4)])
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
    has_avx2: bool,
}

impl Counters {
    pub fn of_binary() -> Self {
        Self {
            start: START.load(Relaxed) as *mut u8,
            len: edge_count(),
            has_avx2: is_x86_feature_detected!("avx2"),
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
    #[inline]
    pub fn drain(&mut self, known: &[u8], news: &mut Vec<Hit>) {
        assert_eq!(known.len(), self.len);
        news.clear();
        // SAFETY: each call gets AVX2 and at least one block, as it requires.
        unsafe {
            match self.len / VECTOR {
                4.. if self.has_avx2 => self.drain_blocks::<4>(known, news),
                1.. if self.has_avx2 => self.drain_blocks::<1>(known, news),
                _ => self.drain_words(known, news),
            }
        }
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

    /// Requires at least `N` vectors of counters, and `known` of the same length.
    #[target_feature(enable = "avx2")]
    unsafe fn drain_blocks<const N: usize>(&mut self, known: &[u8], news: &mut Vec<Hit>) {
        let (start, last) = (self.start, self.len - N * VECTOR);
        // The first and last blocks overlap the aligned ones between them. That is harmless, since
        // what was drained is zero.
        let mut at = start.align_offset(VECTOR);
        // SAFETY: every block starts at or before `last`.
        unsafe {
            drain_block::<N>(start, known.as_ptr(), 0, news);
            while at < last {
                drain_block::<N>(start, known.as_ptr(), at, news);
                at += N * VECTOR;
            }
            drain_block::<N>(start, known.as_ptr(), last, news);
        }
    }
}

/// Requires `N` vectors at offset `at` of both `counters` and `known`.
#[target_feature(enable = "avx2")]
#[inline]
unsafe fn drain_block<const N: usize>(
    counters: *mut u8,
    known: *const u8,
    at: usize,
    news: &mut Vec<Hit>,
) {
    // SAFETY: all offsets are within the block that the caller vouches for.
    unsafe {
        let zero = _mm256_setzero_si256();
        let (mut counts, mut any) = ([zero; N], zero);
        for (index, count) in counts.iter_mut().enumerate() {
            *count = _mm256_loadu_si256(counters.add(at + index * VECTOR).cast());
            any = _mm256_or_si256(any, *count);
        }
        if _mm256_testz_si256(any, any) == 1 {
            return;
        }
        let of_low = _mm256_broadcastsi128_si256(_mm_loadu_si128(CLASS_OF_LOW.as_ptr().cast()));
        let of_high = _mm256_broadcastsi128_si256(_mm_loadu_si128(CLASS_OF_HIGH.as_ptr().cast()));
        let half = _mm256_set1_epi8(15);
        let mut any = zero;
        for (index, count) in counts.iter_mut().enumerate() {
            let low = _mm256_shuffle_epi8(of_low, _mm256_and_si256(*count, half));
            let high =
                _mm256_shuffle_epi8(of_high, _mm256_and_si256(_mm256_srli_epi16(*count, 4), half));
            let known = _mm256_loadu_si256(known.add(at + index * VECTOR).cast());
            *count = _mm256_andnot_si256(known, _mm256_max_epu8(low, high));
            any = _mm256_or_si256(any, *count);
            _mm256_storeu_si256(counters.add(at + index * VECTOR).cast(), zero);
        }
        if _mm256_testz_si256(any, any) == 0 {
            for (index, classes) in counts.into_iter().enumerate() {
                list_hits(classes, at + index * VECTOR, news);
            }
        }
    }
}

#[target_feature(enable = "avx2")]
#[cold]
fn list_hits(classes: __m256i, first_edge: usize, news: &mut Vec<Hit>) {
    let mut lanes =
        !_mm256_movemask_epi8(_mm256_cmpeq_epi8(classes, _mm256_setzero_si256())) as u32;
    // SAFETY: a vector is 32 plain bytes.
    let classes: [u8; VECTOR] = unsafe { std::mem::transmute(classes) };
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        news.push(Hit { edge: (first_edge + lane) as u32, class: classes[lane] });
        lanes &= lanes - 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::rng::Rng;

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
            let has_avx2 = case % 3 != 0 && is_x86_feature_detected!("avx2");
            let mut news = Vec::new();
            Counters { start: memory[offset..].as_mut_ptr(), len, has_avx2 }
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
