//! The default search: pick, mutate, run, judge, keep.

use super::evaluator::{Judgement, Origin};
use super::form::Form;
use super::hidden::Unmasker;
use super::intake::Intake;
use super::mutator::Mutator;
use super::parent::Parent;
use super::pumping::Pumper;
use super::scheduler::{Tier, Turn};
use super::solver::Solver;
use super::state::State;
use super::{checksums, excursion, Task};
use crate::executor::{Halt, Observe};
use crate::feedback::{Purpose, Worth};
use crate::host::Host;
use crate::input::technique::Technique;
use crate::structure::influence;
use crate::sys::trace::Tracing;
use std::convert::Infallible;
use std::ops::Range;

/// One mutant in this many has all its edges counted, for their rarity.
const SAMPLING: usize = 48;
/// A parent that is not new is traced again about once in this many mutants.
const MUTANTS_PER_STUDY: usize = 384;
/// Probing costs a traced run a byte, so it waits for so many mutants a byte: of an entry that brought only
/// a new count, and of one that brought a new edge.
const MUTANTS_BEFORE_PROBING: [u64; 2] = [32, 2];

/// Searches until the host makes no more runs.
pub fn search(host: &mut dyn Host, task: &Task) {
    let mut search = Search {
        state: State::new(host, task),
        mutator: Mutator::new(task),
        solver: Solver::default(),
        unmasker: Unmasker::default(),
        pumper: Pumper::new(task),
        intake: Intake::default(),
        parent: Parent::default(),
        mutant: Vec::new(),
    };
    let Err(_) = search.start().and_then(|()| search.run());
    search.intake.save_the_rest(&mut search.state);
}

struct Search<'a> {
    state: State<'a>,
    mutator: Mutator,
    solver: Solver,
    unmasker: Unmasker,
    pumper: Pumper,
    intake: Intake,
    parent: Parent,
    mutant: Vec<u8>,
}

impl Search<'_> {
    fn run(&mut self) -> Result<Infallible, Halt> {
        loop {
            let turn = self.pick()?;

            let most_lost = self.state.scheduler.most_lost();
            for index in 0..turn.len {
                if self.state.evaluator.lost > most_lost && index > 0 {
                    break;
                }
                let (purpose, observe) = self.mutate(&turn, index)?;
                if !self.is_worth_observing(&turn)? {
                    continue;
                }
                let outcome = self.state.evaluator.run(&self.mutant, observe)?;
                let judgement = self.state.evaluator.judge(&self.mutant, purpose, outcome);
                self.follow_up(&turn, purpose, judgement)?;
            }
            self.keep(&turn)?;
        }
    }

    /// Takes in the stored inputs, and makes first ones. A typed target may reject all that are short.
    fn start(&mut self) -> Result<(), Halt> {
        let state = &mut self.state;
        state.evaluator.origin = Origin::Import { is_repeat: !state.task.is_first };
        state.form = Form::detect(&mut state.evaluator, state.task.target)?;
        state.scheduler.makes_excursions =
            state.uses(Technique::Excursions) && state.form.takes_any_bytes();
        self.intake.load(state)?;
        state.evaluator.host.limit_runs(state.task.runs.unwrap_or(u64::MAX));
        self.intake.import(state)?;
        state.has_loaded = true;
        state.publish();
        state.evaluator.origin = Origin::Search { ancestors: 0 };
        let manner = (state.hard_max_len(), state.uses(Technique::Swarm));
        state.form.run_openings(&mut state.evaluator, &mut state.rng, manner)?;
        for len in [0, 1, 4, 16, 64, 256, 1024, 4096] {
            let input: Vec<u8> = (0..len.min(state.max_len())).map(|_| state.rng.byte()).collect();
            if len <= 64 || state.evaluator.feedbacks.edges.reached() == 0 {
                state.evaluator.evaluate(&input, Observe::default())?;
            }
        }
        self.intake.keep_first_finds(state)?;
        state.evaluator.lost = 0;
        Ok(())
    }

    /// Chooses a parent, and works on that before it is mutated.
    fn pick(&mut self) -> Result<Turn, Halt> {
        let (state, parent) = (&mut self.state, &mut self.parent);
        let State { scheduler, corpus, evaluator, rng, .. } = state;
        let turn = scheduler.pick(corpus, &mut evaluator.feedbacks, rng, &mut parent.input);
        parent.begin(state, turn.ancestors)?;
        match turn.tier {
            Tier::Corpus { index, earlier_mutants } => {
                self.work_on(index, earlier_mutants..earlier_mutants + turn.len as u64)?
            }
            Tier::Excursion => {
                parent.study(state, false)?;
                self.unmasker.consider(state, parent, false)?;
            }
            Tier::Paths => {}
        }
        Ok(turn)
    }

    /// Gives the stages their chance at an entry, which is about to have the mutants of these numbers.
    fn work_on(&mut self, index: usize, mutants: Range<u64>) -> Result<(), Halt> {
        let (state, parent) = (&mut self.state, &mut self.parent);
        parent.layout.clone_from(&state.corpus.entries[index].layout);
        self.pumper.consider(state, parent)?;

        let (is_fresh, is_pioneer) = (mutants.start == 0, state.corpus.is_pioneer(index));
        let (len, turn_len) = (parent.input.len(), (mutants.end - mutants.start) as usize);
        let probes = mutants
            .contains(&(MUTANTS_BEFORE_PROBING[usize::from(is_pioneer)] * len as u64))
            && len <= influence::MAX_LEN
            && !state.corpus.is_text()
            && state.uses(Technique::Probing);
        if !(is_fresh
            || probes
            || state.seals.are_known()
            || state.rng.below(MUTANTS_PER_STUDY) < turn_len)
        {
            return Ok(());
        }
        parent.study(state, is_fresh)?;
        if state.uses(Technique::Operands) && (is_fresh || state.rng.one_in(8)) {
            self.solver.replace_operands(state, parent, 3 * turn_len)?;
        }
        self.unmasker.consider(state, parent, is_fresh && is_pioneer)?;
        if probes {
            self.solver.probe(state, parent)?;
            state.corpus.entries[index].layout.clone_from(&parent.layout);
        }
        Ok(())
    }

    /// Makes a turn's next mutant, and says what its run is for.
    #[inline(always)]
    fn mutate(&mut self, turn: &Turn, index: usize) -> Result<(Purpose, Observe<'static>), Halt> {
        let Self { state, mutator, parent, mutant, .. } = self;
        if turn.tier != Tier::Paths {
            mutator.mutate(state, parent, mutant)?;
            return Ok(match index % SAMPLING {
                0 => (Purpose::Sample, Observe::survey(None)),
                _ if parent.is_sealed => (Purpose::Other, Observe::traced(Tracing::Comparisons)),
                _ => (Purpose::Other, Observe::default()),
            });
        }
        if index.is_multiple_of(turn.variants + 2) || !state.form.takes_any_bytes() {
            mutator.mutate_gently(state, parent, mutant)?;
        } else {
            mutant.clone_from(&parent.input);
            parent.change_one_byte(mutant, &mut state.rng);
        }
        // Some runs also show the dictionary what only mutants are compared with.
        let learns = index.is_multiple_of(8 * (turn.variants + 2)) && state.uses(Technique::Words);
        let tracing = if learns { Tracing::Comparisons } else { Tracing::PathOnly };
        Ok((Purpose::Path, Observe::traced(tracing)))
    }

    /// About half of an excursion's mutants leave its edge, and a bare run spares them a traced one.
    #[inline(always)]
    fn is_worth_observing(&mut self, turn: &Turn) -> Result<bool, Halt> {
        // A sealed mutant cannot take the edge before it is mended.
        if turn.tier != Tier::Excursion || self.parent.is_sealed {
            return Ok(true);
        }
        let evaluator = &mut self.state.evaluator;
        let Some(edge) = evaluator.feedbacks.focus.edge() else { return Ok(true) };
        let judgement = excursion::look_for(edge, evaluator, &self.mutant)?;
        let stays = judgement.is_accepted && evaluator.seen.has_wanted;
        self.reward(judgement);
        Ok(stays)
    }

    /// Credits the changes that made the mutant with any news.
    #[inline(always)]
    fn reward(&mut self, judgement: Judgement) {
        if judgement.worth > Worth::Nothing {
            self.mutator.reward(judgement.is_accepted && judgement.worth == Worth::Major);
        }
    }

    /// Does what a mutant's judgement calls for, and runs the variants of it that come nearly free.
    #[inline(always)]
    fn follow_up(
        &mut self,
        turn: &Turn,
        purpose: Purpose,
        mut judgement: Judgement,
    ) -> Result<(), Halt> {
        let Self { state, parent, mutant, .. } = self;
        match purpose {
            Purpose::Path if judgement.is_new_path => {
                return state.scheduler.offer(&mut state.evaluator, mutant, turn.ancestors + 1)
            }
            Purpose::Path => return Ok(()),
            Purpose::Other if parent.is_sealed => {
                judgement = checksums::mend_after_run(state, mutant, judgement)?
            }
            _ => {}
        }
        self.reward(judgement);
        let Self { state, parent, mutant, .. } = self;
        if parent.is_sealed || !state.form.takes_any_bytes() {
            return Ok(());
        }
        for _ in 0..turn.variants {
            let Some((at, old)) = parent.change_one_byte(mutant, &mut state.rng) else { break };
            let outcome = state.evaluator.run(mutant, Observe::default())?;
            state.evaluator.judge(mutant, Purpose::Other, outcome);
            mutant[at] = old;
        }
        Ok(())
    }

    /// Ends a turn: its finds join the corpus, and so do those of other processes.
    fn keep(&mut self, turn: &Turn) -> Result<(), Halt> {
        let state = &mut self.state;
        let State { scheduler, corpus, evaluator, .. } = state;
        scheduler.end(turn, corpus, &evaluator.feedbacks, evaluator.lost);
        scheduler.excursion.keep(evaluator)?;
        for find in &mut evaluator.finds {
            find.layout = self.parent.layout.inherited(&self.parent.input, &find.input);
        }
        self.intake.keep_finds(state)?;
        self.intake.import(state)?;
        state.evaluator.lost = 0;
        state.publish();
        Ok(())
    }
}
