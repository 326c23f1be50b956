//! Scans the counters with vectors.

use std::arch::x86_64::*;

const VECTOR: usize = 32;

/// Scans the counters many at a time. Only a processor that can has one.
#[derive(Clone, Copy)]
pub struct VectorScan(());

impl VectorScan {
    /// `None` if this processor cannot, or if there are too few counters.
    pub fn for_counters(len: usize) -> Option<Self> {
        (len >= VECTOR && is_x86_feature_detected!("avx2")).then_some(Self(()))
    }

    /// Zeroes the counters, and lists in order each index and class that `known[index]` lacks. A
    /// count's class is the larger of the entries in `classes` for its low and its high four bits.
    ///
    /// Requires `known` and the counters to have the length that this was made for.
    #[inline]
    pub unsafe fn drain(
        self,
        counters: *mut u8,
        known: &[u8],
        classes: &[[u8; 16]; 2],
        list: &mut impl FnMut(usize, u8),
    ) {
        // SAFETY: the processor has AVX2, and there is at least one vector.
        unsafe { drain_all(counters, known, classes, list) }
    }
}

/// From offset 32 - n it masks a vector's first n lanes, and from 64 - n the others.
const MASKS: [[u8; VECTOR]; 3] = [[0xff; VECTOR], [0; VECTOR], [0xff; VECTOR]];

/// Requires at least a vector of counters, and `known` of the same length.
#[target_feature(enable = "avx2")]
unsafe fn drain_all(
    counters: *mut u8,
    known: &[u8],
    classes: &[[u8; 16]; 2],
    list: &mut impl FnMut(usize, u8),
) {
    const BLOCK: usize = 4;
    // Aligned vectors lie between these. The lanes on either side are the ends of two others, which
    // are read first and zeroed last: a load that overlaps a recent store has to wait for it.
    let start = VECTOR - counters as usize % VECTOR;
    let (end, last) = (known.len() - (known.len() - start) % VECTOR, known.len() - VECTOR);
    // SAFETY: a table is half a vector, and all other loads and stores are of a vector in bounds.
    unsafe {
        let load = |from: *const u8, at: usize| _mm256_loadu_si256(from.add(at).cast());
        let zero = |at: usize| _mm256_storeu_si256(counters.add(at).cast(), _mm256_setzero_si256());
        let table = |half: usize| _mm_loadu_si128(classes[half].as_ptr().cast());
        let classes =
            [_mm256_broadcastsi128_si256(table(0)), _mm256_broadcastsi128_si256(table(1))];
        let masks = MASKS.as_flattened().as_ptr();
        let head = _mm256_and_si256(load(counters, 0), load(masks, VECTOR - start));
        let tail = _mm256_and_si256(load(counters, last), load(masks, 2 * VECTOR - (end - last)));

        list_unknown([head], known, 0, classes, list);
        let mut at = start;
        while at + BLOCK * VECTOR <= end {
            let vector = |index: usize| load(counters, at + index * VECTOR);
            let block: [_; BLOCK] = [vector(0), vector(1), vector(2), vector(3)];
            if list_unknown(block, known, at, classes, list) {
                for index in 0..BLOCK {
                    zero(at + index * VECTOR);
                }
            }
            at += BLOCK * VECTOR;
        }
        while at < end {
            if list_unknown([load(counters, at)], known, at, classes, list) {
                zero(at);
            }
            at += VECTOR;
        }
        list_unknown([tail], known, last, classes, list);
        zero(0);
        zero(last);
    }
}

/// Lists the unknown classes among the counts from offset `at`. Returns false if all are zero.
///
/// Requires `known` to have `N` vectors at that offset.
#[target_feature(enable = "avx2")]
#[inline]
unsafe fn list_unknown<const N: usize>(
    mut counts: [__m256i; N],
    known: &[u8],
    at: usize,
    [of_low, of_high]: [__m256i; 2],
    list: &mut impl FnMut(usize, u8),
) -> bool {
    let is_zero = |vectors: &[__m256i; N]| {
        let mut any = vectors[0];
        for &vector in &vectors[1..] {
            any = _mm256_or_si256(any, vector);
        }
        _mm256_testz_si256(any, any) == 1
    };
    if is_zero(&counts) {
        return false;
    }
    let half = _mm256_set1_epi8(15);
    for (index, count) in counts.iter_mut().enumerate() {
        let low = _mm256_shuffle_epi8(of_low, _mm256_and_si256(*count, half));
        let high =
            _mm256_shuffle_epi8(of_high, _mm256_and_si256(_mm256_srli_epi16(*count, 4), half));
        // SAFETY: as the caller promises.
        let known = unsafe { _mm256_loadu_si256(known.as_ptr().add(at + index * VECTOR).cast()) };
        *count = _mm256_andnot_si256(known, _mm256_max_epu8(low, high));
    }
    if !is_zero(&counts) {
        for (index, classes) in counts.into_iter().enumerate() {
            list_lanes(classes, at + index * VECTOR, list);
        }
    }
    true
}

#[target_feature(enable = "avx2")]
#[cold]
fn list_lanes(classes: __m256i, first: usize, list: &mut impl FnMut(usize, u8)) {
    let mut lanes =
        !_mm256_movemask_epi8(_mm256_cmpeq_epi8(classes, _mm256_setzero_si256())) as u32;
    // SAFETY: a vector is 32 plain bytes.
    let classes: [u8; VECTOR] = unsafe { std::mem::transmute(classes) };
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        list(first + lane, classes[lane]);
        lanes &= lanes - 1;
    }
}
