//! The classic strategy behaves as its theory says.

use crate::support::Sandbox;

/// The runs that each seed takes to solve `bad`, or `None` where `limit` is not enough.
fn runs_to_solve(seeds: u32, limit: u64, flags: &str) -> Vec<Option<u64>> {
    let project = Sandbox::of("tests/suites/puzzles");
    let binary = project.build("bad");
    let solve = |seed| {
        let common =
            format!("-strategy=classic -max_len=4 -seed={seed} -runs={limit} -print_final_stats=1");
        let ran = project.run_binary(&binary, &format!("{common} {flags}"));
        assert!(ran.code == Some(77) || ran.runs() == limit, "{ran}");
        (ran.code == Some(77)).then(|| ran.runs())
    };
    (1..=seeds).map(solve).collect()
}

#[test]
fn four_nested_bytes_take_10240_runs_on_average() {
    let total: u64 = runs_to_solve(400, 1_000_000, "").into_iter().map(Option::unwrap).sum();
    assert!((total / 400).abs_diff(10_240) <= 512, "the mean is {}", total / 400);
}

#[test]
fn a_strict_t_norm_with_little_confidence_rarely_leaves_the_first_input() {
    for t_norm in ["product", "lukasiewicz"] {
        let results = runs_to_solve(9, 1_000_000, &format!("-t_norm={t_norm} -confidence=0.001"));
        assert!(results.iter().flatten().count() <= 1, "{t_norm}: {results:?}");
    }
}

#[test]
fn it_solves_the_combination_that_only_paths_reveal() {
    let project = Sandbox::of("tests/suites/puzzles");
    project
        .run("run combination --strategy classic --max-len 12 --seed 1 --runs 100000000")
        .exits(1)
        .prints("solved");
}

#[test]
fn its_list_says_when_it_stops_growing() {
    let project = Sandbox::features();
    let ran = project.run(
        "run looping --strategy classic --max-len 64k --memory-limit 16MiB --seed 1 --runs 5000",
    );
    ran.exits(0).says("reached its bound of 4 MiB, at 63 inputs").says("paths 63 ");

    let flags = "-strategy=classic -max_len=65536 -rss_limit_mb=16 -runs=10000 -fork=2";
    let alone = project.run_binary(&project.build("looping"), flags).exits(0);
    assert_eq!(alone.stderr.matches("reached its bound").count(), 1, "{alone}");
}
