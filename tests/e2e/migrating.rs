//! Projects and command lines from cargo-fuzz, old ones too.

use crate::support::{Ran, Sandbox};

#[test]
fn a_project_of_the_2015_edition_with_an_early_libfuzzer_sys_runs_unchanged() {
    let project = Sandbox::of("tests/fixtures/legacy");
    assert_eq!(project.run("ls").exits(0).stdout, "legacy_gated\nlegacy_typed\n");
    assert_eq!(project.run("b").exits(0).stdout.lines().count(), 2);
    project.run("r legacy_gated --seed 1 --runs 100000").exits(1).prints("b\"old\"");
    project.run("run legacy_typed --seed 1 --runs 3000000").exits(1).prints("    1234,\n");

    project.run("add legacy_added").exits(0);
    project.run("check").exits(0);
    // This version does not notice by itself that the runtime is another.
    let usual = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    std::os::unix::fs::symlink(usual, project.path("moved")).unwrap();
    let mut run = project.tool("run legacy_added --seed 1 --runs 100000");
    let ran = Ran::of(run.env("FUZZPATH_CACHE_DIR", project.path("moved")));
    ran.exits(1).says("Compiling libfuzzer-sys").prints("legacy::check");
}

#[test]
fn an_option_of_cargo_fuzz_keeps_its_meaning_or_is_refused_with_the_next_step() {
    let project = Sandbox::of("tests/fixtures/legacy");
    for (arguments, next_step) in [
        ("build --build-std", "cargo +nightly fuzz run --build-std"),
        ("run legacy_typed -c", "cargo +nightly fuzz run --careful"),
        ("build --trace-div", "Leave it out"),
        ("build --trace-gep", "Leave it out"),
        ("init --fuzz-engine libafl", "leave the option out"),
        ("tmin legacy_typed crash -r 10", "bound it with --time"),
        ("cov legacy_typed --llvm-path=bin", "needs no LLVM tools"),
    ] {
        project.run(arguments).exits(2).says(next_step);
    }
    let options = "--strip-dead-code=false --disable-branch-folding=false";
    let run =
        format!("run legacy_gated {options} --no-include-main-msvc -v --seed 1 --runs 100000");
    let ran = project.run(&run).exits(1).says("-Clink-dead-code").prints(options);
    assert!(!ran.stderr.contains("branch-fold-threshold"), "{ran}");
}

#[test]
fn a_project_that_links_another_engine_is_told_what_to_depend_on() {
    let project = Sandbox::of("tests/fixtures/legacy");
    let manifest = project.text("fuzz/Cargo.toml");
    for dependency in [
        "{ package = \"libafl_libfuzzer\", version = \"0.15\" }",
        "{ version = \"0.4.13\", default-features = false }",
    ] {
        project.write("fuzz/Cargo.toml", manifest.replace("\"0.3\"", dependency));
        project.run("build legacy_gated").exits(2).says("libfuzzer-sys = \"0.4\"");
    }
}

#[test]
fn a_libfuzzer_sys_that_reads_its_switch_in_the_set_up_still_shrinks_values() {
    let project = Sandbox::of("tests/fixtures/legacy");
    let manifest = project.text("fuzz/Cargo.toml").replace("\"0.3\"", "\"=0.4.7\"");
    project.write(
        "fuzz/Cargo.toml",
        manifest.replace("-fuzz\"", "-later\"").replace("\"legacy_typed\"", "\"legacy_later\""),
    );
    project.write("input", [0xff; 9]);
    let target = "#![no_main]\n#[macro_use]\nextern crate libfuzzer_sys;\nfuzz_target!(|pair: (i32, i32)| { assert!(pair.0 == 0 || pair.1 >= 0); });";
    project.write("fuzz/fuzzers/typed.rs", target);
    project.run("tmin legacy_later input").exits(0).prints("(\n        1,\n        -1,\n    )");
}
