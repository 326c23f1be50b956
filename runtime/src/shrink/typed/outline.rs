//! An input cut into one piece for each token of its value, so that edits to the value's tree
//! become edits to a list.

use super::encoding::PADDING;
use super::probe::Effect;
use crate::shrink::shrinker::Shrinker;
use crate::shrink::subject::PassResult;
use crate::shrink::value::{Token, Value};
use std::ops::Range;

/// The bytes that make one token.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    /// The flags, tags and digits. An element's first piece starts with its continue byte.
    pub bytes: Vec<u8>,
    /// The contents of a string, which follow `bytes`.
    pub text: Option<Vec<u8>>,
    /// Whether the string's length is stored at the end of the input.
    is_counted: bool,
    /// Where `bytes` were in the input that was cut.
    origin: usize,
}

impl Piece {
    /// A piece that is not a string.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    /// Which of `bytes` was at offset `at` of the input that was cut.
    pub fn index_of(&self, at: usize) -> Option<usize> {
        at.checked_sub(self.origin).filter(|&index| index < self.bytes.len())
    }
}

/// The pieces of an input, in the order of its value's tokens.
#[derive(Clone, Debug)]
pub struct Outline {
    /// One for each token.
    pub pieces: Vec<Piece>,
    padding: usize,
}

impl Outline {
    /// Cuts `bytes`, if the pieces can be put back together into the shrinker's value.
    pub fn cut(
        shrinker: &mut Shrinker,
        bytes: &[u8],
        effects: &[Effect],
    ) -> PassResult<Option<Self>> {
        let texts = shrinker.value().texts().count();
        let widest = if bytes.len() > 256 { 2 } else { 1 };
        // The last string may take the rest of the input, and then it has no length.
        let mut counts = vec![texts, texts.saturating_sub(1), 0];
        counts.dedup();
        let mut best: Option<Self> = None;
        for counted in counts {
            for tail in (0..=bytes.len().min(widest * counted)).rev() {
                let pieces =
                    pieces(shrinker.value(), bytes, &effects[..bytes.len() - tail], counted);
                let mut outline = Self { pieces, padding: 0 };
                for padding in [PADDING, 0] {
                    outline.padding = padding;
                    let is_better =
                        best.as_ref().map(Self::placed_texts) < Some(outline.placed_texts());
                    if is_better && shrinker.is_same_value(&outline.render())? {
                        best = Some(outline.clone());
                    }
                }
            }
        }
        Ok(best)
    }

    /// How many strings have their contents in a piece of their own.
    pub fn placed_texts(&self) -> usize {
        self.pieces.iter().filter(|piece| piece.text.is_some()).count()
    }

    /// The input that these pieces make.
    pub fn render(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut counted = Vec::new();
        for piece in &self.pieces {
            bytes.extend(&piece.bytes);
            if let Some(text) = &piece.text {
                counted.extend(piece.is_counted.then_some((bytes.len(), text.len())));
                bytes.extend(text);
            }
        }
        bytes.resize(bytes.len() + self.padding, 0);
        // `arbitrary` takes each length from the end, in as many bytes as what is left calls for.
        for (start, length) in counted.into_iter().rev() {
            if bytes.len() - start > usize::from(u8::MAX) {
                bytes.push((length >> 8) as u8);
            }
            bytes.push(length as u8);
        }
        bytes
    }

    /// A copy with the pieces in `range` replaced.
    pub fn spliced(&self, range: Range<usize>, with: &[Piece]) -> Self {
        Self {
            pieces: [&self.pieces[..range.start], with, &self.pieces[range.end..]].concat(),
            padding: self.padding,
        }
    }

    /// The same cuts through `bytes`, a copy of the input that was cut with some numbers changed.
    pub fn refilled(&self, bytes: &[u8]) -> Self {
        let mut outline = self.clone();
        for piece in &mut outline.pieces {
            let length = piece.bytes.len();
            piece.bytes.copy_from_slice(&bytes[piece.origin..][..length]);
        }
        outline
    }

    /// Attempts these pieces, if they decode to as many tokens as they stand for.
    pub fn attempt(&self, shrinker: &mut Shrinker) -> PassResult<bool> {
        shrinker.attempt_if(self.render(), &|value| value.tokens.len() == self.pieces.len())
    }
}

/// Cuts the start of `bytes` that `effects` covers. The first `counted` strings have a length.
fn pieces(value: &Value, bytes: &[u8], effects: &[Effect], mut counted: usize) -> Vec<Piece> {
    let mut pieces = vec![Piece::default(); value.tokens.len()];
    for (at, owner) in owners(value, effects).into_iter().enumerate() {
        let piece = &mut pieces[owner];
        piece.origin = at - piece.bytes.len();
        piece.bytes.push(bytes[at]);
    }
    for (piece, token) in pieces.iter_mut().zip(&value.tokens) {
        let Token::Text(text) = token else { continue };
        if piece.bytes.ends_with(text.as_bytes()) {
            piece.text = Some(piece.bytes.split_off(piece.bytes.len() - text.len()));
            piece.is_counted = counted > 0;
            counted = counted.saturating_sub(1);
        }
    }
    pieces
}

/// The token that each byte belongs to, never decreasing, up to the last byte with an effect.
fn owners(value: &Value, effects: &[Effect]) -> Vec<usize> {
    let affected: Vec<Option<usize>> = (effects.iter())
        .map(|effect| match *effect {
            Effect::Inert => None,
            Effect::Leaf { token, .. } | Effect::Choice(token) => Some(token),
        })
        .collect();
    let mut owners: Vec<usize> = Vec::new();
    for (at, next) in longest_ascent(&affected) {
        // A byte out of order is a count, which shows only at the end of its list.
        for stray in &affected[owners.len()..at] {
            let previous = owners.last().copied().unwrap_or(0);
            let after_text = usize::from(matches!(value.tokens[previous], Token::Text(_)));
            let list = stray.map_or(next, |token| value.parent(token));
            owners.push(list.max(previous + after_text).min(next));
        }
        owners.push(next);
    }
    if let Some(last) = affected[owners.len()..].iter().rposition(Option::is_some) {
        owners.resize(owners.len() + last + 1, value.tokens.len() - 1);
    }
    owners
}

/// A longest subsequence that never decreases, as offsets with their items.
fn longest_ascent(items: &[Option<usize>]) -> Vec<(usize, usize)> {
    let mut ends: Vec<(usize, usize)> = Vec::new();
    let mut previous = vec![None; items.len()];
    for (at, item) in items.iter().enumerate() {
        let Some(item) = *item else { continue };
        let length = ends.partition_point(|&(_, end)| end <= item);
        previous[at] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = (at, item),
            None => ends.push((at, item)),
        }
    }
    let mut ascent: Vec<_> = std::iter::successors(ends.pop(), |&(at, _)| previous[at]).collect();
    ascent.reverse();
    ascent
}
