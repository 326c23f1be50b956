//! The comparisons that check a stored checksum, and how to mend that after an edit.

use crate::input::field::Field;
use crate::sys::trace::{Against, Numbers, Trace};

const MAX_SITES: usize = 8;
/// How often one site is put to the test before it is given up.
const MAX_TESTS: usize = 4;

/// The places in the code that are known to check a checksum.
#[derive(Clone, Default)]
pub struct Checksums {
    sites: Vec<u32>,
    tested: Vec<u32>,
    /// Of the edited inputs that showed something new, how many did so before and after mending.
    finds: [u32; 2],
}

impl Checksums {
    pub fn count(&self) -> usize {
        self.sites.len()
    }

    pub fn has_site(&self, site: u32) -> bool {
        self.sites.contains(&site)
    }

    /// One site may check many chunks.
    pub fn most_in_an_input(&self) -> usize {
        self.sites.len() + 2
    }

    /// Notes that an edited input showed something new.
    pub fn record_find(&mut self, needed_mending: bool) {
        self.finds[usize::from(needed_mending)] += 1;
    }

    /// How often mending is worth its runs. Some targets compare a checksum and go on regardless.
    pub fn worth(&self) -> f64 {
        let [before, after] = self.finds.map(f64::from);
        (4.0 * (after + 1.0) / (before + after + 1.0)).min(1.0).powi(2).max(0.02)
    }

    /// Whether the traced input passed a checksum, which an edit would break.
    pub fn seal(&self, trace: &Trace) -> bool {
        self.count() > 0 && self.checks(trace).any(|(_, [a, b])| a == b)
    }

    /// Each check in a trace, with its sides.
    pub fn checks<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = (&'a Numbers, [u64; 2])> {
        variable_pairs(trace).filter(|(numbers, _)| self.sites.contains(&numbers.site))
    }

    /// Replaces the first stored checksum that failed by the computed one, if there is one.
    pub fn mend_one(&self, input: &mut [u8], trace: &Trace) -> bool {
        self.checks(trace).filter(|(_, [a, b])| a != b).any(|(numbers, [a, b])| {
            [(a, b), (b, a)].into_iter().any(|(stored, computed)| {
                let field = find_field(input, stored, computed, numbers.width);
                field.map(|field| field.write(input, computed)).is_some()
            })
        })
    }

    /// A stored value that equals a computed one, at a site that is still to be tested.
    pub fn suspect(&self, input: &[u8], trace: &Trace) -> Option<Suspect> {
        let is_open = |site: u32| {
            self.sites.len() < MAX_SITES
                && !self.sites.contains(&site)
                && self.tested.iter().filter(|&&tested| tested == site).count() < MAX_TESTS
        };
        variable_pairs(trace)
            .filter(|&(numbers, [a, b])| {
                a == b && looks_random(a, numbers.width) && is_open(numbers.site)
            })
            .find_map(|(&Numbers { site, width, .. }, [sum, _])| {
                Some(Suspect { site, sum, field: find_field(input, sum, sum, width)? })
            })
    }

    /// Notes what came of testing a suspect.
    pub fn settle(&mut self, suspect: &Suspect, is_checksum: bool) {
        self.tested.push(suspect.site);
        self.sites.extend(is_checksum.then_some(suspect.site));
    }
}

/// A value in an input that may be a checksum.
pub struct Suspect {
    site: u32,
    pub sum: u64,
    field: Field,
}

impl Suspect {
    /// The input with a wrong value stored.
    pub fn falsified(&self, input: &[u8]) -> Vec<u8> {
        let mut edited = input.to_vec();
        self.field.write(&mut edited, self.sum ^ 1);
        edited
    }

    /// Some offsets on either side, which a checksum is likely to cover.
    pub fn neighbours(&self) -> impl Iterator<Item = usize> {
        let Field { at, len, .. } = self.field;
        let before = [1, 2, 3, 5, 9].map(|distance| at.checked_sub(distance));
        let after = [0, 1, 2, 4, 8].map(|distance| Some(at + len + distance));
        before.into_iter().chain(after).flatten()
    }

    /// Both sides of each comparison of the stored value in another run.
    pub fn operands<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = u64> + 'a {
        variable_pairs(trace)
            .filter(|(numbers, pair)| numbers.site == self.site && pair.contains(&self.sum))
            .flat_map(|(_, pair)| pair)
    }
}

fn variable_pairs(trace: &Trace) -> impl Iterator<Item = (&Numbers, [u64; 2])> {
    trace.numbers.iter().filter_map(|numbers| match numbers.against {
        Against::Variable(other) if numbers.width > 1 => Some((numbers, [numbers.value, other])),
        _ => None,
    })
}

/// Lengths, counts and characters are small; checksums fill their width.
fn looks_random(value: u64, width: u8) -> bool {
    value >= if width == 2 { 1 << 8 } else { 1 << 21 }
        && value.count_ones() + 2 < 8 * u32::from(width)
}

/// A field that holds `stored` and has room for `computed`.
fn find_field(input: &[u8], stored: u64, computed: u64, width: u8) -> Option<Field> {
    let len =
        if width == 8 && stored | computed <= u32::MAX.into() { 4 } else { usize::from(width) };
    let (little, big) = (stored.to_le_bytes(), stored.to_be_bytes());
    input.windows(len).enumerate().find_map(|(at, window)| {
        let is_big_endian = window == &big[8 - len..];
        (is_big_endian || window == &little[..len]).then_some(Field { at, len, is_big_endian })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mending_stays_on_while_it_helps_and_fades_when_it_does_not() {
        let worth_if_helping_one_in = |period: usize| {
            let mut checksums = Checksums::default();
            (1..=200).for_each(|find| checksums.record_find(find % period == 0));
            checksums.worth()
        };
        assert_eq!([Checksums::default().worth(), worth_if_helping_one_in(3)], [1.0, 1.0]);
        assert!((0.01..0.05).contains(&worth_if_helping_one_in(1000)));
    }
}
