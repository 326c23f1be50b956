//! Ctrl-C ends everything, and is never taken for a crash.

use crate::support::{Ran, Sandbox};
use rustix::process::{kill_process, kill_process_group, test_kill_process_group, Pid, Signal};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

#[test]
fn an_interrupt_exits_130_and_leaves_no_process_and_no_artifact() {
    // A terminal signals the whole group; a script may signal only the command.
    for send in [kill_process_group, kill_process] {
        let project = Sandbox::features();
        let mut command = project.tool("run looping");
        let mut child =
            command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(progress.any(|line| line.unwrap().contains("runs/s")));
        let group = Pid::from_child(&child);
        send(group, Signal::INT).unwrap();
        Ran::from(child.wait_with_output().unwrap()).exits(130).prints("No failure");
        assert!(test_kill_process_group(group).is_err());
        assert!(project.files("artifacts/looping").is_empty());
        assert!(!project.files("corpus/looping").is_empty());
    }
}
