//! Scans the counters with the architecture's vectors.

use super::architecture::{with_vectors, Vector};

const LANES: usize = size_of::<Vector>();
/// So many vectors are tested at once.
const BLOCK: usize = 128 / LANES;

/// From offset `LANES - n` it masks a vector's first n lanes, and from `2 * LANES - n` the others.
const MASKS: [[u8; LANES]; 3] = [[0xff; LANES], [0; LANES], [0xff; LANES]];

/// Scans the counters many at a time. Only a processor that can has one.
#[derive(Clone, Copy)]
pub struct VectorScan(());

impl VectorScan {
    /// `None` if this processor cannot, or if there are too few counters.
    pub fn for_counters(len: usize) -> Option<Self> {
        (len >= LANES && Vector::is_available()).then_some(Self(()))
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
        // SAFETY: the processor has vectors, and there are counters for at least one.
        unsafe {
            with_vectors(
                #[inline(always)]
                move || drain_all(counters, known, classes, list),
            )
        }
    }
}

/// Requires at least a vector of counters, and `known` of the same length.
#[inline(always)]
unsafe fn drain_all(
    counters: *mut u8,
    known: &[u8],
    classes: &[[u8; 16]; 2],
    list: &mut impl FnMut(usize, u8),
) {
    // Aligned vectors lie between these. The lanes on either side are the ends of two others, which
    // are read first and zeroed last: a load that overlaps a recent store has to wait for it.
    let start = LANES - counters as usize % LANES;
    let (end, last) = (known.len() - (known.len() - start) % LANES, known.len() - LANES);
    // SAFETY: all loads and stores are of a vector in bounds.
    unsafe {
        let (classes, masks) = (
            [Vector::table(&classes[0]), Vector::table(&classes[1])],
            MASKS.as_flattened().as_ptr(),
        );
        let head = Vector::load(counters).and(Vector::load(masks.add(LANES - start)));
        let tail =
            Vector::load(counters.add(last)).and(Vector::load(masks.add(2 * LANES - (end - last))));

        list_unknown([head], known, 0, classes, list);
        let mut at = start;
        while at + BLOCK * LANES <= end {
            let mut block = [head; BLOCK];
            for (index, vector) in block.iter_mut().enumerate() {
                *vector = Vector::load(counters.add(at + index * LANES));
            }
            if list_unknown(block, known, at, classes, list) {
                counters.add(at).write_bytes(0, BLOCK * LANES);
            }
            at += BLOCK * LANES;
        }
        while at < end {
            if list_unknown([Vector::load(counters.add(at))], known, at, classes, list) {
                counters.add(at).write_bytes(0, LANES);
            }
            at += LANES;
        }
        list_unknown([tail], known, last, classes, list);
        counters.write_bytes(0, LANES);
        counters.add(last).write_bytes(0, LANES);
    }
}

/// Lists the unknown classes among the counts from offset `at`. Returns false if all are zero.
///
/// Requires `known` to have `N` vectors at that offset.
#[inline(always)]
unsafe fn list_unknown<const N: usize>(
    mut counts: [Vector; N],
    known: &[u8],
    at: usize,
    tables: [Vector; 2],
    list: &mut impl FnMut(usize, u8),
) -> bool {
    if are_zero(&counts) {
        return false;
    }
    for (index, count) in counts.iter_mut().enumerate() {
        // SAFETY: as the caller promises.
        *count = count
            .classes(tables)
            .without(unsafe { Vector::load(known.as_ptr().add(at + index * LANES)) });
    }
    if !are_zero(&counts) {
        for (index, classes) in counts.into_iter().enumerate() {
            // SAFETY: a vector is plain bytes.
            let bytes = unsafe { std::mem::transmute::<Vector, [u8; LANES]>(classes) };
            list_lanes(classes.lanes_in_use(), bytes, at + index * LANES, list);
        }
    }
    true
}

#[inline(always)]
fn are_zero<const N: usize>(vectors: &[Vector; N]) -> bool {
    let mut any = vectors[0];
    for &vector in &vectors[1..] {
        any = any.or(vector);
    }
    any.is_zero()
}

#[cold]
fn list_lanes(
    mut lanes: u32,
    classes: [u8; LANES],
    first: usize,
    list: &mut impl FnMut(usize, u8),
) {
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        list(first + lane, classes[lane]);
        lanes &= lanes - 1;
    }
}
