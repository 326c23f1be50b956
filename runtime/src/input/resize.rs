//! Gives an input another length and keeps most of its path, for errors that only some lengths have.

use crate::base::rng::Rng;

/// Every length up to this is tried, which covers the blocks of any vector code.
const SHORT: usize = 160;
/// Longer ones lie around the powers of two, up to this.
const LONGEST: usize = 4096;

/// Cuts an input, or repeats a little of it in place. Either the whole or the repeats get a chosen length.
pub fn resize(input: &mut Vec<u8>, max_len: usize, rng: &mut Rng) {
    let chosen = match rng.below(4) {
        0 => (LONGEST >> rng.below(6)) + 2 - rng.below(5),
        1 => rng.below(SHORT + 1),
        _ => rng.below(SHORT / 4),
    };
    let len = if rng.one_in(2) { chosen } else { input.len() + chosen }.min(max_len);
    // What a target reads from either end then stays in its place.
    let at = if rng.one_in(3) { input.len() } else { rng.below(input.len() + 1) };
    match len.checked_sub(input.len()) {
        Some(more) => {
            let piece = &input[at.saturating_sub(1 + rng.skewed(8) * rng.below(2))..at];
            let piece = if piece.is_empty() {
                vec![*input.first().unwrap_or(&b'a')]
            } else {
                piece.to_vec()
            };
            input.splice(at..at, piece.into_iter().cycle().take(more));
        }
        None => _ = input.drain(at.min(len)..at.min(len) + input.len() - len),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn every_short_length_comes_and_none_past_the_limit_and_no_new_byte() {
        let (mut rng, mut lengths) = (Rng::new(1), BTreeSet::new());
        for _ in 0..20_000 {
            let mut input = b"key=\"value\"".to_vec();
            resize(&mut input, 1025, &mut rng);
            assert!(input.iter().all(|byte| b"key=\"value".contains(byte)));
            lengths.insert(input.len());
        }
        assert!((0..=SHORT).chain([255, 256, 257]).all(|len| lengths.contains(&len)));
        assert_eq!(lengths.last(), Some(&1025));
    }
}
