//! Which bytes have come with costly failures.

use super::{Feedback, Run, Setup};
use crate::executor::Outcome;
use crate::input::technique::Technique;

/// So many of the first bytes also count by their places, each with its magnitude.
const PLACES: usize = 256;
const MAGNITUDES: usize = 4;
const TRAITS: usize = 256 + PLACES * MAGNITUDES;
/// For how many runs a death puts it to use, and a run that had to be stopped.
const DEATH: u64 = 30;
const STOP: u64 = 2000;

/// How often the inputs with each trait have died. It is never news, and costs nothing while deaths are rare.
pub struct Hazards {
    /// Deaths and runs, for each trait.
    counts: Vec<[f32; 2]>,
    /// For how many more runs it is in use.
    alert: u64,
    is_wanted: bool,
}

/// A byte's value anywhere, and its magnitude at its place.
fn traits(input: &[u8]) -> impl Iterator<Item = usize> + '_ {
    let mut is_met = [false; 256];
    let values = input
        .iter()
        .map(|&byte| usize::from(byte))
        .filter(move |&it| !std::mem::replace(&mut is_met[it], true));
    let magnitude = |byte: u8| [1, 16, 128].iter().filter(|&&least| byte >= least).count();
    values.chain(
        input
            .iter()
            .take(PLACES)
            .enumerate()
            .map(move |(at, &byte)| 256 + at * MAGNITUDES + magnitude(byte)),
    )
}

impl Hazards {
    /// Whether deaths are frequent enough to be worth avoiding.
    #[inline]
    pub fn is_alert(&self) -> bool {
        self.alert > 0
    }

    /// The highest rate of death among an input's traits.
    pub fn risk(&self, input: &[u8]) -> f32 {
        let rate = |[deaths, runs]: [f32; 2]| deaths / (runs + 2.0);
        traits(input).map(|it| rate(self.counts[it])).fold(0.0, f32::max)
    }

    #[cold]
    fn take_in(&mut self, input: &[u8], outcome: &Outcome) {
        let weight = match outcome {
            Outcome::Failed(failure) if failure.was_stopped() => STOP,
            Outcome::Failed(_) => DEATH,
            _ => 0,
        };
        self.alert = (self.alert + weight).saturating_sub(1).min(16 * STOP);
        self.counts.resize(TRAITS, [0.0; 2]);
        for it in traits(input) {
            let [deaths, runs] = &mut self.counts[it];
            (*deaths, *runs) = (*deaths + f32::from(weight > 0), *runs + 1.0);
        }
    }
}

impl Feedback for Hazards {
    type News = ();

    fn new(setup: &Setup) -> Self {
        Self { counts: Vec::new(), alert: 0, is_wanted: setup.techniques.has(Technique::Steering) }
    }

    #[inline(always)]
    fn judge(&mut self, run: &Run, (): &mut ()) {
        if self.is_alert() || self.is_wanted && matches!(run.outcome, Outcome::Failed(_)) {
            self.take_in(run.input, run.outcome);
        }
    }
}
