//! `coverage`, on a crate whose every line has a known count.

use crate::support::Sandbox;
use serde_json::{json, Value};

#[test]
fn coverage_counts_the_lines_of_own_crates_despite_crashes_and_leaves_the_fuzzing_build_alone() {
    let project = Sandbox::of("tests/fixtures/coverage");
    project.run("coverage").exits(2).says("no inputs").says("cargo fuzzpath run run_opcodes");
    let binary = project.build("run_opcodes");
    let built = || std::fs::metadata(&binary).unwrap().modified().unwrap();
    let before = built();
    project.write("fuzz/seeds/run_opcodes/plus", "+++");
    for (name, input) in [("panic", "!"), ("abort", "#"), ("hang", "z"), ("nested/last", "+....")] {
        project.write(&format!("fuzz/corpus/run_opcodes/{name}"), input);
    }

    let ran = project.run("coverage --lcov out/lcov.info --timeout 1 --html run_opcodes").exits(0);
    let ran = ran.says("3 inputs failed").prints("from 5 inputs").prints("  src/lib.rs");
    assert!(ran.after("  src/unused.rs").starts_with("0/3") && !ran.stdout.contains("libfuzzer"));
    let lcov = project.text("out/lcov.info");
    let library = lcov.split("end_of_record").find(|file| file.contains("src/lib.rs")).unwrap();
    assert!(library.contains("DA:8,4\nDA:9,0\nDA:10,1\nDA:11,1\nDA:12,1\nDA:13,4\n"), "{library}");
    let page = project.text("fuzz/coverage/run_opcodes/index.html");
    assert!(page.contains("opcodes::unused::describe") && page.contains("&lt;script&gt;"));
    assert!(!page.contains("<script"));

    let ran = project.run("coverage --json fuzz/seeds/run_opcodes/plus").exits(0);
    let result: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((&result["inputs"], &result["failing_inputs"]), (&json!(1), &json!([])));
    assert_eq!(result["files"][0]["missed_lines"], json!([9, 10, 11, 12, 13]));
    let ran = project.run("coverage fuzz/corpus/run_opcodes/abort --lcov /dev/stdout").exits(0);
    ran.prints("DA:6,1\nDA:7,1\nDA:8,0\nDA:9,0\nDA:10,0\nDA:11,1\nDA:12,0\nDA:13,0\nDA:16,0\n");
    project.build("run_opcodes");
    assert_eq!(built(), before);
}

#[test]
fn coverage_and_a_plateau_name_what_blocks_the_search_and_the_totals_leave_nothing_out() {
    let project = Sandbox::of("tests/fixtures/blocked");
    for number in 0..9 {
        project.write(&format!("fuzz/seeds/read/{number}"), format!("{number} Dear Madam"));
    }
    let ran = project.run("coverage --json --html").exits(0);
    let result = ran.object("coverage");
    let each = |list: &str, field: &str| {
        Value::from_iter(
            result[list].as_array().unwrap().iter().map(|it| it.pointer(field).cloned()),
        )
    };
    assert_eq!(each("blockers", "/location/line"), json!([27, 13, 10]), "{ran}");
    assert_eq!(each("blockers", "/behind/first_line"), json!([16, 13, 10]));
    assert_eq!(each("blockers", "/help"), json!(["cfg_fuzzing", "word", "target"]));
    assert_eq!(each("blockers", "/inputs"), json!([9, 9, 9]));
    assert_eq!(each("files", "/package"), json!(["generic", "letters", "letters-fuzz"]));
    assert_eq!(result["files"][0]["lines"], json!({"covered": 0, "total": 6}));
    assert_eq!(result["files"][2]["missed_lines"], json!([6]));
    let page = project.text("fuzz/coverage/read/index.html");
    assert!(
        page.contains("href=\"#f1-27\"")
            && page.contains("<code>&quot;Dear &lt;Sir&gt;&quot;</code>")
    );

    project.write("fuzz/seeds/read/sir", "Dear <Sir>");
    let ran =
        project.run("coverage").exits(0).prints("1. src/lib.rs:27:5").prints("2. src/lib.rs:10:9");
    assert!(!ran.stderr.contains("Compiling"), "{ran}");
    let ran = project.run("run --until-plateau 200ms").exits(0);
    ran.prints("behind src/lib.rs:27:5").prints("`cfg(fuzzing)`");
}
