//! The inputs that the search keeps for their coverage.

/// One kept input.
pub struct Entry {
    pub input: Box<[u8]>,
    /// The cost of one run, in about the time of one branch.
    pub cost: u64,
    pub ancestors: u32,
    /// How many mutants have been made of it.
    pub mutants: u64,
}

/// The kept inputs, oldest first.
#[derive(Default)]
pub struct Corpus {
    pub entries: Vec<Entry>,
    pub bytes: usize,
    text_entries: usize,
}

impl Corpus {
    pub fn add(&mut self, entry: Entry) -> usize {
        self.bytes += entry.input.len();
        self.text_entries += usize::from(std::str::from_utf8(&entry.input).is_ok());
        self.entries.push(entry);
        self.entries.len() - 1
    }

    /// The share of entries that are valid UTF-8. Trimming leaves a text target no other kind.
    pub fn text_share(&self) -> f64 {
        self.text_entries as f64 / (self.entries.len() + 2) as f64
    }
}
