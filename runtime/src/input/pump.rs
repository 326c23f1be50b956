//! An input with a piece that can be repeated any number of times, or with two that nest.

use super::edit::occurrences;
use crate::base::rng::Rng;
use crate::common::scaling::{Resource, Sample, Scaling};
use crate::common::wire::wire;

const BRACKETS: [[u8; 2]; 4] = [*b"()", *b"[]", *b"{}", *b"<>"];
const LONGEST_PIECE: usize = 64;

/// The parts of such an input, and what repeating has shown so far.
#[derive(Clone)]
pub struct Pump {
    /// Every second one is repeated.
    parts: Vec<Vec<u8>>,
    /// How often the pieces were repeated in the last run that passed.
    pub times: u64,
    /// The stack, if each repeat deepens that.
    pub depth: Option<Scaling>,
    /// The branches, if they grow faster than the repeats.
    pub work: Option<Scaling>,
}
wire!(struct Pump { parts, times, depth, work });

impl Pump {
    /// Cuts an input at random, and a text between its characters.
    pub fn of(input: &[u8], rng: &mut Rng) -> Option<Self> {
        let text = std::str::from_utf8(input).ok();
        let cut = |at: usize| {
            (at..input.len())
                .find(|&at| text.is_none_or(|it| it.is_char_boundary(at)))
                .unwrap_or(input.len())
        };
        let piece_from = |start: usize, rng: &mut Rng| {
            // What has been repeated once already ends where its start comes again.
            let head = input.get(start..start + 1 + rng.below(2)).unwrap_or_default();
            let period = input.get(start + 1..).and_then(|rest| occurrences(rest, head).next());
            let period = period.filter(|&it| it < LONGEST_PIECE && rng.one_in(2));
            start..cut(start + 1 + period.unwrap_or_else(|| rng.skewed(LONGEST_PIECE / 2)))
        };
        let first = piece_from(cut(rng.below(input.len())), rng);
        let (piece, rest) = (&input[first.clone()], &input[first.end..]);
        let mut parts = vec![input[..first.start].to_vec(), piece.to_vec(), rest.to_vec()];
        let closers = closers(piece);
        if !closers.is_empty() && rng.one_in(2) {
            let at = occurrences(rest, &closers[..1]).next().unwrap_or(rest.len());
            let after = rest[at..].strip_prefix(&closers[..]).unwrap_or(&rest[at..]).to_vec();
            parts[2].truncate(at);
            parts.extend([closers, after]);
        } else if !rest.is_empty() && rng.one_in(4) {
            let second = piece_from(cut(first.end + rng.below(rest.len())), rng);
            parts[2].truncate(second.start - first.end);
            parts.extend([input[second.clone()].to_vec(), input[second.end..].to_vec()]);
        }
        parts.iter().skip(1).step_by(2).all(|piece| !piece.is_empty()).then_some(Self {
            parts,
            times: 1,
            depth: None,
            work: None,
        })
    }

    /// Others that lack its second piece, all of one part, or a character of a piece.
    pub fn simpler(&self) -> Vec<Self> {
        let without = |index: usize, range: std::ops::Range<usize>| {
            let mut parts = self.parts.clone();
            parts[index].drain(range);
            parts
        };
        let mut all = Vec::new();
        if let [before, piece, after @ .., _, _] = &self.parts[..] {
            all.extend(
                after.first().map(|after| vec![before.clone(), piece.clone(), after.clone()]),
            );
        }
        for (index, part) in self.parts.iter().enumerate().filter(|it| !it.1.is_empty()) {
            let text = std::str::from_utf8(part).ok();
            let cuts = Vec::from_iter(
                (0..=part.len()).filter(|&at| text.is_none_or(|it| it.is_char_boundary(at))),
            );
            match index % 2 {
                0 => all.push(without(index, 0..part.len())),
                _ if cuts.len() > 2 => {
                    all.extend(cuts.windows(2).map(|cut| without(index, cut[0]..cut[1])))
                }
                _ => {}
            }
        }
        all.into_iter().map(|parts| Self { parts, times: 1, depth: None, work: None }).collect()
    }

    fn pieces(&self) -> impl Iterator<Item = &Vec<u8>> {
        self.parts.iter().skip(1).step_by(2)
    }

    /// The input with so many of each piece.
    pub fn input(&self, times: u64) -> Vec<u8> {
        let parts = self.parts.iter().zip([1, times as usize].into_iter().cycle());
        parts.fold(Vec::new(), |mut input, (part, times)| {
            input.append(&mut part.repeat(times));
            input
        })
    }

    /// The most repeats that fit in a length.
    pub fn most_times(&self, len: usize) -> u64 {
        let fixed: usize = self.parts.iter().step_by(2).map(Vec::len).sum();
        (len.saturating_sub(fixed) / self.pieces().map(Vec::len).sum::<usize>()) as u64
    }

    /// Whether counting has shown that it may lead to a failure.
    pub fn is_suspect(&self) -> bool {
        self.depth.is_some() || self.work.is_some()
    }

    pub fn scaling(&self, resource: Resource, from: Sample, to: Sample) -> Scaling {
        Scaling { pieces: self.pieces().cloned().collect(), resource, from, to }
    }
}

/// What closes the brackets that a piece leaves open.
fn closers(piece: &[u8]) -> Vec<u8> {
    let mut open = Vec::new();
    for byte in piece {
        match BRACKETS.iter().find(|pair| pair[0] == *byte) {
            Some(pair) => open.push(pair[1]),
            None => _ = open.pop_if(|closer| closer == byte),
        }
    }
    open.reverse();
    open
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_valid_and_within_its_length_and_brackets_come_to_nest() {
        let (mut rng, mut inputs) = (Rng::new(1), Vec::new());
        for pump in (0..2000).filter_map(|_| Pump::of("é={a:[1]}€".as_bytes(), &mut rng)) {
            let most = pump.most_times(200);
            assert!(pump.input(most).len() <= 200 && pump.input(most + 1).len() > 200);
            let len = |it: &Pump| it.input(1).len();
            assert!(pump.simpler().iter().all(|it| len(it) < len(&pump) && it.most_times(200) > 0));
            inputs.push(String::from_utf8(pump.input(3)).unwrap());
        }
        assert!(inputs.contains(&"é={a:[{a:[{a:[1]}]}]}€".to_owned()));
        assert!(Pump::of(b"", &mut rng).is_none());
    }
}
