//! Targets for aarch64 run under an emulator, and a platform that is not supported is told so.
//!
//! `.ci/aarch64` installs what the ignored tests need, and runs them.

use crate::deaths::DEATHS;
use crate::support::{repository, Ran, Sandbox};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

const TRIPLE: &str = "aarch64-unknown-linux-gnu";
const LINKER: &str = "linker = 'aarch64-linux-gnu-gcc'";
const RUNNER: &str = "runner = 'qemu-aarch64 -L /usr/aarch64-linux-gnu'";

fn configure(project: &Sandbox, lines: &[&str]) {
    project.write(".cargo/config.toml", format!("[target.{TRIPLE}]\n{}\n", lines.join("\n")));
}

fn emulated(folder: &str) -> Sandbox {
    let project = Sandbox::of(folder);
    configure(&project, &[LINKER, RUNNER]);
    project
}

/// Runs the tool for aarch64, with the toolchain in `AARCH64_RUST` if that is set.
fn run(project: &Sandbox, arguments: &str) -> Ran {
    let mut tool = project.tool(&format!("{arguments} --target {TRIPLE}"));
    tool.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("aarch64"));
    if let Some(programs) = std::env::var_os("AARCH64_RUST").map(PathBuf::from) {
        tool.envs(["cargo", "rustc"].map(|it| (it.to_uppercase(), programs.join(it))));
    }
    Ran::of(&mut tool)
}

#[test]
#[ignore = "it needs a toolchain for aarch64"]
fn the_readmes_example_is_found_minimized_explained_and_tested_with_cargos_linker_and_runner() {
    let project = Sandbox::of("examples/duration");
    run(&project, "run").exits(2).says("cargo has no linker").says("aarch64-linux-gnu-gcc");
    configure(&project, &[LINKER, "runner = 'no-such-emulator'"]);
    run(&project, "run").exits(2).says("cannot start no-such-emulator").says("qemu-aarch64");
    configure(&project, &[LINKER, RUNNER]);

    let ran = run(&project, "run --seed 1 --runs 5000000 --no-minimize").exits(1);
    assert!(ran.stderr.matches("warning").count() <= 1 && !ran.stdout.contains("Debug:"), "{ran}");
    ran.prints("panic at src/lib.rs:11:24").prints(&format!("tmin --target {TRIPLE}"));
    run(&project, "tmin crash").exits(0).prints("\"49711 days\"");
    run(&project, "explain crash --seed 1 --time 2s").exits(0).prints("49711");
    run(&project, "test").exits(1).prints("panic at src/lib.rs:11:24");
    // The records of the artifacts and of the corpus name the platform.
    for folder in ["fuzz/artifacts/seconds/.needs", "fuzz/corpus/seconds/.builds"] {
        let line = format!("triple {TRIPLE}\n");
        assert!(project.files(folder).values().any(|it| it.ends_with(line.as_bytes())), "{folder}");
    }

    for (arguments, lack) in [
        ("run -s address", "no sanitizer runs under an emulator"),
        ("coverage -s address", "no sanitizer runs under an emulator"),
        ("run crash --debugger gdb", "a debugger cannot start a binary under an emulator"),
        ("hunt", "cannot confine a target under an emulator"),
    ] {
        run(&project, arguments).exits(2).says(lack);
    }
}

#[test]
#[ignore = "it needs a toolchain for aarch64"]
fn each_death_is_named_under_the_emulator() {
    let project = emulated("tests/suites/deaths");
    let ran = run(&project, "run --all --seed 1 --runs 900000 --timeout 1 --no-minimize").exits(1);
    assert_eq!(ran.stdout.matches("\nFile:").count(), DEATHS.len(), "{ran}");
    for (target, report, prefix, _) in DEATHS {
        let file = format!("artifacts/{target}/{prefix}");
        let mut reports = ran.stdout.split("FAILED: ");
        assert!(reports.any(|it| it.starts_with(report) && it.contains(&file)), "{target}\n{ran}");
    }
    // Two of the targets have `unsafe` code.
    assert_eq!(ran.stderr.matches("no sanitizer runs under an emulator").count(), 1, "{ran}");
    assert!(ran.stderr.matches("cannot adopt orphans").count() <= 1, "{ran}");
}

#[test]
#[ignore = "it needs a toolchain for aarch64"]
fn hooks_and_breakpoints_solve_puzzles_under_the_emulator() {
    let project = emulated("tests/suites/puzzles");
    for puzzle in ["numbers", "arrays", "floats"] {
        run(&project, &format!("run {puzzle} --seed 1 --runs 300000 --no-minimize"))
            .exits(1)
            .prints(&format!("panic at fuzz_targets/{puzzle}.rs"));
    }
}

#[test]
#[ignore = "it needs a toolchain for aarch64"]
fn a_timeline_that_was_stored_on_x86_64_gives_the_same_steps() {
    let release = repository().join("tests/releases/5aa75b4");
    let recorded = std::fs::read(release.join("recorded.json")).unwrap();
    let recorded = &serde_json::from_slice::<Value>(&recorded).unwrap()["steps"];
    let timelines = recorded.as_object().unwrap().iter();
    let timelines = Vec::from_iter(timelines.filter(|it| it.0.contains("artifacts/pantry_steps")));
    let project = Sandbox::whole(&release.join("project"), "aarch64");
    configure(&project, &[LINKER, RUNNER]);
    assert_eq!(timelines.len(), 2);
    for (file, steps) in timelines {
        let decoded = run(&project, &format!("fmt {file} --json")).exits(0).object("decoded");
        assert_eq!(decoded["steps"], *steps, "{file}");
    }
}

#[test]
fn on_a_platform_that_is_not_supported_the_tool_needs_no_crate_and_names_the_way_round() {
    // The build script gives the compiler these variables there, and not `--cfg supported`.
    let (folder, source) = (Sandbox::empty(), repository().join("cargo-fuzzpath/src/main.rs"));
    let mut rustc = folder.command("rustc");
    rustc.env("FUZZPATH_OWN_PLATFORM", "aarch64-apple-darwin").env("FUZZPATH_PLATFORMS", TRIPLE);
    Ran::of(rustc.args(["--edition=2021", "-Dwarnings"]).arg(source)).exits(0);
    Ran::of(Command::new(folder.path("main")).args(["fuzzpath", "hunt"]))
        .exits(2)
        .says(&format!("does not run on aarch64-apple-darwin, only on {TRIPLE}"))
        .says("Linux container");
}
