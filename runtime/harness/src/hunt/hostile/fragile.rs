use super::fuse::callback;

/// An element that owns memory, and whose methods may panic.
#[derive(Debug, Eq)]
pub struct Fragile(Box<u8>);

impl Fragile {
    /// One that compares as this number does.
    pub fn new(value: u8) -> Self {
        Self(std::hint::black_box(Box::new(value)))
    }

    fn get(&self) -> u8 {
        callback();
        std::hint::black_box(*self.0)
    }
}

impl Drop for Fragile {
    fn drop(&mut self) {
        self.get();
    }
}

impl Clone for Fragile {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl Default for Fragile {
    fn default() -> Self {
        callback();
        Self::new(0)
    }
}

impl PartialEq for Fragile {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl PartialOrd for Fragile {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Fragile {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.get().cmp(&other.0)
    }
}

impl std::hash::Hash for Fragile {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u8(self.get());
    }
}
