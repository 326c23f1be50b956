//! The inputs that the search keeps for their coverage.

use super::layout::Layout;
use crate::base::rng::Rng;

/// One kept input.
#[derive(Default)]
pub struct Entry {
    pub input: Box<[u8]>,
    /// The cost of one run, in about the time of one branch.
    pub cost: u64,
    pub ancestors: u32,
    /// How many mutants have been made of it.
    pub mutants: u64,
    /// It is kept only so that its mutants may pass, and is never saved.
    pub is_failing: bool,
    /// What its mutants' failures have cost, in branches, less the turns that it has sat out for that.
    pub debt: u64,
    pub layout: Layout,
}

/// The kept inputs, oldest first.
#[derive(Default)]
pub struct Corpus {
    pub entries: Vec<Entry>,
    pub bytes: usize,
    /// The length of the longest entry.
    pub longest: usize,
    /// The entries that brought a new edge, and not just a new count.
    pioneers: Vec<u32>,
    text_entries: usize,
}

impl Corpus {
    /// Adds an entry, and gives its index.
    pub fn add(&mut self, entry: Entry, has_new_edge: bool) -> usize {
        self.bytes += entry.input.len();
        self.longest = self.longest.max(entry.input.len());
        self.text_entries += usize::from(std::str::from_utf8(&entry.input).is_ok());
        self.pioneers.extend(has_new_edge.then_some(self.entries.len() as u32));
        self.entries.push(entry);
        self.entries.len() - 1
    }

    /// Whether an entry brought a new edge.
    pub fn is_pioneer(&self, index: usize) -> bool {
        self.pioneers.binary_search(&(index as u32)).is_ok()
    }

    /// An input to take pieces from.
    #[inline]
    pub fn donor(&self, rng: &mut Rng) -> Option<&[u8]> {
        let index = match rng.pick(&self.pioneers) {
            Some(&index) if rng.one_in(2) => index as usize,
            _ => rng.below(self.entries.len()),
        };
        self.entries.get(index).map(|entry| &*entry.input)
    }

    /// Whether the target seems to take text. Trimming leaves such a target no other entries.
    pub fn is_text(&self) -> bool {
        self.text_entries * 10 > (self.entries.len() + 2) * 9
    }
}
