//! `coverage`, on a crate whose every line has a known count.

use crate::support::Sandbox;

#[test]
fn coverage_counts_the_lines_of_own_crates_through_crashes_and_leaves_the_fuzzing_build_alone() {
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
    assert!(!ran.stdout.contains("libfuzzer"));
    project.build("run_opcodes");
    assert_eq!(built(), before);
}
