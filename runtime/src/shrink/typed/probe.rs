//! Finds out what each byte means, by changing it and decoding.

use crate::shrink::shrinker::Shrinker;
use crate::shrink::subject::{spliced, PassResult};
use crate::shrink::value::{Token, Value};
use std::mem::discriminant;

/// What a change to one byte does to the value. Tokens are given by their index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Nothing that shows.
    Inert,
    /// It changes one number or character and nothing else.
    Leaf {
        /// The number or character.
        token: usize,
        /// Whether this is the least significant byte of an integer.
        is_lowest: bool,
    },
    /// It changes more, starting at this token.
    Choice(usize),
}

/// The effect of each byte of `bytes`, which must decode to the shrinker's value.
pub fn effects(shrinker: &mut Shrinker, bytes: &[u8]) -> PassResult<Vec<Effect>> {
    let mut effects: Vec<Effect> = Vec::with_capacity(bytes.len());
    for at in 0..bytes.len() {
        // Flags are in the lowest bit and tags in the highest.
        let low = effect_of_flip(shrinker, bytes, at, 1)?;
        let may_be_leaf =
            shrinker.value().has_set() || matches!(effects.last(), Some(Effect::Leaf { .. }));
        effects.push(match low {
            Effect::Inert => effect_of_flip(shrinker, bytes, at, 0x80)?,
            // A small change to a number can have a large effect: it may collide with another in
            // a set, or become a zero that is printed in another way.
            Effect::Choice(_) if may_be_leaf => match effect_of_flip(shrinker, bytes, at, 0x80)? {
                leaf @ Effect::Leaf { .. } => leaf,
                _ => low,
            },
            _ => low,
        });
    }
    Ok(effects)
}

fn effect_of_flip(
    shrinker: &mut Shrinker,
    bytes: &[u8],
    at: usize,
    mask: u8,
) -> PassResult<Effect> {
    let changed = shrinker.decode(&spliced(bytes, at..at + 1, &[bytes[at] ^ mask]))?;
    Ok(changed.map_or(Effect::Inert, |changed| compare(shrinker.value(), &changed, mask)))
}

fn compare(old: &Value, new: &Value, mask: u8) -> Effect {
    if let Some((token, changed)) = changed_leaf(old, new) {
        let step = integer(&old.tokens[token]).zip(integer(&changed));
        let is_lowest = step.is_some_and(|(old, new)| old.abs_diff(new) == mask.into());
        return Effect::Leaf { token, is_lowest };
    }
    match (old.tokens.iter().zip(&new.tokens)).position(|(old, new)| old != new) {
        Some(token) => Effect::Choice(token),
        None => Effect::Inert,
    }
}

/// The value of an integer token. The upper half of `u128` wraps around.
pub fn integer(token: &Token) -> Option<i128> {
    match *token {
        Token::Int(magnitude, false) => Some(magnitude as i128),
        Token::Int(magnitude, true) => Some((magnitude as i128).wrapping_neg()),
        _ => None,
    }
}

/// If the values differ in just one number or character: its index in `old`, and what it became.
pub fn changed_leaf(old: &Value, new: &Value) -> Option<(usize, Token)> {
    if old.tokens.len() != new.tokens.len() {
        return None;
    }
    let differs = |&at: &usize| old.tokens[at] != new.tokens[at];
    let mut gone: Vec<usize> = (0..old.tokens.len()).filter(differs).collect();
    let mut come: Vec<&Token> = gone.iter().map(|&at| &new.tokens[at]).collect();
    if old.has_set() {
        // The change may have moved an entry, and with it those in between.
        gone.retain(|&at| {
            let moved = come.iter().position(|&token| *token == old.tokens[at]);
            moved.map(|moved| come.swap_remove(moved)).is_none()
        });
    }
    let (&[at], &[token]) = (&gone[..], &come[..]) else {
        return None;
    };
    let is_leaf = matches!(token, Token::Int(..) | Token::Float(_) | Token::Char(_));
    let is_same_kind = discriminant(token) == discriminant(&old.tokens[at]);
    (is_leaf && is_same_kind).then(|| (at, token.clone()))
}
