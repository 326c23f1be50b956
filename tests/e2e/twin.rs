//! With no option, a sanitized twin finds the memory errors of `unsafe` code.

use crate::building::{add_script, package};
use crate::hunt::small_crate;
use crate::settings::checked;
use crate::support::{Ran, Sandbox};
use std::collections::BTreeSet;

const FREED: &str = "AddressSanitizer: heap-use-after-free";

#[test]
fn a_memory_error_is_a_failure_like_any_other_and_every_command_picks_its_binary() {
    let project = checked("");
    project.write("fuzz/seeds/checked_bytes/leaks", "LEAK");
    project.write("fuzz/seeds/checked_bytes/seed", "before UAF after");
    project.run("run checked_bytes --runs 2 -s none").exits(0).prints("were not looked for");
    let search = "run checked_bytes --runs 2 --keep-going --json";
    let failure = project.run(search).exits(1).object("failure");
    let facts = ["kind", "sanitizer", "confirmation", "message"].map(|it| failure[it].clone());
    assert_eq!(facts, ["sanitizer_report", "address", "reproduced", FREED]);
    assert_eq!(project.read(failure["file"].as_str().unwrap()), b"UAF");
    let again = project.run(search).exits(1).object("summary");
    let [count, total] = ["count", "total_count"].map(|it| again["failures"][0][it].as_u64());
    assert!(total > count && again["memory"]["state"] == "checked", "{again}");

    project.paste(failure["reproduce"].as_str().unwrap()).exits(1).prints(FREED);
    project.run("tmin crash").exits(0).prints(FREED);
    project.run("explain crash --time 1").exits(0).says("sanitizer report");
    project.run("fmt crash").exits(0).prints("UAF");
    project.run("test checked_bytes").exits(1).prints(FREED).prints("2 of 4 files failed");
    project.run("keep crash").exits(0).prints("A plain build cannot see it").prints("so does");

    // One from another fuzzer has no record.
    project.write("foreign", "some UAF");
    project.run("run checked_bytes foreign").exits(1).prints(FREED);
    project.run("run checked_bytes foreign -s none").exits(0);
}

#[test]
fn a_signal_is_explained_by_the_error_behind_it_and_a_length_that_changes_no_path_is_tried() {
    let body = r#"use std::hint::black_box;
        if data == b"twice" && std::env::var_os("TWICE").is_some() {
            let pointer = Box::into_raw(Box::new([0_u8; 2000]));
            unsafe { drop(Box::from_raw(black_box(pointer))); drop(Box::from_raw(black_box(pointer))) }
        }
        let padded = black_box(vec![0_u8; (data.len() + 7).next_multiple_of(32)]);
        black_box(unsafe { padded.as_ptr().add(data.len() + 7).read_volatile() });"#;
    let project = package("twin_twice", body);
    let ran = project.run("run --seed 1 --runs 2000 --json").exits(1);
    assert_eq!(ran.object("failure")["input"]["length"], 25, "{ran}");

    project.write("seeds/twin_twice/seed", "twice");
    let run = |option| {
        Ran::of(project.tool(&format!("run --runs 1 --max-len 5 {option}")).env("TWICE", "1"))
            .exits(1)
    };
    run("-s none").prints("FAILED: signal");
    let ran = run("--keep-going --json");
    assert_eq!(ran.object("failure")["message"], "AddressSanitizer: double-free", "{ran}");
}

#[test]
fn only_unsafe_code_that_is_reached_costs_a_build_and_its_failure_is_told() {
    let body = r#"#[cfg(fuzzpath_sanitizer_address)] compile_error!("not today");
        if data.len() == 100 { std::hint::black_box(raw(data)); } }
        #[inline(never)] fn raw(data: &[u8]) -> u8 { unsafe { data.as_ptr().add(99).read_volatile() }"#;
    let project = package("twin_far", body);
    let memory = |options: &str| {
        let ran = project.run(&format!("run --runs 500 --json {options}")).exits(0);
        ran.object("summary")["memory"].clone()
    };
    assert_eq!(memory("--max-len 9")["state"], "unreached");
    project.write("seeds/twin_far/long", [0; 100]);
    assert!(memory("")["error"].as_str().unwrap().ends_with("error: not today"));
    project.run("run --runs 500").exits(0).prints("Memory errors were not looked for, since");

    let safe = Sandbox::features().run("run looping --runs 1").exits(0);
    assert!(!safe.prints("No `unsafe` code was found").stderr.contains("AddressSanitizer"));
}

#[test]
fn the_twin_leaves_the_corpus_of_a_seed_as_it_is() {
    let corpus = |option: &str| {
        let project = checked("[package.metadata.fuzzpath]\nmax-len = 2\n");
        let ran = project.run(&format!("run checked_bytes --seed 1 --runs 300000 {option}"));
        assert_eq!(ran.exits(0).stdout.contains("AddressSanitizer checked"), option.is_empty());
        project.files("fuzz/corpus/checked_bytes")
    };
    assert_eq!(corpus(""), corpus("-s none"));
}

#[test]
fn c_is_checked_even_without_clang() {
    let body = r#"extern "C" { fn last(data: *const u8, len: usize) -> u8; }
        std::hint::black_box(unsafe { last(data.as_ptr(), data.len()) });"#;
    let project = package("twin_c", body);
    project.write("last.c", "char last(const char *p, unsigned long n) { return p[n]; }");
    add_script(&project, r#"cc::Build::new().file("last.c").compile("last");"#);
    let ran = Ran::of(project.tool("run --runs 9").env("CC", "gcc")).exits(1);
    ran.prints("sanitizer report at last.c:1").prints("heap-buffer-overflow");
}

/// Two faults of one type could show at one place, and the twin's clock would decide which is reported.
const UNSOUND: &str = "
pub struct Row<T>(Vec<T>);
impl<T> Row<T> {
    pub fn of(item: T) -> Self { Self(vec![item]) }
    pub fn update(&mut self, change: impl FnOnce(T) -> T) {
        unsafe { self.0.as_mut_ptr().write(change(self.0.as_ptr().read())) }
    }
}
pub struct Pile<T>(Vec<T>);
impl<T> Pile<T> {
    pub fn of(item: T) -> Self { Self(vec![item]) }
    pub fn renew(&mut self, item: &T) where T: Clone {
        unsafe { self.0.as_mut_ptr().drop_in_place(); self.0.as_mut_ptr().write(item.clone()) }
    }
}
pub fn gather(items: impl ExactSizeIterator<Item = u16>) {
    let mut all = vec![0; items.len() + 1];
    items.enumerate().for_each(|(at, item)| unsafe { all.as_mut_ptr().add(at).write_volatile(item) });
}
pub fn last_read(mut reader: impl std::io::Read) -> Option<u8> {
    let mut buffer = vec![0; 9];
    let len = reader.read(&mut buffer).ok()?.checked_sub(1)?;
    Some(unsafe { buffer.as_ptr().add(len).read_volatile() })
}
pub fn counted(items: impl ExactSizeIterator<Item = u16>) -> u16 {
    let len = items.len();
    len.checked_sub(1).map_or(0, |last| Vec::from_iter(items)[last])
}";

#[test]
fn a_hunt_finds_what_unsafe_code_trusts_its_callers_for_and_blames_nothing_else_on_it() {
    let project = small_crate("trusting", UNSOUND);
    project.leave_the_harness_unoptimized();
    let ran = project.run("hunt --seed 1 -j1 --runs 18000 --json").exits(1);
    assert!(!ran.warns(), "{ran}");
    let bugs = ran.objects("failure");
    for bug in &bugs {
        assert!(
            bug["kind"] == "sanitizer_report" && bug["test"]["reproduces"] == true,
            "{bug}\n{ran}"
        );
    }
    let tests = String::from_iter(bugs.iter().map(|it| it["test"]["source"].to_string()));
    let causes = [".update(", ".renew(", "gather(", "last_read("];
    assert_eq!(
        BTreeSet::from_iter(causes.into_iter().filter(|it| tests.contains(it))),
        causes.into(),
        "{ran}"
    );
    project
        .run(&format!("keep --verdict precondition {}", bugs[0]["file"]))
        .exits(2)
        .says("always a bug");
}
