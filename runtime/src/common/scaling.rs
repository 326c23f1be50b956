//! How what a run takes grows as a piece of its input is repeated.

use super::wire::wire;
use std::fmt;

/// A higher power of the repeats is taken for an exponential.
const HIGHEST_DEGREE: f64 = 4.5;
const SHOWN_BYTES: usize = 40;

/// What is measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    Branches,
    Nanoseconds,
    MemoryBytes,
    StackBytes,
}
wire!(
    enum Resource {
        Branches,
        Nanoseconds,
        MemoryBytes,
        StackBytes,
    }
);

/// A number of repeats, and what a run with so many took.
pub type Sample = (u64, u64);

/// The power of the repeats by which the amount grew from one sample to a later one.
pub fn degree(from: Sample, to: Sample) -> f64 {
    (to.1.max(1) as f64 / from.1.max(1) as f64).ln() / (to.0 as f64 / from.0 as f64).ln()
}

/// What led to a failure: repeats of one piece, or of two that nest.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    pub pieces: Vec<Vec<u8>>,
    pub resource: Resource,
    /// Two runs that passed.
    pub from: Sample,
    pub to: Sample,
}
wire!(struct Scaling { pieces, resource, from, to });

impl Scaling {
    /// The power of the repeats by which it grows, unless that is exponentially.
    pub fn degree(&self) -> Option<f64> {
        Some((degree(self.from, self.to) * 10.0).round() / 10.0).filter(|&it| it <= HIGHEST_DEGREE)
    }

    /// What grows, and its unit.
    pub fn names(&self) -> (&'static str, &'static str) {
        match self.resource {
            Resource::Branches => ("work", "branches"),
            Resource::Nanoseconds => ("time", "ns"),
            Resource::MemoryBytes => ("memory", "bytes"),
            Resource::StackBytes => ("stack", "bytes"),
        }
    }
}

impl fmt::Display for Scaling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ((name, unit), Self { from, to, .. }) = (self.names(), self);
        let quoted = |piece: &Vec<u8>| {
            let more = if piece.len() > SHOWN_BYTES { "…" } else { "" };
            format!("b\"{}\"{more}", piece[..piece.len().min(SHOWN_BYTES)].escape_ascii())
        };
        let pieces = Vec::from_iter(self.pieces.iter().map(quoted)).join(" and of ");
        if self.resource == Resource::StackBytes {
            let each = to.1.saturating_sub(from.1) / (to.0 - from.0);
            return write!(f, "the stack grows by {each} bytes with each repeat of {pieces}");
        }
        let law = self.degree().map_or("exponentially".to_owned(), |it| format!("as n^{it:.1}"));
        let shown = |(times, amount): Sample| match self.resource {
            Resource::Nanoseconds => format!("{:.1} ms for n = {times}", amount as f64 / 1e6),
            Resource::MemoryBytes => format!("{} MiB for n = {times}", amount >> 20),
            _ => format!("{amount} {unit} for n = {times}"),
        };
        write!(
            f,
            "the {name} grows {law} with n repeats of {pieces}: {}, and {}",
            shown(*from),
            shown(*to)
        )
    }
}
