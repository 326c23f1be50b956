//! Tables of words among the binary's constants.

use super::platform::image;
use crate::base::hash::Seen;
use crate::base::sorted::sort_by;
use std::ops::Range;

/// The longest string that counts as a word of a table.
const MAX_WORD: usize = 48;
/// The largest entry of a table, in pointers, and the most words taken from one table.
const MAX_STRIDE: usize = 8;
const MAX_TABLE: usize = 2048;

/// The binary's constant data, where tables of keywords live.
pub struct Statics {
    read_only: Vec<Range<usize>>,
    /// Constants that hold pointers, such as the `(address, length)` of each `&str` in a table.
    pointers: &'static [usize],
    /// Each string's address and its index in `pointers`, sorted. Built when first needed.
    strings: Option<Vec<(usize, usize)>>,
    taken: Seen,
}

impl Default for Statics {
    fn default() -> Self {
        let image::Constants { read_only, pointers } = image::constants();
        Self { read_only, pointers, strings: None, taken: Default::default() }
    }
}

impl Statics {
    pub fn contains(&self, address: usize) -> bool {
        self.read_only.iter().any(|range| range.contains(&address))
    }

    /// The word that the pointer at this index and the length after it stand for, if they do.
    fn word_at(&self, index: usize) -> Option<&'static [u8]> {
        let &[address, len @ 1..=MAX_WORD] = self.pointers.get(index..index.checked_add(2)?)?
        else {
            return None;
        };
        let is_mapped = self
            .read_only
            .iter()
            .any(|range| range.contains(&address) && range.end - address >= len);
        // SAFETY: the bytes are in a read-only segment.
        let word =
            is_mapped.then(|| unsafe { std::slice::from_raw_parts(address as *const u8, len) })?;
        // The locations of panics look just like entries of a table.
        (!word.ends_with(b".rs")).then_some(word)
    }

    /// The words of the table that holds the string at `address`, or `None` if no table does. Each
    /// word is given once.
    pub fn take_table_of(&mut self, address: usize) -> Option<Vec<&'static [u8]>> {
        if self.strings.is_none() {
            let indices = (0..self.pointers.len()).filter(|&index| self.word_at(index).is_some());
            let mut strings: Vec<_> = indices.map(|index| (self.pointers[index], index)).collect();
            sort_by(&mut strings, Ord::cmp);
            self.strings = Some(strings);
        }
        let strings = self.strings.as_ref()?;
        let (_, index) =
            strings[strings.binary_search_by_key(&address, |&(address, _)| address).ok()?];
        if self.taken.contains(&(index as u64)) {
            return Some(Vec::new());
        }
        let run = |step: isize| {
            let indices =
                std::iter::successors(Some(index), move |index| index.checked_add_signed(step));
            indices.take_while(|&index| self.word_at(index).is_some()).take(MAX_TABLE / 2)
        };
        let tables = (2..=MAX_STRIDE as isize)
            .map(|stride| run(stride).chain(run(-stride).skip(1)).collect::<Vec<_>>());
        let table = tables.max_by_key(Vec::len)?;
        table.iter().for_each(|&index| _ = self.taken.insert(index as u64));
        Some(table.into_iter().filter_map(|index| self.word_at(index)).collect())
    }
}
