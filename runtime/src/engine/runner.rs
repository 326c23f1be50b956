//! Runs inputs and judges them by their coverage.

use super::checksums::Checksums;
use super::forecast::Forecast;
use crate::stats::Gauges;
use crate::sys::allocation;
use crate::sys::counters::{self, Counters, Hit};
use crate::sys::target::Target;
use crate::sys::trace::{Detail, Trace};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

/// The search is over: its runs are used up, or the supervisor said so.
pub struct Stopped;

/// An input that showed something new, and waits to join the corpus.
#[derive(Default)]
pub struct Find {
    pub input: Vec<u8>,
    pub news: Vec<Hit>,
    /// How many of `news` are edges never taken before, rather than new counts.
    pub new_edges: usize,
    pub is_accepted: bool,
    pub ancestors: u32,
}

/// The executor and its feedback. Every run passes through here, whatever it is for, so nothing
/// new goes unnoticed.
pub struct Runner<'a, 'slot> {
    pub target: &'a mut Target<'slot>,
    pub finds: VecDeque<Find>,
    /// The number of ancestors of the inputs now being run.
    pub ancestors: u32,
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
    max_runs: u64,
    counters: Counters,
    /// For each edge, the classes of hit count seen so far.
    known: Vec<u8>,
    /// The same for rejected inputs, which guide the search until the target accepts one.
    known_rejected: Vec<u8>,
    nothing_known: Vec<u8>,
    news: Vec<Hit>,
    mended: Vec<u8>,
}

impl<'a, 'slot> Runner<'a, 'slot> {
    pub fn new(target: &'a mut Target<'slot>) -> Self {
        let mut counters = Counters::of_binary();
        counters.clear();
        let edges = counters::edge_count();
        Self {
            target,
            finds: VecDeque::new(),
            ancestors: 0,
            last_trace: Trace::default(),
            last_cost: 0,
            last_hits: Vec::new(),
            checksums: Checksums::default(),
            forecast: Forecast::default(),
            edges: 0,
            features: 0,
            max_runs: u64::MAX,
            counters,
            known: vec![0; edges],
            known_rejected: vec![0; edges],
            nothing_known: vec![0; edges],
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
        self.target.slot().runs.load(Relaxed)
    }

    #[inline]
    fn check_budget(&self) -> Result<(), Stopped> {
        if self.runs() >= self.max_runs || self.target.slot().stop.load(Relaxed) {
            return Err(Stopped);
        }
        Ok(())
    }

    /// Runs an input on bare counters.
    #[inline]
    pub fn run(&mut self, input: &[u8]) -> Result<(), Stopped> {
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
        let is_accepted = self.record(input, detail)?;
        self.judge(input, is_accepted);
        Ok(is_accepted)
    }

    /// Runs an input, traced if a detail is given, and lists all its hits in `last_hits`.
    pub fn survey(&mut self, input: &[u8], detail: Option<Detail>) -> Result<bool, Stopped> {
        let is_accepted = match detail {
            Some(detail) => self.record(input, detail)?,
            None => self.check_budget().map(|()| self.target.run(input))?,
        };
        self.counters.drain(&self.nothing_known, &mut self.last_hits);
        let known = if is_accepted { &self.known } else { &self.known_rejected };
        self.news.clear();
        self.news
            .extend(self.last_hits.iter().filter(|hit| known[hit.edge as usize] & hit.class == 0));
        if !self.news.is_empty() && (is_accepted || self.edges == 0) {
            self.keep(input, is_accepted);
        }
        Ok(is_accepted)
    }

    /// Runs an input, and returns whether it is accepted and takes each of these edges, with a count
    /// in one of the classes given.
    pub fn has_hits(&mut self, input: &[u8], hits: &[Hit]) -> Result<bool, Stopped> {
        self.check_budget()?;
        let is_accepted = self.target.run(input);
        let has_all = hits.iter().all(|hit| self.counters.class(hit.edge) & hit.class != 0);
        self.judge(input, is_accepted);
        Ok(is_accepted && has_all)
    }

    fn record(&mut self, input: &[u8], detail: Detail) -> Result<bool, Stopped> {
        self.check_budget()?;
        let before = allocation::requested_bytes();
        let is_accepted = self.last_trace.record(self.target, input, detail);
        let bytes = allocation::requested_bytes().wrapping_sub(before) + input.len();
        self.last_cost = self.last_trace.steps + bytes as u64 / 64;
        Ok(is_accepted)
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

    #[cold]
    fn keep(&mut self, input: &[u8], is_accepted: bool) {
        let known = if is_accepted { &mut self.known } else { &mut self.known_rejected };
        let mut new_edges = 0;
        for hit in &self.news {
            new_edges += usize::from(known[hit.edge as usize] == 0);
            known[hit.edge as usize] |= hit.class;
        }
        if is_accepted {
            if new_edges > 0 {
                self.forecast.record(self.runs());
                self.gauges().edge_finds.set(self.gauges().edge_finds.get() as usize + 1);
            }
            self.edges += new_edges;
            self.features += self.news.len();
            self.gauges().edges.set(self.edges);
            self.gauges().features.set(self.features);
        }
        let (input, news) = (self.target.as_run(input), self.news.clone());
        self.finds.push_back(Find {
            input,
            news,
            new_edges,
            is_accepted,
            ancestors: self.ancestors,
        });
    }
}
