//! Ctrl-C ends everything, and is never taken for a crash.

use crate::support::{Ran, Sandbox};
use rustix::process::{kill_process, kill_process_group, test_kill_process_group, Pid, Signal};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

/// Starts a search, and interrupts it once a line of its progress has `cue` in it.
pub fn interrupt(
    project: &Sandbox,
    arguments: &str,
    cue: &str,
    send: fn(Pid, Signal) -> rustix::io::Result<()>,
) -> Ran {
    let mut command = project.tool(arguments);
    let mut child =
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().contains(cue)));
    let group = Pid::from_child(&child);
    send(group, Signal::INT).unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap()).exits(130);
    assert!(test_kill_process_group(group).is_err(), "a process is left");
    ran
}

#[test]
fn an_interrupt_exits_130_and_leaves_no_process_and_no_artifact() {
    // A terminal signals the whole group; a script may signal only the command.
    for send in [kill_process_group, kill_process] {
        let project = Sandbox::features();
        interrupt(&project, "run looping", "runs/s", send).prints("No failure");
        assert!(project.files("artifacts/looping").is_empty());
        assert!(!project.files("corpus/looping").is_empty());
    }
}

#[test]
fn an_input_that_is_interrupted_while_it_hangs_is_kept() {
    let project = Sandbox::of("tests/suites/deaths");
    interrupt(&project, "run hang --seed 1 --timeout 0", "stuck on one input", kill_process_group);
    let (name, input) = project.files("artifacts/hang").pop_first().unwrap();
    assert!(name.starts_with("slow-unit-") && input.starts_with(b"GO"));
}

#[test]
fn under_nohup_a_hangup_does_not_end_a_search() {
    let project = Sandbox::features();
    let mut command = project.command("nohup");
    command.args(["cargo-fuzzpath", "run", "looping", "--time", "1s"]).process_group(0);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().starts_with("Fuzzing")));
    kill_process_group(Pid::from_child(&child), Signal::HUP).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(0).prints("No failure");
}
