//! Runs inputs and judges them by their coverage.

mod finds;

pub use finds::{Find, Source};

use super::checksums::Checksums;
use super::forecast::Forecast;
use super::pool::Share;
use super::relay::{Question, Relay};
use crate::stats::Gauges;
use crate::sys::allocation;
use crate::sys::counters::{self, Counters, Hit};
use crate::sys::target::Target;
use crate::sys::trace::{Detail, Trace};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

/// The search is over: its runs are used up, or the supervisor said so.
pub struct Stopped;

/// The executor and its feedback. Every run passes through here, whatever it is for, so nothing
/// new goes unnoticed.
pub struct Runner<'a, 'slot> {
    pub target: &'a mut Target<'slot>,
    pub finds: VecDeque<Find>,
    /// The number of ancestors of the inputs now being run.
    pub ancestors: u32,
    pub source: Source,
    /// How many finds were worth saving.
    pub saved: usize,
    pub last_trace: Trace,
    /// The last traced run's cost: about its number of branches, with an allowance for memory.
    pub last_cost: u64,
    /// Every hit of the last run that was surveyed.
    pub last_hits: Vec<Hit>,
    pub checksums: Checksums,
    pub forecast: Forecast,
    /// How many edges accepted inputs have taken.
    pub edges: usize,
    features: usize,
    edge_finds: usize,
    pub(super) share: Share<'a>,
    pub(super) relay: Option<Relay<'a>>,
    max_runs: u64,
    pub(super) counters: Counters,
    /// For each edge, the classes of hit count seen so far.
    pub(super) known: Vec<u8>,
    /// The same for rejected inputs, which guide the search until the target accepts one.
    pub(super) known_rejected: Vec<u8>,
    pub(super) nothing_known: Vec<u8>,
    is_unstable: Vec<bool>,
    pub(super) news: Vec<Hit>,
    mended: Vec<u8>,
}

impl<'a, 'slot> Runner<'a, 'slot> {
    pub fn new(target: &'a mut Target<'slot>, share: Share<'a>, relay: Option<Relay<'a>>) -> Self {
        let mut counters = Counters::of_binary();
        counters.clear();
        let edges = counters::edge_count();
        Self {
            target,
            finds: VecDeque::new(),
            ancestors: 0,
            source: Source::Search,
            saved: 0,
            last_trace: Trace::default(),
            last_cost: 0,
            last_hits: Vec::new(),
            checksums: Checksums::default(),
            forecast: Forecast::default(),
            edges: 0,
            features: 0,
            edge_finds: 0,
            share,
            relay,
            max_runs: u64::MAX,
            counters,
            known: vec![0; edges],
            known_rejected: vec![0; edges],
            nothing_known: vec![0; edges],
            is_unstable: vec![false; edges],
            news: Vec::new(),
            mended: Vec::new(),
        }
    }

    pub fn limit_runs(&mut self, runs: Option<u64>) {
        self.max_runs = runs.unwrap_or(u64::MAX);
    }

    pub fn gauges(&self) -> &'slot Gauges {
        &self.target.slot().gauges
    }

    pub fn runs(&self) -> u64 {
        self.target.slot().counted_runs()
    }

    #[inline]
    pub(super) fn check_budget(&self) -> Result<(), Stopped> {
        if self.runs() >= self.max_runs || self.target.slot().stop.load(Relaxed) {
            return Err(Stopped);
        }
        Ok(())
    }

    /// Runs an input on bare counters.
    #[inline]
    pub fn run(&mut self, input: &[u8]) -> Result<(), Stopped> {
        if self.relay.is_some() {
            return self.run_in_relay(input, Question::default()).map(drop);
        }
        self.check_budget()?;
        let is_accepted = self.target.run(input);
        self.judge(input, is_accepted);
        Ok(())
    }

    /// Like [`Self::run`], but first mends the input's checksums if `is_sealed`.
    #[inline]
    pub fn run_edited(&mut self, input: &[u8], is_sealed: bool) -> Result<(), Stopped> {
        if !is_sealed {
            return self.run(input);
        }
        let mut mended = std::mem::take(&mut self.mended);
        input.clone_into(&mut mended);
        self.mend(&mut mended)?;
        self.mended = mended;
        Ok(())
    }

    /// Runs an input until its checksums hold, or cannot be made to.
    pub fn mend(&mut self, input: &mut [u8]) -> Result<(), Stopped> {
        for round in 0..=self.checksums.most_in_an_input() {
            let finds = self.finds.len();
            self.trace(input, Detail::Comparisons)?;
            if self.finds.len() > finds {
                self.checksums.record_find(round > 0);
            }
            if !self.checksums.mend_one(input, &self.last_trace) {
                break;
            }
            if self.target.only_ascii {
                crate::protocol::make_ascii(input);
            }
        }
        Ok(())
    }

    /// Runs an input with the gate open, and returns whether the target accepted it.
    pub fn trace(&mut self, input: &[u8], detail: Detail) -> Result<bool, Stopped> {
        if self.relay.is_some() {
            return self
                .run_in_relay(input, Question { detail: Some(detail), ..Question::default() });
        }
        self.check_budget()?;
        let is_accepted = self.record(input, detail);
        self.judge(input, is_accepted);
        Ok(is_accepted)
    }

    /// Runs an input, traced if a detail is given, and lists all its hits in `last_hits`.
    pub fn survey(&mut self, input: &[u8], detail: Option<Detail>) -> Result<bool, Stopped> {
        if self.relay.is_some() {
            return self.run_in_relay(input, Question { detail, is_survey: true, wanted: &[] });
        }
        self.check_budget()?;
        let is_accepted = self.execute(input, detail);
        self.counters.drain(&self.nothing_known, &mut self.last_hits);
        self.judge_survey(input, is_accepted);
        Ok(is_accepted)
    }

    pub(super) fn judge_survey(&mut self, input: &[u8], is_accepted: bool) {
        let known = if is_accepted { &self.known } else { &self.known_rejected };
        self.news.clear();
        self.news
            .extend(self.last_hits.iter().filter(|hit| known[hit.edge as usize] & hit.class == 0));
        if !self.news.is_empty() && (is_accepted || self.edges == 0) {
            self.keep(input, is_accepted);
        }
    }

    /// Runs an input, and returns whether it is accepted and takes each of these edges, with a count
    /// in one of the classes given.
    pub fn has_hits(&mut self, input: &[u8], hits: &[Hit]) -> Result<bool, Stopped> {
        if self.relay.is_some() {
            return self.run_in_relay(input, Question { wanted: hits, ..Question::default() });
        }
        self.check_budget()?;
        let is_accepted = self.target.run(input);
        let has_all = self.has_counted(hits);
        self.judge(input, is_accepted);
        Ok(is_accepted && has_all)
    }

    pub(super) fn has_counted(&self, hits: &[Hit]) -> bool {
        hits.iter().all(|hit| self.counters.class(hit.edge) & hit.class != 0)
    }

    /// Runs an input, and leaves the counters to be judged.
    #[inline]
    pub(super) fn execute(&mut self, input: &[u8], detail: Option<Detail>) -> bool {
        match detail {
            _ if self.source == Source::Elsewhere => self.execute_again(input, detail),
            Some(detail) => self.record(input, detail),
            None => self.target.run(input),
        }
    }

    /// The same for a run that does not count, since another process has made it.
    pub(super) fn execute_again(&mut self, input: &[u8], detail: Option<Detail>) -> bool {
        let slot = self.target.slot();
        slot.gauges.repeats.add_one();
        slot.gauges.is_repeating.set(1);
        let is_accepted = match detail {
            Some(detail) => self.record(input, detail),
            None => self.target.run(input),
        };
        slot.gauges.is_repeating.set(0);
        slot.rejected.fetch_sub(u64::from(!is_accepted), Relaxed);
        is_accepted
    }

    fn record(&mut self, input: &[u8], detail: Detail) -> bool {
        let before = allocation::requested_bytes();
        let is_accepted = self.last_trace.record(self.target, input, detail);
        let bytes = allocation::requested_bytes().wrapping_sub(before) + input.len();
        self.last_cost = self.last_trace.steps + bytes as u64 / 64;
        is_accepted
    }

    #[inline]
    fn judge(&mut self, input: &[u8], is_accepted: bool) {
        if !is_accepted && self.edges > 0 {
            return self.counters.clear();
        }
        self.counters
            .drain(if is_accepted { &self.known } else { &self.known_rejected }, &mut self.news);
        if !self.news.is_empty() {
            self.keep(input, is_accepted);
        }
    }

    /// From now on, no count of this edge is news.
    pub fn discount(&mut self, edge: u32) {
        (self.known[edge as usize], self.is_unstable[edge as usize]) = (u8::MAX, true);
        self.share.pool.unstable.insert(edge);
    }

    pub fn is_unstable(&self, edge: u32) -> bool {
        self.is_unstable[edge as usize]
    }
}
