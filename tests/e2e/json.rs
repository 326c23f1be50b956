//! `--json`.

use crate::settings::checked;
use crate::support::Sandbox;

#[test]
fn every_command_prints_only_objects() {
    let project = checked("");
    project.write("boom", "a boom");
    project.write("fuzz/corpus/checked_bytes/fine", "fine");
    let covered = Sandbox::of("tests/fixtures/coverage");
    covered.write("fuzz/seeds/run_opcodes/plus", "+");
    let library = Sandbox::empty();
    library.write("Cargo.toml", "[package]\nname = \"fresh\"\nedition = \"2021\"\n");
    library.write("src/lib.rs", "pub fn parse(_: &[u8]) {}\n");

    let mut untried = crate::manual::commands();
    for (sandbox, arguments, status, field) in [
        (&library, "init", 0, "\"target\":"),
        (&library, "add second", 0, "\"target\":\"second\""),
        (&library, "add third --stateful", 0, "\"target\":\"third\""),
        (&library, "refresh", 0, "\"is_changed\":false"),
        (&library, "hunt --runs 10", 0, "\"bugs\":0"),
        (&project, "list", 0, "\"label\":\"checked_typed\""),
        (&project, "build checked_bytes", 0, "\"binary\":\"/"),
        (&project, "check checked_bytes", 0, ""),
        (&project, "run checked_bytes --runs 10 --seed 1", 0, "\"runs\":"),
        (&project, "run checked_bytes boom", 1, "\"kind\":\"panic\""),
        (&project, "test checked_bytes", 0, "\"failed\":0"),
        (&project, "cmin checked_bytes", 0, "\"removed\":"),
        (&covered, "coverage fuzz/seeds/run_opcodes/plus", 0, "src/lib.rs"),
        (&project, "fmt checked_typed boom", 0, "\"value\":\"Parcel {"),
        (&project, "path checked_bytes boom", 0, "\"function\":\"checked::obey"),
        (&project, "tmin checked_bytes boom", 0, "\"hex\":\"626f6f6d\""),
        (&project, "explain checked_bytes boom", 0, "\"target\":"),
        (&project, "keep checked_bytes boom", 0, "\"still_fails\":true"),
        (&project, "failures checked_bytes", 0, "\"state\":\"open\""),
        (&project, "completions bash", 0, "\"script\":"),
    ] {
        let ran = sandbox.run(&format!("{arguments} --json")).exits(status).prints(field);
        assert!(ran.objects("error").is_empty(), "{ran}");
        untried.retain(|command| arguments.split(' ').next() != Some(command));
    }
    assert!(untried.is_empty(), "add {untried:?} to this test");
}

#[test]
fn what_a_target_prints_stays_out_of_the_objects() {
    let project = checked("");
    project.write("input", "share");
    let ran = project.run("run checked_bytes input --json").exits(0);
    assert_eq!(ran.object("passed")["target"], "checked_bytes");
}

#[test]
fn a_mistake_is_an_error_object() {
    let project = checked("");
    for (arguments, message, help) in [
        ("--json run --rnus 5", "unexpected argument '--rnus'", "--runs"),
        ("run --time soon --json", "invalid value 'soon'", "--help"),
        ("--json", "subcommand", "--help"),
        ("test checked_byte --json", "no target named", "Did you mean `checked_bytes`?"),
    ] {
        let ran = project.run(arguments).exits(2);
        let error = ran.object("error");
        let has = |field, text| error[field].as_str().unwrap().contains(text);
        assert!(has("message", message) && has("help", help), "{ran}");
    }
}
