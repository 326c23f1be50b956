//! `cmin` and `-merge=1` keep every edge, and lose nothing that a person wrote.

use crate::support::{Ran, Sandbox};
use rustix::process::{kill_process_group, test_kill_process_group, Pid, Signal};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

const CORPUS: &str = "corpus/switchboard";

fn project() -> Sandbox {
    Sandbox::of("tests/fixtures/protocol")
}

fn hash(input: &str) -> String {
    sha1_smol::Sha1::from(input).digest().to_string()
}

/// Adds inputs to a folder, named as a fuzzer names them.
fn add(project: &Sandbox, folder: &str, inputs: &[&str]) {
    inputs.iter().for_each(|input| project.write(&format!("{folder}/{}", hash(input)), input));
}

fn contents(project: &Sandbox, folder: &str) -> Vec<String> {
    let inputs = project.files(folder).into_values();
    let mut texts: Vec<String> = inputs.map(|input| String::from_utf8(input).unwrap()).collect();
    texts.sort();
    texts
}

fn with_faults(project: &Sandbox, faults: &str, arguments: &str) -> Ran {
    Ran::of(project.tool(arguments).env("FAULTS", faults))
}

#[test]
fn cmin_keeps_every_edge_and_count_of_a_grown_corpus_and_then_changes_nothing() {
    let project = project();
    project.run("run --seed 1 --runs 20000").exits(0);
    let binary = project.build("switchboard");
    let coverage = || {
        let ran = project.run_binary(&binary, &format!("-runs=0 {CORPUS}")).exits(0);
        let (_, line) = ran.stderr.split_once("INITED").unwrap();
        line.split_once("corp:").unwrap().0.to_owned()
    };
    let (files, before) = (project.files(CORPUS).len(), coverage());
    project.run("cmin").exits(0).prints(&format!(" of {files} files"));
    let kept = project.files(CORPUS);
    assert!(kept.len() < files);
    assert_eq!(coverage(), before);

    let again = project.run("cmin --json").exits(0);
    let result: serde_json::Value = serde_json::from_str(&again.stdout).unwrap();
    assert_eq!((&result["type"], &result["removed"]), (&"cmin".into(), &0.into()));
    assert_eq!(result["kept"], kept.len());
    assert_eq!(project.files(CORPUS), kept);
}

#[test]
fn cmin_keeps_a_linked_corpus_and_all_that_no_fuzzer_put_there() {
    let project = project();
    add(&project, "elsewhere", &["a", "b", "c", "d", "x", "y"]);
    add(&project, "elsewhere/old", &["z"]);
    for (name, text) in [("README", "x"), ("seed-a", "a"), ("twin", "a"), (".gitkeep", "")] {
        project.write(&format!("elsewhere/{name}"), text);
    }
    symlink(hash("b"), project.path("elsewhere/link")).unwrap();
    std::fs::create_dir(project.path("corpus")).unwrap();
    symlink("../elsewhere", project.path(CORPUS)).unwrap();

    project.run("cmin switchboard").exits(0).prints("Kept 8 of 11 files");
    assert!(project.path(CORPUS).is_symlink());
    let mut expected = [".gitkeep", "README", "link", "seed-a", "twin"].map(String::from).to_vec();
    expected.extend(["b", "c", "d"].map(hash));
    expected.sort();
    assert_eq!(Vec::from_iter(project.files(CORPUS).into_keys()), expected);
    assert_eq!(contents(&project, "elsewhere/old"), ["z"]);
}

#[test]
fn cmin_moves_failing_finds_to_the_artifacts_and_goes_on() {
    let project = project();
    add(&project, CORPUS, &["a", "hang", "segv", "index", "bbbbbbbb", "rejected"]);
    project.write(&format!("{CORPUS}/mine"), "exit");
    with_faults(&project, "hang,segv,index,exit", "cmin --timeout 1")
        .exits(0)
        .prints("fails: timeout")
        .prints("fails: panic at fuzz_targets/switchboard.rs:")
        .prints("mine fails: exit");
    assert_eq!(contents(&project, CORPUS), ["a", "bbbbbbbb", "exit"]);
    assert_eq!(contents(&project, "artifacts/switchboard"), ["exit", "hang", "index", "segv"]);
}

#[test]
fn a_failed_cmin_has_removed_nothing() {
    let project = project();
    project.run("cmin").exits(2).says("there is no corpus");
    add(&project, CORPUS, &["index", "index too"]);
    add(&project, "seeds/switchboard", &["x", "y", "z"]);
    with_faults(&project, "index", "cmin").exits(2).says("no input of the corpus passes");
    project.run("cmin seeds/switchboard").exits(2).says("never changed");
    project.run("cmin -- -timeout=soon").exits(2);
    assert_eq!(project.files(CORPUS).len(), 2);
    assert_eq!(project.files("seeds/switchboard").len(), 3);
}

#[test]
fn an_interrupted_cmin_keeps_its_progress_and_what_was_added_meanwhile() {
    let project = project();
    add(&project, CORPUS, &["a", "xx", "yy", "zz", "hang", "xxxxx", "yyyyy"]);
    let mut command = project.tool("cmin --timeout 0");
    command.env("FAULTS", "hang").process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap() == "ran 4 of 7 files"));
    add(&project, CORPUS, &["x"]);
    let group = Pid::from_child(&child);
    kill_process_group(group, Signal::INT).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(130).prints("Stopped early");
    assert!(test_kill_process_group(group).is_err(), "a process is left");
    let left = contents(&project, CORPUS);
    assert_eq!(left.iter().filter(|input| input.len() == 2).count(), 1, "{left:?}");
    assert_eq!(left.len(), 6, "{left:?}");
    assert!(project.files("artifacts/switchboard").is_empty());
}

#[test]
fn a_merge_adds_only_what_is_new_and_changes_no_source() {
    let project = project();
    let binary = project.build("switchboard");
    add(&project, "into", &["a"]);
    project.write("one/same", "a");
    project.write("one/new", "b");
    project.write("two/twin", "b");
    project.write("two/bad", "index");
    let merge = || {
        let arguments = ["-merge=1", "into", "one", "two"];
        Ran::of(project.command(&binary).args(arguments).env("FAULTS", "index")).exits(0)
    };
    merge()
        .says("MERGE-OUTER: 5 files, 1 in the initial corpus")
        .says("MERGE-OUTER: 1 new files with ")
        .says(&format!("Test unit written to crash-{}", hash("index")));
    assert_eq!(project.read(format!("into/{}", hash("b"))), b"b");
    merge().says("MERGE-OUTER: 0 new files with 0 new features added; 0 new coverage edges\n");
    assert_eq!(contents(&project, "into"), ["a", "b"]);
    assert_eq!(project.files("one").len() + project.files("two").len(), 4);
    project.run_binary(&binary, "-merge=1 into").exits(2).says("two or more folders");
}
