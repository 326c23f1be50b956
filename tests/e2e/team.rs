//! Known failures, `--since` and `hunt --against`, in a repository with an old bug.

use crate::support::{repository, Ran, Sandbox};
use serde_json::{json, Value};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A change that divides by zero on `^sq9`, and adds a line that no input reaches.
const PLANTED: &str = r#"b'^' if text[at..].starts_with(b"^sq") => {
                total += 100 / (9 - digit(*text.get(at + 3)?)?);
            }
            b'~' if text.len() > 100_000 => {
                total = total.saturating_sub(1);
            }
            _ => total +="#;

/// The fixture with one commit. All tests have it at one path, so that they share their builds.
fn team() -> (Sandbox, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let project = Sandbox::whole(&repository().join("tests/fixtures/team"), "team");
    project.leave_the_harness_unoptimized();
    // The last test's edits are newer than the fixture.
    edit(&project, "", "");
    project.paste("git init -q .").exits(0);
    commit(&project);
    (project, turn)
}

fn commit(project: &Sandbox) {
    project
        .paste("git add -A && git -c user.name=test -c user.email=test@invalid commit -qm change")
        .exits(0);
}

fn edit(project: &Sandbox, from: &str, to: &str) {
    let source = project.text("src/lib.rs");
    assert!(source.contains(from));
    project.write("src/lib.rs", source.replacen(from, to, 1));
}

/// Some fields of each `failure`, in order.
fn failures(ran: &Ran, fields: &[&str]) -> Value {
    let pick = |it: &Value| Value::from_iter(fields.iter().map(|field| it.pointer(field).cloned()));
    let mut all = Vec::from_iter(ran.objects("failure").iter().map(pick));
    all.sort_by_key(Value::to_string);
    all.dedup();
    all.into()
}

#[test]
fn a_known_failure_is_gone_past_wherever_its_line_moves_until_it_is_fixed() {
    let (project, _turn) = team();
    project.run("failures").exits(0).prints("No failure is stored.");
    project.run("run --all --runs 30000 --seed 1").exits(1).prints("Fails as tally_sum does");
    let ran = project.run("test").exits(1).prints("tally_sum, tally_twice");
    assert_eq!(ran.stdout.matches("FAILED").count(), 1, "{ran}");
    project.run("keep tally_sum crash --known ' '").exits(2).says("say why");
    project
        .run("keep tally_sum crash --known 'ticket\n12'")
        .exits(0)
        .prints("fuzz/known/tally_sum/");

    project.paste("rm -r fuzz/artifacts").exits(0);
    edit(&project, "", "//! Sums.\n\n");
    for command in
        ["run tally_sum --runs 20000 --seed 1", "run tally_twice --runs 20000 --seed 1", "test"]
    {
        project
            .run(command)
            .exits(0)
            .prints("Went past a known failure, the panic at src/lib.rs:8:36: ticket 12");
    }
    assert!(project.files("fuzz/artifacts/tally_twice").is_empty());

    // It hides no other, though that has the same message in the same function.
    edit(&project, "_ => total +=", "b'#' => total += digit(text[at + 2])?,\n_ => total +=");
    let ran = project.run("run tally_sum --seed 1 --json").exits(1);
    assert_eq!(failures(&ran, &["/state", "/location/line"]), json!([["known", 8], ["open", 9]]));

    edit(&project, "text[at + 1]", "*text.get(at + 1)?");
    let ran = project.run("failures tally_sum --json").exits(0);
    let rows = failures(&ran, &["/state", "/kind", "/location/line", "/is_kept"]);
    assert_eq!(rows, json!([["fixed", "panic", 6, false], ["open", "panic", 9, false]]));
    let keep = ran.object("fixed")["keep"].as_str().unwrap().to_owned();
    project.paste(&keep).exits(0).prints("Removed fuzz/known/tally_sum/");
    assert!(project.run("failures tally_sum").exits(0).after("fixed").contains("yes"));
}

#[test]
fn only_a_failure_that_the_revision_lacks_is_new_and_the_checkout_is_left_alone() {
    let (project, _turn) = team();
    project.run("run --since nowhere").exits(2).says("`nowhere` is no commit");
    edit(&project, "", "//! Sums.\n\n");
    let ran = project.run("run tally_sum --since HEAD --runs 20000 --seed 1 --json").exits(0);
    assert_eq!(failures(&ran, &["/is_new", "/location/line"]), json!([[false, 8]]));

    commit(&project);
    edit(&project, "_ => total +=", PLANTED);
    let git = || {
        (project.read(".git/index"), project.paste("git --no-optional-locks status --short").stdout)
    };
    let before = git();
    let search = "run tally_sum --since HEAD~1 --runs 300000 --seed 1";
    let ran = project
        .run(&format!("{search} --json --annotations --markdown fuzz/target/summary.md"))
        .exits(1);
    assert_eq!(failures(&ran, &["/is_new", "/location/line"]), json!([[false, 8], [true, 10]]));
    let changes = ran.object("changes");
    assert_eq!(
        (&changes["lines"], &changes["missed"][0]["lines"]),
        (&json!({"covered": 3, "total": 4}), &json!([13]))
    );
    ran.says("::error file=src/lib.rs,line=10,title=")
        .says("::warning file=src/lib.rs,line=13,endLine=13,");
    assert!(project
        .text("fuzz/target/summary.md")
        .contains("| open, new | panic | src/lib.rs:10:26 |"));
    assert_eq!(git(), before);
    project
        .run("test tally_sum --since HEAD~1")
        .exits(1)
        .prints("1 new failure since HEAD~1, and 1 that it has too.");
    project
        .run("coverage tally_sum --since HEAD~1")
        .exits(0)
        .prints("src/lib.rs:13  total = total.saturating_sub");

    project.append("src/lib.rs", "broken");
    commit(&project);
    edit(&project, "broken", "");
    let ran =
        project.run("test tally_sum --since HEAD --json").exits(1).says("HEAD does not build");
    assert_eq!(failures(&ran, &["/is_new"]), json!([[true]]));
}

#[test]
fn a_hunt_tells_new_bugs_from_old_ones_and_differences_from_each_other() {
    let (project, _turn) = team();
    edit(&project, "b'*' =>", "b' ' => {}\n            b'x' => total += 10,\n            b'*' =>");
    project.append("src/lib.rs", "pub fn half(of: u8) -> u8 { 100 / of }");
    let ran = project.run("hunt --since HEAD --runs 8000 -j1 --seed 1 --json").exits(1);
    assert_eq!(failures(&ran, &["/call", "/is_new"]), json!([["half", true], ["sum", false]]));

    // No branch tells these two apart.
    edit(&project, "& 15", "& 14");
    edit(&project, "& 240", "& 224");
    let ran = project.run("hunt --against HEAD --runs 8000 -j1 --seed 1 --json").exits(1);
    let mut results = failures(&ran, &["/check", "/code", "/results/earlier", "/results/today"]);
    // That the old bug now lies behind a space is a difference too, which a search this short may miss.
    results.as_array_mut().unwrap().retain(|it| it[1] != "tally::sum(b\" *\");");

    assert_eq!(
        results,
        json!([
            ["difference", "tally::high(16);", "16", "0"],
            ["difference", "tally::low(1);", "1", "0"],
            ["difference", "tally::sum(b\" \");", "None", "Some(0)"],
            ["difference", "tally::sum(b\"x\");", "None", "Some(10)"],
        ])
    );
    assert_eq!(ran.object("hunt")["not_called"][0]["function"], "tally::half");
    let reproduce = ran.objects("failure")[2]["reproduce"].as_str().unwrap().to_owned();
    project.paste(&reproduce).exits(1).prints("FAILED: difference in sum");
}

#[test]
fn a_label_keeps_failures_at_one_line_apart_and_the_recipe_for_private_functions_has_no_warning() {
    let (project, _turn) = team();
    let manual = std::fs::read_to_string(repository().join("docs/targets.md")).unwrap();
    assert!(manual.contains(project.text("src/lib.rs").rsplit("\n\n").next().unwrap()));
    assert!(manual.contains(project.text("Cargo.toml").rsplit("\n\n").next().unwrap()));
    assert!(!project.paste("cargo check").exits(0).stderr.contains("warning"));

    edit(&project, "to_digit(10)", "to_digit(16)");
    let ran = project.run("run tally_digit --keep-going --runs 5000 --seed 1 --json").exits(1);
    assert_eq!(
        failures(&ran, &["/label", "/input/value"]),
        json!([["other", "65"], ["small", "97"]])
    );
    assert!(!ran.stderr.contains("warning"), "{ran}");

    // A search that lives through the one still meets the other.
    project.write("fuzz/seeds/tally_digit/capital", "A");
    project.write("fuzz/seeds/tally_digit/small", "a");
    project.run("keep tally_digit fuzz/seeds/tally_digit/capital --known later").exits(0);
    project.run("run tally_digit --runs 2 --seed 1").exits(1).prints("[label: small]");
}

#[test]
fn a_mark_excuses_no_other_failure_of_its_input_and_no_stored_input_that_a_change_breaks() {
    let (project, _turn) = team();
    project.write("star", "*");
    project.run("keep tally_sum star --known later").exits(0);
    project.write("fuzz/known/tally_sum/README.md", "");
    project.write("fuzz/seeds/tally_sum/product", "*2");
    commit(&project);
    edit(&project, "text[at + 1]", "text[at + 1 + usize::from(text.len() == 2)]");
    project.run("test tally_sum").exits(0);
    project.run("test tally_sum --since HEAD").exits(1).prints("1 new failure");

    project.paste("rm -r fuzz/seeds").exits(0);
    edit(&project, "text[at + 1 + usize::from(text.len() == 2)]", "*text.get(at + 1).unwrap()");
    for command in ["test tally_sum", "run tally_sum --runs 0"] {
        project.run(command).exits(1).says("fails in another way").prints("on a `None` value");
    }
}
