//! More jobs change nothing but speed.

use super::{artifacts, edges, project, run};
use crate::signals::interrupt;
use crate::support::{Ran, Sandbox};
use rustix::process::{kill_process, kill_process_group};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn the_runs_are_a_total_and_the_corpus_has_every_edge_of_the_status() {
    let project = project();
    let binary = project.build("meadow");
    for (jobs, runs) in [(3, 100_000), (2, 7_777)] {
        let ran = project.run(&format!("run meadow -j {jobs} --seed 1 --runs {runs} --json"));
        let summary = ran.exits(0).object("summary");
        assert_eq!(summary["runs"], runs);
        assert_eq!(summary["edges"], edges(&project, &binary, "corpus/meadow"));
    }
    let stored = project.files("corpus/meadow").len();
    assert_eq!(
        project.run("run meadow --jobs 3 --runs 0 --json").object("summary")["runs"],
        stored
    );
}

#[test]
fn a_worker_runs_what_another_finds() {
    let ran = run(&project(), "split", "run meadow -j 2 --time 5min --no-minimize -- -reload=0");
    ran.exits(1).prints("told by another");
}

#[test]
fn more_jobs_do_not_make_more_files() {
    let [one, four] = [1, 4].map(|jobs| {
        let project = project();
        project.run(&format!("run meadow -j {jobs} --seed 1 --runs 200000")).exits(0);
        project.files("corpus/meadow").len()
    });
    assert!(four < 2 * one, "{four} against {one}");
}

#[test]
fn a_failure_or_a_hang_gives_the_same_artifact_and_status_as_with_one_job() {
    for (habits, kind, input) in [("fixed", "panic", "Q"), ("hang", "timeout", "HG")] {
        let [one, two] = [1, 2].map(|jobs| {
            let project = project();
            let arguments = format!("run minefield -j {jobs} --seed 1 --timeout 0.5 --json");
            let failures = run(&project, habits, &arguments).exits(1).objects("failure");
            assert_eq!(failures.iter().map(|it| &it["kind"]).collect::<Vec<_>>(), [kind]);
            assert_eq!(artifacts(&project, "minefield"), [input]);
            project.files("artifacts/minefield")
        });
        assert_eq!(one, two);
    }
}

#[test]
fn memory_that_creeps_up_in_several_jobs_blames_no_input() {
    let project = Sandbox::features();
    let ran = project.run("run leaky -j 2 --seed 1 --runs 10000000 --memory-limit 100MiB");
    ran.exits(1).prints("grew over many runs");
    assert!(project.files("artifacts/leaky").is_empty());
}

#[test]
fn an_interrupt_ends_every_job_and_is_no_crash() {
    let project = project();
    interrupt(&project, "run meadow -j 3", "runs/s", kill_process_group).prints("No failure");
    interrupt(&project, "run meadow -j 2 --keep-going", "runs/s", kill_process)
        .prints("No failure");
    assert!(artifacts(&project, "meadow").is_empty());
}

#[test]
fn an_input_that_another_command_adds_to_the_corpus_is_taken_up() {
    let project = project();
    let mut command = project.tool("run meadow --seed 1 --time 5min --no-minimize");
    command.env("HABITS", "secret").stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().starts_with("Fuzzing")));
    project.write("secret", [0x9c, 0x11, 0xe7, 0x42, 0xb5, 0x08, 0xd3, 0x6a, 0xf1]);
    std::fs::rename(project.path("secret"), project.path("corpus/meadow/secret")).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(1).prints("told by another");
}

#[test]
fn under_fork_a_binary_stops_at_a_crash_and_ignores_what_libfuzzer_ignores() {
    let project = project();
    let binary = project.build("minefield");
    let alone = |habits, flags: &str| {
        let mut command = project.command(&binary);
        Ran::of(
            command.args(["-seed=1", "-timeout=0.3"]).args(flags.split(' ')).env("HABITS", habits),
        )
    };
    let ran = alone("", "-fork=2").exits(77).says("INFO: -fork=2: fuzzing in separate process(s)");
    assert_eq!(ran.stderr.matches("Test unit written to crash-").count(), 1, "{ran}");
    let ran = alone("", "-fork=2 -ignore_crashes=1 -runs=20000").exits(0).says("Done 20000 runs");
    assert_eq!(ran.stderr.matches("Test unit written to crash-").count(), 2, "{ran}");
    project.write("stuck/input", "HG");
    alone("hang", "-fork=2 -runs=1 stuck").exits(0).says("oom/timeout/crash: 0/1/0 ");
    alone("hang", "-fork=2 -ignore_timeouts=0 stuck").exits(70).says("written to timeout-");
}

#[test]
fn under_jobs_each_search_has_its_own_end_and_its_own_log() {
    let project = project();
    let ran =
        project.run_binary(&project.build("meadow"), "-jobs=3 -workers=2 -runs=1000").exits(0);
    for job in 0..3 {
        let log = String::from_utf8(project.read(format!("fuzz-{job}.log"))).unwrap();
        assert!(log.contains("Done 1000 runs") && ran.stderr.contains(&log), "{ran}");
    }
    let ran = project.run_binary(&project.build("minefield"), "-jobs=2");
    ran.exits(1).says("Job 0 exited with exit code 77").says("Job 1 exited with exit code 77");
}
