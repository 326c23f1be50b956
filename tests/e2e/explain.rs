//! `explain`, on bytes, typed values and timelines.

use crate::signals::interrupt;
use crate::support::{Ran, Sandbox};
use rustix::process::{kill_process, kill_process_group};
use serde_json::{json, Value};

const COINS: [u8; 8] = [0, 0, 200, 0, 0, 200, 0, 0];

fn project(input: impl AsRef<[u8]>) -> Sandbox {
    let project = Sandbox::of("tests/fixtures/explain");
    project.write("input", input);
    project
}

fn explain(project: &Sandbox, fault: &str, options: &str) -> Ran {
    Ran::of(project.tool(&format!("explain awkward input {options}")).env("FAULT", fault))
}

fn result(ran: Ran) -> Value {
    serde_json::from_str(&ran.exits(0).stdout).unwrap()
}

/// Checks that the curve reads 25%, 50% and 100% around two decisions, and names only those.
#[track_caller]
fn assert_two_coins(result: &Value, [first, second]: [u64; 2]) {
    assert_eq!(result["decisive"], json!([first, second]), "{result}");
    assert_eq!(result["inevitable"], second + 1);
    for (kept, truth) in [(first, 0.25), (first + 1, 0.5), (second, 0.5), (second + 1, 1.0)] {
        let points = result["points"].as_array().unwrap();
        let point = points.iter().find(|point| point["kept"] == kept).unwrap();
        let [low, probability, high, samples] =
            ["low", "probability", "high", "samples"].map(|name| point[name].as_f64().unwrap());
        assert!((probability - truth).abs() < 0.05 && samples >= 128.0, "{point}");
        assert!(low < probability && probability <= high && high - low < 0.07, "{point}");
    }
}

/// Has `run` find a failure of one of the examples, and gives the project.
fn found(target: &str, options: &str) -> Sandbox {
    let project = Sandbox::of("tests/examples");
    project.run(&format!("run {target} --seed 1 --runs 1000000 {options}")).exits(1);
    project
}

#[test]
fn two_coin_flips_among_fifty_steps_read_a_quarter_a_half_and_all() {
    let project = found("two_coins", "--no-minimize");
    let result = result(project.run("explain crash --seed 1 --json --html page.html"));
    assert_two_coins(&result, [12, 37]);
    assert_eq!(
        (&result["length"], &result["failure"]["steps"][37]),
        (&json!(52), &json!("flip(heads: true)"))
    );
    assert_eq!(
        (&result["causes"][0]["at"], &result["causes"][0]["field"]),
        (&json!(37), &json!("heads"))
    );
    let page = project.text("page.html");
    assert!(page.contains("<tr id=at37 class=cause>") && page.contains("flip(heads: false)"));
}

#[test]
fn so_do_two_bytes_of_a_plain_target() {
    let project = Sandbox::of("tests/examples");
    project.write("input", [200; 52]);
    let result = result(project.run("explain two_bytes input --seed 2 --json"));
    assert_two_coins(&result, [12, 37]);
    let branch = &result["divergence"];
    assert!(branch["file"].as_str().unwrap().ends_with("fuzz_targets/two_bytes.rs"));
    assert_eq!((&branch["line"], &branch["failing"]["line"]), (&json!(7), &json!(8)), "{branch}");
}

#[test]
fn the_context_switch_that_loses_an_update_is_named() {
    let ran = found("lost_update", "").run("explain crash --seed 1").exits(0);
    let row = ran.after("       1  ");
    assert!(row.contains("→ 100%") && row.contains("switch(from: thread 1, to: thread"), "{ran}");
    assert!(ran.after("    Branch:").contains("lost_update.rs:"), "{ran}");
}

#[test]
fn the_fields_of_a_typed_value_that_decide_are_found_by_their_bytes() {
    let project = project([9, 9, 1, 200, 9, 9, 9]);
    let result = result(project.run("explain typed_order input --seed 1 --json"));
    assert_two_coins(&result, [2, 3]);
    let fields = result["causes"].as_array().unwrap().iter().map(|it| it["field"].clone());
    assert_eq!(Value::from_iter(fields), json!(["count"]), "{}", result["causes"]);
    assert_eq!(result["divergence"]["line"], 14, "{result}");
}

#[test]
fn a_rare_failure_in_a_long_input_is_explained_one_byte_at_a_time_and_repeats_by_seed() {
    let project = project(["x".repeat(3000), "<b>!".into(), "y".repeat(1000)].concat());
    let ran = explain(&project, "word", "--seed 5 --html out/page.html").exits(0);
    let ran = ran.says("with seed 5").prints("100% ┤").prints("3000 to 3002").prints("0x3c '<'");
    let ran = ran.prints("awkward.rs:12").prints("out/page.html");
    let page = project.text("out/page.html");
    assert!(page.contains("<polygon class=\"band\"") && page.contains("id=at3003"));
    assert!(
        page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("http:")
    );
    assert!(!page.contains('\x1b') && !ran.stdout.contains('\x1b'));
    let again = explain(&project, "word", "--seed 5").exits(0);
    assert_eq!(again.stdout.split("Branch:").next(), ran.stdout.split("Branch:").next());
    assert_eq!(again.after("Measured in"), ran.after("Measured in"));
}

#[test]
fn a_flaky_failure_is_said_to_be_so_and_another_failure_does_not_count() {
    let ran = explain(&project(COINS), "flaky", "--seed 1").exits(0);
    let ran = ran.prints("This failure is flaky").prints("failed in another way");
    assert!(ran.stdout.contains("       5  ") && !ran.stdout.contains("inevitable"), "{ran}");
}

#[test]
fn a_hang_is_explained_without_waiting_for_each_run() {
    let result = result(explain(&project("Z"), "hang", "--seed 1 --timeout 1 --json"));
    assert_eq!((&result["decisive"], &result["is_finished"]), (&json!([0]), &json!(true)));
}

#[test]
fn a_slow_target_stops_on_time_with_what_is_known() {
    explain(&project(COINS), "slow", "--time 1s").exits(0).prints("Stopped early");
}

#[test]
fn an_input_with_nothing_to_blame_or_no_failure_is_told_so() {
    explain(&project(""), "always", "").exits(0).prints("The input has no bytes");
    explain(&project("ab"), "always", "")
        .exits(0)
        .prints("random inputs of this length give this failure too");
    let project = project("ab");
    explain(&project, "none", "").exits(2).says("does not fail").says("nothing to explain");
    explain(&project, "always", "--html input").exits(2).says("names an input");
    explain(&project, "always", "--html fuzz_targets").exits(2).says("names the folder");
}

#[test]
fn an_interrupt_reports_what_is_known_and_leaves_no_process() {
    let project = Sandbox::of("tests/suites/deaths");
    project.write("input", "GO and then a hang");
    for send in [kill_process_group, kill_process] {
        let ran = interrupt(&project, "explain hang input --timeout 0.2", "explaining:", send);
        ran.prints("FAILED: timeout").prints("Stopped early");
    }
}
