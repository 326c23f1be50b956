//! `run --all` gives every target its turn, whatever happens to the others.

use super::{artifacts, project};

#[test]
fn a_target_that_fails_or_does_not_build_stops_no_other() {
    let project = project();
    project.write("fuzz_targets/broken.rs", "not Rust");
    project
        .append("Cargo.toml", "\n[[bin]]\nname = \"broken\"\npath = \"fuzz_targets/broken.rs\"\n");
    let ran = project.run("run --all --time 1s --seed 1").exits(1);
    let table: Vec<&str> =
        ran.stdout.lines().skip_while(|line| !line.starts_with("target ")).collect();
    assert!(table[1].starts_with("broken ") && table[1].contains("error: cannot build"), "{ran}");
    assert!(table[2].starts_with("meadow ") && table[2].ends_with("no failure"), "{ran}");
    assert!(table[3].starts_with("minefield ") && table[3].contains("FAILED: panic at"), "{ran}");
}

#[test]
fn the_runs_are_shared_and_each_target_has_its_own_settings() {
    let project = project();
    project.append("Cargo.toml", "\n[package.metadata.fuzzpath.targets.meadow]\nmax-len = 2\n");
    let ran = project.run("run --all --runs 40000 -j 2 --keep-going --seed 1 --json").exits(1);
    let rows: Vec<_> = ran
        .objects("summary")
        .iter()
        .map(|row| {
            format!(
                "{} {} {}",
                row["target"],
                row["runs"],
                row["failures"].as_array().unwrap().len()
            )
        })
        .collect();
    assert_eq!(rows, ["\"meadow\" 20000 0", "\"minefield\" 20000 2"]);
    assert!(project.files("corpus/meadow").values().all(|input| input.len() <= 2));
    assert_eq!(artifacts(&project, "minefield"), ["P", "Q"]);
}

#[test]
fn it_needs_a_budget_and_takes_no_target() {
    project().run("run --all").exits(2).says("--time 10min");
    project().run("run --all meadow --time 1").exits(2).says("cannot be used with");
}
