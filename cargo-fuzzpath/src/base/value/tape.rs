//! An input under construction, laid out as `arbitrary` reads one: values from the front, and the
//! lengths of strings and slices from the back.

/// The bytes chosen so far, with room between the two ends for those that are yet to be.
#[derive(Clone, Default)]
pub struct Tape {
    front: Vec<u8>,
    /// In the order in which they are read, each with how much of the front has been read by then.
    lengths: Vec<(usize, usize)>,
    /// What the front holds where nothing was written.
    pub filler: u8,
    /// How many of those follow the front.
    pub room: usize,
    /// How many zeros follow them, for the lengths that were not written.
    pub zeros: usize,
}

impl Tape {
    /// One with nothing written.
    pub fn blank(filler: u8, room: usize, zeros: usize) -> Self {
        Self { filler, room, zeros, ..Self::default() }
    }

    /// The byte at a place of the front.
    pub fn get(&self, at: usize) -> u8 {
        self.front.get(at).copied().unwrap_or(self.filler)
    }

    /// Writes over a part of the front.
    pub fn write(&mut self, at: usize, bytes: &[u8]) {
        self.front.resize(self.front.len().max(at + bytes.len()), self.filler);
        self.front[at..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Adds a length that is read when the front has been read up to `at`.
    pub fn push_length(&mut self, at: usize, length: usize) {
        self.write(at, &[]);
        self.lengths.push((at, length));
    }

    /// Leaves nothing to read after this much of the front.
    pub fn end(&mut self, at: usize) {
        self.front.resize(at, self.filler);
        (self.room, self.zeros) = (0, 0);
    }

    /// The input.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = self.front.clone();
        bytes.resize(bytes.len() + self.room, self.filler);
        bytes.resize(bytes.len() + self.zeros, 0);
        for &(at, length) in self.lengths.iter().rev() {
            // A length is as wide as it takes to count what is left.
            let width = match bytes.len().saturating_sub(at) {
                0..=0xff => 1,
                0x100..=0xffff => 2,
                _ => 4,
            };
            bytes.extend(&(length as u64).to_be_bytes()[8 - width..]);
        }
        bytes
    }
}
