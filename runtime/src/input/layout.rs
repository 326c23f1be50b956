//! The length fields of an input and what each covers, and edits that keep all of them right.

use super::edit::replace;
use super::field::Field;
use crate::base::rng::Rng;
use crate::base::sorted::sort_by_key;
use std::ops::Range;

const MOST_SPARES: usize = 512;
const LONGEST_SPARE: usize = 256;

/// A field that grows and shrinks with some bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Length {
    pub field: Field,
    /// It leaves out a header that the field may count too. For an offset it starts at zero.
    pub covers: Range<usize>,
}

/// Some bytes that can be replaced by any number of others.
pub struct Region {
    pub range: Range<usize>,
    /// What it is a part of. That tells the end of an inner length from that of an outer.
    pub within: Range<usize>,
}

/// Records of earlier parents.
#[derive(Default)]
pub struct Spares(Vec<Box<[u8]>>);

/// The known lengths of one input, by the places of their fields.
#[derive(Clone, Default)]
pub struct Layout(Vec<Length>);

impl Layout {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds one whose field comes after those of all others.
    pub fn push(&mut self, length: Length) {
        self.0.push(length);
    }

    pub fn lengths(&self) -> &[Length] {
        &self.0
    }

    /// Takes a range out of the input and lowers each length by what it covered of that. Gives the new layout.
    pub fn delete(&self, input: &mut Vec<u8>, range: Range<usize>) -> Self {
        let moved = |at: usize| at - (at.clamp(range.start, range.end) - range.start);
        let mut left = Vec::new();
        for Length { field, covers: old } in &self.0 {
            let covers = moved(old.start)..moved(old.end);
            if moved(field.range().end) - moved(field.at) == field.len {
                field.add(input, covers.len() as i64 - old.len() as i64);
                left.push(Length { field: Field { at: moved(field.at), ..*field }, covers });
            }
        }
        input.drain(range);
        Self(left)
    }

    /// Where the fields lie that are directly in the same range as a length, its own among them.
    pub fn siblings(&self, length: &Length, len: usize) -> Vec<usize> {
        let within = self.around(length, len);
        self.0.iter().filter(|it| self.around(it, len) == within).map(|it| it.field.at).collect()
    }

    /// The ranges that some length covers and that no field or other end cuts, in order.
    pub fn stretches(&self) -> Vec<Range<usize>> {
        let ends =
            |it: &Length| [it.field.at, it.field.range().end, it.covers.start, it.covers.end];
        let mut cuts = Vec::from_iter(self.0.iter().flat_map(ends));
        sort_by_key(&mut cuts, |&cut| cut);
        cuts.dedup();
        let is_covered =
            |at| !self.has_field_at(at) && self.0.iter().any(|it| it.covers.contains(&at));
        cuts.windows(2).filter(|cut| is_covered(cut[0])).map(|cut| cut[0]..cut[1]).collect()
    }

    /// Whether a byte is part of a length.
    pub fn has_field_at(&self, at: usize) -> bool {
        self.0.iter().any(|length| length.field.range().contains(&at))
    }

    /// Those of its lengths that seem to hold in a mutant of its input, if that was resized in one place at most.
    pub fn inherited(&self, input: &[u8], mutant: &[u8]) -> Self {
        let growth = mutant.len() as isize - input.len() as isize;
        let moved = |length: &Length, [field, start, end]: [isize; 3]| {
            let field = Field { at: length.field.at.checked_add_signed(field)?, ..length.field };
            let covers = length.covers.start.checked_add_signed(start)?
                ..length.covers.end.checked_add_signed(end)?;
            let fits =
                covers.start <= covers.end && covers.end.max(field.range().end) <= mutant.len();
            let value = length.field.read(input).checked_add_signed((end - start) as i64)?;
            (fits && field.read(mutant) == value).then_some(Length { field, covers })
        };
        // The place is inside what it covers, after that, or before its field.
        let cases = [[0, 0, growth], [0; 3], [growth; 3]];
        Self(
            self.0
                .iter()
                .filter_map(|length| cases.into_iter().find_map(|case| moved(length, case)))
                .collect(),
        )
    }

    /// The end of what a length covers, from the last field or inner length in that. They count from the last.
    pub fn tail_from_last(&self, index: usize) -> Option<Region> {
        self.0.iter().nth_back(index).map(|length| self.tail(length))
    }

    /// Puts `with` in a region's place, and adds the difference to every length around that.
    pub fn replace(&self, input: &mut Vec<u8>, region: &Region, with: &[u8]) {
        let is_around = |it: &&Length| {
            it.covers.start <= region.within.start && region.within.end <= it.covers.end
        };
        for length in self.0.iter().filter(is_around) {
            length.field.add(input, with.len() as i64 - region.range.len() as i64);
        }
        replace(input, region.range.clone(), with);
    }

    /// The end of what some length covers, from the last field or inner length in that. It may be empty.
    pub fn some_region(&self, rng: &mut Rng) -> Region {
        self.tail(&self.0[rng.below(self.0.len())])
    }

    /// The ways to take a length from one value to another, the innermost first: each a region, and how many
    /// bytes go in its place.
    pub fn resizings<'a>(
        &'a self,
        input: &'a [u8],
        from: u64,
        to: u64,
    ) -> impl Iterator<Item = (Region, usize)> + 'a {
        let lengths = self.0.iter().rev().filter(move |it| {
            from != to && [it.field.read(input), it.covers.len() as u64].contains(&from)
        });
        lengths.filter_map(move |length| {
            let Region { range, within } = self.tail(length);
            let start = range
                .end
                .checked_sub(from.saturating_sub(to) as usize)
                .filter(|&it| it >= range.start)?;
            Some((Region { range: start..range.end, within }, to.saturating_sub(from) as usize))
        })
    }

    fn tail(&self, length: &Length) -> Region {
        let within = length.covers.clone();
        let inner = self.0.iter().filter(|it| within.contains(&it.field.at));
        let taken = inner.map(|it| it.covers.end.max(it.field.range().end)).max();
        Region { range: taken.unwrap_or(within.start).min(within.end)..within.end, within }
    }

    /// The innermost range around a length's own, or the whole input.
    fn around(&self, length: &Length, len: usize) -> Range<usize> {
        let is_around = |it: &&Length| {
            *it != length
                && it.covers.contains(&length.field.at)
                && length.covers.end <= it.covers.end
        };
        self.0.iter().rfind(is_around).map_or(0..len, |it| it.covers.clone())
    }

    /// A length's field and all up to that of the next in the same range, or to that range's end.
    fn some_record(&self, len: usize, rng: &mut Rng) -> Region {
        let length = &self.0[rng.below(self.0.len())];
        let within = self.around(length, len);
        let after = length.covers.end.max(length.field.range().end);
        let next = self.0.iter().map(|it| it.field.at).find(|at| (after..within.end).contains(at));
        // The last one must bring the tag that may come before its field, and the checksum that may follow.
        let mut slack = || if next.is_some() { 0 } else { [0, 0, 0, 1, 2, 4][rng.below(6)] };
        let start = length.field.at.saturating_sub(slack()).max(within.start);
        Region { range: start..next.unwrap_or(after + slack()).min(within.end), within }
    }

    /// Chooses to drop, replace or insert a whole record. Gives the region, and leaves in `with` what goes there.
    pub fn change_records(
        &self,
        input: &[u8],
        with: &mut Vec<u8>,
        spares: &mut Spares,
        rng: &mut Rng,
    ) -> Region {
        let own = &input[self.some_record(input.len(), rng).range];
        if own.len() <= LONGEST_SPARE && rng.one_in(8) {
            let Spares(spares) = spares;
            spares.push(own.into());
            (spares.len() > MOST_SPARES).then(|| spares.swap_remove(rng.below(MOST_SPARES)));
        }
        rng.pick(&spares.0).filter(|_| rng.one_in(2)).map_or(own, |spare| spare).clone_into(with);
        // The tag is near the start.
        if let Some(byte) = with.get_mut(rng.below(32)).filter(|_| rng.one_in(2)) {
            *byte = rng.byte();
        }
        let Region { range, within } = self.some_record(input.len(), rng);
        let range = match rng.below(8) {
            0 => {
                with.clear();
                range
            }
            1 => range,
            2..4 => range.start..range.start,
            4..6 => range.end..range.end,
            _ => {
                let Region { range, within } = self.some_region(rng);
                let start = if rng.one_in(2) { range.start } else { range.end };
                return Region { range: start..range.end, within };
            }
        };
        Region { range, within }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_around_a_change_stays_right_and_no_other_moves() {
        let input = b"\x07\x02ab\x03cde\x01f";
        let mut layout = Layout::default();
        for at in [0, 1, 4, 8] {
            let field = Field { at, len: 1, is_big_endian: false };
            layout.push(Length { field, covers: at + 1..at + 1 + usize::from(input[at]) });
        }
        let (mut rng, mut mutants) = (Rng::new(1), std::collections::BTreeSet::new());
        for _ in 0..100 {
            let mut mutant = input.to_vec();
            layout.replace(&mut mutant, &layout.some_region(&mut rng), b"X");
            mutants.insert(mutant);
        }
        let expected: [&[u8]; 4] = [
            b"\x05\x02ab\x01X\x01f",
            b"\x06\x01X\x03cde\x01f",
            b"\x07\x02ab\x03cde\x01X",
            b"\x08\x02ab\x03cdeX\x01f",
        ];
        assert_eq!(Vec::from_iter(mutants), expected);
    }

    #[test]
    fn a_mutant_inherits_the_lengths_before_around_and_after_its_change() {
        let at = |at: usize, len: usize| Length {
            field: Field { at, len: 1, is_big_endian: false },
            covers: at + 1..at + 1 + len,
        };
        let layout = Layout(vec![at(0, 1), at(2, 2), at(5, 1), at(7, 0)]);
        let inherited = layout.inherited(b"\x01a\x02bc\x01d\0", b"\x01a\x04bcXY\x01d!");
        assert_eq!(inherited.0, [at(0, 1), at(2, 4), at(7, 1)]);
    }

    #[test]
    fn any_layout_gives_regions_within_the_input() {
        let (mut rng, mut spares, mut with) = (Rng::new(1), Spares::default(), Vec::new());
        for _ in 0..20_000 {
            let (mut layout, input) = (Layout::default(), vec![1; 20]);
            for at in (0..4).map(|index| 4 * index + rng.below(2)).collect::<Vec<_>>() {
                let (field, start) =
                    (Field { at, len: 2, is_big_endian: true }, [0, at + 2, at + 4][rng.below(3)]);
                layout.push(Length { field, covers: start..start + rng.below(21 - start) });
            }
            for region in [
                layout.some_region(&mut rng),
                layout.change_records(&input, &mut with, &mut spares, &mut rng),
            ] {
                let mut mutant = input.clone();
                layout.replace(&mut mutant, &region, &with);
                assert_eq!(mutant.len() + region.range.len(), input.len() + with.len());
            }
        }
    }
}
