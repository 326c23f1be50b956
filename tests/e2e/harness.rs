//! All of libfuzzer-sys works.

use crate::support::Sandbox;

#[test]
fn a_typed_input_is_reported_and_formatted_as_its_debug_value() {
    let project = Sandbox::features();
    project
        .run("run typed --seed 1 --runs 100000")
        .exits(1)
        .prints("    Order {\n        quantity: 123456,\n");
    let value = project.run("fmt crash").exits(0).stdout;
    assert_eq!(value, "Order {\n    quantity: 123456,\n    is_urgent: true,\n}\n");
}

#[test]
fn a_typed_input_of_hundreds_of_bytes_reaches_the_body_at_once() {
    Sandbox::features().run("run wide --seed 1 --runs 20").exits(1).prints("the body was reached");
}

#[test]
fn threads_that_the_set_up_starts_are_there_for_every_run() {
    let ran = Sandbox::features()
        .run("run setup --seed 1 --runs 100000")
        .exits(1)
        .prints("the checker objects");
    assert!(!ran.stdout.contains("fresh process"), "{ran}");
}

#[test]
fn a_set_up_that_fails_is_an_error_and_blames_no_input() {
    let project = Sandbox::features();
    project.run("run bad_setup --runs 1").exits(2).says("set-up failed").says("no database");
    assert!(project.files("artifacts/bad_setup").is_empty());
}

#[test]
fn rejected_inputs_stay_out_of_the_corpus() {
    let project = Sandbox::features();
    project.run("run picky --seed 1 --runs 50000").exits(0);
    let corpus = project.files("corpus/picky");
    assert!(
        corpus.len() > 3 && corpus.values().all(|input| input.starts_with(b"OK")),
        "{corpus:?}"
    );
}

#[test]
fn a_target_that_rejects_everything_is_told_so() {
    Sandbox::features()
        .run("run refuser --runs 1000")
        .exits(2)
        .says("rejected 100%")
        .says("rejected every input");
}

#[test]
fn a_custom_mutator_is_used_and_can_call_ours() {
    Sandbox::features().run("run mutator --seed 1 --runs 300000").exits(1).prints("unscrambled");
}

#[test]
fn a_custom_crossover_is_used() {
    Sandbox::features().run("run crossover --seed 1 --runs 10000").exits(1).prints("crossed");
}

#[test]
fn a_target_with_its_own_panic_hook_fails_only_on_the_panic_that_escapes() {
    let ran = Sandbox::features().run("run own_hook --seed 1 --runs 100000").exits(1);
    ran.prints("FAILED: panic at fuzz_targets/own_hook.rs:").prints("    escaped\n");
}
