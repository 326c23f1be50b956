//! What a pass works on.

use super::order::Alphabet;
use std::ops::Range;

/// Why a pass must end early.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interruption {
    /// Time is up, or the user interrupted.
    Stopped,
    /// This pass has used its share of attempts.
    Spent,
}

/// The result of anything that makes attempts.
pub type PassResult<T = ()> = Result<T, Interruption>;

/// A string of bytes that only ever gets simpler: a whole input, or a text inside one.
pub trait Subject {
    /// The best so far.
    fn bytes(&self) -> &[u8];

    /// Makes `candidate` the best if it is simpler and as good, and tells whether it did.
    fn attempt(&mut self, candidate: Vec<u8>) -> PassResult<bool>;

    /// Which bytes count as plain.
    fn alphabet(&self) -> Alphabet;

    /// The pairs of integers that the best input makes the target compare.
    fn comparisons(&mut self) -> Vec<(u64, u64)> {
        Vec::new()
    }

    /// Attempts the best with `range` replaced.
    fn replace(&mut self, range: Range<usize>, with: &[u8]) -> PassResult<bool> {
        if range.end > self.bytes().len() {
            return Ok(false);
        }
        self.attempt(spliced(self.bytes(), range, with))
    }

    /// Attempts the best without `range`.
    fn delete(&mut self, range: Range<usize>) -> PassResult<bool> {
        self.replace(range, &[])
    }
}

/// A copy of `bytes` with `range` replaced.
pub fn spliced(bytes: &[u8], range: Range<usize>, with: &[u8]) -> Vec<u8> {
    [&bytes[..range.start], with, &bytes[range.end..]].concat()
}

/// A pass that needs nothing but bytes.
pub type Pass = fn(&mut dyn Subject) -> PassResult;

/// Runs `pass` until it ends or has made `patience` fruitless attempts in a row.
pub fn with_patience(subject: &mut dyn Subject, patience: usize, pass: Pass) -> PassResult {
    let mut limited = Limited { subject, patience, misses: 0 };
    match pass(&mut limited) {
        Err(Interruption::Spent) => Ok(()),
        outcome => outcome,
    }
}

struct Limited<'a> {
    subject: &'a mut dyn Subject,
    patience: usize,
    misses: usize,
}

impl Subject for Limited<'_> {
    fn bytes(&self) -> &[u8] {
        self.subject.bytes()
    }

    fn attempt(&mut self, candidate: Vec<u8>) -> PassResult<bool> {
        if self.misses >= self.patience {
            return Err(Interruption::Spent);
        }
        let kept = self.subject.attempt(candidate)?;
        self.misses = if kept { 0 } else { self.misses + 1 };
        Ok(kept)
    }

    fn alphabet(&self) -> Alphabet {
        self.subject.alphabet()
    }

    fn comparisons(&mut self) -> Vec<(u64, u64)> {
        self.subject.comparisons()
    }
}
