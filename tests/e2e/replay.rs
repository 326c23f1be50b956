//! `test`, `keep`, and regressions under plain `cargo test`.

use crate::settings::checked;
use crate::support::{Ran, Sandbox};

/// Has the fixture behave as if its faults were fixed and its type had a new field.
pub const EDITED: &str = "CHECKED_IS_EDITED";

fn failed_files(ran: &Ran) -> Vec<String> {
    let failures = ran.objects("failure").into_iter();
    let name = |file: &str| file.rsplit('/').next().unwrap().to_owned();
    let mut names: Vec<_> = failures.map(|one| name(one["file"].as_str().unwrap())).collect();
    names.sort();
    names
}

#[test]
fn every_failing_file_has_a_result_and_the_others_are_counted() {
    let project = checked("[package.metadata.fuzzpath]\ntimeout = 1\n");
    for number in 0..2000 {
        project.write(&format!("fuzz/corpus/checked_bytes/{number}"), number.to_string());
    }
    project.write("fuzz/corpus/checked_bytes/a", "exit");
    project.write("fuzz/corpus/checked_bytes/b", "a boom");
    project.write("fuzz/seeds/checked_bytes/nested/c", "a longer boom");
    project.write("fuzz/artifacts/checked_bytes/timeout-d", "hang");
    project.write("fuzz/artifacts/checked_bytes/crash-fixed", "fine");
    project.write("fuzz/seeds/checked_typed/light", [1]);

    let ran = project.run("test").exits(1);
    assert_eq!(ran.stdout.matches("FAILED:").count(), 4, "{ran}");
    ran.prints("FAILED: fuzz/seeds/checked_bytes/nested/c: panic at src/lib.rs:")
        .prints("checked_bytes: 4 of 2,005 files failed\n")
        .prints("checked_partly: no seeds, corpus or saved failures")
        .prints("checked_typed: 1 file passed\n");
    let ran = project.run("test checked_bytes --json").exits(1);
    assert_eq!(failed_files(&ran), ["a", "b", "c", "timeout-d"]);
    Ran::of(project.tool("test checked_bytes").env(EDITED, "1"))
        .exits(0)
        .prints("2,005 files passed");
}

#[test]
fn a_file_that_fails_only_after_others_is_reported_as_such() {
    let project = checked("");
    project.write("fuzz/corpus/checked_bytes/1", "arm");
    project.write("fuzz/corpus/checked_bytes/2", "fire");
    project.run("test checked_bytes").exits(1).prints("it was armed").prints("did not reproduce");
}

#[test]
fn memory_is_blamed_on_the_file_that_takes_it_and_growth_on_none() {
    let project = checked("[package.metadata.fuzzpath]\nmemory-limit = '64M'\n");
    for number in 0..20 {
        project.write(&format!("fuzz/corpus/checked_bytes/grow{number}"), "grow");
        project.write(&format!("fuzz/corpus/checked_bytes/later{number}"), "innocent");
    }
    project.write("fuzz/corpus/checked_bytes/spike", "spike");
    let ran = project.run("test checked_bytes --json").exits(1).prints("\"files\":41");
    assert_eq!(failed_files(&ran), ["spike"]);
}

#[test]
fn a_saved_input_that_now_decodes_to_another_value_gets_a_warning() {
    let project = checked("");
    project.run("run checked_typed --seed 1 --runs 10000").exits(1).prints("weight: 200");
    let ran = project.run("test checked_typed").exits(1);
    assert!(!ran.stderr.contains("another value"), "{ran}");
    project.run("fmt crash").exits(0).prints("weight: 200");

    let ran = Ran::of(project.tool("test checked_typed").env(EDITED, "1"));
    let ran = ran.says("now decodes to another value").says("weight: 200").says("weight: 0");
    ran.exits(2).prints("with a changed value");
}

pub fn cargo_test(project: &Sandbox, is_edited: bool) -> Ran {
    let mut cargo = project.cargo_test();
    cargo.env("PATH", std::env::var_os("PATH").unwrap());
    Ran::of(cargo.envs(is_edited.then_some((EDITED, "1"))))
}

#[test]
fn a_kept_input_fails_plain_cargo_test_until_it_is_fixed() {
    let project = checked(
        "[package.metadata.fuzzpath.targets.checked_bytes]\ntimeout = 2\ncaught-panics = 'ignore'\n",
    );
    for word in ["boom", "exit", "hang", "caught"] {
        project.write(word, word);
        project
            .run(&format!("keep checked_bytes {word}"))
            .exits(0)
            .prints("tests/fuzz_regressions.rs");
    }
    project.run("run checked_steps --seed 1 --runs 10000").exits(1);
    project.run("keep checked_steps crash").exits(0);
    project.write("fuzz/artifacts/checked_typed/crash-x", [200]);
    project.run("keep crash-x --name heavy").exits(0).prints("It still fails (panic at ");
    project.run("keep checked_bytes exit --name boom").exits(2).says("holds another input");
    project.run("keep checked_bytes exit --name ../up").exits(2).says("cannot name a regression");
    project.run("run fuzz/regressions/checked_typed/heavy").exits(1);

    let ran = cargo_test(&project, false).exits(101).prints("0 passed; 3 failed");
    assert!(!ran.stdout.contains("/caught\""), "{ran}");
    ran.prints("it went boom")
        .prints("cargo fuzzpath run checked_bytes FILE")
        .prints("/exit\" failed (exit status: 0)")
        .prints("/hang\" failed (still running after 2 s)")
        .prints("too heavy")
        .prints("too deep");
    let changed = "regressions/checked_typed/heavy now decodes to another value";
    cargo_test(&project, true).exits(101).prints("2 passed; 1 failed").prints("has changed");
    let edited = |arguments| Ran::of(project.tool(arguments).env(EDITED, "1"));
    edited("test checked_typed").exits(1).says(changed).prints("no longer means what it meant");
    edited("keep heavy").exits(0).says("kept with its new meaning");
    edited("test checked_typed").exits(0);
    cargo_test(&project, true).exits(0).prints("3 passed; 0 failed");
}

#[test]
fn the_printed_command_keeps_a_regression_with_the_limits_that_made_it_fail() {
    let project = checked("");
    project.write("fuzz/artifacts/checked_bytes/oom-x", "spike");
    let ran = project.run("test checked_bytes --memory-limit 64M --timeout 90").exits(1);
    project.paste(ran.after("Keep:")).exits(0).prints("It still fails");
    std::fs::remove_dir_all(project.path("fuzz/artifacts")).unwrap();
    project.run("test checked_bytes").exits(1).prints("limit of 64 MiB");
    cargo_test(&project, false).exits(101).prints("over 64 MiB of memory");
}

#[test]
fn no_command_changes_seeds_or_regressions() {
    let project = checked("");
    for folder in ["fuzz/seeds/checked_bytes", "fuzz/regressions/checked_bytes"] {
        for input in ["x", "y"] {
            project.write(&format!("{folder}/{}", sha1_smol::Sha1::from(input).digest()), input);
        }
        let before = project.files(folder);
        project.run(&format!("run {folder} --seed 1 --runs 500 --max-len 2")).exits(0);
        project.run(&format!("cmin checked_typed {folder}")).exits(2).says("never changed");
        let page = format!("--html {folder}/{}", before.keys().next().unwrap());
        project
            .run(&format!("coverage checked_bytes fuzz/corpus {page}"))
            .exits(2)
            .says("an input");
        assert_eq!(project.files(folder), before);
    }
    assert!(!project.files("fuzz/corpus/checked_bytes").is_empty());
}

#[test]
fn no_output_option_replaces_a_stored_input() {
    let (project, kept) = (checked(""), "fuzz/regressions/checked_typed/kept");
    for file in [kept, "fuzz/artifacts/checked_bytes/crash-1", "loose", "input"] {
        project.write(file, "a boom");
    }
    for page in [kept, "crash", "loose"] {
        for command in ["coverage", "explain"] {
            let ran = project.run(&format!("{command} checked_bytes input --html {page}"));
            ran.exits(2).says("names an input");
        }
    }
    project.run(&format!("coverage checked_bytes input --lcov {kept}")).exits(2).says("an input");
    let tmin = |output: &str| project.run(&format!("tmin checked_bytes input --output {output}"));
    tmin(kept).exits(2).says("holds another input");
    assert_eq!([kept, "loose"].map(|file| project.text(file)), ["a boom"; 2]);
    for output in
        ["loose", "fuzz/regressions/checked_typed/new", "fuzz/regressions/checked_typed/new"]
    {
        assert_eq!(tmin(output).exits(0).after("File:"), output);
        assert_eq!(project.text(output), "boom");
    }
    for _ in 0..2 {
        project
            .run("explain --html checked_bytes input --seed 1")
            .exits(0)
            .prints("explanation.html");
    }
}
