//! `fmt` and `path`, and how a command finds its input.

use crate::support::Sandbox;
use std::time::{Duration, SystemTime};

#[test]
fn a_path_lists_the_branches_in_order_with_loops_folded() {
    let project = Sandbox::features();
    project.write("input", ["a".repeat(500), "b".to_owned()].concat());
    let ran = project.run("path looping input").exits(0).prints(" times:\n  looping::");
    let [a, b] = ["on_a at ", "on_b at "].map(|function| ran.stdout.find(function).unwrap());
    assert!(a < b && ran.stdout.lines().count() < 30, "{ran}");
    ran.prints("fuzz_targets/looping.rs:");
}

#[test]
fn the_path_of_a_failing_input_is_printed_up_to_the_failure() {
    let project = Sandbox::of("tests/suites/puzzles");
    let lines = |input: &str| {
        project.write("input", input);
        project.run("path bad input").exits(0)
    };
    assert!(
        lines("bad!").says("ends in a failure: panic at fuzz_targets/bad.rs:13:9: solved").stdout
            != lines("bad?").stdout
    );
    assert!(lines("bxxx").stdout != lines("baxx").stdout);
}

#[test]
fn of_several_artifacts_the_newest_is_taken_and_tells_the_target() {
    let project = Sandbox::features();
    project.write("artifacts/looping/crash-1", "new\n");
    project.write("artifacts/words/crash-2", "old");
    let old = std::fs::File::open(project.path("artifacts/words/crash-2")).unwrap();
    old.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    project.run("fmt crash").exits(0).says("2 artifacts match").prints("b\"new\\n\"\n");
    project.run("fmt words crash").exits(0).prints("\"old\"\n");
    project.run("run crash-2").exits(0).prints("artifacts/words/crash-2: passed");
}

#[test]
fn an_input_too_short_for_its_type_is_an_error() {
    let project = Sandbox::features();
    project.write("input", "x");
    project.run("fmt typed input").exits(2).says("does not decode");
}
