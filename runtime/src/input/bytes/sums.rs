//! Checksums whose stored value is never compared by itself, such as those that must add up to a constant. One
//! is mended through a word of the input whose effect on it is known.

use crate::input::field::Field;
use crate::sys::trace::Trace;

const MOST_SITES: usize = 8;
const MOST_LEVERS: usize = 6;
/// How often a site may be put to the test in vain.
const MOST_TESTS: usize = 3;

/// How a word moves a sum.
#[derive(Clone, PartialEq)]
pub enum Effect {
    /// It is added, with this sign.
    Adds(i64),
    /// Each of its bits flips some of the sum's, as in a CRC. The list pairs flips of the sum with those of the
    /// word that cause them, in echelon form.
    Flips(Vec<(u64, u64)>),
}

impl Effect {
    /// From the sum's bits that each bit of the word flips, lowest first.
    pub fn of_flips(columns: &[u64]) -> Self {
        let mut basis = Vec::new();
        for (bit, &column) in columns.iter().enumerate() {
            basis.extend(Some(reduce(&basis, (column, 1 << bit))).filter(|it| it.0 != 0));
        }
        Self::Flips(basis)
    }
}

fn reduce(basis: &[(u64, u64)], start: (u64, u64)) -> (u64, u64) {
    basis.iter().fold(start, |(sum, word), row| {
        if sum ^ row.0 < sum {
            (sum ^ row.0, word ^ row.1)
        } else {
            (sum, word)
        }
    })
}

/// A word through which a sum can be set.
#[derive(Clone, PartialEq)]
pub struct Lever {
    pub field: Field,
    /// Whether the field's place counts back from the input's end.
    pub is_from_end: bool,
    pub effect: Effect,
}

impl Lever {
    /// Changes the word so that the two sides of a check should become equal, if the input holds it.
    pub fn pull(&self, input: &mut [u8], [have, want]: [u64; 2]) -> Option<()> {
        let at =
            if self.is_from_end { input.len().checked_sub(self.field.at)? } else { self.field.at };
        let field = Some(Field { at, ..self.field }).filter(|it| it.range().end <= input.len())?;
        match &self.effect {
            Effect::Adds(sign) => {
                field.add(input, (want.wrapping_sub(have) as i64).wrapping_mul(*sign))
            }
            Effect::Flips(basis) => {
                field.write(input, field.read(input) ^ reduce(basis, (have ^ want, 0)).1)
            }
        }
        Some(())
    }
}

/// The places in the code that are known to check such a sum, each with its levers, the last to work first.
#[derive(Clone, Default)]
pub struct Sums {
    sites: Vec<(u32, Vec<Lever>)>,
    failed_tests: Vec<u32>,
}

impl Sums {
    pub fn count(&self) -> usize {
        self.sites.len()
    }

    /// Whether the traced input passed one.
    pub fn seal(&self, trace: &Trace) -> bool {
        self.count() > 0 && self.checks(trace).any(|(_, [have, want])| have == want)
    }

    /// The site and the sides of each check in a trace.
    pub fn checks<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = (u32, [u64; 2])> + 'a {
        let checks =
            trace.numbers.iter().filter(|it| self.sites.iter().any(|known| known.0 == it.site));
        checks.filter_map(|it| Some((it.site, it.sides()?)))
    }

    pub fn levers(&self, site: u32) -> &[Lever] {
        self.sites.iter().find(|known| known.0 == site).map_or(&[], |known| &known.1)
    }

    /// Whether a site is still worth a test.
    pub fn is_open(&self, site: u32) -> bool {
        (self.sites.len() < MOST_SITES || !self.levers(site).is_empty())
            && self.failed_tests.iter().filter(|&&it| it == site).count() < MOST_TESTS
    }

    /// Notes that no lever was found for a site.
    pub fn give_up(&mut self, site: u32) {
        self.failed_tests.push(site);
    }

    /// Notes that a lever has worked.
    pub fn prefer(&mut self, site: u32, lever: Lever) {
        if self.levers(site).is_empty() {
            self.sites.push((site, Vec::new()));
        }
        for (_, levers) in self.sites.iter_mut().filter(|known| known.0 == site) {
            levers.retain(|it| *it != lever);
            levers.insert(0, lever.clone());
            levers.truncate(MOST_LEVERS);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    fn crc(input: &[u8]) -> u64 {
        let step = |sum: u16, _| sum >> 1 ^ if sum & 1 == 1 { 0xa001 } else { 0 };
        input.iter().fold(0xffff, |sum, &byte| (0..8).fold(sum ^ u16::from(byte), step)).into()
    }

    #[test]
    fn what_the_last_word_does_to_one_crc_mends_any_other() {
        let flipped = |bit: usize| crc(&(1_u16 << bit).to_le_bytes()) ^ crc(&[0, 0]);
        let effect = Effect::of_flips(&Vec::from_iter((0..16).map(flipped)));
        let lever = Lever {
            field: Field { at: 2, len: 2, is_big_endian: false },
            is_from_end: true,
            effect,
        };
        let mut rng = Rng::new(1);
        for len in 2..200 {
            let (mut input, want) =
                (Vec::from_iter((0..len).map(|_| rng.byte())), rng.next() >> 48);
            let have = crc(&input);
            lever.pull(&mut input, [have, want]).unwrap();
            assert_eq!(crc(&input), want);
        }
        assert!(lever.pull(&mut [0], [0, 1]).is_none());
    }
}
