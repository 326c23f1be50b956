//! From a plain crate to a small failure: `init`, `add`, `list` and `build`.

use crate::support::{Ran, Sandbox};

fn library(name: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "Cargo.toml",
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n"),
    );
    sandbox.write("src/lib.rs", source);
    sandbox
}

#[test]
fn init_run_and_tmin_give_a_small_failing_input() {
    let project = library(
        "first-steps",
        "pub fn check(data: &[u8]) {\n    assert!(!data.ends_with(b\"boom\"));\n}\n",
    );
    project.run("init -t first_steps").exits(0).prints("    cargo fuzzpath run first_steps\n");
    let ran = project
        .run("run --seed 1 --runs 100000")
        .exits(1)
        .prints("FAILED: panic at src/lib.rs:2:5");
    project.paste(ran.after("Minimize:")).exits(0);

    project.write("fuzz/artifacts/first_steps/crash-long", "a long way to boom");
    let ran = project.run("tmin crash-l").exits(0);
    assert_eq!(project.read(ran.after("File:")), b"boom");
    assert_eq!(project.read("fuzz/artifacts/first_steps/crash-long"), b"a long way to boom");

    let from_src =
        Ran::of(project.tool("run crash-long").current_dir(project.path("src"))).exits(1);
    project.paste(&format!("cd src && {}", from_src.after("Reproduce:"))).exits(1);
}

#[test]
fn a_crate_that_does_not_compile_is_an_error_with_the_compilers_message() {
    let project = library("broken", "pub fn check() -> u8 { \"text\" }\n");
    project.run("init -t broken").exits(0);
    project
        .run("run")
        .exits(2)
        .says("mismatched types")
        .says("cannot build the target `broken`")
        .says("Fix the errors");
}

#[test]
fn nothing_is_overwritten_and_comments_survive() {
    let project = library("twice", "");
    project.run("init").exits(0);
    let manifest = [b"# Keep me.\n".to_vec(), project.read("fuzz/Cargo.toml")].concat();
    project.write("fuzz/Cargo.toml", &manifest);
    project.write("fuzz/fuzz_targets/second.rs", "// Mine.");

    project.run("init").exits(2).says("already").says("cargo fuzzpath add");
    project.run("add fuzz_target_1").exits(2).says("already");
    project.run("add 'a\"b/../c'").exits(2).says("cannot name a target");
    assert_eq!(project.read("fuzz/Cargo.toml"), manifest);

    project.run("list --fuzz-dir .").exits(2).says("Did you mean `--fuzz-dir fuzz`?");
    project.run("add second").exits(0);
    assert!(project.read("fuzz/Cargo.toml").starts_with(&manifest));
    assert_eq!(project.read("fuzz/fuzz_targets/second.rs"), b"// Mine.");
    assert_eq!(project.run("list").exits(0).stdout, "fuzz_target_1\nsecond\n");
}

#[test]
fn in_a_virtual_workspace_a_member_is_picked_and_needs_a_library() {
    let project = Sandbox::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"2\"\npackage.edition = \"2021\"\n",
    );
    for (name, file) in [("app", "main.rs"), ("member", "lib.rs")] {
        let manifest = format!(
            "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition.workspace = true\n"
        );
        project.write(&format!("crates/{name}/Cargo.toml"), manifest);
        project.write(&format!("crates/{name}/src/{file}"), "");
    }
    project.run("init").exits(2).says("-p: member");
    project.run("init -p app").exits(2).says("no library").says("src/lib.rs");
    let ran = project.run("init -p member -t member").exits(0);
    project
        .paste(&format!("{} --runs 10", ran.after("    ")))
        .exits(0)
        .prints("No failure in 10 runs");
}

#[test]
fn a_profile_with_lto_that_strips_and_aborts_still_gives_coverage_and_lines() {
    let project = library(
        "tuned",
        "pub fn check(data: &[u8]) {\n    assert!(!data.starts_with(b\"tune\"));\n}\n",
    );
    project.run("init -t tuned").exits(0);
    let profile = b"[profile.release]\nlto = true\nstrip = true\npanic = \"abort\"\n".to_vec();
    project.write("fuzz/Cargo.toml", [project.read("fuzz/Cargo.toml"), profile].concat());
    project.run("run --seed 1 --runs 100000").exits(1).prints("tuned::check at src/lib.rs:2:5");
}

#[test]
fn a_short_array_that_no_hook_sees_is_taken_from_the_source() {
    let project =
        library("magic", "pub fn check(data: &[u8]) {\n    assert!(data != b\"GIF89a\");\n}\n");
    project.run("init -t magic").exits(0);
    project.run("run --seed 1 --runs 100000").exits(1).prints("b\"GIF89a\"");
}

#[test]
fn the_name_of_a_program_beside_the_targets_is_taken() {
    let project = library("seeding", "");
    project.run("init").exits(0);
    project.write("fuzz/seeder.rs", "fn main() {}");
    project.append("fuzz/Cargo.toml", "[[bin]]\nname = \"seeder\"\npath = \"seeder.rs\"\n");
    project.run("add seeder").exits(2).says("already");
    assert_eq!(project.run("list").exits(0).stdout, "fuzz_target_1\n");
}
