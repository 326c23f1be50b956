//! Where `cargo build` works, `init` and `run` work, on the same dependencies and configuration.

use crate::support::{Ran, Sandbox};

const BOOM: &str = "pub fn check(data: &[u8]) { assert!(!data.starts_with(b\"boom\")); }\n";

fn package(project: &Sandbox, folder: &str, name: &str, manifest: &str, source: &str) {
    let head = format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2021\"\n");
    project.write(&format!("{folder}/Cargo.toml"), head + manifest);
    project.write(&format!("{folder}/src/lib.rs"), source);
}

fn edit(project: &Sandbox, file: &str, from: &str, to: &str) {
    assert!(project.text(file).contains(from), "no {from:?} in {file}");
    project.write(file, project.text(file).replace(from, to));
}

fn run_in(project: &Sandbox, folder: &str, arguments: &str) -> Ran {
    Ran::of(project.tool(arguments).current_dir(project.path(folder)))
}

#[test]
fn a_member_is_built_as_its_workspace_builds_it_even_after_that_changes() {
    let project = Sandbox::of("tests/fixtures/workspace");
    let fuzz = |arguments| run_in(&project, "crates/second", arguments);
    let is_locked = |version| {
        let entry = format!("name = \"cfg-if\"\nversion = \"{version}\"");
        project.text("crates/second/fuzz/Cargo.lock").contains(&entry)
    };
    fuzz("init -t inherits").exits(0).prints("`renamed::check`");
    let ran = fuzz("run --seed 1 --runs 100000").exits(1);
    ran.prints("patch one, opt-level 1, from the config").prints("b\"boom\"");
    assert!(is_locked("1.0.0"));

    edit(&project, "Cargo.toml", "patches/one", "patches/two");
    edit(&project, "Cargo.toml", "[profile.release.package.second]\nopt-level = 1\n", "");
    project.paste("cargo update cfg-if --precise 1.0.1").exits(0);
    let ran = fuzz("run crash").exits(1);
    ran.prints("patch two, opt-level 3");
    assert!(is_locked("1.0.1"));
    let manifest = project.text("crates/second/fuzz/Cargo.toml");
    assert!(manifest.contains("resolver = \"3\"") && manifest.contains("rust-version = \"1.85"));
    assert!(!manifest.contains("lto") && !manifest.contains("profile."), "{manifest}");

    // A line without the mark is the user's.
    let copied = "two\" } # follows the workspace";
    edit(&project, "crates/second/fuzz/Cargo.toml", copied, "one\" }");
    fuzz("run crash").exits(1).prints("patch one");

    let tested = project.paste("cargo test --workspace --lib --bins").exits(0);
    assert!(!tested.stderr.contains("fuzz v") && !tested.stderr.contains("libfuzzer"), "{tested}");
    let packed = project.paste("cargo package --list -p second").exits(0).prints("src/lib.rs");
    assert!(!packed.stdout.contains("fuzz"), "{packed}");
}

#[test]
fn a_replaced_dependency_stays_replaced() {
    let project = Sandbox::empty();
    let manifest =
        "[dependencies]\ncfg-if = \"=1.0.0\"\n[replace]\n\"cfg-if:1.0.0\" = { path = \"own\" }\n";
    package(&project, ".", "replacing", manifest, "pub fn check(it: &[u8]) { cfg_if::check(it) }");
    package(&project, "own", "cfg-if", "", BOOM);
    project.run("init -t replacing").exits(0);
    project.run("run --seed 1 --runs 100000").exits(1).prints("panic at own/src/lib.rs");
}

#[test]
fn vendored_sources_are_used_unchanged_though_they_lack_the_fuzzer() {
    let project = Sandbox::empty();
    let source = "pub fn check(it: &[u8]) { cfg_if::check(it) }";
    package(&project, ".", "vendoring", "[dependencies]\ncfg-if = \"=1.0.0\"\n", source);
    project.paste("mkdir .cargo && cargo vendor >config && mv config .cargo/config.toml").exits(0);
    project.write("vendor/cfg-if/src/lib.rs", BOOM);
    edit(&project, "vendor/cfg-if/.cargo-checksum.json", "\"files\":{", "\"files\":{},\"was\":{");
    project.run("init -t vendoring").exits(0);
    // Crates from another folder would undo the other tests' builds, and the derive is slow to build.
    edit(&project, "fuzz/Cargo.toml", "arbitrary =", "# arbitrary =");
    let ran = project.run("run -D --target-dir built --seed 1 --runs 100000").exits(1);
    ran.says("cargo vendor --sync fuzz/Cargo.toml vendor")
        .prints("panic at vendor/cfg-if/src/lib.rs");
    assert_eq!(std::fs::read_dir(project.path("vendor")).unwrap().count(), 1);
}

#[test]
fn several_fuzz_packages_are_listed_and_run_from_anywhere() {
    let project = Sandbox::empty();
    project.write("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"2\"\n");
    package(&project, "crates/left", "left", "", BOOM);
    package(&project, "crates/right", "right", "", "pub fn check(_: &[u8]) {}");
    package(&project, "crates/plain", "plain", "", "");
    project.run("init -p left -t twin").exits(0);
    project.run("init -p right -t twin --fuzz-dir crates/right/tests/fuzz").exits(0);
    project.run("add x").exits(2).says("--fuzz-dir: crates/left/fuzz, crates/right/tests/fuzz");

    let listed = run_in(&project, "crates/plain/src", "list").exits(0);
    assert_eq!(listed.stdout, "left-fuzz::twin\nright-fuzz::twin\n");
    assert_eq!(run_in(&project, "crates/left", "list").stdout, "twin\nright-fuzz::twin\n");
    project.run("run twin").exits(2).says("Name one of: left-fuzz::twin, right-fuzz::twin");

    let found = project.run("run left-fuzz::twin --seed 1 --runs 100000").exits(1);
    project.paste(found.after("Reproduce:")).exits(1);
    run_in(&project, "crates/plain", "run crash").exits(1);
    let exit = |binary: &str| project.run_binary(binary.as_ref(), found.after("File:")).code;
    for folder in [".", "crates/left"] {
        let built = run_in(&project, folder, "build").exits(0);
        assert_eq!(Vec::from_iter(built.stdout.lines().map(exit)), [Some(77), Some(0)]);
    }

    project.write("crates/right/src/lib.rs", "not Rust");
    let tested = project.run("test --json").exits(1).says("cannot build");
    assert_eq!(tested.object("tested")["package"], "left-fuzz");
    assert_eq!(run_in(&project, "crates/left/fuzz", "build").exits(0).stdout.lines().count(), 1);

    std::fs::remove_dir_all(project.path("crates/left/fuzz/artifacts")).unwrap();
    project.append("crates/right/tests/fuzz/Cargo.toml", "[lib]\npath = 1\n");
    project.run("test").exits(2).says("is left out").prints("passed");
    project.run("test twin").exits(0);
}

#[test]
fn a_package_in_tests_fuzz_is_found_from_any_folder_and_printed_commands_keep_their_limits() {
    let project = Sandbox::empty();
    let source = "pub fn check(data: &[u8]) { std::hint::black_box(vec![0u8; data.len() << 25]); }";
    package(&project, ".", "tucked", "", source);
    project.run("init -t tucked --fuzz-dir tests/fuzz").exits(0);
    for folder in [".", "src", "tests/fuzz", "tests/fuzz/fuzz_targets"] {
        let ran = run_in(&project, folder, "run --seed 1 --runs 1000 --memory-limit 64M").exits(1);
        let pasted = project.paste(&format!("cd {folder} && {}", ran.after("Reproduce:")));
        pasted.exits(1).prints("out of memory");
    }
}

#[test]
fn a_fuzz_package_joins_the_workspace_when_asked_or_when_a_glob_matches_it() {
    let project = Sandbox::empty();
    project
        .write("Cargo.toml", "[workspace]\n# Mine.\nmembers = [\"crates/*\"]\nresolver = \"2\"\n");
    package(&project, "crates/core", "joined", "", BOOM);
    project.run("init -p joined -t globbed --fuzz-dir crates/fuzz").exits(0);
    package(&project, "crates/other", "asked", "", BOOM);
    project.run("init -p asked -t asked --fuzzing-workspace=false").exits(0);
    assert!(project
        .text("Cargo.toml")
        .contains("# Mine.\nmembers = [\"crates/*\", \"crates/other/fuzz\"]"));
    assert_eq!(project.run("list").exits(0).stdout, "globbed\nasked\n");
    project.run("run globbed --seed 1 --runs 100000").exits(1).prints("crates/core/src/lib.rs");
    // This would fail for want of a C++ compiler if it built a target.
    project.paste("cargo test -p joined --lib").exits(0);
}

#[test]
fn a_crate_that_cannot_be_linked_is_told_the_cause_and_the_fix() {
    for (library, fix) in [
        ("crate-type = [\"cdylib\"]", "Add \"rlib\""),
        ("crate-type = [\"dylib\"]", "Add \"rlib\""),
        ("crate-type = [\"staticlib\"]", "Add \"rlib\""),
        ("proc-macro = true", "proc-macro2"),
    ] {
        let project = Sandbox::empty();
        package(&project, ".", "unlinkable", &format!("[lib]\n{library}\n"), "");
        project.run("init").exits(2).says("no library").says(fix);
        assert!(!project.path("fuzz").exists());
    }
}

#[test]
fn rustflags_from_any_source_are_kept_and_the_host_is_the_platform() {
    let project = Sandbox::empty();
    let source = format!("#[cfg(not(mine))]\ncompile_error!(\"lost\");\n{BOOM}");
    package(&project, ".", "flagged", "", &source);
    Ran::of(project.tool("init -t flagged").env("RUSTFLAGS", "--cfg=mine")).exits(0);
    edit(&project, "fuzz/Cargo.toml", "arbitrary =", "# arbitrary =");
    let flags = "--cfg=mine -Cstrip=symbols -Cpanic=abort";
    let in_config = format!("rustflags = \"{flags}\"");
    for (config, variable, value) in [
        (format!("[build]\ntarget = \"wasm32-wasip1\"\n{in_config}"), "UNUSED", String::new()),
        (format!("[target.'cfg(unix)']\n{in_config}"), "UNUSED", String::new()),
        (String::new(), "RUSTFLAGS", flags.to_owned()),
        (String::new(), "CARGO_ENCODED_RUSTFLAGS", flags.replace(' ', "\x1f")),
    ] {
        project.write(".cargo/config.toml", config);
        let ran = Ran::of(project.tool("run --seed 1 --runs 100000").env(variable, value));
        ran.exits(1).prints("flagged::check at src/lib.rs:3").prints("b\"boom\"");
    }
}

#[test]
fn a_pinned_compiler_that_is_too_old_is_named_with_the_way_around_it() {
    let project = Sandbox::empty();
    package(&project, ".", "pinned", "", BOOM);
    project.run("init").exits(0);
    let answer = "rustc 1.70.0\nhost: x86_64-unknown-linux-gnu\nrelease: 1.70.0";
    project.write("old-rustc", format!("#!/bin/sh\necho '{answer}'\n"));
    let ran = project.paste("chmod +x old-rustc && RUSTC=$PWD/old-rustc cargo-fuzzpath run");
    ran.exits(2).says("Rust 1.70.0").says("rust-toolchain").says("cargo +stable fuzzpath");
}
