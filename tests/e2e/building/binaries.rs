//! A command runs the binary that was built for it, and only if that is a target.

use super::{add_target, package};
use crate::support::Ran;
use std::process::Stdio;
use std::time::Duration;

#[test]
fn a_later_build_does_not_change_the_binary_under_a_command() {
    let waits = r#"if data == b"wait" {
        std::fs::write("started", "").unwrap();
        while !std::path::Path::new("go").exists() { std::thread::sleep(std::time::Duration::from_millis(5)) }
    }"#;
    let project = package("swapped", &format!("{waits} assert!(data != b\"bad\");"));
    project.write("regressions/swapped/first", "wait");
    project.write("seeds/swapped/second", "bad");
    let mut test = project.tool("test --timeout 0");
    let mut test = test.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !project.path("started").exists() && test.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    add_target(&project, "swapped", "");
    let built = project.run("build");
    project.write("go", "");
    Ran::from(test.wait_with_output().unwrap()).exits(1).prints("seeds/swapped/second");

    // The link of a command that was killed goes too.
    let binary = std::path::PathBuf::from(built.exits(0).stdout.trim_end());
    std::fs::write(binary.with_extension("stray.in-use"), "").unwrap();
    project.run("test").exits(0);
    let files = std::fs::read_dir(binary.parent().unwrap()).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let is_link = |it: &String| it.starts_with("swapped.") && it.ends_with(".in-use");
    assert_eq!(Vec::from_iter(names.filter(is_link)), [""; 0]);
}

#[test]
fn checkouts_that_share_a_build_folder_share_a_binary_only_if_their_sources_are_the_same() {
    let [fixed, faulty, copy] = ["", "panic!()", "panic!()"].map(|body| package("checkout", body));
    fixed.run("run --runs 1").exits(0);
    faulty.run("run --runs 1 --no-minimize").exits(1);
    let ran = copy.run("run --runs 1 --no-minimize").exits(1);
    assert!(!ran.stderr.contains("Compiling checkout"), "{ran}");
    fixed.run("run --runs 1").exits(0);
}

#[test]
fn a_program_with_its_own_main_is_no_target_and_nothing_passes_without_one() {
    let project = package("own_main", "");
    let main = "fn main() { std::fs::write(\"ran\", \"\").unwrap(); loop { std::thread::park() } }";
    project.write("src/bin/own_main.rs", format!("// No fuzz_target! here.\n{main}"));
    for command in ["run own_main", "run", "test", "build"] {
        project.run(command).exits(2).says("`main` of").says("fuzz_target!");
    }

    // Neither source shows that this `main` is the one that is linked.
    let maybe = "#![cfg_attr(any(), no_main)]";
    for more in ["", "libfuzzer_sys::fuzz_target!(|_data: &[u8]| {});"] {
        project.write("src/bin/own_main.rs", format!("{maybe}\n{more}\n{main}"));
        project.run("test").exits(2).says("`main`").says("fuzz_target!");
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn a_binary_that_exits_before_the_fuzzer_starts_does_not_pass() {
    let project = package("early_exit", "");
    let early = r#"extern "C" { fn _exit(code: i32) -> !; }
        extern "C" fn leave() { unsafe { _exit(0) } }
        #[used] #[link_section = ".preinit_array"] static EARLY: extern "C" fn() = leave;"#;
    project.append("src/bin/early_exit.rs", early);
    project.run("run --runs 1").exits(2).says("ended before the fuzzer started");
}

#[test]
fn a_dictionary_that_is_named_after_a_target_is_used_and_written_out() {
    let project = package("worded", "");
    project.write("worded.dict", "\"first\"\n");
    project.write("src/bin/worded.dict", "\"second\"\n");
    project.run("build --out out").exits(0);
    assert_eq!(project.text("out/worded.dict"), "\"first\"\n\"second\"\n");
    project.run("run --runs 1").exits(0).says("Using the dictionary worded.dict");
    project.write("src/bin/worded.dict", "not quoted\n");
    project.run("run --runs 1").exits(2).says("src/bin/worded.dict:1");
}
