//! Shrinks a history: first to the fewest runs, and then each of its inputs.

use super::{Oracle, Shrunk};
use crate::common::history::{self, Entry};
use crate::sys::trace::Trace;

/// The time for shrinking is up.
pub struct Stopped;

/// Runs some entries. If they give the failure, it tells after how many runs, or at most how many.
pub type Trial<'a> = dyn FnMut(&[Entry]) -> Result<Option<u64>, Stopped> + 'a;

/// Takes a candidate in place of the best, without what follows its failure, if it fails.
pub fn attempt<'a>(
    best: &mut Vec<Entry<'a>>,
    candidate: &[Entry<'a>],
    trial: &mut Trial,
) -> Result<bool, Stopped> {
    let Some(mut left) = trial(candidate)? else { return Ok(false) };
    best.clear();
    for entry in candidate {
        let times = u64::from(entry.times).min(left) as u32;
        left -= u64::from(times);
        match best.last_mut() {
            _ if times == 0 => break,
            Some(last) if last.input == entry.input => {
                last.times = last.times.saturating_add(times)
            }
            _ => best.push(Entry { times, ..*entry }),
        }
    }
    Ok(true)
}

/// Leaves the fewest runs that still fail.
pub fn shorten(best: &mut Vec<Entry>, trial: &mut Trial) -> Result<(), Stopped> {
    // Where only the count of runs matters, no one entry could go.
    if let ([_, .., last], Ok(times)) = (&best[..], history::count(best).try_into()) {
        let alone = [Entry { times, ..*last }];
        attempt(best, &alone, trial)?;
    }
    loop {
        let before = history::count(best);
        delete(best, trial)?;
        repeat_less(best, trial)?;
        if history::count(best) == before {
            return Ok(());
        }
    }
}

fn delete(best: &mut Vec<Entry>, trial: &mut Trial) -> Result<(), Stopped> {
    let mut size = best.len().next_power_of_two();
    while size > 1 {
        size /= 2;
        let mut at = 0;
        while at + 1 < best.len() {
            let candidate = [&best[..at], &best[(at + size).min(best.len() - 1)..]].concat();
            if !attempt(best, &candidate, trial)? {
                at += size;
            }
        }
    }
    Ok(())
}

fn repeat_less(best: &mut Vec<Entry>, trial: &mut Trial) -> Result<(), Stopped> {
    for at in 0..best.len() {
        let mut too_few = 0;
        while let Some(times) =
            best.get(at).map(|entry| entry.times).filter(|&times| times > too_few + 1)
        {
            let mut candidate = best.clone();
            candidate[at].times = if too_few == 0 { 1 } else { too_few.midpoint(times) };
            if !attempt(best, &candidate, trial)? {
                too_few = candidate[at].times;
            }
        }
    }
    Ok(())
}

/// Minimizes a history that is known to fail.
pub fn shrink(oracle: &mut dyn Oracle, mut entries: Vec<Entry>) -> Shrunk {
    let mut finished = shorten_by(oracle, &mut entries);
    let mut inputs: Vec<Vec<u8>> = entries.iter().map(|entry| entry.input.to_vec()).collect();
    let times: Vec<u32> = entries.iter().map(|entry| entry.times).collect();
    for at in (0..inputs.len()).rev() {
        if !finished {
            break;
        }
        let part = &mut Part { oracle, entries: paired(&times, &inputs), at };
        Shrunk { input: inputs[at], finished } = super::shrink(part, &inputs[at]);
    }
    // Inputs that have become equal join up.
    let mut entries = paired(&times, &inputs);
    finished = finished && shorten_by(oracle, &mut entries);
    Shrunk { input: history::encode(&entries), finished }
}

fn paired<'a>(times: &[u32], inputs: &'a [Vec<u8>]) -> Vec<Entry<'a>> {
    times.iter().zip(inputs).map(|(&times, input)| Entry { times, input }).collect()
}

fn shorten_by(oracle: &mut dyn Oracle, entries: &mut Vec<Entry>) -> bool {
    let trial: &mut Trial = &mut |candidate| match oracle.should_stop() {
        true => Err(Stopped),
        false => Ok(oracle.fails(&history::encode(candidate)).then_some(u64::MAX)),
    };
    shorten(entries, trial).is_ok()
}

/// The oracle for one input of a history, with the others as they are.
struct Part<'a> {
    oracle: &'a mut dyn Oracle,
    entries: Vec<Entry<'a>>,
    at: usize,
}

impl Part<'_> {
    fn whole(&self, input: &[u8]) -> Vec<u8> {
        let mut entries = self.entries.clone();
        entries[self.at].input = input;
        history::encode(&entries)
    }
}

impl Oracle for Part<'_> {
    fn fails(&mut self, input: &[u8]) -> bool {
        self.oracle.fails(&self.whole(input))
    }

    fn describe(&mut self, input: &[u8]) -> Option<String> {
        self.oracle.describe(input)
    }

    fn trace(&mut self, input: &[u8]) -> (Trace, bool) {
        self.oracle.trace(&self.whole(input))
    }

    fn improved(&mut self, input: &[u8]) {
        self.oracle.improved(&self.whole(input));
    }

    fn should_stop(&mut self) -> bool {
        self.oracle.should_stop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    /// The shortest of some noise, with these inputs planted in it, for a target with a state.
    fn shortest(
        seed: u64,
        planted: &[u8],
        step: fn(&mut u32, u8) -> bool,
    ) -> (Vec<(u32, u8)>, u32) {
        let mut rng = Rng::new(seed);
        let mut bytes = Vec::new();
        for &byte in planted {
            bytes.extend((0..rng.below(1000)).map(|_| b'a' + rng.below(20) as u8).chain([byte]));
        }
        let (mut entries, mut trials) = (bytes.chunks(1).map(Entry::once).collect::<Vec<_>>(), 0);
        let trial: &mut Trial = &mut |entries| {
            let mut state = 0;
            trials += 1;
            Ok(history::runs(entries)
                .position(|input| step(&mut state, input[0]))
                .map(|at| at as u64 + 1))
        };
        let all = entries.clone();
        assert!(
            attempt(&mut entries, &all, trial).is_ok_and(|fails| fails)
                && shorten(&mut entries, trial).is_ok()
        );
        (entries.iter().map(|entry| (entry.times, entry.input[0])).collect(), trials)
    }

    #[test]
    fn only_the_runs_that_matter_are_left_after_few_trials() {
        for seed in 1..20 {
            let armed = |state: &mut u32, byte| {
                *state += u32::from(byte == b'A');
                *state >= 3 && byte == b'B'
            };
            let (left, trials) = shortest(seed, b"ABAAABZ", armed);
            assert!(left == [(3, b'A'), (1, b'B')] && trials < 120, "{left:?} {trials}");

            let worn = |state: &mut u32, _| std::mem::replace(state, *state + 1) == 499;
            let (left, trials) = shortest(seed, &[b'Z'; 9], worn);
            assert!(matches!(left[..], [(500, _)]) && trials < 20, "{left:?} {trials}");
        }
    }
}
