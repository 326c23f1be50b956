//! `--keep-going` leaves one small input for each distinct failure, and counts the rest.

use super::{artifacts, project, run};
use crate::support::{Ran, Sandbox};

const SEARCH: &str = "run minefield --keep-going --seed 1 --runs 20000";

/// For each failure, its count in this search and in all.
fn counts(ran: &Ran) -> Vec<[u64; 2]> {
    let summary = ran.object("summary");
    let mut failures: Vec<_> = summary["failures"].as_array().unwrap().iter().collect();
    failures.sort_by_key(|failure| failure["file"].to_string());
    failures
        .iter()
        .map(|it| ["count", "total_count"].map(|name| it[name].as_u64().unwrap()))
        .collect()
}

#[test]
fn every_kind_of_failure_gets_one_minimized_artifact_and_a_count() {
    let project = project();
    for start in ["A", "E", "K", "M", "P", "Q", "S"] {
        project.write(&format!("seeds/minefield/{start}"), format!("{start} and some more"));
    }
    project.write("seeds/minefield/HG", "HG");
    let arguments = "run minefield --keep-going -j 2 --runs 8 --timeout 0.5 --json";
    let ran = run(&project, "every hang", arguments).exits(1);
    assert_eq!(artifacts(&project, "minefield"), ["A", "E", "HG", "K", "M", "P", "Q", "S"]);
    assert_eq!((counts(&ran), ran.objects("failure").len()), (vec![[1, 1]; 8], 8), "{ran}");
}

#[test]
fn counts_add_up_across_restarts_and_follow_a_failure_to_another_line() {
    let project = project();
    let first = counts(&project.run(&format!("{SEARCH} --json")).exits(1));
    assert!(
        first.len() == 2 && first.iter().all(|[now, all]| *now > 10 && now == all),
        "{first:?}"
    );
    let second = counts(&run(&project, "moved", &format!("{SEARCH} -j 2 --json")).exits(1));
    for (before, [now, all]) in first.iter().zip(second) {
        assert_eq!(all, before[1] + now);
    }
    assert_eq!(artifacts(&project, "minefield"), ["P", "Q"]);

    let ran = run(&project, "fixed", SEARCH).exits(1).prints("Still fails: panic at ");
    ran.prints("1 distinct failure in 20,000 runs").prints("times  in all  failure");
    assert_eq!(artifacts(&project, "minefield"), ["P", "Q"]);
}

#[test]
fn an_artifact_of_a_plain_search_stands_for_its_failure_and_a_fixed_one_for_none() {
    let project = project();
    project.write("artifacts/minefield/crash-older", "Q, found last week");
    project.write("artifacts/minefield/crash-fixed", "Passes now");
    run(&project, "fixed", SEARCH).exits(1);
    assert_eq!(artifacts(&project, "minefield"), ["Passes now", "Q"]);
    assert_eq!(project.read("artifacts/minefield/original/crash-older"), b"Q, found last week");
}

#[test]
fn counts_that_a_later_version_stored_are_left_alone() {
    let project = project();
    project.write("artifacts/minefield/.failures/7.json", r#"{"version": 2}"#);
    project.run(SEARCH).exits(1).says("a newer cargo-fuzzpath wrote it");
    assert_eq!(Vec::from_iter(project.files("artifacts/minefield/.failures").keys()), ["7.json"]);
    assert_eq!(artifacts(&project, "minefield"), ["P", "Q"]);
}

#[test]
fn frequent_failures_neither_stall_the_search_nor_repeat_a_set_up_nor_change_with_timing() {
    let search = || {
        let project = project();
        let arguments = "run minefield --keep-going --no-minimize --seed 1 --runs 200000 --json";
        let ran = run(&project, "often table", arguments).exits(1).prints("behind the frequent");
        assert!(counts(&ran).iter().any(|[count, _]| *count > 200), "{ran}");
        assert!(project.read("tables.log").len() < 10);
        (counts(&ran), project.files("corpus/minefield"))
    };
    assert_eq!(search(), search());
}

#[test]
fn what_a_known_panic_leaves_behind_is_no_failure() {
    let search = |runs| format!("run minefield --keep-going --no-minimize --seed 1 --runs {runs}");
    let ran =
        run(&project(), "untidy", &search(300)).exits(1).prints("1 distinct failure in 300 runs");
    assert!(!ran.stdout.contains("only after a panic"), "{ran}");
    run(&project(), "cluttered", &search(100_000)).exits(1).prints("behind the clutter");
}

#[test]
fn a_known_hang_is_cut_short() {
    let project = project();
    let arguments =
        "run minefield --keep-going --no-minimize --seed 1 --runs 600 --timeout 0.8 --json";
    let counts = counts(&run(&project, "stuck", arguments).exits(1));
    let whole_waits = project.read("waits.log").len() as u64;
    assert!(counts.len() == 1 && counts[0][0] > 2 * whole_waits, "{counts:?} {whole_waits}");
}

#[test]
fn mutants_keep_away_from_the_bytes_that_come_with_deaths() {
    let deaths = |flags: &str| {
        let search = "run minefield --keep-going --no-minimize --seed 1 --runs 1500 --json";
        counts(&run(&project(), "mined", &format!("{search} {flags}")).exits(1))[0][0]
    };
    let (steered, unsteered) = (deaths(""), deaths("-- -without=steering"));
    assert!(2 * steered < unsteered, "{steered} and {unsteered} deaths");
}

#[test]
fn a_seed_that_dies_is_mutated_until_it_passes() {
    let project = project();
    project.write("seeds/minefield/one", "the seed!");
    run(&project, "sealed", &format!("{SEARCH} --no-minimize")).exits(1).prints("behind the seed");
}

#[test]
fn a_search_without_failures_is_the_same_as_a_plain_one() {
    // The second search outlasts a recording, and the time for which it is ready to go on at once.
    let [plain, ready] = ["", "--keep-going"].map(|option| {
        let project = project();
        project.run(&format!("run meadow --seed 1 --runs 400000 --max-len 16 {option}")).exits(0);
        project.files("corpus/meadow")
    });
    assert!(plain.len() > 200 && plain == ready);
}

#[test]
fn a_target_that_starts_a_thread_has_it_after_every_failure() {
    let project = project();
    let ran = run(&project, "thread", "run minefield --keep-going --seed 1 --runs 3000").exits(1);
    ran.says("starts threads").prints("2 distinct failures in 3,000 runs");
    assert_eq!(artifacts(&project, "minefield"), ["P", "Q"]);
}

#[test]
fn a_failure_that_no_input_gives_alone_has_one_artifact_too() {
    let project = project();
    let search = |seed| {
        let arguments =
            format!("run minefield --keep-going --no-minimize --runs 5000 --seed {seed}");
        counts(&run(&project, "worn", &format!("{arguments} --json")).exits(1))
    };
    let (first, second) = (search(1), search(2));
    assert_eq!(second[0][1], first[0][0] + second[0][0]);
    assert_eq!(artifacts(&project, "minefield").len(), 1);
}

#[test]
fn memory_growth_is_one_failure_without_an_artifact() {
    let project = Sandbox::features();
    let ran = project.run("run leaky --keep-going --seed 1 --runs 100000 --memory-limit 100MiB");
    ran.exits(1).prints("grew over many runs").prints("1 distinct failure in 100,000 runs");
    assert!(project.files("artifacts/leaky").is_empty());
}

#[test]
fn named_files_are_all_run() {
    let project = project();
    for name in ["P", "fine", "Q"] {
        project.write(name, name);
    }
    let ran = project.run("run minefield P fine Q --keep-going --json").exits(1);
    assert_eq!((ran.objects("failure").len(), ran.objects("passed").len()), (2, 1));
    let ran = project.run("run minefield fine P Q --json").exits(1);
    assert_eq!(ran.objects("failure")[0]["input"]["hex"], "50");
    assert_eq!(ran.stdout.lines().count(), 2);
}
