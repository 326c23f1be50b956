//! A binary that stands alone speaks libFuzzer's protocol. `tests/clusterfuzz` has a real reader.

use crate::support::{Ran, Sandbox};
use std::path::PathBuf;

struct Binary {
    project: Sandbox,
    path: PathBuf,
}

impl Binary {
    fn new() -> Self {
        let project = Sandbox::of("tests/fixtures/protocol");
        Self { path: project.build("switchboard"), project }
    }

    fn run(&self, faults: &str, arguments: &str) -> Ran {
        Ran::of(self.project.command(&self.path).args(arguments.split(' ')).env("FAULTS", faults))
    }

    fn replay(&self, fault: &str, flags: &str) -> Ran {
        self.project.write("input", fault);
        self.run(fault, &format!("{flags} input"))
    }
}

#[test]
fn a_search_prints_libfuzzers_lines_and_is_silent_about_its_tuning_flags() {
    let binary = Binary::new();
    binary.project.write("words", "\"a\"\n\"b\"\n");
    binary.project.write("corpus/one", "abc");
    let flags = "-use_value_profile=1 -len_control=0 -entropic=1 -print_final_stats=1 -dict=words";
    let ran = binary
        .run("", &format!("-seed=1337 -runs=4 {flags} corpus"))
        .exits(0)
        .says("Dictionary: 2 entries\n")
        .says("INFO: Seed: 1337\n")
        .says("INFO: seed corpus: files: 1 min: 3b max: 3b total: 3b rss: ")
        .says("\tINITED cov: ")
        .says("\nDone 4 runs in ");
    assert!(!ran.stderr.contains("WARNING"), "{ran}");
    let (edges, again) =
        ran.after("INFO: Loaded 1 modules (").split_once(" inline 8-bit counters): ").unwrap();
    assert_eq!(edges, again);
    assert_eq!(ran.runs(), 4);
}

#[test]
fn each_failure_has_libfuzzers_verdict_summary_and_exit_code() {
    let binary = Binary::new();
    for (fault, flag, code, verdict, detail) in [
        ("index", "-runs=100", 77, "deadly signal", "\n"),
        ("abort", "-error_exitcode=5", 5, "deadly signal", "\n"),
        ("exit", "-timeout_exitcode=5", 77, "fuzz target exited", "\n"),
        ("hang", "-timeout=1 -timeout_exitcode=0", 0, "timeout", " after 1 seconds\n"),
        ("huge", "-malloc_limit_mb=10", 71, "out-of-memory", " (malloc(3221225472))\n"),
        ("hoard", "-rss_limit_mb=50", 71, "out-of-memory", " (used: "),
    ] {
        binary
            .replay(fault, flag)
            .exits(code)
            .says(&format!("== ERROR: libFuzzer: {verdict}{detail}"))
            .says(&format!("\nSUMMARY: libFuzzer: {verdict}\n"));
    }
    binary.project.write("stuck/input", "hang");
    binary.run("hang", "-jobs=1 -timeout=0.2 -timeout_exitcode=0 stuck").exits(0).says("timeout-");
    let ran = binary.replay("segv", "-runs=1").exits(77);
    assert!(ran.after("    #0 0x").contains(" in switchboard::Wild::touch "), "{ran}");
}

#[test]
fn only_ascii_holds_for_every_input_that_a_search_runs_or_saves() {
    let binary = Binary::new();
    binary.project.write("words", "\"\\xff\\x00\"\n");
    binary.project.write("seeds/one", b"\xe1\x01\x7f");
    binary.run("binary", "-seed=1 -runs=1000").exits(77);
    for strategy in ["guided", "classic"] {
        let flags = format!("-strategy={strategy} -max_len=64 -create_missing_dirs=1 -dict=words");
        let line = format!("-only_ascii=1 -seed=1 -runs=20000 {flags} {strategy} seeds");
        binary.run("binary", &line).exits(0);
        let saved = binary.project.files(strategy);
        assert!(saved.len() > 3 && saved.values().all(|input| input.is_ascii()), "{saved:?}");
    }
    let flags = "-only_ascii=1 -seed=1 -runs=1000000 -exact_artifact_path=found";
    binary.run("index", flags).exits(77);
    assert!(binary.project.read("found").is_ascii());
}

#[test]
fn close_fd_mask_hides_the_targets_output_and_not_the_log() {
    let binary = Binary::new();
    for mask in 0..4 {
        let ran =
            binary.run("noise", &format!("-runs=1 -close_fd_mask={mask}")).says("Done 1 runs");
        let is_hidden = [!ran.stdout.contains("to output"), !ran.stderr.contains("to error")];
        assert_eq!(is_hidden, [mask & 1 != 0, mask & 2 != 0], "{ran}");
    }
}

#[test]
fn the_seed_that_a_search_prints_repeats_it_with_its_hash_maps_and_addresses() {
    let project = Sandbox::features();
    let binary = project.build("words");
    let search = |folder: &str, seed: &str| {
        let flags = format!("-create_missing_dirs=1 -runs=30000 -seed={seed} {folder}");
        project.run_binary(&binary, &flags).exits(0).stderr
    };
    let log = search("a", "0");
    let after =
        |log: &str, start| log.split_once(start).unwrap().1.lines().next().unwrap().to_owned();
    let again = search("b", &after(&log, "Seed: "));
    assert!(project.files("a") == project.files("b"), "{log}");
    let can_fix_addresses = project.run_binary("setarch".as_ref(), "-R true").code == Some(0);
    assert_eq!(after(&log, "The heap is at") == after(&again, "The heap is at"), can_fix_addresses);
}
