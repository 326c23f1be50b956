//! Slicing: guesses from reads and writes which steps the failure does not depend on.

use super::{only, PassResult, StepShrinker};
use crate::base::hash::Seen;
use crate::input::steps::Program;

/// Drops the steps that touch nothing that the failing step depends on, and if it can the pure reads too.
pub(super) fn slice(shrinker: &mut StepShrinker) -> PassResult {
    // A guess from nothing would cost a slow target its checkpoints.
    if shrinker.oracle.is_slow() && shrinker.best.lines.iter().all(|it| it.writes.is_empty()) {
        return Ok(());
    }
    // A step that says nothing of what it touches may touch nothing, or anything.
    let cuts = [[false, false], [true, false], [false, true], [true, true]].map(
        |[keeps_reads, keeps_silent]| {
            let kept = dependencies(&shrinker.best, keeps_reads, keeps_silent);
            only(&shrinker.best.steps, &|index| kept[index])
        },
    );
    shrinker.attempt(&mut cuts.into_iter()).map(drop)
}

/// For each step, whether the failure seems to depend on it.
fn dependencies(program: &Program, keeps_reads: bool, keeps_silent: bool) -> Vec<bool> {
    let mut kept = vec![false; program.steps.len()];
    let mut needed = Seen::default();
    if !program.ends_in_step {
        program.final_touches.iter().for_each(|&key| _ = needed.insert(key));
    }
    for (index, line) in program.lines.iter().enumerate().rev() {
        let is_needed = |keys: &[u64]| keys.iter().any(|key| needed.contains(key));
        kept[index] = (program.ends_in_step && index + 1 == kept.len())
            || program.steps[index].is_lone()
            || is_needed(&line.writes)
            || (keeps_reads && is_needed(&line.reads))
            || (keeps_silent && line.reads.is_empty() && line.writes.is_empty());
        if kept[index] {
            line.reads.iter().chain(&line.writes).for_each(|&key| _ = needed.insert(key));
        }
    }
    kept
}
