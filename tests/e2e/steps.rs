//! What a search of a stateful target is told and tells, and how slow ones and faults are shrunk and explained.

use crate::settings::checked;
use crate::stateful::{examples, timeline};
use crate::support::Ran;
use serde_json::json;

#[test]
fn a_summary_and_coverage_say_what_was_exercised_and_what_never_was() {
    let project = examples();
    let ran = project.run("run tables --seed 1 --runs 3000 -j2 --json").exits(0);
    let ran = ran
        .says("the step `vacuum` of tables never ran. It was never enabled")
        .says("never met `a table is huge`");
    assert!(!ran.stderr.contains("repeat itself") && !ran.stderr.contains("`scan`"), "{ran}");
    let steps = &ran.object("summary")["steps"];
    assert!(
        steps["timelines"].as_u64() >= Some(3000)
            && steps["lengths"]["longest"].as_u64() >= Some(128),
        "{steps}"
    );
    let (scan, fault) = (&steps["kinds"][3], &steps["chances"][0]);
    assert_eq!(
        (&scan["name"], &fault["name"], &scan["ran"]),
        (&json!("scan"), &json!("read fails"), &fault["drawn"])
    );
    assert!(
        [&scan["disabled"], &scan["skipped"], &fault["came"]]
            .iter()
            .all(|it| it.as_u64() > Some(0)),
        "{steps}"
    );

    // Among the examples, SQLite and shuttle would be built again to count lines.
    let source = project.read("fuzz_targets/tables.rs");
    let project = checked("[[bin]]\nname = 'tables'\npath = 'tables.rs'\n");
    project.write("fuzz/tables.rs", source);
    project.write(
        "one/input",
        timeline(&[("scan", &[]), ("create", &[]), ("scan", &[(1, "read fails", &[1])])]),
    );
    let ran =
        project.run("coverage tables one").exits(0).says("the step `drop` of tables never ran");
    assert_eq!(Vec::from_iter(ran.after("scan").split_whitespace()), ["1", "25%", "1"]);
    assert_eq!(Vec::from_iter(ran.after("read fails").split_whitespace()), ["1", "1"]);
}

#[test]
fn a_target_that_depends_on_the_order_of_a_hash_set_is_told_the_step() {
    let project = examples();
    let program = "size = 9\ncreate()\ninsert()\n".to_owned()
        + &"scan()\ndrop()\ncreate()\ninsert()\n".repeat(12);
    project.write("seeds/tables/long.steps", program);
    let ran = Ran::of(project.tool("run tables --seed 1 --runs 1 --json").env("ODDITY", "order"))
        .exits(0);
    let message = ran.says("does not repeat itself").object("summary")["unsteady"].to_string();
    assert!(
        message.contains(", `scan(table") && message.contains("fuzz_targets/tables.rs:"),
        "{message}"
    );
}

#[test]
fn maximize_and_swarm_testing_reach_what_a_search_without_them_does_not() {
    let project = examples();
    let search = |target: &str| format!("run {target} --seed 1 --runs 60000 --no-minimize");
    Ran::of(project.tool(&search("window")).env("BLIND", "1")).exits(0);
    project.run(&(search("segments") + " -- -without=swarm")).exits(0);
    std::fs::remove_dir_all(project.path("corpus")).unwrap();
    project.run(&search("window")).exits(1).says("  states ").prints("the window overflowed");
    project.run(&search("segments")).exits(1).prints("segments overflowed");
}

#[test]
fn a_slow_timeline_shrinks_from_forks_unless_it_holds_a_thread_or_a_file() {
    let project = examples();
    project.write(
        "long.steps",
        "add(amount: 1)\nadd(amount: 2)\nadd(amount: 3)\nadd(amount: 7)\n".repeat(3),
    );
    for state in ["memory", "thread", "file", "folder", "fork"] {
        let ran =
            Ran::of(project.tool("tmin patient long.steps --json").env("STATE", state)).exits(0);
        let result = ran.object("minimized");
        // The last can tell a fork, and so shows that there was one. Its result then comes from whole runs.
        assert_eq!(result["steps"], json!(vec!["add(amount: 7)"; 3]), "{state}");
        assert!(result["others"] == json!([]), "{state}: {result}");
        assert_eq!(
            project.path(format!("forked-{state}")).exists(),
            ["memory", "fork"].contains(&state)
        );
    }
}

#[test]
fn an_injected_fault_moves_with_a_deletion_and_leads_the_explanation() {
    let project = examples();
    project.write(
        "case.steps",
        "put()\nput()\nput()\ncommit(read_fails#7: true)\nstatus()\nreopen()\nscan()",
    );
    let explained =
        project.run("explain pages case.steps --time 2s --json").exits(0).object("explanation");
    let cause = &explained["causes"][0];
    assert_eq!(
        [&cause["kind"], &cause["field"], &cause["then"]],
        [&json!("fault"), &json!("read_fails#7"), &json!([5])]
    );
    assert!(cause["location"]["file"].as_str().unwrap().ends_with("src/pager.rs"), "{cause}");
    let result = project.run("tmin pages case.steps --json").exits(0).object("minimized");
    assert_eq!(
        result["steps"],
        json!(["put()", "commit(read_fails#3: true)", "reopen()", "scan()"])
    );
}
