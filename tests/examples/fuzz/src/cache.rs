//! A map with a cache in front of it.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Store {
    disk: BTreeMap<u8, u32>,
    cache: BTreeMap<u8, u32>,
}

impl Store {
    pub fn set(&mut self, key: u8, value: u32) {
        self.disk.insert(key, value);
        self.cache.remove(&key);
    }

    pub fn get(&mut self, key: u8) -> Option<u32> {
        let value = *self.cache.get(&key).or(self.disk.get(&key))?;
        self.cache.insert(key, value);
        Some(value)
    }

    /// The fault: the cache keeps its copy.
    pub fn delete(&mut self, key: u8) {
        self.disk.remove(&key);
    }
}
