//! Two bugs are two failures, and one bug is one.

use crate::support::{Ran, Sandbox};
use crate::world::{awkward, in_case};
use serde_json::Value;

/// The failures that a search of only these seeds reports.
fn failures(case: &str, seeds: &[&[u8]], options: &str) -> Vec<Value> {
    let project = awkward("two_bugs", seeds);
    let runs = seeds.len();
    let line = format!("run two_bugs --keep-going --no-minimize --json --runs {runs} {options}");
    let all = in_case(&project, case, &line).exits(1).objects("failure");
    assert!(all.iter().all(|it| it["confirmation"] == "reproduced"), "{case}: {all:#?}");
    all
}

#[test]
fn a_panic_is_placed_where_it_began_whatever_the_target_does_about_it() {
    for case in ["hook", "drop-panics", "relayed", "joined"] {
        let all = failures(case, &[b"A", b"B"], "");
        let source = awkward("two_bugs", &[]).text("fuzz_targets/two_bugs.rs");
        assert_eq!(all.len(), 2, "{case}");
        for (failure, message) in all.iter().zip(["first", "second"]) {
            let line = failure["location"]["line"].as_u64().unwrap() as usize;
            assert!(failure["kind"] == "panic" && failure["message"] == message, "{failure}");
            assert!(source.lines().nth(line - 1).unwrap().contains(message), "{failure}");
        }
    }
}

#[test]
fn two_bugs_that_end_in_one_way_are_two_failures_and_neither_shrinks_into_the_other() {
    for case in ["hook", "hook-exits", "resume", "helper", "one-caller", "drops", "combinator"] {
        assert_eq!(failures(case, &[b"A", b"B", b"BB"], "").len(), 2, "{case}");
        let project = awkward("two_bugs", &[b"BBBB"]);
        let ran = in_case(&project, case, "tmin two_bugs seeds/two_bugs/0 --json").exits(0);
        assert_eq!(ran.object("minimized")["input"]["hex"], "42", "{case}");
    }
}

#[test]
fn a_run_that_is_stopped_is_known_by_its_loop() {
    let seeds: [&[u8]; 4] = [b"A", b"B", b"A, and some more", b"B, and some more"];
    for (case, limit) in [
        ("loops", "--timeout 0.2"),
        ("thread-sleeps", "--timeout 0.2"),
        ("thread-loops", "--timeout 0.2"),
        ("hoards", "--memory-limit 200MiB"),
    ] {
        let all = failures(case, &seeds, limit);
        assert_eq!(all.len(), 2, "{case}: {all:#?}");
    }
}

#[test]
fn one_recursion_is_one_failure_and_takes_over_the_counts_of_its_artifacts() {
    let nests = [&b"["[..], b"{", b"[{"].map(|brackets| brackets.repeat(900));
    assert_eq!(failures("brackets", &nests.each_ref().map(|it| &it[..]), "").len(), 1);

    let project = awkward("two_bugs", &[&nests[2]]);
    project.write("artifacts/two_bugs/crash-array", &nests[0]);
    project.write("artifacts/two_bugs/crash-object", &nests[1]);
    let counts = r#"{"version": 1, "artifacts": {"crash-array": {"count": 10}, "crash-object": {"count": 200}}}"#;
    project.write("artifacts/two_bugs/.failures/1.json", counts);
    let ran = in_case(&project, "brackets", "run two_bugs --keep-going --runs 1 --json").exits(1);
    assert_eq!(ran.object("summary")["failures"][0]["total_count"], 211);
    assert_eq!(project.files("artifacts/two_bugs").len(), 2);
}

#[test]
fn of_two_threads_that_panic_at_once_one_is_reported_whole() {
    let project = awkward("two_bugs", &[b""]);
    let source = project.text("fuzz_targets/two_bugs.rs");
    for _ in 0..5 {
        let failure = in_case(&project, "at-once", "run two_bugs seeds/two_bugs/0 --json")
            .exits(1)
            .object("failure");
        let (message, line) =
            (failure["message"].as_str().unwrap(), failure["location"]["line"].as_u64().unwrap());
        assert_eq!(message, message[..3].repeat(500));
        assert!(source.lines().nth(line as usize - 1).unwrap().contains(&message[..3]));
    }
}

#[test]
fn shuttles_deadlocks_and_endless_executions_are_placed_in_the_users_code() {
    let project = Sandbox::of("tests/examples/fuzz");
    let ran = Ran::of(&mut project.tool(
        "run standstills --fuzz-dir . --keep-going --no-minimize --seed 1 --runs 100 --json",
    ));
    let mut places = Vec::new();
    for failure in ran.exits(1).objects("failure") {
        let function =
            failure["location"]["function"].as_str().unwrap_or_else(|| panic!("{failure}"));
        places.push(function.split("::").nth(1).unwrap().to_owned());
    }
    places.sort();
    assert_eq!(places, ["crossed_locks", "spin_on_count", "spin_on_flag", "unanswered"]);
}
