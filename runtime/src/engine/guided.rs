//! The default search: pick, mutate, run, judge, keep.

use super::corpus::{Corpus, Entry};
use super::dictionary::Dictionary;
use super::goals::{Goal, Goals};
use super::mutate::{Draft, Elements, Mutator};
use super::operands::{self, Edit};
use super::path_tier::{Member, PathTier};
use super::rng::Rng;
use super::runner::{Find, Runner, Stopped};
use super::schedule::Schedule;
use super::store::Store;
use super::technique::{Technique, Techniques};
use super::{checksums, probe, trim, Plan, USUAL_MAX_LEN};
use crate::events::Event;
use crate::inputs::{self, Listing};
use crate::sys::counters;
use crate::sys::target::Target;
use crate::sys::trace::{Detail, Trace};
use crate::tune;

/// The longest input that the target or a stored input can ask for, without `-max_len`.
const ASKED_MAX_LEN: usize = 1 << 20;
/// One mutant in this many has all its edges counted, for the schedule.
const SAMPLING: usize = 32;

pub fn search(target: &mut Target, plan: Plan) {
    let options = plan.options;
    let techniques = options.techniques;
    let mut search = Search {
        runner: Runner::new(target),
        rng: Rng::new(plan.seed),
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
        dictionary: Dictionary::new(plan.words),
        goals: Goals::default(),
        store: plan.store,
        hard_max_len: options.max_len.unwrap_or(ASKED_MAX_LEN),
        max_len: options.max_len.unwrap_or(USUAL_MAX_LEN),
        unvisited: Vec::new(),
        parent: Parent::default(),
        mutant: Vec::new(),
        open_goals: Vec::new(),
        edits: Vec::new(),
        saved: 0,
        waiting: Default::default(),
        arrivals: 0,
    };
    if search.load(plan.stored).is_ok() {
        search.runner.limit_runs(options.runs);
        let Err(Stopped) = search.run();
    }
    while let Some(find) = search.runner.finds.pop_front() {
        search.save(&find);
    }
}

/// The input that a turn's mutants are made of.
#[derive(Default)]
struct Parent {
    input: Vec<u8>,
    trace: Trace,
    elements: Elements,
    max_len: usize,
    is_text: bool,
    /// Whether its mutants need their checksums mended.
    is_sealed: bool,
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
    store: Store,
    hard_max_len: usize,
    /// The limit for random mutants. It opens up to the longest entry.
    max_len: usize,
    /// Entries that have not had their first turn.
    unvisited: Vec<usize>,
    saved: usize,
    waiting: std::collections::BTreeMap<(usize, usize), Find>,
    arrivals: usize,
    // Buffers, kept so that a run allocates nothing.
    parent: Parent,
    mutant: Vec<u8>,
    open_goals: Vec<Goal>,
    edits: Vec<Edit>,
}

impl Search<'_, '_> {
    fn run(&mut self) -> Result<std::convert::Infallible, Stopped> {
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
            self.runner.gauges().runs_to_next_edge.set(self.schedule.runs_to_next_edge as usize);
        }
    }

    /// Runs the stored inputs, and keeps those with news.
    fn load(&mut self, mut stored: Listing) -> Result<(), Stopped> {
        for (_, path) in std::mem::take(&mut stored.files) {
            let Ok(mut input) = inputs::read(&path) else {
                stored.skipped.push(path);
                continue;
            };
            input.truncate(self.hard_max_len);
            if self.runner.run(&input)? {
                let find = self.runner.finds.pop_front().expect("the run was a find");
                self.runner.survey(&input, Some(Detail::PathOnly))?;
                self.runner.finds.clear();
                self.add(find);
            }
        }
        if let Some(warning) = stored.warning() {
            Event::Warning(&warning).send();
        }
        self.runner.gauges().is_loaded.set(1);
        Ok(())
    }

    /// Makes first inputs. A typed target may reject all that are short.
    fn start(&mut self) -> Result<(), Stopped> {
        for len in [0, 1, 4, 16, 64, 256, 1024, 4096] {
            let input: Vec<u8> = (0..len.min(self.max_len)).map(|_| self.rng.byte()).collect();
            if len <= 64 || self.runner.edges == 0 {
                self.runner.run(&input)?;
            }
        }
        self.keep_finds()?;
        if self.corpus.entries.is_empty() {
            self.add(Find {
                input: Vec::new(),
                news: Vec::new(),
                new_edges: 0,
                is_accepted: false,
                ancestors: 0,
            });
        }
        Ok(())
    }

    fn corpus_turn(&mut self) -> Result<(), Stopped> {
        let first_visit =
            if self.rng.fraction() < tune!("first", 0.7) { self.unvisited.pop() } else { None };
        let index = first_visit.unwrap_or_else(|| self.schedule.pick(&self.corpus, &mut self.rng));
        let entry = &mut self.corpus.entries[index];
        let len = self.schedule.turn_len(entry.cost);
        if first_visit.is_some() && self.rng.fraction() >= self.schedule.belief(entry.ancestors) {
            return Ok(());
        }
        // An input too slow for a turn's worth of mutants gets a short turn now and then.
        let len = match len {
            16.. => len,
            _ if self.rng.below(16) <= len => 16,
            _ => return Ok(()),
        };
        let is_fresh = entry.mutants == 0;
        let probe_after = (entry.input.len() * tune!("probeafter", 8) as usize) as u64;
        let is_time_to_probe = (entry.mutants..entry.mutants + len as u64).contains(&probe_after);
        let variants =
            tune!("variants", 160) as u64 / (entry.cost + 16 + counters::edge_count() as u64 / 128);
        entry.mutants += len as u64;
        self.parent.input.clear();
        self.parent.input.extend_from_slice(&entry.input);
        self.runner.ancestors = entry.ancestors + 1;
        let is_studied = is_fresh
            || is_time_to_probe
            || self.runner.checksums.are_known()
            || self.rng.below(tune!("study", 256) as usize) < len;
        self.study_parent(is_studied, is_fresh)?;
        if self.techniques.has(Technique::Operands)
            && (is_fresh || is_studied && self.rng.one_in(tune!("reop", 8) as usize))
        {
            self.replace_operands(len * tune!("opbudget", 4) as usize)?;
        }
        if is_time_to_probe
            && self.techniques.has(Technique::Probing)
            && self.corpus.text_share() < 0.9
            && self.parent.input.len() <= probe::MAX_LEN
        {
            self.edits.clear();
            self.goals.choose(&self.parent.trace, &mut self.rng, &mut self.open_goals);
            probe::solve(
                &mut self.runner,
                &self.parent.input,
                &self.parent.trace,
                &self.open_goals,
                &mut self.edits,
            )?;
            self.try_edits()?;
        }
        for count in 1..=len {
            self.mutant.clone_from(&self.parent.input);
            self.mutate(false);
            let (waiting, edges) = (self.runner.finds.len(), self.runner.edges);
            if count % SAMPLING == 1 && !self.parent.is_sealed {
                self.runner.survey(&self.mutant, None)?;
                self.schedule.sample(&self.runner.last_hits);
            } else {
                self.runner.run_edited(&self.mutant, self.parent.is_sealed)?;
            }
            if self.runner.finds.len() > waiting {
                self.mutator.reward(if self.runner.edges > edges {
                    1.0
                } else {
                    tune!("countreward", 0.1) as f32
                });
            }
            if !self.mutant.is_empty() && !self.parent.is_sealed {
                let mask = if self.parent.is_text { 0x7f } else { 0xff };
                for _ in 0..variants {
                    let at = self.rng.below(self.mutant.len());
                    let old = std::mem::replace(&mut self.mutant[at], self.rng.byte() & mask);
                    self.runner.run(&self.mutant)?;
                    self.mutant[at] = old;
                }
            }
        }
        Ok(())
    }

    /// Traces the parent, and decides how to treat its mutants.
    fn study_parent(&mut self, is_studied: bool, is_fresh: bool) -> Result<(), Stopped> {
        let Self { parent, runner, rng, techniques, .. } = self;
        let text_chance = if self.corpus.text_share() > 0.9 { tune!("textp", 0.97) } else { 0.5 };
        parent.is_text = techniques.has(Technique::Text)
            && rng.fraction() < text_chance
            && std::str::from_utf8(&parent.input).is_ok();
        parent.max_len = (parent.input.len()
            + (parent.input.len() as f64 * tune!("slackmul", 0.5)) as usize
            + tune!("slack", 48) as usize)
            .min(self.max_len);
        if !is_studied {
            parent.trace.numbers.clear();
            parent.trace.texts.clear();
            parent.elements.forget_parent();
            parent.is_sealed = false;
            return Ok(());
        }
        runner.trace(&parent.input, Detail::Comparisons)?;
        if is_fresh && techniques.has(Technique::Checksums) {
            checksums::discover(runner, &parent.input)?;
        }
        std::mem::swap(&mut parent.trace, &mut runner.last_trace);
        if techniques.has(Technique::Words) {
            self.dictionary.learn(&parent.trace, &parent.input);
        }
        if techniques.has(Technique::Elements) && !parent.is_text {
            parent.elements.find(&parent.input, &parent.trace, rng);
        }
        parent.is_sealed = runner.checksums.seal(&parent.trace) && (is_fresh || rng.one_in(2));
        Ok(())
    }

    /// Tries to satisfy each comparison of the parent that no input has satisfied yet.
    fn replace_operands(&mut self, budget: usize) -> Result<(), Stopped> {
        let Self { parent, rng, edits, .. } = self;
        edits.clear();
        self.goals.text_edits(&parent.trace, &parent.input, rng, edits);
        self.goals.choose(&parent.trace, rng, &mut self.open_goals);
        self.open_goals.sort_by_key(|goal| goal.attempts);
        for goal in &self.open_goals {
            if edits.len() < budget {
                operands::number_edits(goal, &parent.input, rng, edits);
            }
        }
        self.try_edits()
    }

    fn try_edits(&mut self) -> Result<(), Stopped> {
        for edit in &self.edits {
            self.mutant.clone_from(&self.parent.input);
            edit.apply(&mut self.mutant, &mut self.rng, self.parent.is_text);
            self.mutant.truncate(self.hard_max_len);
            self.runner.run_edited(&self.mutant, self.parent.is_sealed)?;
        }
        Ok(())
    }

    /// Makes a mutant of the parent, with the target's own mutator if it has one.
    #[inline]
    fn mutate(&mut self, is_gentle: bool) {
        let Self { parent, rng, corpus, dictionary, mutator, mutant, max_len, .. } = self;
        let target = &*self.runner.target;
        let rng_is_long = rng.one_in(tune!("long", 256) as usize);
        let crosses = target.has_custom_crossover() && rng.one_in(8);
        if !crosses && !target.has_custom_mutator() {
            let draft = &mut Draft {
                input: mutant,
                rng,
                corpus,
                dictionary,
                trace: &parent.trace,
                elements: &parent.elements,
                max_len: if rng_is_long { *max_len } else { parent.max_len },
                is_text: parent.is_text,
            };
            return if is_gentle { mutator.mutate_once(draft) } else { mutator.mutate(draft) };
        }
        let (seed, other, rounds) =
            (rng.next() as u32, rng.below(corpus.entries.len()), 1 + rng.skewed(3) as u32);
        let ours = &mut |input: &mut Vec<u8>, max_len| {
            mutator.mutate_once(&mut Draft {
                input,
                rng,
                corpus,
                dictionary,
                trace: &parent.trace,
                elements: &parent.elements,
                max_len,
                is_text: false,
            });
        };
        if crosses {
            target.custom_cross(
                [&parent.input, &corpus.entries[other].input],
                mutant,
                *max_len,
                seed,
                ours,
            );
        } else {
            (0..rounds).for_each(|round| {
                target.custom_mutate(mutant, *max_len, seed.wrapping_add(round), ours)
            });
        }
    }

    /// Mutates with the gate open, and keeps mutants with new paths in the second tier.
    fn path_turn(&mut self) -> Result<(), Stopped> {
        let (input, cost, ancestors) = match self.rng.one_in(4) {
            false => self
                .tier
                .pick(&mut self.rng)
                .map(|member| (&member.input, member.cost, member.ancestors)),
            true => None,
        }
        .unwrap_or_else(|| {
            let entry = &self.corpus.entries[self.schedule.pick(&self.corpus, &mut self.rng)];
            (&entry.input, entry.cost, entry.ancestors)
        });
        self.parent.input.clear();
        self.parent.input.extend_from_slice(input);
        self.runner.ancestors = ancestors + 1;
        self.study_parent(true, false)?;
        for count in 0..self.schedule.turn_len(cost) / 2 {
            self.mutant.clone_from(&self.parent.input);
            self.mutate(true);
            // Some runs also show the dictionary what only mutants are compared with.
            let detail = if count % 8 == 0 { Detail::Comparisons } else { Detail::PathOnly };
            let is_accepted = self.runner.survey(&self.mutant, Some(detail))?;
            self.learn_words();
            if is_accepted && self.tier.see(self.runner.last_trace.path) {
                let (cost, ancestors) = (self.runner.last_cost, ancestors + 1);
                let score = self.schedule.surprise(&self.runner.last_hits)
                    / (cost as f32 + 150.0).powf(tune!("pcost", 0.7) as f32)
                    * self.schedule.belief(ancestors) as f32;
                if self.tier.wants(score) {
                    self.tier.add(Member { input: self.mutant[..].into(), cost, ancestors, score });
                }
            }
            if count % SAMPLING == 0 {
                self.schedule.sample(&self.runner.last_hits);
            }
        }
        self.runner.gauges().paths.set(self.tier.paths);
        Ok(())
    }

    fn learn_words(&mut self) {
        if self.techniques.has(Technique::Words) {
            self.dictionary.learn(&self.runner.last_trace, &self.mutant);
        }
    }

    /// Trims, saves and adds the waiting finds, and those that trimming turns up.
    fn keep_finds(&mut self) -> Result<(), Stopped> {
        let mut allowance = tune!("allow", 1) as usize;
        loop {
            let mut find = match self.runner.finds.pop_front() {
                Some(find) if find.new_edges == 0 => {
                    self.waiting.insert((find.input.len(), self.arrivals), find);
                    self.arrivals += 1;
                    continue;
                }
                Some(find) => find,
                None if allowance == 0 || self.waiting.is_empty() => break,
                None => {
                    allowance -= 1;
                    self.waiting.pop_first().unwrap().1
                }
            };
            self.runner.ancestors = find.ancestors;
            let is_worth_keeping = self.refine(&mut find);
            if !matches!(is_worth_keeping, Ok(false)) {
                self.save(&find);
            }
            if is_worth_keeping? {
                self.add(find);
            }
        }
        Ok(())
    }

    /// Trims a find and surveys it. Returns false if its only news was hit counts that did not
    /// come back, as happens with hash maps and caches.
    fn refine(&mut self, find: &mut Find) -> Result<bool, Stopped> {
        let runner = &mut self.runner;
        runner.survey(
            &find.input,
            Some(if runner.checksums.are_known() { Detail::Comparisons } else { Detail::PathOnly }),
        )?;
        let hits = &runner.last_hits;
        find.news.retain(|hit| {
            hits.binary_search_by_key(&hit.edge, |it| it.edge).is_ok_and(|at| hits[at] == *hit)
        });
        if find.news.is_empty() {
            return Ok(find.new_edges > 0);
        }
        // Only a custom mutator knows which bytes make a valid input.
        if self.techniques.has(Technique::Trimming) && !runner.target.has_custom_mutator() {
            let (len, is_sealed) = (find.input.len(), runner.checksums.seal(&runner.last_trace));
            let budget = self.schedule.turn_len(runner.last_cost) as f64
                * if find.new_edges > 0 { tune!("trim", 2) } else { tune!("trimc", 0.5) };
            trim::trim(&mut find.input, budget as usize + 8, |candidate| {
                if is_sealed {
                    runner.mend(candidate)?;
                }
                runner.has_hits(candidate, &find.news)
            })?;
            if find.input.len() < len {
                runner.survey(&find.input, Some(Detail::PathOnly))?;
            }
        }
        Ok(true)
    }

    fn save(&mut self, find: &Find) {
        if find.is_accepted {
            self.store.save(&find.input);
            self.saved += 1;
            self.runner.gauges().finds.set(self.saved);
        }
    }

    /// Adds a find, which must be the last input surveyed.
    fn add(&mut self, find: Find) {
        self.max_len = self.max_len.max(find.input.len());
        let has_new_edge = find.new_edges > 0;
        let entry = Entry {
            input: find.input.into(),
            cost: self.runner.last_cost,
            ancestors: find.ancestors,
            mutants: 0,
        };
        let index = self.corpus.add(entry);
        if find.is_accepted {
            self.schedule.add(&self.corpus, index, &self.runner.last_hits);
        }
        if has_new_edge || tune!("visitall", 0) == 1.0 {
            self.unvisited.push(index);
        }
        self.tier.see(self.runner.last_trace.path);
        let gauges = self.runner.gauges();
        gauges.corpus.set(self.corpus.entries.len());
        gauges.corpus_bytes.set(self.corpus.bytes);
        gauges.paths.set(self.tier.paths);
    }
}
