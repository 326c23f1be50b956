//! Changes to whole elements of a sequence, such as an `Arbitrary` vector or a file's chunks.
//!
//! A decoder checks its position, or how many bytes are left, once for each element. So one
//! comparison's values over a run mark where the elements start, whatever their type.

use super::Draft;
use crate::base::rng::Rng;
use crate::input::edit::{
    make_room, read_integer, replace, tail_length_width, Short, ELEMENT_SIZES,
};
use crate::sys::trace::{Against, Trace, MAX_TEXT};
use std::ops::Range;

const SPARES: usize = 1024;

/// Where the elements of the current parent lie, and elements seen in earlier ones.
#[derive(Default)]
pub struct Elements {
    /// The site that marked them, and each element's range.
    ranges: Vec<(u32, Range<usize>)>,
    spares: Vec<(u32, Short)>,
    marks: Vec<(u32, usize, usize)>,
}

impl Elements {
    /// Finds the elements of an input from its trace.
    pub fn find(&mut self, input: &[u8], trace: &Trace, rng: &mut Rng) {
        self.ranges.clear();
        self.marks.clear();
        for (order, numbers) in
            trace.numbers.iter().enumerate().filter(|(_, numbers)| numbers.width == 8)
        {
            let mark = match numbers.against {
                Against::Variable(other) if numbers.value == input.len() as u64 => other,
                _ => numbers.value,
            };
            self.marks.push((numbers.site, order, mark as usize));
        }
        self.marks.sort_unstable();
        for marks in self
            .marks
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|marks| marks.iter().all(|mark| mark.2 <= input.len()))
        {
            let counts_down = marks.is_sorted_by(|a, b| a.2 > b.2 + 1);
            if counts_down || marks.is_sorted_by(|a, b| a.2 + 1 < b.2) {
                let offset = |mark: usize| if counts_down { input.len() - mark } else { mark };
                self.ranges.extend(
                    marks.windows(2).map(|pair| (pair[0].0, offset(pair[0].2)..offset(pair[1].2))),
                );
            }
        }
        for _ in 0..self.ranges.len().min(4) {
            let (site, range) = self.ranges[rng.below(self.ranges.len())].clone();
            let spare = (site, Short::new(&input[range.clone()]));
            match self.spares.len() {
                _ if range.len() > MAX_TEXT => {}
                SPARES => self.spares[rng.below(SPARES)] = spare,
                _ => self.spares.push(spare),
            }
        }
    }

    pub fn forget_parent(&mut self) {
        self.ranges.clear();
    }
}

/// An element of the parent, if earlier changes have left room for it.
fn some_element(draft: &mut Draft) -> Option<(u32, Range<usize>)> {
    draft
        .rng
        .pick(&draft.elements.ranges)
        .filter(|(_, range)| range.end <= draft.input.len())
        .cloned()
}

pub fn drop_element(draft: &mut Draft) -> Option<()> {
    let (_, range) = some_element(draft)?;
    make_room(draft.input, range, 0);
    Some(())
}

/// Inserts a copy of an element before or after another of its sequence. Half the time the copy
/// gets a new byte near its start, where a tag would be.
pub fn copy_element(draft: &mut Draft) -> Option<()> {
    let (site, range) = some_element(draft)?;
    let at = some_element(draft)
        .filter(|other| other.0 == site)
        .map_or(range.end, |(_, other)| other.start);
    super::basic::insert_copy(draft.input, range.clone(), at);
    if draft.rng.one_in(2) {
        draft.input[at + draft.rng.below(range.len().min(5))] = draft.rng.byte();
    }
    Some(())
}

/// Inserts an element that another input had in the same sequence.
pub fn insert_element(draft: &mut Draft) -> Option<()> {
    let (site, range) = some_element(draft)?;
    let (_, spare) = (0..8)
        .filter_map(|_| draft.rng.pick(&draft.elements.spares))
        .find(|spare| spare.0 == site)?;
    let at = if draft.rng.one_in(2) { range.start } else { range.end };
    replace(draft.input, at..at, spare);
    Some(())
}

/// Grows or shrinks what a length field seems to cover, and mends the field.
pub fn resize_element(draft: &mut Draft) -> Option<()> {
    let (from, width) = (draft.index()?, *draft.rng.pick(&[4, 4, 4, 2])?);
    let (input, rng) = (&mut *draft.input, &mut *draft.rng);
    let is_big_endian = rng.one_in(2);
    let (at, len) = (from..input.len()).chain(0..from).take(64).find_map(|at| {
        let len = read_integer(input.get(at..at + width)?, is_big_endian) as usize;
        (1..=input.len() - at - width).contains(&len).then_some((at, len))
    })?;
    // A tag may lie between the field and what it counts, so the far end is the safer place.
    let place = (at + width + len - rng.skewed(len)).min(input.len());
    let change = 1 + rng.skewed(32);
    let new_len = if change < len && place + change <= input.len() && rng.one_in(3) {
        make_room(input, place..place + change, 0);
        len - change
    } else {
        let is_zeroed = rng.one_in(3);
        make_room(input, place..place, change).fill_with(|| if is_zeroed { 0 } else { rng.byte() });
        len + change
    };
    input[at..at + width].copy_from_slice(&Short::integer(new_len as u64, width, is_big_endian));
    Some(())
}

/// The same where the length is among the input's last bytes, as `arbitrary` keeps those of strings
/// and slices. The input's first such length is its very last.
pub fn resize_counted_from_end(draft: &mut Draft) -> Option<()> {
    let (input, rng) = (&mut *draft.input, &mut *draft.rng);
    let width = tail_length_width(input.len());
    let field = input.len().checked_sub(width * (1 + rng.skewed(3)))?;
    let len = read_integer(&input[field..field + width], true) as usize % (field + 1);
    let change = (1 + rng.skewed(8)) * ELEMENT_SIZES[rng.skewed(ELEMENT_SIZES.len())];
    let place = rng.below(field + 1);
    let shrinks = change <= len && place + change <= field && rng.one_in(3);
    let (field, new_len) =
        if shrinks { (field - change, len - change) } else { (field + change, len + change) };
    match shrinks {
        true => _ = make_room(input, place..place + change, 0),
        false => make_room(input, place..place, change).fill_with(|| b'a' + rng.below(26) as u8),
    }
    // The field grows or shrinks with the input.
    let new_width = tail_length_width(input.len() + 1 - width.min(2));
    replace(input, field..field + width, &Short::integer(new_len as u64, new_width, true));
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::corpus::Corpus;
    use crate::input::dictionary::Dictionary;
    use arbitrary::Unstructured;

    #[test]
    fn a_slice_is_often_resized_with_what_follows_it_unharmed_at_either_width_of_its_length() {
        let decode = |input: &[u8]| {
            let (slice, after): (&[u8], u32) = Unstructured::new(input).arbitrary().unwrap();
            (slice.len(), after)
        };
        for (len, field) in [(40, &[40][..]), (250, &[250]), (300, &[1, 44])] {
            let parent = [&vec![b'x'; len][..], b"TAIL", field].concat();
            let (mut rng, mut resized) = (Rng::new(1), 0);
            for _ in 0..200 {
                let input = &mut parent.clone();
                let (corpus, dictionary) = (&Corpus::default(), &Dictionary::new(&[]));
                let (trace, elements, rng) = (&Trace::default(), &Elements::default(), &mut rng);
                let mut draft = Draft {
                    input,
                    rng,
                    corpus,
                    dictionary,
                    trace,
                    elements,
                    max_len: 4096,
                    is_text: false,
                };
                resize_counted_from_end(&mut draft);
                let (new_len, after) = decode(input);
                resized += usize::from(new_len != len && after == decode(&parent).1);
            }
            assert!(resized > 60, "{resized} of 200 at {len}");
        }
    }
}
