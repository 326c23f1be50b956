//! The default search: pick, mutate, run, judge, keep.

use super::evaluator::{Judgement, Origin};
use super::form::Form;
use super::intake::Intake;
use super::mutator::Mutator;
use super::parent::Parent;
use super::scheduler::{Tier, Turn};
use super::solver::Solver;
use super::state::State;
use super::{checksums, probe, Task};
use crate::executor::{Halt, Observe};
use crate::feedback::{Purpose, Worth};
use crate::host::Host;
use crate::input::technique::Technique;
use crate::sys::trace::Tracing;
use std::convert::Infallible;

/// One mutant in this many has all its edges counted, for their rarity.
const SAMPLING: usize = 48;
/// A parent that is not new is traced again about once in this many mutants.
const MUTANTS_PER_STUDY: usize = 384;

/// Searches until the host makes no more runs.
pub fn search(host: &mut dyn Host, task: &Task) {
    let mut search = Search {
        state: State::new(host, task),
        mutator: Mutator::new(task),
        solver: Solver::default(),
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
    intake: Intake,
    parent: Parent,
    mutant: Vec<u8>,
}

impl Search<'_> {
    fn run(&mut self) -> Result<Infallible, Halt> {
        loop {
            let turn = self.pick()?;
            for index in 0..turn.len {
                let (purpose, observe) = self.mutate(&turn, index)?;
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
        self.intake.load(state)?;
        state.evaluator.host.limit_runs(state.task.runs.unwrap_or(u64::MAX));
        self.intake.import(state)?;
        state.evaluator.origin = Origin::Search { ancestors: 0 };
        let max_len = state.hard_max_len();
        state.form.run_openings(&mut state.evaluator, &mut state.rng, max_len)?;
        for len in [0, 1, 4, 16, 64, 256, 1024, 4096] {
            let input: Vec<u8> = (0..len.min(state.max_len())).map(|_| state.rng.byte()).collect();
            if len <= 64 || state.evaluator.feedbacks.edges.reached() == 0 {
                state.evaluator.evaluate(&input, Observe::default())?;
            }
        }
        self.intake.keep_first_finds(state)
    }

    /// Chooses a parent, and goes after its comparisons if that is due.
    fn pick(&mut self) -> Result<Turn, Halt> {
        let (state, parent) = (&mut self.state, &mut self.parent);
        let State { scheduler, corpus, evaluator, rng, .. } = state;
        let turn = scheduler.pick(corpus, &evaluator.feedbacks, rng, &mut parent.input);
        if turn.tier == Tier::Nobody {
            return Ok(turn);
        }
        parent.begin(state, turn.ancestors)?;
        let Tier::Corpus { earlier_mutants } = turn.tier else { return Ok(turn) };

        // Probing costs a traced run a byte, so it waits until as much has been spent on mutants.
        let mutants = earlier_mutants..earlier_mutants + turn.len as u64;
        let probes = mutants.contains(&(8 * parent.input.len() as u64))
            && parent.input.len() <= probe::MAX_LEN
            && !state.corpus.is_text()
            && state.uses(Technique::Probing);
        let is_fresh = earlier_mutants == 0;
        if is_fresh
            || probes
            || state.checksums.are_known()
            || state.rng.below(MUTANTS_PER_STUDY) < turn.len
        {
            parent.study(state, is_fresh)?;
            if state.uses(Technique::Operands) && (is_fresh || state.rng.one_in(8)) {
                self.solver.replace_operands(state, parent, 3 * turn.len)?;
            }
            if probes {
                self.solver.probe_operands(state, parent)?;
            }
        }
        Ok(turn)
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
        if judgement.worth > Worth::Nothing {
            self.mutator.reward(judgement.is_accepted && judgement.worth == Worth::Major);
        }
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
        state.scheduler.end(turn, &state.evaluator.feedbacks);
        self.intake.keep_finds(state)?;
        self.intake.import(state)?;
        state.publish();
        Ok(())
    }
}
