//! Whole searches, on a host that only simulates a target.

use super::{search, Task, Tuning};
use crate::common::failure::{Confirmation, Failure, Identity, Input, Kind};
use crate::executor::{Executor, Halt, Observation, Observe, Outcome};
use crate::host::{Capabilities, CustomMutation, Host, Notice, Source};
use crate::sys::counters::Hit;
use crate::sys::target::Mutate;

const WORD: &[u8] = b"deep";

/// Takes one more edge for each byte of [`WORD`] that an input starts with.
#[derive(Default)]
struct Simulation {
    /// Inputs that hold this byte fail.
    poison: Option<u8>,
    stored: Vec<Vec<u8>>,
    max_runs: Option<u64>,
    runs: u64,
    failures: u64,
    kept: Vec<Vec<u8>>,
}

impl Simulation {
    fn searched(mut self, seed: u64, runs: u64) -> Self {
        let target = Capabilities { edge_limit: 1 + WORD.len(), ..Capabilities::default() };
        let (tuning, runs) = (Tuning::default(), Some(runs));
        let task = Task {
            tuning,
            target,
            words: &[],
            aim: &[],
            memory_limit: None,
            seed,
            runs,
            is_first: true,
        };
        search(&mut self, &task);
        self
    }
}

impl Executor for Simulation {
    fn run(
        &mut self,
        input: &[u8],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        if self.max_runs.is_some_and(|runs| self.runs >= runs) {
            return Err(Halt::Stopped);
        }
        self.runs += 1;
        seen.clear(observe);
        if self.poison.is_some_and(|byte| input.contains(&byte)) {
            self.failures += 1;
            return Ok(Outcome::Failed(Box::new(failure())));
        }
        let depth = input.iter().zip(WORD).take_while(|(have, want)| have == want).count() as u32;
        let hits = (0..=depth).map(|edge| Hit { edge, class: 1 });
        let is_new = |hit: &Hit| observe.known.if_accepted.unwrap()[hit.edge as usize] == 0;
        seen.new_hits.extend(hits.clone().filter(is_new));
        seen.all_hits.extend(hits.filter(|_| observe.all_hits));
        seen.has_wanted = observe.wanted.iter().all(|hit| hit.edge <= depth);
        Ok(Outcome::Accepted)
    }
}

impl Host for Simulation {
    fn import(&mut self, source: Source, _: usize) -> Result<Option<Vec<u8>>, Halt> {
        Ok((source == Source::Stored).then(|| self.stored.pop()).flatten())
    }

    fn mutate(&mut self, _: &CustomMutation, _: &mut Vec<u8>, _: &mut Mutate) -> Result<(), Halt> {
        unreachable!("the target has no mutator")
    }

    fn tell(&mut self, notice: Notice) {
        if let Notice::Kept { input, .. } = notice {
            self.kept.push(input.into());
        }
    }

    fn limit_runs(&mut self, runs: u64) {
        self.max_runs = Some(runs);
    }
}

fn failure() -> Failure {
    Failure {
        is_from_twin: false,
        identity: Identity { kind: Kind::Panic, was_stopped: false, places: vec!["here".into()] },
        message: String::new(),
        detail: None,
        scaling: None,
        addresses: Vec::new(),
        location: None,
        frames: Vec::new(),
        output: String::new(),
        sanitizer_report: String::new(),
        input: Input::default(),
        history: Vec::new(),
        file: None,
        is_just_saved: false,
        confirmation: Confirmation::Unchecked,
    }
}

#[test]
fn it_keeps_one_trimmed_input_for_each_new_edge() {
    let host = Simulation::default().searched(1, 200_000);
    assert_eq!(host.kept, [&b""[..], b"d", b"de", b"dee", b"deep"]);
    assert_eq!(host.runs, 200_000);
}

#[test]
fn it_goes_on_after_failures_and_keeps_none_of_them() {
    let host = Simulation { poison: Some(b'p'), ..Simulation::default() }.searched(1, 200_000);
    assert!(host.failures > 100, "{}", host.failures);
    assert_eq!(host.kept, [&b""[..], b"d", b"de", b"dee"]);
}

#[test]
fn a_stored_input_is_built_on_and_not_saved_again() {
    let host = Simulation { stored: vec![b"dee".into()], ..Simulation::default() };
    assert_eq!(host.searched(1, 200_000).kept, [b"deep"]);
}

#[test]
fn every_stored_input_is_run_however_few_runs_are_allowed() {
    let host = Simulation { stored: vec![b"x".into(); 5], ..Simulation::default() };
    assert_eq!(host.searched(1, 0).runs, 5);
}
