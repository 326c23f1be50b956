//! Other encodings of the current value, found by decoding alone and checked by a single run.

use crate::shrink::bytes::{delete, lower};
use crate::shrink::order::Alphabet;
use crate::shrink::search::descend;
use crate::shrink::shrinker::Shrinker;
use crate::shrink::subject::{spliced, PassResult, Subject};

/// Zeros after the end, so that a value which ran out of input has bytes for all its parts.
pub const PADDING: usize = 24;

/// Accepts any simpler bytes that decode to the shrinker's value.
struct SameValue<'a, 'oracle> {
    shrinker: &'a mut Shrinker<'oracle>,
    bytes: Vec<u8>,
}

impl Subject for SameValue<'_, '_> {
    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn attempt(&mut self, candidate: Vec<u8>) -> PassResult<bool> {
        let kept = Alphabet::Binary.is_simpler(&candidate, &self.bytes)
            && self.shrinker.is_same_value(&candidate)?;
        if kept {
            self.bytes = candidate;
        }
        Ok(kept)
    }

    fn alphabet(&self) -> Alphabet {
        Alphabet::Binary
    }
}

fn reencoded(
    shrinker: &mut Shrinker,
    pass: fn(&mut dyn Subject) -> PassResult,
) -> PassResult<Vec<u8>> {
    let bytes = shrinker.bytes().to_vec();
    let mut same = SameValue { shrinker, bytes };
    pass(&mut same)?;
    Ok(same.bytes)
}

/// Drops the bytes at the end that the value does not need.
pub fn trim(shrinker: &mut Shrinker) -> PassResult {
    let trimmed = reencoded(shrinker, delete::truncate)?;
    shrinker.restate(trimmed).map(drop)
}

/// Moves to the shortest and lowest encoding that can be found.
pub fn tidy(shrinker: &mut Shrinker) -> PassResult {
    let tidied = reencoded(shrinker, |same| loop {
        let length = same.bytes().len();
        delete::truncate(same)?;
        lower::fill_blocks(same)?;
        lower_remainders(same)?;
        delete::delete_blocks(same)?;
        if same.bytes().len() == length {
            return Ok(());
        }
    })?;
    shrinker.restate(tidied).map(drop)
}

/// An entry of a set or map cannot be deleted while a duplicate waits to take its place.
pub fn drop_hidden_entries(shrinker: &mut Shrinker) -> PassResult {
    if shrinker.value().has_set() {
        tidy(shrinker)?;
    }
    Ok(())
}

/// Flags are read from a byte's low bit, tags from its high bits, and lengths modulo something.
fn lower_remainders(same: &mut dyn Subject) -> PassResult {
    const TRAILING_LENGTHS: usize = 2;
    const SMALL_COUNT: u8 = 16;
    let length = same.bytes().len();
    for at in (0..length).rev() {
        descend(same.bytes()[at].into(), &mut |byte| same.replace(at..at + 1, &[byte as u8]))?;
        let most = if at + TRAILING_LENGTHS >= length { u8::MAX } else { SMALL_COUNT };
        for byte in 0..same.bytes()[at].min(most) {
            same.replace(at..at + 1, &[byte])?;
        }
    }
    Ok(())
}

/// The current input, trimmed and then padded with zeros, if that leaves its value alone.
pub fn padded(shrinker: &mut Shrinker) -> PassResult<Vec<u8>> {
    const WIDEST: usize = 8;
    let trimmed = reencoded(shrinker, delete::truncate)?;
    let mut attempts = vec![trimmed.clone()];
    // A big-endian integer that was cut short needs its zeros in front.
    for present in 1..WIDEST.min(trimmed.len() + 1) {
        let at = trimmed.len() - present;
        let missing = 1..=WIDEST - present;
        attempts.extend(missing.map(|zeros| spliced(&trimmed, at..at, &[0; WIDEST][..zeros])));
    }
    for mut bytes in attempts {
        bytes.extend([0; PADDING]);
        if shrinker.is_same_value(&bytes)? {
            return Ok(bytes);
        }
    }
    Ok(trimmed)
}
