//! Sums up what the inputs of a corpus reached and compared.

use crate::base::units::counted;
use crate::base::Outcome;
use crate::common::branch::{Branch, Test};
use crate::common::events::Event;
use crate::launch::{Job, Launcher};
use anyhow::{ensure, Result};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The values that one comparison had.
#[derive(Clone, Debug, PartialEq)]
pub enum Sides {
    Numbers([u64; 2]),
    /// The value of a `match`.
    Subject(u64),
    Texts([Vec<u8>; 2]),
}

impl Sides {
    /// How far they are from equal, which is 0.
    pub fn gap(&self) -> u64 {
        match self {
            Self::Numbers([a, b]) => a.abs_diff(*b),
            Self::Subject(_) => 1,
            Self::Texts([a, b]) => {
                (a.len().max(b.len()) - a.iter().zip(b).filter(|it| it.0 == it.1).count()) as u64
            }
        }
    }

    fn differences(&self, other: &Self) -> [bool; 2] {
        match (self, other) {
            (Self::Numbers(a), Self::Numbers(b)) => [a[0] != b[0], a[1] != b[1]],
            (Self::Texts(a), Self::Texts(b)) => [a[0] != b[0], a[1] != b[1]],
            _ => [self != other, false],
        }
    }
}

/// One comparison in the binary, over all inputs.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// How many inputs made it.
    pub inputs: u64,
    /// The sides that came nearest to each other.
    pub nearest: Sides,
    /// Whether each side has had several values.
    pub varies: [bool; 2],
    last_input: u64,
}

/// What the inputs that passed did in one binary.
#[derive(Default)]
pub struct Tally {
    pub inputs: u64,
    /// The address of each edge, and how many inputs took it.
    pub edges: Vec<(usize, u64)>,
    /// By an address within the call of its hook.
    pub comparisons: BTreeMap<usize, Comparison>,
}

impl Tally {
    /// Runs these files and those in these folders.
    pub fn add(&mut self, launcher: &Launcher, paths: &[PathBuf]) -> Result<()> {
        let outcome = launcher.run(Job::Trace { paths }, |event| match event {
            Event::Blocks { offsets } if self.edges.is_empty() => {
                self.edges = offsets.into_iter().map(|offset| (offset as usize, 0)).collect()
            }
            Event::Traced { edges, numbers, texts } => {
                self.inputs += 1;
                if self.inputs.is_multiple_of(100) {
                    launcher
                        .status_line()
                        .show(format!("tracing: {} so far", counted(self.inputs, "input")));
                }
                for edge in edges {
                    self.edges.get_mut(edge as usize).into_iter().for_each(|it| it.1 += 1);
                }
                for Branch { site, test, sides, .. } in numbers {
                    self.note(
                        site,
                        if test == Test::Match {
                            Sides::Subject(sides[0])
                        } else {
                            Sides::Numbers(sides)
                        },
                    );
                }
                texts
                    .into_iter()
                    .for_each(|it| self.note(it.site, Sides::Texts([it.first, it.second])));
            }
            _ => {}
        })?;
        ensure!(outcome != Outcome::Interrupted, "interrupted");
        Ok(())
    }

    fn note(&mut self, site: u32, sides: Sides) {
        let first =
            || Comparison { inputs: 0, nearest: sides.clone(), varies: [false; 2], last_input: 0 };
        let it = self.comparisons.entry(site.saturating_sub(1) as usize).or_insert_with(first);
        it.inputs += u64::from(std::mem::replace(&mut it.last_input, self.inputs) != self.inputs);
        let differences = it.nearest.differences(&sides);
        it.varies = [0, 1].map(|side| it.varies[side] || differences[side]);
        if sides.gap() < it.nearest.gap() {
            it.nearest = sides;
        }
    }
}
