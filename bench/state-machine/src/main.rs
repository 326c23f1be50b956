//! `state-machine MODEL SEED` searches until a failure and creates the file `failed`. It then
//! shrinks, and writes the number of steps left to the file `shrunk`.

mod maps;
mod tables;

#[path = "../../../tests/examples/fuzz/src/lib.rs"]
#[allow(dead_code, reason = "only some have a model")]
mod systems;

use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};
use std::sync::Once;
use std::{env, fs, panic};

/// The steps in a test case.
const LENGTHS: std::ops::RangeInclusive<usize> = 1..=200;

fn main() {
    static FAILED: Once = Once::new();
    // Silent, so that printing is no part of the time to shrink.
    panic::set_hook(Box::new(|_| FAILED.call_once(|| fs::write("failed", "").unwrap())));
    let arguments: Vec<String> = env::args().collect();
    let seed = arguments[2].parse().unwrap();
    let steps = match &arguments[1][..] {
        "sqlite" => shrunk_steps::<tables::Sqlite>(seed),
        "stale_cache" => shrunk_steps::<maps::StaleCache>(seed),
        _ => shrunk_steps::<maps::Tombstone>(seed),
    };
    fs::write("shrunk", steps.to_string()).unwrap();
}

fn shrunk_steps<T: StateMachineTest>(seed: u64) -> usize {
    let config = Config {
        cases: u32::MAX,
        max_shrink_iters: u32::MAX - 1,
        max_local_rejects: u32::MAX,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(seed),
        ..Config::default()
    };
    let strategy = T::Reference::sequential_strategy(LENGTHS);
    let outcome = TestRunner::new(config.clone()).run(&strategy, |(state, steps, seen)| {
        T::test_sequential(config.clone(), state, steps, seen);
        Ok(())
    });
    match outcome {
        Err(TestError::Fail(_, (_, steps, _))) => steps.len(),
        _ => std::process::exit(1),
    }
}
