//! Failing inputs to start from: some as a fuzzer finds them, and some long and noisy.

use super::subject::Subject;
use crate::files;
use anyhow::{bail, Result};

/// A seeded source of random numbers.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (self.0 >> 33) as usize % limit
    }

    pub fn noise(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.below(256) as u8).collect()
    }
}

/// `wanted` different failing inputs. They are kept, so that a later run need not find them again.
pub fn failing(subject: &Subject, wanted: usize) -> Result<Vec<Vec<u8>>> {
    let mut starts: Vec<Vec<u8>> = Vec::new();
    while starts.len() < wanted {
        let file = subject.starts_folder().join(starts.len().to_string());
        if !file.exists() {
            files::refresh(&file, &find_another(subject, &starts)?)?;
        }
        starts.push(files::read(&file)?);
    }
    Ok(starts)
}

fn find_another(subject: &Subject, known: &[Vec<u8>]) -> Result<Vec<u8>> {
    const ATTEMPTS: usize = 50;
    for attempt in 0..ATTEMPTS {
        let seed = 1 + known.len() * ATTEMPTS + attempt;
        let Some(mut input) = subject.fuzz(seed)? else { continue };
        // `twobugs` is to start from its first panic, which takes sixteen bytes.
        if subject.name == "twobugs" && input.len() < 16 {
            input.extend(Dice(seed as u64).noise(16));
        }
        if known.len() % 2 == 1 || known.contains(&input) {
            input = inflate(subject, input, &mut Dice(seed as u64))?;
        }
        if !known.contains(&input) {
            return Ok(input);
        }
    }
    bail!("no new failing input for {} in {ATTEMPTS} searches", subject.name)
}

/// Makes random insertions and changes, and keeps those that leave the failure as it is.
fn inflate(subject: &Subject, mut input: Vec<u8>, dice: &mut Dice) -> Result<Vec<u8>> {
    const EDITS: usize = 24;
    let failure = subject.failure(&input)?;
    for _ in 0..EDITS {
        let at = dice.below(input.len() + 1);
        let (reach, odd) = (1 << dice.below(9), dice.below(2) as u8);
        let length = 1 + dice.below(reach);
        // An odd byte makes a sequence go on.
        let noise = dice.noise(length).into_iter().map(|byte| byte | odd);
        let replaced = if dice.below(3) == 0 { length.min(input.len() - at) } else { 0 };
        let mut edited = input.clone();
        edited.splice(at..at + replaced, noise);
        if subject.failure(&edited)? == failure {
            input = edited;
        }
    }
    Ok(input)
}
