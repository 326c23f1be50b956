//! The counters of the functions that may hold `unsafe` code, and what a run did in those.

use super::modules::{self, Module};
use super::platform::image;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The start and the end of the binary's own table, which has two words for each counter. The first is the
/// address of the counter's block.
static BLOCKS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

#[no_mangle]
extern "C" fn __sanitizer_cov_pcs_init(start: usize, end: usize) {
    if image::file_at(start) == image::file_at(image::code().start) {
        BLOCKS.iter().zip([start, end]).for_each(|(to, from)| to.store(from, Relaxed));
    }
}

/// A module's table, if it is the binary and all of its objects have one.
fn blocks_of(module: &Module) -> &'static [[usize; 2]] {
    let [start, end] = BLOCKS.each_ref().map(|it| it.load(Relaxed));
    let len = (end - start) / size_of::<[usize; 2]>();
    if len != module.edges.len() || image::file_at(module.address) != image::file_at(start) {
        return &[];
    }
    // SAFETY: the compiler's table is constant from before any constructor.
    unsafe { std::slice::from_raw_parts(start as *const _, len) }
}

/// Where each edge's block lies from the start of the binary, or 0 if that is not known.
pub fn block_offsets() -> Vec<u32> {
    let mut offsets = vec![0; modules::edge_limit()];
    for module in modules::all() {
        for (offset, [block, _]) in offsets[module.edges.clone()].iter_mut().zip(blocks_of(&module))
        {
            *offset = block.saturating_sub(image::code().start) as u32;
        }
    }
    offsets
}

/// Some of the counters.
#[derive(Default)]
pub struct Watch {
    /// The address of each aligned word that has any, and a mask of those.
    words: Vec<(usize, u64)>,
    /// Their edges, in order.
    pub edges: Vec<u32>,
}

impl Watch {
    /// All that are not known to lie in this `safe` code, whose ranges ascend from the binary's start.
    pub fn outside(safe: &[Range<usize>]) -> Self {
        let is_safe = |&[block, _]: &[usize; 2]| {
            let offset = block.wrapping_sub(image::code().start);
            safe.get(safe.partition_point(|it| it.end <= offset))
                .is_some_and(|it| it.start <= offset)
        };
        let mut watch = Self::default();
        for module in modules::all() {
            let blocks = blocks_of(&module);
            for at in (0..module.edges.len()).filter(|&at| !blocks.get(at).is_some_and(is_safe)) {
                watch.add(module.address + at, module.edges.start + at);
            }
        }
        watch
    }

    fn add(&mut self, address: usize, edge: usize) {
        let mut mask = [0; 8];
        mask[address % 8] = u8::MAX;
        match self.words.last_mut() {
            Some((word, all)) if *word == address & !7 => *all |= u64::from_ne_bytes(mask),
            _ => self.words.push((address & !7, u64::from_ne_bytes(mask))),
        }
        self.edges.push(edge as u32);
    }

    /// How many words [`Self::signature`] reads.
    pub fn size(&self) -> usize {
        self.words.len()
    }

    /// A hash of the set of these edges that the last run took, unless it took none. The counters stay as they are.
    #[inline(always)]
    pub fn signature(&self) -> Option<u64> {
        const HIGH_BITS: u64 = 0x8080_8080_8080_8080;
        let mut hash = 0_u64;
        for &(address, mask) in &self.words {
            // SAFETY: an aligned word lies in the same page as its counter.
            let counts = unsafe { (address as *const u64).read_volatile() } & mask;
            if counts != 0 {
                let taken = (((counts & !HIGH_BITS) + !HIGH_BITS) | counts) & HIGH_BITS;
                let mixed = (hash.wrapping_add(address as u64) ^ taken >> 7)
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15);
                hash = (mixed ^ mixed >> 32) | 1;
            }
        }
        (hash != 0).then_some(hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[test]
    fn a_signature_follows_the_watched_edges_and_not_their_counts() {
        let (counters, mut watch) = ([const { Cell::new(0_u64) }; 3], Watch::default());
        (5..20).for_each(|edge| watch.add(counters.as_ptr().expose_provenance() + edge, edge));
        let signature = |counts: &[(usize, u8)]| {
            let mut bytes = [[0; 8]; 3];
            counts.iter().for_each(|&(edge, count)| bytes[edge / 8][edge % 8] = count);
            counters
                .iter()
                .zip(bytes)
                .for_each(|(word, bytes)| word.set(u64::from_ne_bytes(bytes)));
            watch.signature()
        };
        assert_eq!(signature(&[(4, 1), (20, 1)]), None);
        assert_eq!(signature(&[(5, 1), (19, 128)]), signature(&[(4, 9), (5, 255), (19, 1)]));
        let pairs = (5..20).flat_map(|a| (a..20).map(move |b| [(a, 1), (b, 1)]));
        assert_eq!(
            std::collections::BTreeSet::from_iter(pairs.filter_map(|it| signature(&it))).len(),
            120
        );
    }
}
