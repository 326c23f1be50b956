//! The search. It knows a [`Host`], and nothing of processes or files.

mod aim;
mod checksums;
mod classic;
mod descent;
mod evaluator;
mod excursion;
mod form;
mod guided;
mod hidden;
mod intake;
mod lengths;
mod mutator;
mod parent;
mod path_tier;
mod probe;
mod pumping;
mod schedule;
mod scheduler;
mod solver;
mod stability;
mod state;
mod t_norm;
#[cfg(test)]
mod tests;

pub use t_norm::TNorm;

use crate::host::{Capabilities, Host};
use crate::input::technique::Techniques;

/// The longest input, unless the user, a stored input or the target asks for more.
const USUAL_MAX_LEN: usize = 4096;

/// The longest input that the target or a stored input can ask for, without `-max_len`.
const ASKED_MAX_LEN: usize = 1 << 20;

/// How to search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    Guided,
    Classic,
}

/// What the user has chosen about a search.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub strategy: Strategy,
    pub t_norm: TNorm,
    pub confidence: f64,
    pub techniques: Techniques,
    pub max_len: Option<usize>,
    /// Whether each input is made ASCII on its way to the target.
    pub only_ascii: bool,
    /// After this many runs the corpus stays as it is, so that a benchmark can check the estimate.
    pub freeze_after: Option<u64>,
}

impl Tuning {
    /// The length that no input may pass.
    pub fn hard_max_len(&self) -> usize {
        self.max_len.unwrap_or(ASKED_MAX_LEN)
    }
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            strategy: Strategy::Guided,
            t_norm: TNorm::Min,
            confidence: 0.9,
            techniques: Techniques::default(),
            max_len: None,
            only_ascii: false,
            freeze_after: None,
        }
    }
}

/// One worker's part of a search.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub tuning: Tuning,
    pub target: Capabilities,
    /// Those of the user's dictionaries.
    pub words: &'a [Vec<u8>],
    /// How near each edge is to the code that has changed, if any has.
    pub aim: &'a [u8],
    pub memory_limit: Option<u64>,
    pub seed: u64,
    pub runs: Option<u64>,
    /// Whether its runs of the stored inputs are the ones that count.
    pub is_first: bool,
}

/// Searches until the host makes no more runs.
pub fn search(host: &mut dyn Host, task: &Task) {
    match task.tuning.strategy {
        Strategy::Guided => guided::search(host, task),
        Strategy::Classic => classic::search(host, task),
    }
}
