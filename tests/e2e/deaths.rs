//! Every way for a target to die is caught, named and saved.

use crate::support::Sandbox;

/// Each target, how its report starts, its artifact's prefix, and its binary's exit code.
pub const DEATHS: [(&str, &str, &str, i32); 9] = [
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

#[test]
fn a_stack_overflow_on_a_thread_is_named() {
    let ran = Sandbox::features().run("run deep_thread --seed 1 --runs 100000").exits(1);
    ran.prints("FAILED: stack overflow").prints("deep_thread::descend at ").prints("(recursing)");
}

#[test]
fn a_panic_inside_std_is_placed_at_the_users_frame_and_the_backtrace_holds_no_other() {
    let ran = Sandbox::features()
        .run("run inside_std --seed 1 --runs 100000")
        .exits(1)
        .prints("capacity overflow");
    assert!(ran.after("FAILED: panic at").contains("fuzz_targets/inside_std.rs:7:"), "{ran}");
    assert!(!ran.stdout.contains("library/") && !ran.stdout.contains("libfuzzer"), "{ran}");
}

#[test]
fn a_failure_that_needs_earlier_runs_is_saved_with_them() {
    let project = Sandbox::features();
    project
        .run("run stateful --seed 1 --runs 2000")
        .exits(1)
        .prints("worn out")
        .prints("did not reproduce")
        .prints("(1,000 times)");
    assert_eq!(project.files("artifacts/stateful").len(), 1);
}

#[test]
fn an_input_that_fills_memory_is_blamed() {
    let project = Sandbox::features();
    let ran = project.run("run greedy --seed 1 --runs 100000000 --memory-limit 100MiB").exits(1);
    assert!(project.read(ran.after("File:")).starts_with(b"GO"));
    project.paste(ran.after("Reproduce:")).exits(1).prints("FAILED: out of memory");
}

#[test]
fn memory_that_creeps_up_is_growth_and_blames_no_input() {
    let project = Sandbox::features();
    project
        .run("run leaky --seed 1 --runs 1000000 --memory-limit 100MiB")
        .exits(1)
        .prints("grew over many runs");
    assert!(project.files("artifacts/leaky").is_empty());
}

#[test]
fn the_report_holds_the_failing_runs_output_alone_and_no_terminal_escape() {
    let ran = Sandbox::features().run("run noisy --seed 1 --runs 100000").exits(1);
    let ran = ran.prints("Output:\n    chatter true\n").prints("\\u{1b}[2Jcleared");
    assert!(
        !ran.to_string().contains("chatter false") && !ran.to_string().contains('\x1b'),
        "{ran}"
    );
}
