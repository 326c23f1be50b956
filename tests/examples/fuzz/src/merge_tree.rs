//! A log-structured merge tree.

use std::collections::BTreeMap;

/// A level that has this many runs is merged into one run of the next.
const FAN_OUT: usize = 3;

/// `None` is a tombstone, which hides the key's older values.
type Run = BTreeMap<u8, Option<u32>>;

#[derive(Default)]
pub struct Store {
    memory: Run,
    /// The newest level first, and each level's newest run last.
    levels: [Vec<Run>; 3],
}

impl Store {
    pub fn set(&mut self, key: u8, value: u32) {
        self.memory.insert(key, Some(value));
    }

    pub fn delete(&mut self, key: u8) {
        self.memory.insert(key, None);
    }

    pub fn get(&self, key: u8) -> Option<u32> {
        let stored = self.levels.iter().flat_map(|runs| runs.iter().rev());
        *[&self.memory].into_iter().chain(stored).find_map(|run| run.get(&key))?
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn flush(&mut self) {
        if !self.memory.is_empty() {
            self.levels[0].push(std::mem::take(&mut self.memory));
        }
        for level in 0..2 {
            if self.levels[level].len() == FAN_OUT {
                let mut merged: Run = self.levels[level].drain(..).flatten().collect();
                // The fault: the last level's older runs still need the tombstones.
                if level == 1 {
                    merged.retain(|_, value| value.is_some());
                }
                self.levels[level + 1].push(merged);
            }
        }
    }
}
