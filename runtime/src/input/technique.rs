//! Switches for the guided search's techniques, so that a benchmark can say what each is worth.

/// A part of the guided search that `-without=NAME` turns off.
#[derive(Clone, Copy, Debug)]
pub enum Technique {
    Operands,
    Probing,
    Checksums,
    Words,
    Adaptation,
    Text,
    Fragments,
    Trimming,
    Rarity,
    Paths,
    Breakpoints,
    Sums,
    Descent,
    Lengths,
    Pumping,
    Repeats,
    Steering,
    Failing,
    Excursions,
    Swarm,
}

/// Each technique's name on the command line.
pub const NAMES: [(&str, Technique); 20] = [
    ("operands", Technique::Operands),
    ("probing", Technique::Probing),
    ("checksums", Technique::Checksums),
    ("words", Technique::Words),
    ("adaptation", Technique::Adaptation),
    ("text", Technique::Text),
    ("fragments", Technique::Fragments),
    ("trimming", Technique::Trimming),
    ("rarity", Technique::Rarity),
    ("paths", Technique::Paths),
    ("breakpoints", Technique::Breakpoints),
    ("sums", Technique::Sums),
    ("descent", Technique::Descent),
    ("lengths", Technique::Lengths),
    ("pumping", Technique::Pumping),
    ("repeats", Technique::Repeats),
    ("steering", Technique::Steering),
    ("excursions", Technique::Excursions),
    ("failing", Technique::Failing),
    ("swarm", Technique::Swarm),
];

/// The techniques in use; by default, all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Techniques {
    off: u32,
}

impl Techniques {
    pub fn turn_off(&mut self, technique: Technique) {
        self.off |= 1 << technique as u32;
    }

    pub fn has(self, technique: Technique) -> bool {
        self.off & 1 << technique as u32 == 0
    }
}
