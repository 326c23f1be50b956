//! The default search: pick, mutate, run, judge, keep.

mod comparing;
mod keeping;
mod parent;
mod stability;
mod timelines;
mod turns;

use super::corpus::Corpus;
use super::dictionary::Dictionary;
use super::goals::{Goal, Goals};
use super::mutate::Mutator;
use super::operands::Edit;
use super::path_tier::PathTier;
use super::rng::Rng;
use super::runner::{Find, Runner, Source, Stopped};
use super::schedule::Schedule;
use super::technique::{Technique, Techniques};
use super::{Job, Plan, USUAL_MAX_LEN};
use crate::sys::counters;
use parent::Parent;
use std::collections::VecDeque;
use timelines::Timelines;

/// The longest input that the target or a stored input can ask for, without `-max_len`.
const ASKED_MAX_LEN: usize = 1 << 20;

pub fn search(runner: Runner, plan: &Plan, job: Job) {
    let options = plan.options;
    let techniques = options.techniques;
    let mut search = Search {
        runner,
        rng: Rng::new(job.seed),
        techniques,
        corpus: Corpus::default(),
        schedule: Schedule::new(
            counters::edge_count(),
            options.t_norm,
            options.confidence,
            techniques.has(Technique::Rarity),
        ),
        tier: PathTier::default(),
        mutator: Mutator::new(techniques),
        dictionary: Dictionary::new(&plan.words),
        goals: Goals::default(),
        backlog: VecDeque::new(),
        timelines: None,
        hard_max_len: options.max_len.unwrap_or(ASKED_MAX_LEN),
        max_len: options.max_len.unwrap_or(USUAL_MAX_LEN),
        freeze_after: options.freeze_after.unwrap_or(u64::MAX),
        drifts: 0,
        unvisited: Vec::new(),
        parent: Parent::default(),
        mutant: Vec::new(),
        open_goals: Vec::new(),
        edits: Vec::new(),
    };
    search.runner.source = if job.is_first { Source::Disk } else { Source::Elsewhere };
    search.detect_timelines();
    if search.load(&plan.stored).is_ok() {
        search.runner.limit_runs(job.runs);
        let Err(Stopped) = search.run();
    }
    search.runner.source = Source::Search;
    search.save_the_rest();
}

struct Search<'a, 'slot> {
    runner: Runner<'a, 'slot>,
    rng: Rng,
    techniques: Techniques,
    corpus: Corpus,
    schedule: Schedule,
    tier: PathTier,
    mutator: Mutator,
    dictionary: Dictionary,
    goals: Goals,
    /// Finds whose only news is a hit count. They come in floods and matter less than new edges, so
    /// one joins after each turn, the shortest first.
    backlog: VecDeque<Find>,
    timelines: Option<Timelines>,
    hard_max_len: usize,
    /// The limit for random mutants. It opens up to the longest entry.
    max_len: usize,
    /// After this many runs the corpus stays as it is, so that a benchmark can check the estimate.
    freeze_after: u64,
    /// How many finds had news that did not depend on their bytes.
    drifts: u32,
    /// Entries with new edges that have not had their first turn.
    unvisited: Vec<usize>,
    // Buffers, kept so that a run allocates nothing.
    parent: Parent,
    mutant: Vec<u8>,
    open_goals: Vec<Goal>,
    edits: Vec<Edit>,
}

impl Search<'_, '_> {
    fn run(&mut self) -> Result<std::convert::Infallible, Stopped> {
        self.import()?;
        self.start()?;
        loop {
            let edges = self.runner.edges;
            let is_path_turn =
                self.techniques.has(Technique::Paths) && self.rng.fraction() < self.tier.share();
            if is_path_turn {
                self.path_turn()?;
            } else {
                self.corpus_turn()?;
            }
            self.tier.record_turn(is_path_turn, self.runner.edges > edges);
            self.keep_finds()?;
            self.import()?;
            self.publish();
        }
    }

    /// Makes first inputs. A typed target may reject all that are short.
    fn start(&mut self) -> Result<(), Stopped> {
        self.start_timelines()?;
        for len in [0, 1, 4, 16, 64, 256, 1024, 4096] {
            let input: Vec<u8> = (0..len.min(self.max_len)).map(|_| self.rng.byte()).collect();
            if len <= 64 || self.runner.edges == 0 {
                self.runner.run(&input)?;
            }
        }
        self.keep_finds()?;
        self.check_stability()?;
        self.ensure_an_entry();
        Ok(())
    }

    fn publish(&self) {
        let gauges = self.runner.gauges();
        gauges.corpus.set(self.corpus.entries.len());
        gauges.corpus_bytes.set(self.corpus.bytes);
        gauges.paths.set(self.tier.paths);
        gauges.finds.set(self.runner.saved);
        gauges.runs_to_next_edge.set(self.runner.forecast.runs_to_next_edge(self.runner.runs()));
    }
}
