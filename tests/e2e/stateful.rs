//! Stateful targets: the examples, and a project made by `add --stateful`.

use crate::support::{Ran, Sandbox};
use serde_json::{json, Value};

const SQLITE_FAULT: [&str; 3] =
    ["table1 = create()", "insert(table1, value: -1)", "select(table1)"];

pub fn examples() -> Sandbox {
    Sandbox::of("tests/examples/fuzz")
}

/// A tag, a name and a value.
pub type Argument<'a> = (u8, &'a str, &'a [u8]);

/// Writes a timeline as the manual describes the format.
pub fn timeline(steps: &[(&str, &[Argument])]) -> Vec<u8> {
    let hash = |name: &str| {
        let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        (name.bytes().fold(0x811c_9dc5, mix) & 0x7fff_ffff).to_le_bytes()
    };
    let mut bytes = b"FPTL\x01".to_vec();
    for ((kind, arguments), label) in steps.iter().zip(1_u32..) {
        bytes.extend([hash(kind), label.to_le_bytes()].concat());
        for &(tag, name, value) in *arguments {
            bytes.extend([&[tag], &hash(name)[..2], &[value.len() as u8, 0], value].concat());
        }
        bytes.push(0);
    }
    bytes
}

pub fn minimized(project: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&project.run(&format!("tmin {arguments} --json")).exits(0).stdout).unwrap()
}

/// Searches, and reports the failure minimized. `run` alone would stop minimizing by the clock.
fn found(project: &Sandbox, target: &str, options: &str) -> Ran {
    project.run(&format!("run {target} {options} --no-minimize")).exits(1).prints("\nTimeline, ");
    project.run(&format!("tmin {target} crash")).exits(0)
}

/// How many steps slicing, structure and rewinding removed.
fn removed(result: &Value) -> Vec<u64> {
    let methods = result["methods"].as_array().unwrap();
    methods.iter().map(|method| method["removed"].as_u64().unwrap()).collect()
}

#[test]
fn a_timeline_of_version_1_prints_as_a_program_and_is_sliced_from_seven_steps_to_three() {
    let project = examples();
    assert_eq!(
        project.run("fmt sqlite histories/sqlite-7").exits(0).stdout,
        "// fuzzpath steps 1\n1. table1 = create()\n2. table2 = create()\n3. select(table1)\n\
         4. insert(table1, value: -1)\n5. insert(table2, value: 42)\n6. select(table2)\n\
         7. select(table1)\n"
    );
    project
        .run("tmin sqlite histories/sqlite-7")
        .exits(0)
        .prints("Minimized from 7 to 3 steps")
        .prints("slicing:   removed 4 steps (create, insert, select ×2)\n")
        .prints("structure: removed nothing\n")
        .prints(
            "failing in the last:\n    1. table1 = create()\n    2. insert(table1, value: -1)\n",
        );
    project.run("tmin sqlite crash").exits(0).prints("No simpler input");
}

#[test]
fn two_hundred_steps_shrink_to_three_and_no_candidate_lacks_a_table() {
    let project = examples();
    project.run("run sqlite histories/sqlite-200").exits(1).prints("200 steps").prints("140 more");
    let result = minimized(&project, "sqlite histories/sqlite-200");
    assert_eq!((&result["steps"], &result["others"]), (&json!(SQLITE_FAULT), &json!([])));
    assert_eq!((&result["from_steps"], removed(&result).iter().sum::<u64>()), (&json!(200), 197));
    assert!(result["runs"].as_u64().unwrap() < 1000, "{result}");
}

#[test]
fn a_step_whose_value_is_gone_is_skipped_and_the_later_ones_keep_their_meaning() {
    let project = examples();
    let mut history = project.read("histories/sqlite-7");
    history.drain(5..14);
    project.write("input", history);
    let program = project.run("fmt sqlite input").exits(0).stdout;
    assert_eq!(program, "// fuzzpath steps 1\n1. table1 = create()\n2. insert(table1, value: 42)\n3. select(table1)\n");
    project.run("run sqlite input").exits(0);
}

#[test]
fn a_search_prints_its_failure_as_a_program_with_no_frame_of_the_harness() {
    let ran = found(&examples(), "sqlite", "--seed 1 --runs 5000");
    let ran = SQLITE_FAULT.iter().fold(ran, |ran, step| ran.prints(step));
    assert!(!ran.stdout.contains("fuzzpath/src"), "{ran}");
}

#[test]
fn a_read_that_changes_hidden_state_stays() {
    let project = examples();
    let (key, other) = (&[(1, "key", &[9][..])], &[(1, "key", &[4][..])]);
    let steps = [("set", key), ("set", other), ("get", key), ("delete", key), ("get", key)];
    project.write("input", timeline(&steps.map(|(kind, arguments)| (kind, &arguments[..]))));
    let result = minimized(&project, "stale_cache input");
    let expected = ["set(key: 0, value: 0)", "get(key: 0)", "delete(key: 0)", "get(key: 0)"];
    assert_eq!((&result["steps"], removed(&result)), (&json!(expected), vec![1, 0, 0]));
}

#[test]
fn rewinding_shrinks_what_no_deletion_can() {
    let project = examples();
    let rest = ["hello", "certificate", "verify", "key_exchange", "finished", "send", "close"];
    let secure = [(3, "secure", &[1][..])];
    let mut steps = vec![("connect", &secure[..])];
    steps.extend(rest.map(|kind| (kind, &[][..])));
    project.write("input", timeline(&steps));
    let result = minimized(&project, "handshake input");
    assert_eq!(result["steps"], json!(["connect(secure: false)", "greet()", "send()", "close()"]));
    assert_eq!(removed(&result)[..2], [0, 0]);
}

#[test]
fn a_lost_update_is_found_and_shrunk_to_one_context_switch() {
    let ran = found(&examples(), "lost_update", "--seed 2 --runs 1000");
    let ran =
        ran.prints("an update was lost").prints("Timeline, 1 step,").prints("1. switch(from: ");
    assert!(!ran.stdout.contains("corosensei"), "{ran}");
}

#[test]
fn a_simulation_draws_its_faults_and_comparisons_reach_its_arguments() {
    found(&examples(), "simulation", "--seed 1 --runs 2000000")
        .prints(" steps, failing after the last:\n    1. lease = 100\n")
        .prints("log_in(key: 1554098974, user: \"admin\")")
        .prints("renew(lost: true)  // until ");
}

#[test]
fn a_deep_fault_is_found_and_shrunk_to_its_fewest_steps() {
    let project = examples();
    project.run("run tombstone --seed 1 --runs 500000 --no-minimize").exits(1);
    let result = minimized(&project, "tombstone crash");
    assert_eq!(result["methods"][0]["removed"], 0, "the saved find ends at its failure");
    assert_eq!(result["steps"].as_array().unwrap().len(), 37, "{result}");
}

#[test]
fn a_step_goes_together_with_its_turn_of_a_later_loop() {
    let project = examples();
    let faults = [&[0], &[0], &[1]].map(|happens| (1, "disk_fault", &happens[..]));
    project
        .write("input", timeline(&[("put", &[]), ("put", &[]), ("put", &[]), ("commit", &faults)]));
    let result = minimized(&project, "transactions input");
    assert_eq!(
        result["steps"],
        json!(["put(ttl: 1)", "put(ttl: 1)", "commit(disk_fault#2: true)"])
    );
    assert_eq!(removed(&result), [0, 1, 0]);
}

#[test]
fn amounts_that_must_add_up_change_places() {
    let project = examples();
    let (long, ttl, short) =
        ([(1, "ms", &[100][..])], [(1, "ttl", &[50][..])], [(1, "ms", &[50][..])]);
    project.write(
        "input",
        timeline(&[("tick", &long), ("put", &ttl), ("commit", &[]), ("tick", &short)]),
    );
    let expected = ["tick(ms: 50)", "put(ttl: 100)", "commit()", "tick(ms: 100)"];
    assert_eq!(minimized(&project, "transactions input")["steps"], json!(expected));
}

#[test]
fn arguments_that_are_tied_move_together() {
    let project = examples();
    let offsets = [1_u64 << 60, (1 << 60) + 5].map(u64::to_le_bytes);
    let [first, second] = offsets.each_ref().map(|it| [(1, "to", &it[..])]);
    project.write("input", timeline(&[("seek", &first), ("seek", &second)]));
    let result = minimized(&project, "near_miss input");
    assert_eq!(result["steps"], json!(["seek(to: 1001)", "seek(to: 1003)"]));
    assert!(result["runs"].as_u64().unwrap() < 2000, "{}", result["runs"]);
}

#[test]
fn keeping_going_names_no_file_that_it_then_removes() {
    let project = examples();
    let ran = project.run("run transactions --keep-going --seed 1 --runs 300").exits(1);
    let ran = ran.prints("2 distinct failures");
    let words = ran.stdout.split_whitespace();
    let mut files = words.filter(|word| word.starts_with("artifacts/")).peekable();
    assert!(files.peek().is_some() && files.all(|file| project.path(file).is_file()), "{ran}");
}

#[test]
fn steps_of_a_kind_that_is_gone_are_counted_in_a_warning() {
    let project = examples();
    let renamed = timeline(&[("write", &[]), ("write", &[]), ("commit", &[])]);
    project.write("regressions/transactions/old", renamed);
    project.write("artifacts/transactions/crash-old", timeline(&[("wait", &[])]));
    project.write("input", timeline(&[("put", &[]), ("commit", &[])]));
    let (two, one) = ("/old: skipped 2 steps of a kind", "/crash-old: skipped 1 step of a kind");
    project.run("test transactions").exits(1).says(two).says(one);
    project.run("run transactions regressions/transactions/old").exits(0).says(two);
    project.run("fmt transactions crash-old").exits(0).says(one).prints("(no steps)");
    let ran = project.run("run transactions input").exits(0);
    assert!(!ran.stderr.contains("skipped"), "{ran}");
}

#[test]
fn a_mistake_in_the_target_is_explained_and_its_artifact_fails() {
    let run = |project: &Sandbox, mistake: &str, arguments: &str| {
        Ran::of(project.tool(arguments).env("MISTAKE", mistake))
    };
    let search = "run mistakes --seed 1 --runs 500";
    let project = examples();
    run(&project, "draw", search).exits(1).prints("`size` is used between").prints(", 2 steps, ");
    run(&project, "draw", "test mistakes").exits(1).prints("`size` is used between");

    let (project, cause) = (examples(), "has a side effect outside its steps");
    run(&project, "side_effect", &format!("{search} --no-minimize")).exits(1).says(cause);
    run(&project, "side_effect", "tmin mistakes crash").exits(0).says(cause);
    run(&project, "side_effect", "test mistakes").exits(1).prints("did some work");

    run(&examples(), "idle", "run mistakes --seed 1 --runs 1000")
        .exits(2)
        .says("no step was ever enabled");
    let ran = run(&examples(), "none", search).exits(0);
    assert!(!ran.stderr.contains("warning: no step"), "{ran}");
}

#[test]
fn a_timeline_of_a_later_version_is_refused_by_name() {
    let project = examples();
    project.write("corpus/handshake/later", b"FPTL\x02whatever it holds");
    for command in ["fmt handshake corpus/handshake/later", "run handshake", "cmin handshake"] {
        project.run(command).exits(2).says("later is a timeline of version 2");
    }
}

#[test]
fn only_ascii_does_not_keep_stored_timelines_from_running() {
    let ran = examples().run("run sqlite histories --runs 0 --no-minimize -- -only_ascii=1");
    ran.exits(1).says("ignoring -only_ascii");
}

#[test]
fn tmin_describes_a_plain_input_as_json_too() {
    let project = examples();
    project.write("input", [0xff; 60]);
    let result = minimized(&project, "two_bytes input");
    assert_eq!((&result["type"], &result["steps"]), (&json!("minimized"), &Value::Null));
    assert_eq!((&result["from_length"], &result["input"]["length"]), (&json!(60), &json!(52)));
}

#[test]
fn the_scaffolded_target_passes_survives_edits_and_has_its_harness_refreshed() {
    let project = Sandbox::empty();
    project.write("Cargo.toml", "[package]\nname = \"queues\"\nversion = \"0.1.0\"\n");
    project.write("src/lib.rs", "");
    project.run("init -t unused_beside_queues").exits(0);
    project.run("refresh").exits(2).says("add --stateful");
    let added = project.run("add --stateful queues").exits(0).prints("fuzz/fuzzpath");
    assert!(project.text("fuzz/Cargo.toml").contains("fuzzpath = { path = \"fuzzpath\" }"));
    let ran = project.paste(&format!("{} --seed 1 --runs 20000", added.after("    "))).exits(0);
    assert!(!ran.stderr.contains("unstable"), "{ran}");
    assert!(!project.text("fuzz/Cargo.lock").contains("shuttle"));
    // The finds that the end of the search left waiting still have steps of no kind, with a seed.
    let is_open = |input: &[u8]| input.windows(9).any(|it| it[..4] == [0; 4] && it[8] == 5);
    for (name, _) in project.files("fuzz/corpus/queues").iter().filter(|it| is_open(it.1)) {
        std::fs::remove_file(project.path("fuzz/corpus/queues").join(name)).unwrap();
    }
    let corpus = project.files("fuzz/corpus/queues");
    assert!(corpus.len() > 20 && corpus.values().all(|input| input.starts_with(b"FPTL\x01")));

    let program = |ran: Ran| ran.exits(0).stdout;
    let before = program(project.run("fmt fuzz/corpus/queues"));
    assert!(before.contains("push(queue"), "{before}");

    project.leave_the_harness_unoptimized();
    let interface = project.text("fuzz/fuzzpath/src/interface.rs");
    project.write(
        "fuzz/fuzzpath/src/interface.rs",
        interface.replace("VERSION: u32 = ", "VERSION: u32 = 1 + "),
    );
    let target = "fuzz/fuzz_targets/queues.rs";
    let die = "t.step(\"die\").weight(9).run(|| if t.any::<i32>(\"code\") < -4 { std::process::abort() });";
    project
        .write(target, project.text(target).replace("t.run(|| {", &format!("t.run(|| {{ {die}")));
    project.run("run queues").exits(2).says("is newer than").says("cargo fuzzpath refresh");
    project.run("refresh").exits(0).prints("Refreshed fuzz/fuzzpath");
    project.run("refresh").exits(0).prints("up to date");

    assert_eq!(program(project.run("fmt fuzz/corpus/queues")), before);
    found(&project, "queues", "--seed 1").prints("SIGABRT").prints("1. die(code: -5)\n");

    // Only the run that pins a find formats this note, so that run stops short of the failure.
    std::fs::remove_dir_all(project.path("fuzz/artifacts")).unwrap();
    let fragile = "struct Fragile; impl std::fmt::Display for Fragile { \
        fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result { Err(std::fmt::Error) } }";
    project.write(
        target,
        project
            .text(target)
            .replace("if t.any::<i32>", "if { t.note(Fragile); true } && t.any::<i32>")
            + fragile,
    );
    project.run("run queues --seed 1 --no-minimize").exits(1).prints("SIGABRT");
    let saved = project
        .files("fuzz/artifacts/queues")
        .into_keys()
        .find(|name| name.starts_with("crash-"))
        .unwrap();
    project.run(&format!("run queues fuzz/artifacts/queues/{saved}")).exits(1).prints("SIGABRT");
}
