use super::*;

fn target(name: &str) -> SuiteTarget {
    SuiteTarget { suite: Suite::Deep, name: name.into() }
}

/// A trial of 20 s that found nothing.
fn record(engine: Engine, name: &str, seed: u32) -> Record {
    Record {
        version: VERSION,
        engine,
        target: target(name),
        build: String::new(),
        from_samples: false,
        seed,
        limit: 20.0,
        runs_per_second: None,
        snapshots: Vec::new(),
        panics: BTreeSet::new(),
        artifacts: 0,
        restarts: 0,
        failure: None,
    }
}

/// Trials as (build, seed, seconds to failure).
fn series(trials: &[(&str, u32, Option<f64>)]) -> Series {
    let records = trials.iter().map(|&(build, seed, seconds)| Record {
        build: build.into(),
        failure: seconds.map(|seconds| Failure { seconds, kind: "crash".into() }),
        ..record(Engine::Fuzzpath, "a", seed)
    });
    records.collect::<Results>().0.into_values().next().unwrap()
}

/// A trial with these edges at 1, 5 and 20 s.
fn with_edges(engine: Engine, seed: u32, edges: [u64; 3]) -> Record {
    let snapshots = [1.0, 5.0, 20.0].into_iter().zip(edges);
    let snapshots = snapshots.map(|(seconds, edges)| Snapshot { seconds, edges }).collect();
    Record { snapshots, ..record(engine, "a", seed) }
}

fn with_panics(engine: Engine, name: &str, seed: u32, count: u32) -> Record {
    let panics = (0..count).map(|line| format!("a.rs:{line}:1")).collect();
    Record { panics, ..record(engine, name, seed) }
}

#[test]
fn a_miss_counts_as_the_limit() {
    let series = series(&[("a", 1, None), ("a", 2, Some(1.0)), ("a", 3, None)]);
    assert_eq!(series.time_score(), 20.0);
    assert!(!series.solved());
    assert_eq!(series.time_cell(), "20.0 (1.00–20.0), 2 of 3 missed");
}

#[test]
fn an_instant_failure_counts_as_the_shortest_time() {
    assert_eq!(series(&[("a", 1, Some(0.002))]).time_score(), SHORTEST_TIME);
}

#[test]
fn a_new_build_displaces_the_old_and_a_seed_counts_once() {
    let series = series(&[("a", 1, None), ("b", 2, None), ("b", 2, Some(3.0))]);
    assert_eq!(series.time_cell(), "3.00");
}

#[test]
fn edges_are_reached_when_the_median_trial_has_them() {
    let trials = [(1, [90, 95, 99]), (2, [10, 50, 70]), (3, [10, 20, 60])];
    let results: Results =
        trials.map(|(seed, edges)| with_edges(Engine::Fuzzpath, seed, edges)).into_iter().collect();
    let series = results.get(&target("a"), Engine::Fuzzpath).unwrap();
    let times = [10.0, 50.0, 51.0, 71.0].map(|edges| series.time_to_reach(edges));
    assert_eq!(times, [Some(1.0), Some(5.0), Some(20.0), None]);
}

#[test]
fn a_peer_is_ahead_only_with_more_edges_at_the_end() {
    let results = Results::from_iter([
        with_edges(Engine::Fuzzpath, 1, [1, 2, 50]),
        with_edges(Engine::Libfuzzer, 1, [40, 45, 50]),
        with_edges(Engine::Afl, 1, [1, 1, 51]),
    ]);
    assert_eq!(results.peers_ahead(&target("a")), [Engine::Afl]);
}

#[test]
fn a_total_of_panics_sums_the_medians_and_needs_every_target() {
    let trials = [("a", 1, 1), ("a", 2, 9), ("a", 3, 2), ("b", 1, 4)];
    let records = trials.map(|(name, seed, count)| with_panics(Engine::Afl, name, seed, count));
    let results = Results::from_iter(records);
    let [a, b, c] = ["a", "b", "c"].map(target);
    assert_eq!(results.total_panics(&[&a, &b], Engine::Afl), Some(6.0));
    assert_eq!(results.total_panics(&[&a, &c], Engine::Afl), None);
}

#[test]
fn the_total_to_beat_is_the_better_of_libfuzzer_and_afl() {
    let counts = [(Engine::Libfuzzer, 3, 3), (Engine::Afl, 5, 0), (Engine::Libafl, 9, 9)];
    let records = counts.into_iter().flat_map(|(engine, on_a, on_b)| {
        [with_panics(engine, "a", 1, on_a), with_panics(engine, "b", 1, on_b)]
    });
    let best = records.collect::<Results>().panics_to_beat(&[&target("a"), &target("b")]);
    assert_eq!(best, Some((Engine::Libfuzzer, 6.0)));
}

#[test]
fn deleting_one_engine_from_a_file_keeps_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("race.jsonl");
    for engine in [Engine::Fuzzpath, Engine::Afl] {
        with_panics(engine, "a", 1, 2).append_to(&path).unwrap();
    }
    delete(&path, |record| record.engine == Engine::Fuzzpath).unwrap();
    let results = Results::load(&path).unwrap();
    let left: Vec<_> = results.records().map(|r| (r.engine, r.panics.len())).collect();
    assert_eq!(left, [(Engine::Afl, 2)]);
}
