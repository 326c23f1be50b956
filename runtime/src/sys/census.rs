//! Counts what a stateful target's steps do, in memory that outlives its workers.

use super::interface::Count;
use super::shared::Words;
use crate::common::timeline::Census;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

/// Names beyond so many are not counted.
const ROWS: usize = 1024;
const PROBES: usize = 32;
/// A row has its key, four counts, and then its name, which may be cut.
const ROW: usize = 32;
const NAME: usize = 5;
/// The counts of the lengths follow the rows.
const LENGTHS: usize = 4097;
const WORDS: usize = ROWS * ROW + LENGTHS;

static CURRENT: AtomicPtr<[AtomicU64; WORDS]> = AtomicPtr::new(std::ptr::null_mut());

/// The counts of one worker after another.
pub struct Table(Words);

impl Table {
    pub fn new() -> std::io::Result<Self> {
        Words::new(WORDS).map(Self)
    }

    pub(super) fn listen(&self) {
        CURRENT.store(self.0.as_ptr().cast_mut().cast(), Relaxed);
    }

    /// What has been counted so far. A kind that no run has listed has no name, and is left out.
    pub fn read(&self) -> Census {
        let (rows, lengths) = self.0.split_at(ROWS * ROW);
        let values = |words: &[AtomicU64]| Vec::from_iter(words.iter().map(|it| it.load(Relaxed)));
        let mut census = Census { lengths: values(lengths), ..Census::default() };
        for row in rows.chunks(ROW).filter(|row| row[NAME].load(Relaxed) != 0).map(values) {
            let name = Vec::from_iter(
                row[NAME..].iter().flat_map(|it| it.to_le_bytes()).take_while(|&it| it != 0),
            );
            let (mut one, found) = (
                Census::default(),
                (String::from_utf8_lossy(&name).into_owned(), row[1..NAME].to_vec()),
            );
            [&mut one.kinds, &mut one.chances, &mut one.goals][(row[0] >> 32) as usize % 3]
                .push(found);
            census.add(one);
        }
        census
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        let _ = CURRENT.compare_exchange(
            self.0.as_ptr().cast_mut().cast(),
            std::ptr::null_mut(),
            Relaxed,
            Relaxed,
        );
    }
}

/// One process writes at a time, and a count that its threads lose does no harm.
pub(super) fn count(count: Count, hash: u32, name: &str) {
    // SAFETY: the pointer is null, or to a mapping that withdraws it before it is unmapped.
    let Some(words) = (unsafe { CURRENT.load(Relaxed).as_ref() }) else { return };
    let add = |word: &AtomicU64| word.store(word.load(Relaxed) + 1, Relaxed);
    if matches!(count, Count::Length) {
        return add(&words[ROWS * ROW + (hash as usize).min(LENGTHS - 1)]);
    }
    let (key, column) = ((count as u64 / 4) << 32 | u64::from(hash), count as usize % 4);
    let mut rows = (0..PROBES).map(|probe| &words[(hash as usize + probe) % ROWS * ROW..][..ROW]);
    let Some(row) = rows.find(|row| [key, 0].contains(&row[0].load(Relaxed))) else { return };
    if row[NAME].load(Relaxed) == 0 {
        row[0].store(key, Relaxed);
        for (word, bytes) in row[NAME..].iter().zip(name.as_bytes().chunks(8)) {
            word.store(
                bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)),
                Relaxed,
            );
        }
    }
    add(&row[1 + column]);
}
