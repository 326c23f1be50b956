//! The classic algorithm: keep a list of inputs with different paths, and change one byte a run.

use super::evaluator::Evaluator;
use super::{Task, USUAL_MAX_LEN};
use crate::base::hash::Seen;
use crate::base::rng::Rng;
use crate::executor::{Halt, Observe};
use crate::host::{Figure, Host, Notice};
use crate::sys::trace::Tracing;
use std::convert::Infallible;

/// The list's memory bound, unless a quarter of the memory limit is less.
const MAX_LIST_BYTES: u64 = 256 << 20;
/// What an input costs beyond its bytes: its path's hash, in a table that may be half empty.
const OVERHEAD: usize = 32;

/// Searches until the host makes no more runs.
pub fn search(host: &mut dyn Host, task: &Task) {
    host.limit_runs(task.runs.unwrap_or(u64::MAX));
    host.tell(Notice::Loaded);
    let Err(_) = run(&mut Evaluator::new(host, task), task);
}

fn run(evaluator: &mut Evaluator, task: &Task) -> Result<Infallible, Halt> {
    let (tuning, mut rng) = (task.tuning, Rng::new(task.seed));
    let mut input: Vec<u8> =
        (0..tuning.max_len.unwrap_or(USUAL_MAX_LEN)).map(|_| rng.byte()).collect();
    let bound = task.memory_limit.map_or(MAX_LIST_BYTES, |limit| MAX_LIST_BYTES.min(limit / 4));
    let capacity = bound as usize / (input.len() + OVERHEAD);
    let mut list = List { input_len: input.len(), ..List::default() };

    // One-time set-up inside the target would make the first run's path unique.
    let traced = Observe::traced(Tracing::PathOnly);
    evaluator.evaluate(&input, traced)?;
    let mut ancestors = 0;
    loop {
        let has_room =
            evaluator.evaluate(&input, traced)?.is_accepted && list.paths.len() < capacity;
        let joins =
            (has_room || list.paths.is_empty()) && list.paths.insert(evaluator.seen.trace.path);
        if joins {
            list.add(&input, ancestors, |it| tuning.t_norm.weight(tuning.confidence, it));
        }
        if joins && list.paths.len() >= capacity {
            let (bound, len) = (bound >> 20, list.paths.len());
            evaluator.host.tell(Notice::Warning(&format!("the list of paths has reached its bound of {bound} MiB, at {len} inputs, and stops growing")));
        }
        if joins || !evaluator.finds.is_empty() {
            publish(evaluator, &list);
        }
        // Paths can run to millions, so only inputs with new coverage are worth a file.
        while let Some(find) = evaluator.finds.pop_front() {
            evaluator.save(&find);
        }
        ancestors = list.pick(&mut rng, &mut input) + 1;
        let at = rng.below(input.len());
        input[at] = rng.byte();
    }
}

fn publish(evaluator: &mut Evaluator, list: &List) {
    let (mut figures, len) = (evaluator.figures(), list.paths.len());
    for figure in [Figure::Paths, Figure::Corpus, Figure::Finds] {
        figures.set(figure, len);
    }
    figures.set(Figure::CorpusBytes, len * list.input_len);
    // The estimate is for the guided search.
    figures.set(Figure::RunsToNextEdge, 0);
    evaluator.host.tell(Notice::Figures(&figures));
}

/// The inputs, grouped by their number of ancestors, which is all that their weight depends on.
#[derive(Default)]
struct List {
    input_len: usize,
    /// Each generation's inputs, end to end.
    generations: Vec<Vec<u8>>,
    /// Running totals of the generations' weights.
    totals: Vec<f64>,
    paths: Seen,
}

impl List {
    fn add(&mut self, input: &[u8], ancestors: usize, weight: impl Fn(u32) -> f64) {
        if ancestors == self.generations.len() {
            self.generations.push(Vec::new());
            self.totals.push(self.totals.last().copied().unwrap_or(0.0));
        }
        self.generations[ancestors].extend_from_slice(input);
        let weight = weight(ancestors as u32);
        self.totals[ancestors..].iter_mut().for_each(|total| *total += weight);
    }

    /// Copies an input to `out`, and returns its number of ancestors.
    fn pick(&self, rng: &mut Rng, out: &mut [u8]) -> usize {
        let ancestors = rng.weighted(&self.totals);
        let generation = &self.generations[ancestors];
        let start = rng.below(generation.len() / self.input_len) * self.input_len;
        out.copy_from_slice(&generation[start..start + self.input_len]);
        ancestors
    }
}
