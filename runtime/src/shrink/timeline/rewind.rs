//! Rewinding: goes back to a step, chooses otherwise, and has the target draw a new future.
//!
//! The target draws only steps that are enabled, so each future keeps its rules. That reaches
//! failures whose steps the timeline never held.

use super::{arguments, complexity, structure, PassResult, StepShrinker};
use crate::base::rng::Rng;
use crate::base::sorted::sort_by_key;
use crate::input::steps::format::Tag;
use crate::input::steps::Step;

/// About how many steps all the short futures have together, and the most futures for one choice.
const FUTURE_STEPS: usize = 4096;
const FUTURES_PER_CHOICE: usize = 64;
/// A slow target gets so many times fewer.
const THRIFT: usize = 4;
/// How many simpler arguments also get long futures, and how many each.
const DETOURS: usize = 4;
const FUTURES_PER_DETOUR: usize = 16;

/// A step's index, and the simpler step that takes its place unless any may.
type Choice = (usize, Option<Step>);

/// Ends at the first gain, since the cheaper methods can then go on.
pub(super) fn rewind(shrinker: &mut StepShrinker) -> PassResult {
    let best = shrinker.best.clone();
    let mut rng = Rng::new(shrinker.rng.next());
    let mut choices: Vec<Choice> = Vec::new();
    for (index, at) in arguments::unusual(&best) {
        let mut step = best.steps[index].clone();
        step.arguments[at].value = arguments::simplest(&best, (index, at));
        choices.push((index, Some(step)));
    }
    let detours = choices.len().min(DETOURS);
    choices.extend((0..best.steps.len()).map(|index| (index, None)));
    let past = |(index, step): &Choice, rng: &mut Rng| {
        let chosen = match step {
            Some(step) => step.clone().seeded(rng),
            None => Step::open(rng),
        };
        [&best.steps[..*index], &[chosen]].concat()
    };

    // These are shorter than the best, so any that fails is a gain.
    let thrift = if shrinker.oracle.is_slow() { THRIFT } else { 1 };
    let share = |(index, step): &Choice| match best.steps.len() - 1 - index {
        0 => 0,
        // A future of one or two open steps has few forms.
        room => (8 * (room - usize::from(step.is_some())).pow(2))
            .clamp(1, FUTURES_PER_CHOICE)
            .div_ceil(thrift),
    };
    let (mut turns, most): (Vec<&Choice>, _) =
        (Vec::new(), FUTURE_STEPS / best.steps.len().max(1) / thrift + 1);
    for round in 0..FUTURES_PER_CHOICE {
        turns.extend(choices.iter().filter(|choice| round < share(choice)));
        if turns.len() >= most {
            break;
        }
    }
    let mut turns = Vec::from_iter(turns.iter().copied().step_by((turns.len() / most).max(1)));
    // Those with one past follow each other, so that a slow target takes it only once.
    sort_by_key(&mut turns, |choice| choice.0);
    let mut futures = turns.iter().map(|choice| {
        let mut steps = past(choice, &mut rng);
        let room = best.steps.len() - 1 - steps.len();
        // The failure's last steps are often still needed, and hard to draw again.
        let kept = if rng.one_in(2) { 0 } else { (1 + rng.skewed(room)).min(room) };
        steps.extend((kept..room).map(|_| Step::open(&mut rng)));
        steps.extend(best.steps[best.steps.len() - kept..].iter().map(|it| loose(it, &mut rng)));
        steps
    });
    if shrinker.attempt(&mut futures)?.is_some() {
        return Ok(());
    }

    // A long future is likelier to fail, and is a gain if deleting then makes it simpler.
    for choice in &choices[..detours] {
        let mut futures = (0..FUTURES_PER_DETOUR / thrift).map(|_| {
            let mut steps = past(choice, &mut rng);
            steps.extend((0..2 * best.steps.len() + 8).map(|_| Step::open(&mut rng)));
            steps
        });
        // One that merely draws the old value again is of no interest.
        let old = &best.steps[choice.0];
        let is_new = |step: &Step| step.kind != old.kind || step.arguments != old.arguments;
        let found = shrinker.find(&mut futures, &|program| program.steps.iter().all(is_new))?;
        let Some((_, detour)) = found else { continue };
        shrinker.best = detour;
        let outcome = structure::delete(shrinker);
        if complexity(&shrinker.best) < complexity(&best) {
            return outcome;
        }
        shrinker.best = best.clone();
        outcome?;
    }
    Ok(())
}

/// A step that draws its pool values afresh, since those that it used may be of a lost future.
fn loose(step: &Step, rng: &mut Rng) -> Step {
    let mut step = step.clone();
    step.arguments.retain(|argument| argument.tag != Tag::Reference);
    step.seeded(rng)
}
