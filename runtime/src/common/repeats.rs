//! Long repetitions in an input, as a piece and a count.

use std::ops::Range;

const LONGEST_PIECE: usize = 128;
/// A repetition is long from so many pieces and so many bytes.
const LEAST_TIMES: usize = 8;
const LEAST_BYTES: usize = 64;

/// Some bytes, and how often they come in a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub piece: Vec<u8>,
    pub times: usize,
}

impl Part {
    pub fn once(bytes: &[u8]) -> Self {
        Self { piece: bytes.to_vec(), times: 1 }
    }

    /// How many bytes it stands for.
    pub fn size(&self) -> usize {
        self.piece.len() * self.times
    }
}

/// An input as its long repetitions and what lies between them.
pub fn fold(bytes: &[u8]) -> Vec<Part> {
    fold_from(bytes, LEAST_BYTES)
}

/// The same, where a repetition of `least` bytes is long.
pub fn fold_from(bytes: &[u8], least: usize) -> Vec<Part> {
    let (mut parts, mut taken, mut at) = (Vec::new(), 0, 0);
    while at < bytes.len() {
        let Some((period, run)) = run_through(&bytes[taken..], at - taken, least) else {
            at += least / 2;
            continue;
        };
        let (start, times) = (taken + run.start, run.len() / period);
        parts.extend((start > taken).then(|| Part::once(&bytes[taken..start])));
        parts.push(Part { piece: bytes[start..start + period].to_vec(), times });
        taken = start + period * times;
        at = taken;
    }
    parts.extend((taken < bytes.len()).then(|| Part::once(&bytes[taken..])));
    parts
}

/// Undoes [`fold`].
pub fn unfold(parts: &[Part]) -> Vec<u8> {
    Vec::from_iter(parts.iter().map(|part| part.piece.repeat(part.times))).concat()
}

/// The period and the extent of the longest repetition that has a whole piece from `at` on.
fn run_through(bytes: &[u8], at: usize, least: usize) -> Option<(usize, Range<usize>)> {
    let mut best: Option<(usize, Range<usize>)> = None;
    for period in 1..=LONGEST_PIECE.min(bytes.len() - at) {
        let recurs = |index: &usize| bytes[*index] == bytes[index + period];
        let end = at + period + (at..bytes.len() - period).take_while(recurs).count();
        let start = at - (0..at).rev().take_while(recurs).count();
        let len = end - start;
        if len >= (LEAST_TIMES * period).max(least)
            && best.as_ref().is_none_or(|it| len > it.1.len())
        {
            best = Some((period, start..end));
            // No piece can hold it.
            if len > 2 * LONGEST_PIECE {
                break;
            }
        }
    }
    best
}

/// For an input that repeats something irregularly, those that start as it does and then repeat one of its
/// frequent pieces. Each is a little shorter than it, and the shortest pieces come first.
pub fn regular_forms(bytes: &[u8]) -> Vec<Vec<Part>> {
    const TAIL: usize = 32;
    const MOST_PIECES: usize = 48;
    let sample = &bytes[..bytes.len().min(16 << 10)];
    let starts = [0, 16, 128, 1024].into_iter().flat_map(|from| from..from + 12);
    let starts = Vec::from_iter(starts.filter(|at| 4 * (at + LONGEST_PIECE) < bytes.len()));
    let mut pieces: Vec<Range<usize>> = Vec::new();
    for len in 1..=LONGEST_PIECE / 4 {
        for &at in &starts {
            let piece = &bytes[at..at + len];
            // A whole unit is followed by the start of the next.
            let is_unit = len == 1 || bytes[at + len] == piece[0];
            let is_known = |it: &Range<usize>| &bytes[it.clone()] == piece && at - it.start < 16;
            let share = || sample.windows(len).filter(|it| *it == piece).count() * len;
            if is_unit && !pieces.iter().any(is_known) && share() * 32 > sample.len() {
                pieces.push(at..at + len);
            }
        }
    }
    let forms = |piece: &Range<usize>| {
        [0, TAIL].map(|tail| {
            let times = (bytes.len() - 1 - piece.start - tail) / piece.len();
            vec![
                Part::once(&bytes[..piece.start]),
                Part { piece: bytes[piece.clone()].to_vec(), times },
                Part::once(&bytes[bytes.len() - tail..]),
            ]
        })
    };
    pieces.iter().take(MOST_PIECES).flat_map(forms).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_repetitions_fold_and_short_ones_stay() {
        let parts = [
            Part::once(b"head aaaa "),
            Part { piece: b"{\"a\":".to_vec(), times: 1000 },
            Part::once(b"1"),
            Part { piece: b"}".to_vec(), times: 64 },
        ];
        assert_eq!(fold(&unfold(&parts)), parts);
        assert_eq!(fold(&[7; 63]), [Part::once(&[7; 63])]);
    }

    #[test]
    fn any_input_unfolds_to_itself_and_its_regular_forms_are_shorter() {
        let mut state = 1_u64;
        let mut below = |bound: u64| {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            ((state >> 33) % bound) as usize
        };
        for _ in 0..100 {
            let part = |_| {
                let piece = (0..below(6)).map(|_| below(3) as u8).collect();
                Part { piece, times: below(100) }
            };
            let bytes = unfold(&Vec::from_iter((0..5).map(part)));
            assert_eq!(unfold(&fold(&bytes)), bytes);
            assert!(regular_forms(&bytes).iter().all(|form| unfold(form).len() < bytes.len()));
        }
    }
}
