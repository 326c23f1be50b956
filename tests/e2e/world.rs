//! The target's process is what `cargo run` and libFuzzer would give it, and a pass means that it ran.

use crate::support::{Ran, Sandbox};
use rustix::process::{kill_process_group, Pid, Signal};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

/// The project of targets with a `CASE`, with these seeds for one of them.
pub fn awkward(target: &str, seeds: &[&[u8]]) -> Sandbox {
    let project = Sandbox::of("tests/fixtures/awkward");
    for (index, seed) in seeds.iter().enumerate() {
        project.write(&format!("seeds/{target}/{index}"), seed);
    }
    project
}

pub fn in_case(project: &Sandbox, case: &str, arguments: &str) -> Ran {
    Ran::of(project.tool(arguments).env("CASE", case))
}

fn needy(case: &str, seeds: &[&[u8]], options: &str) -> Ran {
    in_case(&awkward("needy", seeds), case, &format!("run needy --seed 1 {options}"))
}

#[test]
fn a_set_up_that_hangs_is_an_error() {
    needy("set-up-hangs", &[], "--time 1 --timeout 1").exits(2).says("set-up failed: timeout at");
}

#[test]
fn stored_inputs_run_whole_however_little_time_there_is() {
    needy("set-up-is-slow", &[b"A"], "--time 0.1 --no-minimize").exits(1).prints("reached");
    let long = [&vec![0; 2 << 20][..], b"the very end"].concat();
    needy("long", &[&long], "--runs 1 --no-minimize").exits(1);
    needy("long", &[&long], "--runs 1 --max-len 100").exits(0).says("cuts 1 of the stored inputs");
}

#[test]
fn a_stored_input_that_cannot_be_read_is_no_pass() {
    let project = awkward("needy", &[b"fine"]);
    std::os::unix::fs::symlink("nowhere", project.path("seeds/needy/broken")).unwrap();
    for command in ["run needy --runs 10", "test needy"] {
        project.run(command).exits(2).says("1 of the stored inputs could not be run: cannot read");
    }
}

#[test]
fn constructors_threads_and_exit_handlers_are_the_targets_own() {
    needy("early-thread", &[], "--runs 100").exits(0);
    needy("early-thread", &[], "--runs 100 --keep-going").exits(0);
    for options in ["", "--keep-going"] {
        let project = awkward("needy", &[]);
        in_case(&project, "exit", &format!("run needy --runs 100 {options}")).exits(0);
        assert_eq!(project.read("torn-down"), b"x");
    }
    needy("bad-exit", &[], "--runs 10")
        .exits(2)
        .says("exit handler failed")
        .says("cannot tear down");
}

#[test]
fn children_take_signals_and_none_outlives_the_command() {
    needy("child", &[], "--runs 3").exits(0);
    for options in ["--runs 1", "--runs 5 --keep-going"] {
        let project = awkward("needy", &[b"A"]);
        in_case(&project, "daemon", &format!("run needy {options}")).exits(1);
        let daemons = project.text("daemons");
        assert!(
            daemons.lines().all(|id| !Path::new("/proc").join(id).exists()) && !daemons.is_empty()
        );
    }
}

#[test]
fn a_target_that_closes_descriptors_loses_no_find_in_silence() {
    let project = awkward("needy", &[]);
    in_case(&project, "closes", "run needy --seed 1 --runs 300").exits(0);
    assert!(!project.files("corpus/needy").is_empty());
    needy("closes-all", &[], "--runs 300").exits(2).says("closes no descriptor");
}

#[test]
fn streams_that_are_hidden_or_closed_take_writes() {
    let project = awkward("needy", &[b"A"]);
    let binary = project.build("needy");
    for line in ["-close_fd_mask=3 -runs=20", "-runs=20 <&- >&-", "seeds/needy/0 >&- 2>&-"] {
        let mut shell = project.command("sh");
        Ran::of(shell.args(["-c", &format!("CASE=prints \"$0\" {line}")]).arg(&binary)).exits(0);
    }
}

#[test]
fn the_last_words_of_a_flood_of_output_are_kept() {
    needy("chatty", &[b"A"], "--runs 1 --no-minimize").exits(1).prints("last words");
}

#[test]
fn a_global_allocator_sees_nothing_of_the_engine() {
    let project = awkward("own_allocator", &[b"?bug"]);
    let ran = project.run("run own_allocator --seed 1 --runs 3000 --keep-going --json").exits(1);
    assert_eq!(ran.object("failure")["message"], "planted");
}

#[test]
fn custom_mutators_get_the_buffers_that_libfuzzer_promises() {
    for target in ["strict_crossover", "strict_mutator"] {
        awkward(target, &[b""]).run(&format!("run {target} --seed 1 --runs 50000")).exits(0);
    }
}

#[test]
fn a_library_that_is_opened_late_and_the_strings_of_c_guide_the_search() {
    let project = awkward("needy", &[]);
    Ran::of(project.command("cc").args(["-shared", "-fPIC", "late.c", "-o", "late.so"])).exits(0);
    in_case(&project, "library", "run needy --seed 1 --runs 2000000 --no-minimize")
        .exits(1)
        .prints("deep in the library");

    // A lone binary has no words from the sources.
    let mut binary = project.command(project.build("needy"));
    Ran::of(binary.env("CASE", "strings").args(["-seed=1", "-runs=20000"]))
        .exits(77)
        .says("guessed");
}

#[test]
fn a_slow_input_is_saved_and_the_search_goes_on() {
    let project = awkward("needy", &[b"A"]);
    in_case(&project, "slow", "run needy --runs 1 -- -report_slow_units=0.1").exits(0);
    let (name, input) = project.files("artifacts/needy").pop_first().unwrap();
    assert!(name.starts_with("slow-unit-") && input == b"A");
}

#[test]
fn a_search_whose_output_is_sent_elsewhere_writes_nothing_in_the_project() {
    let project = awkward("needy", &[b"A"]);
    std::fs::create_dir_all(project.path("out/corpus")).unwrap();
    for options in ["", "--keep-going"] {
        let line = format!("run needy out/corpus --runs 2 {options} -- -artifact_prefix=out/");
        in_case(&project, "chatty", &line).exits(1).prints("File:      out/crash-");
    }
    assert!(!project.path("artifacts").exists() && !project.path("corpus").exists());
}

#[test]
fn the_printed_command_stops_gdb_with_the_failing_code_on_the_stack() {
    let project = awkward("needy", &[b"the very end"]);
    let ran = in_case(&project, "long", "run needy seeds/needy/0").exits(1);
    let line = format!("echo bt | CASE=long {}", ran.after("Debug:"));
    project.paste(&line).prints("SIGABRT").prints("at fuzz_targets/needy.rs:");
}

#[test]
fn a_users_signal_ends_a_search_in_good_order() {
    let project = awkward("needy", &[]);
    let mut command = project.command(project.build("needy"));
    let mut child = command.process_group(0).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("INITED")));
    kill_process_group(Pid::from_child(&child), Signal::USR1).unwrap();
    assert!(log.any(|line| line.starts_with("Done ")) && child.wait().unwrap().success());
}

#[test]
fn the_address_sanitizer_tells_a_wild_write_from_a_read() {
    needy("wild", &[b"A"], "-s address --runs 1")
        .exits(1)
        .prints("caused by a WRITE memory access");
}

#[test]
fn a_corpus_that_cannot_be_saved_is_no_pass() {
    let project = awkward("needy", &[]);
    project.write("corpus", "a file");
    project.run("run needy --runs 100").exits(2).says("its finds are lost");

    // The target takes the folder away.
    std::fs::create_dir(project.path("doomed")).unwrap();
    let ran = in_case(&project, "removes", "run needy doomed --runs 100");
    ran.exits(2).says("cannot save to").says("its finds are lost");
}
