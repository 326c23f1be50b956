//! The README's example shows its failure.

use crate::support::{repository, Sandbox};

#[test]
fn the_example_command_finds_the_overflow() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let arguments = readme.lines().find_map(|line| line.strip_prefix("cargo run -q -- ")).unwrap();
    let project = Sandbox::of("examples");
    let ran =
        project.run(&format!("{} --seed 1 --runs 5000000", arguments.replace("examples/", "")));
    ran.exits(1)
        .prints("FAILED: panic at duration/src/lib.rs:11:")
        .prints("attempt to multiply with overflow");
}
