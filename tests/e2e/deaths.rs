//! Every way for a target to die is caught, named and saved.

use crate::support::Sandbox;

/// Each target, how its report starts, its artifact's prefix, and its binary's exit code.
const DEATHS: [(&str, &str, &str, i32); 9] = [
    ("panic", "panic at fuzz_targets/panic.rs:6:5", "crash-", 77),
    ("thread", "panic at fuzz_targets/thread.rs:7:39", "crash-", 77),
    ("overflow", "stack overflow at ", "crash-", 77),
    ("segv", "signal at ", "crash-", 77),
    ("abort", "signal at ", "crash-", 77),
    ("killed", "signal\n    SIGKILL", "crash-", 77),
    ("exit", "exit at ", "crash-", 77),
    ("hang", "timeout at ", "timeout-", 70),
    ("alloc", "out of memory at ", "oom-", 71),
];

#[test]
fn each_death_is_named_saved_and_reproduced_by_the_printed_command() {
    let project = Sandbox::of("tests/suites/deaths");
    for (target, report, prefix, _) in DEATHS {
        let report = format!("FAILED: {report}");
        let ran = project
            .run(&format!("run {target} --seed 1 --runs 100000 --timeout 1"))
            .exits(1)
            .prints(&report);
        assert!(!ran.stdout.contains("fresh process"), "{ran}");
        let file = ran.after("File:");
        assert!(file.starts_with(&format!("artifacts/{target}/{prefix}")), "{ran}");
        assert!(project.read(file).starts_with(b"GO"));
        project.paste(ran.after("Reproduce:")).exits(1).prints(&report);
    }
}

#[test]
fn a_binary_alone_saves_each_death_with_libfuzzers_exit_code_and_its_count_of_runs() {
    let project = Sandbox::of("tests/suites/deaths");
    for (target, _, prefix, code) in DEATHS {
        let flags = format!(
            "-seed=1 -runs=100000 -timeout=1 -print_final_stats=1 -artifact_prefix={target}-"
        );
        let ran = project.run_binary(&project.build(target), &flags).exits(code);
        let file = ran.after("Test unit written to");
        assert!(file.starts_with(&format!("{target}-{prefix}")), "{ran}");
        assert!(project.read(file).starts_with(b"GO"));
        assert!((1..100_000).contains(&ran.runs()));
    }
}
