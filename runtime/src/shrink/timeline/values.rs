//! Sets the values of arguments, and hands that of an `Arbitrary` one to the minimizer for typed
//! inputs.

use super::{Interruption, Oracle, PassResult, StepShrinker};
use crate::input::steps::{encode, Program, Step};
use crate::shrink;
use crate::sys::trace::Trace;

/// A step's index, and the argument's within it.
pub(super) type Place = (usize, usize);

/// The steps with one value at all of these places.
pub(super) fn with_value(steps: &[Step], places: &[Place], value: &[u8]) -> Vec<Step> {
    let mut steps = steps.to_vec();
    places.iter().for_each(|&(step, at)| steps[step].arguments[at].value = value.into());
    steps
}

/// Minimizes the value that the arguments at `places` share.
pub(super) fn simplify(shrinker: &mut StepShrinker, places: &[Place]) -> PassResult {
    let (steps, (step, at)) = (shrinker.best.steps.clone(), places[0]);
    let mut value = Value {
        describer: shrinker.best.lines[step].arguments[at].describer,
        oracle: shrinker.oracle,
        best: &mut shrinker.best,
        steps: &steps,
        places,
        latest: None,
    };
    let shrunk = shrink::shrink(&mut value, &steps[step].arguments[at].value);
    shrunk.finished.then_some(()).ok_or(Interruption::Stopped)
}

/// An oracle whose input is one value of a timeline.
struct Value<'a> {
    oracle: &'a mut dyn Oracle,
    steps: &'a [Step],
    places: &'a [Place],
    describer: u64,
    best: &'a mut Program,
    latest: Option<Program>,
}

impl shrink::Oracle for Value<'_> {
    fn fails(&mut self, value: &[u8]) -> bool {
        let input = encode(&with_value(self.steps, self.places, value));
        let program = self.oracle.first_failing(&[input]).map(|(_, program)| program);
        self.latest = program.filter(|program| program.steps.len() <= self.steps.len());
        self.latest.is_some()
    }

    fn describe(&mut self, value: &[u8]) -> Option<String> {
        self.oracle.describe_value(self.describer, value)
    }

    fn trace(&mut self, _: &[u8]) -> (Trace, bool) {
        Default::default()
    }

    fn improved(&mut self, _: &[u8]) {
        if let Some(program) = self.latest.take() {
            *self.best = program;
        }
    }

    fn should_stop(&mut self) -> bool {
        self.oracle.should_stop()
    }
}
