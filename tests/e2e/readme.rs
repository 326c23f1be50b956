//! The README's commands do what it says.

use crate::support::{repository, Sandbox};

fn read(file: &str) -> String {
    std::fs::read_to_string(repository().join(file)).unwrap()
}

/// The arguments of each line of the README that starts with `program`.
fn commands(program: &str) -> Vec<String> {
    let arguments = |line: &str| Some(line.strip_prefix(program)?.split('#').next()?.trim().into());
    read("README.md").lines().filter_map(arguments).collect()
}

#[test]
fn the_example_command_finds_the_failure_in_the_picture() {
    let arguments = commands("cargo run -q -- ")[0].replace("examples/", "");
    let ran = Sandbox::of("examples").run(&format!("{arguments} --seed 1 --runs 5000000")).exits(1);
    for text in ["src/lib.rs:11:24", "attempt to multiply with overflow", "\"49711 days\""] {
        assert!(ran.stdout.contains(text) && read("docs/run.svg").contains(text), "{text}\n{ran}");
    }
}

#[test]
fn its_commands_work_in_order_on_a_crate_with_a_fault() {
    let project = Sandbox::of("examples/duration");
    std::fs::remove_dir_all(project.path("fuzz")).unwrap();
    let commands = commands("cargo fuzzpath ");
    assert!(commands.len() >= 10, "{commands:?}");
    for command in commands {
        // A seed, and a count of runs in place of the time.
        let (more, code, result) = match command.split(' ').next().unwrap() {
            "hunt" => ("--seed 1 --runs 400000 -j1", 1, r#"duration::seconds("49711 days");"#),
            "add" if command == "add mine" => ("", 0, "duration::seconds"),
            "run" => ("--seed 1 --runs 400000", 1, "panic at src/lib.rs:11:24"),
            "explain" => ("--seed 1", 0, "Cause: bytes 0 to 4 are 49711"),
            "tmin" => ("", 0, "49711 days"),
            "keep" => ("", 0, "fuzz_regressions.rs"),
            "coverage" => ("", 0, "src/lib.rs"),
            "cmin" => ("", 0, "edges"),
            "test" => ("", 1, "files failed"),
            "add" => ("", 0, "store.rs"),
            other => panic!("say here what `{other}` should do"),
        };
        project.run(&format!("{command} {more}")).exits(code).prints(result);
    }
}
