//! Settings in the manifest.

use crate::support::Sandbox;

/// The project that has a fault for each of some words, with this added to its fuzz manifest.
pub fn checked(settings: &str) -> Sandbox {
    let project = Sandbox::of("tests/fixtures/checked");
    project.append("fuzz/Cargo.toml", settings);
    project
}

#[test]
fn a_target_overrides_the_defaults_and_the_command_line_overrides_both() {
    let project = checked(
        "[package.metadata.fuzzpath]\ntimeout = '1h'\nmemory-limit = '64MiB'\n\
         [package.metadata.fuzzpath.targets.checked_bytes]\ntimeout = 0.25\n",
    );
    project.write("hang", "hang");
    project.write("spike", "spike");
    project.run("run checked_bytes hang").exits(1).prints("more than 0.25 s");
    project.run("path checked_bytes hang").exits(0).says("more than 0.25 s");
    project.run("run checked_bytes hang --timeout 100ms").exits(1).prints("more than 0.1 s");
    project.run("run checked_bytes spike --timeout 0").exits(1).prints("limit of 64 MiB");
    project.run("run checked_bytes spike --timeout 0 --memory-limit 1G").exits(0);
}

#[test]
fn a_search_takes_its_dictionary_and_length_from_the_manifest() {
    let project = checked("[package.metadata.fuzzpath]\ndict = 'missing.dict'\nmax-len = 2\n");
    project.write("own.dict", "\"a\"");
    project.run("run checked_bytes --runs 10").exits(2).says("fuzz/missing.dict");
    project.run("run checked_bytes --runs 3000 --seed 1 --dict own.dict").exits(0);
    assert!(project.files("fuzz/corpus/checked_bytes").values().all(|input| input.len() <= 2));
}

#[test]
fn a_caught_panic_fails_unless_the_setting_ignores_it() {
    let project = checked("[package.metadata.fuzzpath]\ncaught-panics = 'ignore'\n");
    project.write("caught", "caught");
    project.write("escapes", "escapes");
    project.run("run checked_bytes caught").exits(0);
    let ran = project.run("run checked_bytes escapes").exits(1);
    ran.prints("FAILED: panic at src/lib.rs:").prints("\n    this one escapes\n");
    let ran = project.run("run checked_bytes caught --caught-panics fail").exits(1);
    project.paste(ran.after("Reproduce:")).exits(1).prints("this one is caught");
    checked("")
        .run_binary(&project.build("checked_bytes"), &format!("{:?}", project.path("caught")))
        .exits(77);
}

#[test]
fn an_excluded_crate_has_no_coverage() {
    let project = checked(
        "[package.metadata.fuzzpath.targets.checked_partly]\n\
         exclude-from-coverage = ['checked', 'arbitary']\n",
    );
    project.write("input", "fine");
    project.run("path checked_bytes input").exits(0).prints("checked::obey");
    let ran = project.run("path checked_partly input").exits(0).says("Did you mean `arbitrary`?");
    assert!(!ran.stdout.contains("src/lib.rs"), "{ran}");
    ran.prints("checked_partly.rs");
}

#[test]
fn a_misspelling_is_placed_and_gets_a_guess() {
    for (settings, guess) in [
        ("[package.metadata.fuzzpath]\ntimeot = 1", "Did you mean `timeout`?"),
        ("\n[package.metadata.fuzzpath.targets.checked_byte]", "Did you mean `checked_bytes`?"),
    ] {
        let project = checked(settings);
        let line = project.read("fuzz/Cargo.toml").split(|&byte| byte == b'\n').count();
        for command in ["build", "run checked_typed", "test"] {
            project.run(command).exits(2).says(&format!("fuzz/Cargo.toml:{line}: ")).says(guess);
        }
    }
}
