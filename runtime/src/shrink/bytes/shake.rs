//! The last resort: a deletion together with a few arbitrary edits.

use crate::base::hash::fingerprint;
use crate::shrink::subject::{PassResult, Subject};

/// Longer inputs have too many edits for a thousand or so to hit one that helps.
const LONGEST: usize = 1024;

/// Tries shorter inputs that no single rule would propose. The input itself is the seed.
pub fn shake(subject: &mut dyn Subject) -> PassResult {
    let before = subject.bytes().to_vec();
    if !(2..=LONGEST).contains(&before.len()) {
        return Ok(());
    }
    let detail = before.chunk_by(|a, b| a == b).count();
    let mut dice = Dice(fingerprint(&before));
    for _ in 0..(detail * 60).min(1500) {
        let mut candidate = before.clone();
        let reach = 1 << dice.below(5);
        let size = 1 + dice.below(reach.min(before.len() - 1));
        let at = dice.below(before.len() - size + 1);
        candidate.drain(at..at + size);
        for _ in 0..=dice.below(2) {
            edit(&mut candidate, &before, size, &mut dice);
        }
        if subject.attempt(candidate)? {
            break;
        }
    }
    Ok(())
}

fn edit(candidate: &mut Vec<u8>, before: &[u8], deleted: usize, dice: &mut Dice) {
    let at = dice.below(candidate.len());
    let room = candidate.len() - at;
    match dice.below(8) {
        0 => candidate[at] = dice.below(256) as u8,
        1 => candidate[at] ^= 1 << dice.below(8),
        2 => candidate[at] = candidate[at].wrapping_sub(deleted as u8),
        3 => candidate[at] = before[dice.below(before.len())],
        4 => {
            let size = 1 + dice.below(room);
            let from = dice.below(before.len() - size);
            candidate[at..at + size].copy_from_slice(&before[from..from + size]);
        }
        5 => {
            let size = 1 + dice.below(room);
            candidate[at..at + size].rotate_left(dice.below(size));
        }
        6 => drop(candidate.drain(at..at + dice.below(room.min(8)))),
        _ => candidate[at] = dice.below(16) as u8,
    }
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = fingerprint(&self.0);
        (self.0 % limit as u64) as usize
    }
}
