//! Faults that only a sanitizer sees, when one is asked for.

use crate::replay::EDITED;
use crate::settings::checked;
use crate::support::{Ran, Sandbox};

/// Checks that `run`, `test` and `tmin` all see the fault that `word` causes, and returns the report.
fn is_found(project: &Sandbox, option: &str, word: &str, prefix: &str) -> Ran {
    project.write("fuzz/seeds/checked_bytes/seed", format!("before {word} after"));
    let found =
        project.run(&format!("run checked_bytes {option} --runs 10 --no-minimize")).exits(1);
    assert!(found.after("File:").starts_with(&format!("fuzz/artifacts/checked_bytes/{prefix}")));
    assert!(!found.stdout.contains("fresh process"), "{found}");
    project.run(&format!("test checked_bytes {option}")).exits(1).prints("2 of 2 files failed");
    let small = project.paste(found.after("Minimize:")).exits(0);
    assert_eq!(project.read(small.after("File:")), word.as_bytes());
    found
}

#[test]
fn a_use_after_free_is_reported_with_where_the_memory_was_freed() {
    let ran = is_found(&checked(""), "-s address", "UAF", "crash-");
    let freed = ran.stdout.split_once("freed by thread T0 here:\n").unwrap().1;
    assert!(freed.trim_start().starts_with("checked::use_after_free at "), "{ran}");
    ran.prints("FAILED: sanitizer report at ").prints("AddressSanitizer: heap-use-after-free\n");
}

#[test]
fn a_read_past_the_end_of_any_input_is_seen() {
    let project = checked("[package.metadata.fuzzpath]\nsanitizer = 'address'\n");
    project.write("fuzz/seeds/checked_bytes/empty", "");
    project.write("fuzz/seeds/checked_bytes/short", "over");
    let test =
        |option| Ran::of(project.tool(&format!("test checked_bytes {option}")).env(EDITED, "1"));
    test("").exits(1).prints("heap-buffer-overflow").prints("2 of 2 files failed");
    test("-s none").exits(0);
}

#[test]
fn a_leak_is_known_by_where_it_was_allocated() {
    for option in ["-s leak", "-s address"] {
        let project = checked("");
        let ran = is_found(&project, option, "LEAK", "leak-");
        ran.prints("FAILED: leak at ").prints("100 byte(s)").prints("checked::leak at ");
        project.run(&format!("run {option} leak- -- -detect_leaks=0")).exits(0);
        if option == "-s address" {
            project.run("run leak-").exits(1).prints("FAILED: leak at ");
        }
    }
    let project = checked("");
    project.write("both", "DRIP LEAK");
    let ran = project.run("tmin -s leak checked_bytes both").exits(0);
    assert_eq!(project.read(ran.after("File:")), b"LEAK");
}

#[test]
fn memory_that_is_still_in_use_is_no_leak() {
    let project = checked("");
    for number in 0..50 {
        project.write(&format!("fuzz/seeds/checked_bytes/{number}"), format!("+{number}"));
    }
    project.run("test checked_bytes -s leak").exits(0);
    project.run("run checked_bytes -s leak --seed 1 --runs 20000 --max-len 2").exits(0);
}

#[test]
fn a_race_is_reported_with_both_accesses() {
    let project = checked("");
    let ran = is_found(&project, "-s thread", "RACE", "crash-");
    let previous = ran.stdout.split_once("Previous write of size 8").unwrap().1;
    assert!(previous.lines().nth(1).unwrap().contains("checked::race::"), "{ran}");
    ran.prints("FAILED: sanitizer report at ").prints("ThreadSanitizer: data race\n");
    project.write("sound", "share");
    project.run("run checked_bytes -s thread sound -- -runs=10").exits(0);
}

#[test]
fn the_memory_sanitizer_is_refused_with_the_reason() {
    checked("")
        .run("run checked_bytes -s memory")
        .exits(2)
        .says("not supported")
        .says("-s address");
}
