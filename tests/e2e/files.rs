//! Dictionaries and corpus folders as people write them, and the limits on their size.

use crate::replay::EDITED;
use crate::settings::checked;
use crate::support::{Ran, Sandbox};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

/// A file of this length that takes no room.
fn hollow(project: &Sandbox, name: &str, len: u64) {
    fs::File::create(project.path(name)).unwrap().set_len(len).unwrap();
}

#[test]
fn a_dictionary_is_read_however_it_was_saved() {
    let project = checked("");
    let binary = project.build("checked_bytes");
    let word = r#""open\x00sesame!""#;
    for text in [
        word.to_owned(),
        format!("\u{feff}{word}\n"),
        format!("# words\r\n\r\n\"é\"\r\n\t name={word}  \r\n"),
        format!("  name@1 = {word} # why\n\n"),
        format!("\"a\"\r{word}\r"),
    ] {
        project.write("words.dict", &text);
        // The edit leaves only the fault that needs the word.
        let mut search = project.command(&binary);
        search.args(["-dict=words.dict", "-seed=1", "-runs=100000"]).env(EDITED, "1");
        Ran::of(&mut search).exits(77).says("opened");
    }
}

#[test]
fn a_bad_line_of_a_dictionary_is_named_by_file_and_number() {
    let project = checked("");
    project.write("bad.dict", "\u{feff}# words\r\n\r\n\"fine\"\r\nname=\"\\xZZ\"\r\n");
    project.run("run checked_bytes --dict bad.dict").exits(2).says("bad.dict:4: \\x needs two");
}

#[test]
fn what_is_no_input_is_one_warning_and_what_cannot_be_run_one_error() {
    let project = checked("");
    let inside = |name: &str| format!("fuzz/corpus/checked_bytes/{name}");
    for (name, contents) in
        [("a/b/nested", "x"), ("empty", ""), (".gitkeep", ""), (".git/x", "boom")]
    {
        project.write(&inside(name), contents);
    }
    let odd_name = project.path(inside("")).join(OsStr::from_bytes(b"caf\xe9"));
    fs::write(&odd_name, "y").unwrap();
    for name in ["loop", "a/loop"] {
        symlink(project.path(inside("")), project.path(inside(name))).unwrap();
    }
    project.write(&inside(".hidden"), "boom");
    symlink("nowhere", project.path(inside("broken"))).unwrap();
    // Not even root can read this one.
    symlink("/proc/self/mem", project.path(inside("unreadable"))).unwrap();
    hollow(&project, &inside("huge"), 1 << 30);

    let tested = project.run("test checked_bytes").exits(2).prints("3 files passed");
    let fuzzed = project.run("run checked_bytes --runs 0").exits(2);
    for ran in [tested, fuzzed] {
        assert_eq!(ran.stderr.matches("error: ").count(), 1, "{ran}");
        ran.says("skipped 1 ").says("3 of the stored inputs could not be run");
    }
    fs::write(&odd_name, "boom").unwrap();
    let ran = project.run("test checked_bytes").exits(1);
    project.paste(ran.after("Reproduce:")).exits(1).prints("it went boom");
}

#[test]
fn files_over_the_limits_are_refused() {
    let project = checked("");
    hollow(&project, "largest", 64 << 20);
    hollow(&project, "too_large", (64 << 20) + 1);
    hollow(&project, "vast", 1 << 40);
    project.run("run checked_typed largest").exits(0);
    for command in ["run", "fmt", "tmin", "keep"] {
        project.run(&format!("{command} checked_typed too_large")).exits(2).says("limit of 64 MiB");
    }
    project.run("run checked_typed vast").exits(2).says("limit of 64 MiB");
    project.run("run checked_typed --dict vast").exits(2).says("limit of 16 MiB");
}

#[test]
fn durations_and_sizes_are_taken_as_people_write_them() {
    let project = checked("");
    for (time, size) in [("90", "4096"), ("90s", "4k"), ("1.5h", "4KiB"), ("'10 min'", "'4 kB'")] {
        project.run(&format!("run checked_bytes --runs 1 --time {time} --max-len {size}")).exits(0);
    }
}

#[test]
fn a_large_input_counts_no_more_than_twice_towards_the_memory_limit() {
    let project = checked("");
    fs::create_dir(project.path("large")).unwrap();
    hollow(&project, "large/input", 60 << 20);
    project.run("run checked_bytes large/input --memory-limit 150MiB").exits(0);
    project.run("run checked_bytes large --runs 1 --max-len 64 --memory-limit 50MiB").exits(0);
    project.run("cmin checked_bytes large --memory-limit 150MiB").exits(0);
}
