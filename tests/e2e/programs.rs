//! Timelines as text.

use crate::stateful::{examples, minimized};
use crate::support::Ran;
use serde_json::json;

const TYPED: &str = "// A row is lost.\n\nusers = create()\n  create\ninsert(users, value: -1)  // the one\nselect(users)\n";

#[test]
fn what_fmt_prints_and_what_people_type_are_inputs_of_every_command() {
    let project = examples();
    let printed = project.run("fmt sqlite histories/sqlite-7").exits(0).stdout;
    let saved = format!("\u{feff}{}", printed.replace('\n', " \t\r\n").replace(". ", ".\t"));
    // The first line makes it a text under any name.
    for (name, text) in [("case.steps", &printed), ("windows.STEPS", &saved), ("plain", &saved)] {
        project.write(name, text);
        project
            .run(&format!("run sqlite {name}"))
            .exits(1)
            .prints("a row was lost")
            .prints("7 steps");
        assert_eq!(project.run(&format!("fmt sqlite {name}")).exits(0).stdout, printed);
    }

    project.write("typed.steps", TYPED);
    project.run("explain sqlite typed.steps --time 1s").exits(0).prints("`value` is -1 in step 3");
    assert_eq!(minimized(&project, "sqlite typed.steps --output small.steps")["from_steps"], 4);
    assert_eq!(project.text("small.steps"), "// fuzzpath steps 1\n1. table1 = create()\n2. insert(table1, value: -1)\n3. select(table1)\n");
    project.write("seeds/sqlite/lost.steps", TYPED);
    project.run("run sqlite --runs 0 --no-minimize").exits(1).prints("a row was lost");

    project.write("passing.txt", "create()\ninsert()\n");
    for command in ["run", "keep"] {
        project
            .run(&format!("{command} sqlite passing.txt"))
            .exits(2)
            .says("was read as random steps");
    }
}

#[test]
fn a_mistake_is_an_error_with_its_line_and_a_skipped_step_is_no_pass() {
    let project = examples();
    for (text, line, cause) in [
        ("create()\ninsret()", 2, "Did you mean `insert`?"),
        ("create()\n\nscan(ordr: \"up\")", 3, "Did you mean `order`?"),
        ("create()\nscan(order: \"upp\")", 2, "Did you mean `\"up\"`?"),
        ("users = create()\nscan(user)", 2, "Did you mean `users`?"),
        ("size = 10", 1, "from 1 to 9"),
        ("create()\ninsert(row: Row {\n    id: 70000, name: \"\" })", 3, "cannot match `id`"),
        ("create(\ndrop()", 1, "never closed"),
        ("// fuzzpath steps 2\ncreate()", 1, "version 2"),
    ] {
        project.write("case.steps", text);
        project
            .run("run tables case.steps")
            .exits(2)
            .says(&format!("error: case.steps:{line}: "))
            .says(cause);
    }
    project.write("case.steps", "\n// Nothing.");
    project.run("run tables case.steps").exits(2).says("case.steps is empty");
    project.write(
        "seeds/tables/case.steps",
        "a = create()\ncreate()\ndrop(a)\nscan(a)\nvacuum()\nscan(\"read fails\"#2: true)",
    );
    let is_said = |ran: Ran| {
        ran.says("case.steps:4: `scan` was skipped, since `a` was taken")
            .says("case.steps:5: `vacuum` was skipped")
            .says("case.steps:6: `read fails#2` was skipped")
    };
    is_said(project.run("run tables seeds/tables/case.steps").exits(2))
        .says("not all of it was run");
    is_said(project.run("run tables --runs 10").exits(0));
}

#[test]
fn a_value_that_is_typed_or_edited_gets_its_bytes() {
    let project = examples();
    project.write("case.steps", "create()\ninsert(row: Row { name: \"ab\", id: 0x102 })\ninsert(row: Row { id: 7, name: \"c\" } @ 0100)\ninsert()");
    let decoded = project.run("fmt tables case.steps --json").exits(0).object("decoded");
    let rows = ["258, name: \"ab\"", "7, name: \"c\"", "0, name: \"\""]
        .map(|it| format!("insert(table1, row: Row {{ id: {it} }})"));
    assert_eq!(
        decoded["steps"],
        json!(["size = 1", "table1 = create()", rows[0], rows[1], rows[2]])
    );
}

#[test]
fn a_context_switch_reads_back_from_fmt_and_from_a_report() {
    let project = examples();
    let report = project.run("run lost_update --seed 2 --runs 1000").exits(1);
    project
        .write("fmt.steps", project.run("fmt lost_update crash").exits(0).prints("switch#").stdout);
    project.write(
        "report.steps",
        report.stdout.split("\n\n").find(|it| it.starts_with("Timeline, ")).unwrap(),
    );
    for file in ["fmt.steps", "report.steps"] {
        project.run(&format!("run lost_update {file}")).exits(1).prints("an update was lost");
    }
}
