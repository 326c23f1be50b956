//! What cannot be done exits 2, with the cause and the next step.

use crate::support::Sandbox;

#[test]
fn a_mistake_on_the_command_line_is_named_with_the_next_step() {
    let project = Sandbox::features();
    project.write("bad.dict", "\"fine\"\nnot quoted\n");
    project.write("input", "fine");
    for (arguments, cause, next_step) in [
        ("run lopping", "no target named `lopping`", "Did you mean `looping`?"),
        ("build lopping", "no target named `lopping`", "Did you mean `looping`?"),
        ("run", "no target was named", "Name one of: "),
        ("run looping missing", "missing does not exist", "Check the path"),
        ("tmin looping missing", "missing does not exist", "Check the path"),
        ("tmin looping input", "does not fail", "Name an input that fails"),
        ("tmin looping fuzz_targets", "is a folder", "Name one file"),
        ("run looping input fuzz_targets", "both folders and files", "but not both"),
        ("run looping --dict missing", "cannot read the dictionary missing", "Check its path"),
        ("run looping --dict bad.dict", "bad.dict:2: ", "one word a line"),
        ("run looping --time soon", "invalid value 'soon'", "such as 90"),
        ("run looping --confidence 2", "invalid value '2'", "at most 1"),
        ("run looping --rnus 5", "unexpected argument '--rnus'", "--runs"),
        ("run looping -- -runs=lots", "-runs cannot be \"lots\"", "a whole number"),
        (
            "run looping --target wasm32-wasip1",
            "cannot fuzz on wasm32-wasip1",
            "x86_64-unknown-linux-gnu",
        ),
        ("run looping -runs=10", "unexpected argument", "`-- -runs=10`"),
        ("run looping --max-len 1G", "invalid value '1G'", "to 64MiB"),
        ("tmin looping", "`looping` is a target", "such as `crash`"),
        ("explain crash", "no failure is saved yet", "cargo fuzzpath run"),
        ("run looping new/corpus", "new/corpus does not exist", "created first"),
        ("fmt input looping", "comes after the input", "target first"),
        ("rnu", "unrecognized subcommand", "'run'"),
        ("list --fuzz-dir missing", "no Cargo.toml in missing", "cargo fuzzpath init"),
    ] {
        project.run(arguments).exits(2).says(cause).says(next_step);
    }
}

#[test]
fn outside_a_project_the_way_in_is_given() {
    let nowhere = Sandbox::empty();
    nowhere.run("run").exits(2).says("no fuzz project").says("cargo fuzzpath init");
    nowhere.run("init").exits(2).says("no crate").says("folder of the crate");
}
