//! Hands the value of an `Arbitrary` argument to the minimizer for typed inputs.

use super::arguments::{with_value, Place};
use super::{Halt, Outcome, Shrinker, Target};
use crate::shrink;
use crate::timeline::{encode, Program, Step};

/// Minimizes the value that the arguments at `places` share.
pub(super) fn simplify(shrinker: &mut Shrinker, places: &[Place]) -> Outcome {
    let (steps, (step, at)) = (shrinker.best.steps.clone(), places[0]);
    let mut value = Value {
        describer: shrinker.best.lines[step].arguments[at].describer,
        target: shrinker.target,
        best: &mut shrinker.best,
        steps: &steps,
        places,
        latest: None,
    };
    let shrunk = shrink::shrink(&mut value, &steps[step].arguments[at].value);
    shrunk.finished.then_some(()).ok_or(Halt::Stopped)
}

/// A target whose input is one value of a timeline.
struct Value<'a> {
    target: &'a mut dyn Target,
    steps: &'a [Step],
    places: &'a [Place],
    describer: u64,
    best: &'a mut Program,
    latest: Option<Program>,
}

impl shrink::Target for Value<'_> {
    fn fails(&mut self, value: &[u8]) -> bool {
        let input = encode(&with_value(self.steps, self.places, value));
        let program = self.target.first_failing(&[input]).map(|(_, program)| program);
        self.latest = program.filter(|program| program.steps.len() <= self.steps.len());
        self.latest.is_some()
    }

    fn describe(&mut self, value: &[u8]) -> Option<String> {
        self.target.describe_value(self.describer, value)
    }

    fn comparisons(&mut self, _: &[u8]) -> Vec<(u64, u64)> {
        Vec::new()
    }

    fn improved(&mut self, _: &[u8]) {
        if let Some(program) = self.latest.take() {
            *self.best = program;
        }
    }

    fn should_stop(&mut self) -> bool {
        self.target.should_stop()
    }
}
