//! Meets a comparison of arithmetic on several bytes, by making the gap between its sides ever smaller.

use super::state::State;
use crate::base::sorted::sort_by_key;
use crate::executor::Halt;
use crate::input::bytes::goals::Goal;
use crate::input::field::Field;
use crate::structure::influence::{distance, Feeder};

/// How often a step is halved or renewed before the next byte has its turn.
const TRIES: usize = 6;
/// A gap is small below this, once it is so many times smaller than it was.
const NEAR: u64 = 256;

/// One goal, and the input that has come nearest to it.
pub struct Descent<'a> {
    pub goal: &'a Goal,
    pub site: u32,
    pub input: Vec<u8>,
    pub gap: i64,
}

impl Descent<'_> {
    /// Goes on until the goal is met or about `budget` runs are used up. One that is nearly met gets more.
    pub fn run(mut self, state: &mut State, feeders: &[Feeder], budget: u64) -> Result<(), Halt> {
        let (mut feeders, start, first_gap) =
            (feeders.to_vec(), state.evaluator.runs(), self.gap.unsigned_abs());
        sort_by_key(&mut feeders, |feeder| !feeder.slope.unsigned_abs());
        let (mut kicked, mut is_near) = (None, false);
        loop {
            let before = self.gap.unsigned_abs();
            is_near |= before < first_gap / NEAR && before < NEAR;
            let budget = if is_near { 16 * budget } else { budget };
            for feeder in feeders.iter_mut().filter(|it| Some(it.at) != kicked) {
                if self.gap == 0
                    || state.evaluator.runs() - start >= budget
                    || state.evaluator.has_lost_much()
                {
                    return Ok(());
                }
                self.follow(state, feeder)?;
            }
            // A hash gets no nearer, but arithmetic does so at once.
            if before == first_gap && self.gap.unsigned_abs() > (first_gap / 4).max(NEAR) {
                return Ok(());
            }
            // No one byte gets nearer, so one is moved at random and the others make up for that.
            kicked = (self.gap.unsigned_abs() >= before)
                .then(|| feeders[state.rng.below(feeders.len())].at);
            if let Some(at) = kicked {
                let mut input = self.input.clone();
                input[at] = input[at].wrapping_add(state.rng.below(33) as u8).wrapping_sub(16);
                if let Some(gap) = self.measure(state, &input)? {
                    (self.input, self.gap) = (input, gap);
                }
            }
        }
    }

    fn measure(&self, state: &mut State, input: &[u8]) -> Result<Option<i64>, Halt> {
        state.evaluator.trace(input)?;
        Ok(distance(&state.evaluator.seen.trace, self.site, self.goal))
    }

    /// Moves one byte by the secant method. A step that does not fit stops at the byte's end, or carries.
    fn follow(&mut self, state: &mut State, Feeder { at, slope }: &mut Feeder) -> Result<(), Halt> {
        let mut shyness = 1.0;
        for _ in 0..TRIES {
            let mut steps = (-(self.gap as f64) / *slope as f64 / shyness).round() as i64;
            let (old, mut input) = (i64::from(self.input[*at]), self.input.clone());
            let fitting = steps.clamp(-old, 255 - old);
            let wide = Field::with_low_byte(*at, 2, state.rng.one_in(2), input.len());
            match wide
                .filter(|_| fitting != steps && steps.unsigned_abs() < 512 && state.rng.one_in(2))
            {
                Some(field) => field.add(&mut input, steps),
                None if fitting == 0 => break,
                None => (steps, input[*at]) = (fitting, (old + fitting) as u8),
            }
            let gap = self.measure(state, &input)?;
            match gap.filter(|gap| gap.unsigned_abs() < self.gap.unsigned_abs()) {
                Some(gap) => {
                    *slope = Some(gap.wrapping_sub(self.gap).wrapping_div(steps))
                        .filter(|&it| it != 0)
                        .unwrap_or(*slope);
                    (self.input, self.gap) = (input, gap);
                }
                None => shyness *= 3.0,
            }
        }
        Ok(())
    }
}
