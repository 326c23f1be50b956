//! The 8-bit counter that the compiler puts on every edge, and the scan that follows every run.

use super::modules::{self, Module};
use super::platform::VectorScan;

/// Hit counts fall in eight classes, each a bit: 1, 2, 3, 4–7, 8–15, 16–31, 32–127, and more.
/// A count's class is the larger of the entries for its low and its high four bits.
const CLASSES: [[u8; 16]; 2] = [
    [0, 1, 2, 4, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16],
    [0, 32, 64, 64, 64, 64, 64, 64, 128, 128, 128, 128, 128, 128, 128, 128],
];

fn class(count: u8) -> u8 {
    CLASSES[0][usize::from(count & 15)].max(CLASSES[1][usize::from(count >> 4)])
}

/// An edge, and the class of the number of times that a run took it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub edge: u32,
    pub class: u8,
}

/// The counters of the whole program.
pub struct Counters {
    /// Most programs have no other.
    first: Span,
}

impl Counters {
    pub fn of_program() -> Self {
        Self { first: Span::of(modules::all().next().unwrap_or_default()) }
    }

    /// The class of an edge's count since the last drain, or zero.
    pub fn class(&self, edge: u32) -> u8 {
        let own = modules::all().find(|module| module.edges.contains(&(edge as usize)));
        let counter =
            own.map(|module| (module.address + edge as usize - module.edges.start) as *const u8);
        // SAFETY: the counter is one of its module's.
        counter.map_or(0, |counter| class(unsafe { counter.read_volatile() }))
    }

    pub fn clear(&mut self) {
        for Module { address, edges } in modules::all() {
            // SAFETY: the range is the counters' own.
            unsafe { (address as *mut u8).write_bytes(0, edges.len()) }
        }
    }

    /// Zeroes the counters, and lists in `news` each hit whose class is not among `known[edge]`.
    #[inline(always)]
    pub fn drain(&mut self, known: &[u8], news: &mut Vec<Hit>) {
        news.clear();
        self.first.drain(known, news);
        if modules::are_several() {
            drain_others(known, news);
        }
    }
}

#[inline(never)]
fn drain_others(known: &[u8], news: &mut Vec<Hit>) {
    for module in modules::all().skip(1) {
        let (before, first) = (news.len(), module.edges.start);
        Span::of(module).drain(&known[first..], news);
        news[before..].iter_mut().for_each(|hit| hit.edge += first as u32);
    }
    // Workers may open libraries in different orders.
    if !news.is_sorted_by_key(|hit| hit.edge) {
        crate::base::sorted::sort_by_key(news, |hit| hit.edge);
    }
}

/// The counters of one module. The target's threads may write to them at any time, so they are
/// never borrowed.
struct Span {
    start: *mut u8,
    len: usize,
    vectors: Option<VectorScan>,
}

impl Span {
    fn of(Module { address, edges }: Module) -> Self {
        Self {
            start: address as *mut u8,
            len: edges.len(),
            vectors: VectorScan::for_counters(edges.len()),
        }
    }

    /// Adds to `news`, with the edges numbered from zero.
    #[inline(always)]
    fn drain(&mut self, known: &[u8], news: &mut Vec<Hit>) {
        let known = &known[..self.len];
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
            Span { start: memory[offset..].as_mut_ptr(), len, vectors }.drain(&known, &mut news);
            assert_eq!((news, memory), (expected, after));
        }
    }

    #[test]
    fn counts_fall_in_the_usual_classes() {
        let counts = [0, 1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 127, 128, 255];
        assert_eq!(counts.map(class), [0, 1, 2, 4, 8, 8, 16, 16, 32, 32, 64, 64, 128, 128]);
    }
}
