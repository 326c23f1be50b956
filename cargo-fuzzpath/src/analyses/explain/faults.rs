//! Blames a timeline's failure on the faults that were injected in it, where it needs them.

use super::causes::{Cause, Diagnosis, Form};
use super::oracle::TimedOracle;
use crate::base::steps::format::Layout;
use crate::common::failure::{Failure, Frame};
use crate::common::oracle::Answer;
use crate::common::timeline::{Fault, Timeline};
use crate::project::Target;

/// A failure must come so many times in a row, or one run without a fault would say little.
const PROOFS: usize = 4;
/// How many steps after a fault are tried.
const MOST_LATER: usize = 32;

/// Gives nothing if the failure needs no fault. The earliest comes first.
pub fn find(
    oracle: &mut TimedOracle,
    target: Target,
    failure: &Failure,
    most: usize,
) -> Option<Diagnosis> {
    let timeline = failure
        .input
        .timeline()
        .filter(|it| !it.faults.is_empty() && !target.is_hunted() && !failure.was_stopped())?;
    (0..PROOFS)
        .try_for_each(|_| (oracle.ask(&timeline.pinned)? == Answer::SameFailure).then_some(()))?;
    let mut layout = Layout::default();
    layout.read(&timeline.pinned);
    let causes = Vec::from_iter(
        timeline
            .faults
            .iter()
            .filter_map(|it| cause(oracle, target, (timeline, &layout), it))
            .take(most),
    );
    (!causes.is_empty()).then(|| Diagnosis {
        causes,
        is_finished: oracle.has_time(),
        ..Diagnosis::default()
    })
}

fn cause(
    oracle: &mut TimedOracle,
    target: Target,
    (timeline, layout): (&Timeline, &Layout),
    fault: &Fault,
) -> Option<Cause> {
    let (Timeline { pinned, steps, ends_in_step, .. }, mut cured) =
        (timeline, timeline.pinned.clone());
    cured[layout.arguments[layout.steps.get(fault.step)?.arguments.start + fault.argument]
        .value
        .start] = 0;
    let answer = oracle.ask(&cured).filter(|&it| it != Answer::SameFailure)?;
    let is_needed = |index: &usize| {
        let gone = &layout.steps[*index].bytes;
        oracle
            .ask(&[&pinned[..gone.start], &pinned[gone.end..]].concat())
            .is_some_and(|it| it != Answer::SameFailure)
    };
    let later = (fault.step + 1..steps.len() - usize::from(*ends_in_step)).take(MOST_LATER);
    Some(Cause {
        at: fault.step,
        length: 1,
        field: Some(fault.name.clone()),
        form: Form::Fault {
            step: steps[fault.step].clone(),
            then: later.filter(is_needed).map(|index| (index, steps[index].clone())).collect(),
        },
        value: true.to_string(),
        cures: vec![[false, false].map(|it| it.to_string())],
        is_charted: true,
        passes: answer == Answer::Passed,
        location: struck(target, &fault.frames),
        last_check: None,
        cured,
        work: None,
    })
}

/// The call of the system under test that a fault struck. The frames within that are the simulation's.
fn struck(target: Target, frames: &[Frame]) -> Option<Frame> {
    let file = |at: &Frame| target.project.source_file(at.file.as_ref());
    let with_line = || frames.iter().filter(|it| it.line > 0);
    let outside = with_line().find(|it| !file(it).starts_with(&target.project.folder));
    outside
        .or(with_line().find(|it| it.file != frames[0].file && file(it) != target.source()))
        .or(with_line().next())
        .cloned()
}
