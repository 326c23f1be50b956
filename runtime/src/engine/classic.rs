//! The classic algorithm: keep a list of inputs with different paths, and change one byte a run.

use super::rng::Rng;
use super::runner::{Runner, Stopped};
use super::{Job, Plan, USUAL_MAX_LEN};
use crate::events::Event;
use crate::hash::Seen;
use crate::sys::trace::Detail;

/// The list's memory bound, unless a quarter of the memory limit is less.
const MAX_LIST_BYTES: u64 = 256 << 20;
/// What an input costs beyond its bytes: its path's hash, in a table that may be half empty.
const OVERHEAD: usize = 32;

pub fn search(mut runner: Runner, plan: &Plan, job: Job) {
    runner.limit_runs(job.runs);
    let Err(Stopped) = run(&mut runner, plan, job.seed);
}

fn run(runner: &mut Runner, plan: &Plan, seed: u64) -> Result<std::convert::Infallible, Stopped> {
    let options = plan.options;
    let mut rng = Rng::new(seed);
    let mut input: Vec<u8> =
        (0..options.max_len.unwrap_or(USUAL_MAX_LEN)).map(|_| rng.byte()).collect();
    let bound =
        options.limits().memory.map_or(MAX_LIST_BYTES, |limit| MAX_LIST_BYTES.min(limit / 4));
    let capacity = bound as usize / (input.len() + OVERHEAD);
    let mut list = List {
        input_len: input.len(),
        generations: Vec::new(),
        totals: Vec::new(),
        paths: Seen::default(),
    };
    let gauges = runner.gauges();
    gauges.is_loaded.set(1);

    // One-time set-up inside the target would make the first run's path unique.
    runner.trace(&input, Detail::PathOnly)?;
    let mut ancestors = 0;
    loop {
        let is_accepted = runner.trace(&input, Detail::PathOnly)?;
        let has_room = is_accepted && list.paths.len() < capacity;
        if (has_room || list.paths.is_empty()) && list.paths.insert(runner.last_trace.path) {
            list.add(&input, ancestors, |ancestors| {
                options.t_norm.weight(options.confidence, ancestors)
            });
            let len = list.paths.len();
            for gauge in [&gauges.paths, &gauges.corpus, &gauges.finds] {
                gauge.set(len);
            }
            gauges.corpus_bytes.set(len * input.len());
            if len >= capacity && !runner.is_following() {
                let bound = bound >> 20;
                Event::Warning(&format!("the list of paths has reached its bound of {bound} MiB, at {len} inputs, and stops growing")).send();
            }
        }
        // Paths can run to millions, so only inputs with new coverage are worth a file.
        while let Some(find) = runner.finds.pop_front() {
            runner.save(&find);
        }
        ancestors = list.pick(&mut rng, &mut input) + 1;
        let at = rng.below(input.len());
        input[at] = rng.byte();
    }
}

/// The inputs, grouped by their number of ancestors, which is all that their weight depends on.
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
