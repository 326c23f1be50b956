//! `tmin`, and the minimizing that `run` does by itself.

use crate::support::{Ran, Sandbox};
use std::process::Stdio;

const FIXTURE: &str = "tests/fixtures/minimize";

/// Bytes that look random and are the same every time.
fn noise(length: usize) -> Vec<u8> {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    std::iter::successors(Some(7), next).map(|state| (state >> 24) as u8).take(length).collect()
}

fn padded(start: &[u8]) -> Vec<u8> {
    [start, &noise(1024)].concat()
}

/// Minimizes `input`, and checks that its file is left alone. Returns the result too.
#[track_caller]
fn tmin(project: &Sandbox, arguments: &str, input: &[u8]) -> (Ran, Vec<u8>) {
    project.write("input", input);
    let ran = project.run(&format!("tmin {arguments} input")).exits(0);
    assert!(project.read("input") == input);
    let result = project.read(ran.after("File:"));
    (ran, result)
}

fn runs(ran: &Ran) -> u64 {
    let (_, rest) = ran.after("Minimized from").split_once(" in ").unwrap();
    rest.split(' ').next().unwrap().replace(',', "").parse().unwrap()
}

/// The input in a report, on one line.
fn shown_value(ran: &Ran) -> String {
    let lines = ran.stdout.lines().skip_while(|line| !line.starts_with("Input, ")).skip(1);
    let dense: String = lines.take_while(|line| !line.is_empty()).map(str::trim).collect();
    dense.replace(",]", "]").replace(",)", ")").replace(",}", "}")
}

#[test]
fn each_typed_challenge_reaches_its_simplest_value_within_a_budget_of_runs() {
    let project = Sandbox::of("tests/suites/shrink");
    project.run("build").exits(0);
    for (target, simplest) in [
        ("bound5", "[[],[],[],[-1],[-32768]]"),
        ("calculator", "Div(Int(0),Add(Int(0),Int(0)))"),
        ("coupling", "[1,0]"),
        ("deletion", "([0,0],0)"),
        ("difference", "(10,9)"),
        ("distinct", "[0,1,-1]"),
        ("lengthlist", "Counted([900])"),
        ("nested", "[[0,0,0,0,0,0,0,0,0,0,0]]"),
        ("record", r#"Record {name: "",tags: ["000"],age: 18}"#),
        ("reverse", "[0,1]"),
        ("union", "[[0,1,-1,2,-2]]"),
    ] {
        let found = project.run(&format!("run {target} --seed 1 --no-minimize")).exits(1);
        assert!(!found.stdout.contains("Minimized"), "{found}");
        let ran = project.paste(found.after("Minimize:")).exits(0);
        assert_eq!(shown_value(&ran), simplest);
        assert!(runs(&ran) < 1000, "{ran}");
    }
}

#[test]
fn another_failure_on_the_way_is_saved_apart_and_never_taken_for_the_first() {
    let project = Sandbox::of("tests/suites/shrink");
    let (ran, result) = tmin(&project, "twobugs", &padded(b"X"));
    assert_eq!(result, b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0X");
    let ran = ran.prints("FAILED: panic at fuzz_targets/twobugs.rs:7:9");
    let other = ran.after("Another failure was met on the way:");
    assert_eq!(other, "panic at fuzz_targets/twobugs.rs:10:9");
    project.run(&format!("run twobugs {}", ran.after("    saved as"))).exits(1).prints("second");
}

#[test]
fn each_death_shrinks_to_its_two_bytes_and_keeps_its_kind() {
    let project = Sandbox::of("tests/suites/deaths");
    for (target, kind) in [
        ("panic", "panic"),
        ("thread", "panic"),
        ("overflow", "stack overflow"),
        ("segv", "signal"),
        ("abort", "signal"),
        ("killed", "signal"),
        ("exit", "exit"),
        ("hang", "timeout"),
        ("alloc", "out of memory"),
    ] {
        let (ran, result) = tmin(&project, &format!("--timeout 1 {target}"), &padded(b"GO"));
        assert!(ran.after("FAILED:").starts_with(kind), "{ran}");
        assert_eq!(result, b"GO");
    }
}

#[test]
fn too_much_memory_in_use_shrinks() {
    let project = Sandbox::of(FIXTURE);
    let (ran, result) = tmin(&project, "--memory-limit 64M hoarder", &padded(b"GO"));
    ran.prints("FAILED: out of memory");
    assert_eq!(result, b"GO");
}

#[test]
fn nesting_shrinks_to_a_depth_that_still_overflows_every_time() {
    let project = Sandbox::of(FIXTURE);
    let (ran, result) = tmin(&project, "--time 3 deep_nesting", &padded(&[b'['; 5000]));
    assert!(result.len() < 2500 && result.iter().all(|&byte| byte == b'['), "{ran}");
    assert!(!ran.stdout.contains("flaky"), "{ran}");
    let binary = project.build("deep_nesting");
    for _ in 0..10 {
        project.run_binary(&binary, ran.after("File:")).exits(77).says("stack overflow");
    }
}

#[test]
fn a_sanitizer_report_shrinks() {
    let project = Sandbox::of(FIXTURE);
    let (ran, result) = tmin(&project, "-s address past_the_end", &padded(b"GO"));
    ran.prints("FAILED: sanitizer report").prints("heap-buffer-overflow");
    assert_eq!(result, b"GO");
}

#[test]
fn a_slow_input_is_not_taken_for_a_timeout() {
    let project = Sandbox::of(FIXTURE);
    let (ran, result) = tmin(&project, "--timeout 0.6 slow_or_stuck", b"z-z-");
    ran.prints("more than 0.6 s");
    assert_eq!(result, b"zz");
}

#[test]
fn a_flaky_failure_is_retried_and_its_rate_reported() {
    let project = Sandbox::of(FIXTURE);
    let (ran, result) = tmin(&project, "coin_toss", b"well, well! well");
    assert_eq!(result, b"!");
    let share = ran.after("This failure is flaky:").split(['(', '%']).nth(1).unwrap();
    assert!((25..=40).contains(&share.parse().unwrap()), "{ran}");
}

#[test]
fn the_set_up_is_not_run_for_each_candidate() {
    let project = Sandbox::of(FIXTURE);
    let (ran, _) = tmin(&project, "counted_set_up", &[0x81; 40]);
    assert_eq!(shown_value(&ran), "(123456789012,[-5])");
    assert!(project.read("set-ups").len() <= 25 && runs(&ran) > 100, "{ran}");
}

#[test]
fn a_set_up_that_starts_a_thread_runs_for_each_candidate() {
    let project = Sandbox::of(FIXTURE);
    let (ran, _) = tmin(&project, "helper_thread", &[0xff; 2]);
    assert_eq!(shown_value(&ran.says("starts threads")), "900");
}

#[test]
fn a_failure_that_forks_do_not_show_is_shrunk_in_fresh_processes() {
    assert_eq!(tmin(&Sandbox::of(FIXTURE), "same_process", b"oh! no").1, b"!");
}

#[test]
fn a_decoder_that_panics_is_replaced() {
    let (ran, _) = tmin(&Sandbox::of(FIXTURE), "fragile_decoder", &[0xff; 4]);
    assert_eq!(shown_value(&ran), "Positive(900)");
}

#[test]
fn ten_bytes_are_found_in_a_mebibyte() {
    let mut input: Vec<u8> = noise(1 << 20).iter().map(|byte| byte % 0xf0).collect();
    let wanted: Vec<u8> = (0xf0..0xfa).collect();
    wanted.iter().zip(1..).for_each(|(&byte, place)| input[place * 99_991] = byte);
    let (ran, result) = tmin(&Sandbox::of(FIXTURE), "scattered", &input);
    assert_eq!(result, wanted);
    assert!(runs(&ran) < 5000, "{ran}");
}

#[test]
fn when_time_is_up_the_best_so_far_is_the_result() {
    let (ran, result) = tmin(&Sandbox::of(FIXTURE), "--time 2 long_haul", &[9; 500]);
    ran.prints("Stopped early").says("minimizing: ");
    assert!((100..500).contains(&result.len()));
}

#[test]
fn an_interrupt_keeps_the_best_so_far() {
    let project = Sandbox::of(FIXTURE);
    project.write("input", [9; 500]);
    let mut command = project.tool("tmin long_haul input --output best");
    let mut tool = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !project.path("reached").exists() && tool.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let pid = rustix::process::Pid::from_child(&tool);
    rustix::process::kill_process(pid, rustix::process::Signal::INT).unwrap();
    Ran::from(tool.wait_with_output().unwrap()).exits(130).prints("Stopped early");
    assert!((100..500).contains(&project.read("best").len()));
}

#[test]
fn a_passing_input_and_an_unusable_output_are_errors_and_a_minimal_input_is_not() {
    let project = Sandbox::of("tests/suites/deaths");
    project.write("passing", "STOP");
    project.run("tmin panic passing").exits(2).says("does not fail");
    assert_eq!(tmin(&project, "panic", b"GO").1, b"GO");
    project.run("tmin panic input --output input").exits(2).says("the input itself");
    project.run("tmin panic input --output fuzz_targets").exits(2).says("Name a file");
    project.paste("mkfifo pipe && ln -s passing link").exits(0);
    project.run("tmin panic input --output pipe").exits(2).says("Name a file");
    project.run("tmin panic input --output link").exits(0);
    assert!(project.path("link").is_symlink() && project.read("passing") == b"GO");
    project.run("tmin panic input --output missing/small").exits(2).says("does not exist");
}

#[test]
fn run_saves_the_small_input_and_keeps_the_original() {
    for (target, kind) in [("panic", "panic"), ("hang", "timeout")] {
        let project = Sandbox::of("tests/suites/deaths");
        project.write(&format!("corpus/{target}/long"), padded(b"GO"));
        let ran = project.run(&format!("run {target} --timeout 1 -- -max_total_time=600")).exits(1);
        assert!(ran.after("FAILED:").starts_with(kind), "{ran}");
        assert_eq!(shown_value(&ran), "b\"GO\"");
        let saved = project.files(&format!("artifacts/{target}"));
        assert_eq!(Vec::from_iter(saved.into_values()), [b"GO"]);
        assert!(ran.after("Original:").starts_with(&format!("artifacts/{target}/original/")));
        assert_eq!(project.read(ran.after("Original:")), padded(b"GO"));
    }
}
