//! `build --out` writes what ClusterFuzz expects. `tests/clusterfuzz` hands it to the real client.

use crate::support::{repository, Sandbox};
use std::io::{Cursor, Read};

fn project(settings: &str) -> Sandbox {
    let project = Sandbox::of("tests/fixtures/protocol");
    let manifest = project.text("Cargo.toml");
    project.write("Cargo.toml", format!("{manifest}\n[package.metadata.fuzzpath]\n{settings}"));
    project
}

#[test]
fn a_target_is_written_out_with_its_settings_words_and_inputs() {
    let project = project("dict = ['a.dict', 'b.dict']\ntimeout = 1.5\ncaught-panics = 'ignore'");
    project.write("a.dict", "\u{feff}# comment\r\n  word@2=\"é\"\r\n");
    project.write("b.dict", r#""\"\\\x00""#);
    for (file, input) in [("seeds", "1"), ("regressions", "2"), ("corpus", "3")] {
        project.write(&format!("{file}/switchboard/deep/same"), input);
    }
    project.write("seeds/switchboard/.gitkeep", "");
    project.write("out/mine", "");

    let ran = project.run("build --out out").exits(0);
    assert_eq!(ran.stdout, format!("{}\n", project.path("out/switchboard").display()));
    let files = project.files("out");
    assert_eq!(files.len(), 5, "{:?}", files.keys());
    let text = |name: &str| String::from_utf8_lossy(&files[name]);
    assert_eq!(
        text("switchboard.options"),
        "[libfuzzer]\ntimeout = 2\nignore_caught_panics = 1\ndict = switchboard.dict\n"
    );
    assert_eq!(text("switchboard.dict"), "\"\\xc3\\xa9\"\n\"\\x22\\x5c\\x00\"\n");
    let mut archive =
        zip::ZipArchive::new(Cursor::new(&files["switchboard_seed_corpus.zip"])).unwrap();
    let mut inputs = String::new();
    for index in 0..archive.len() {
        archive.by_index(index).unwrap().read_to_string(&mut inputs).unwrap();
    }
    assert_eq!((archive.len(), &*inputs), (3, "123"));
    project
        .run_binary(&project.path("out/switchboard"), "-runs=4 -dict=out/switchboard.dict")
        .exits(0)
        .says("Dictionary: 2 entries");
}

#[test]
fn a_bad_dictionary_or_folder_is_named_and_nothing_is_written() {
    let project = project("dict = 'a.dict'");
    project.write("a.dict", "\"good\"\nbad\n");
    project.run("build --out out").exits(2).says("a.dict:2");
    assert!(!project.path("out").exists());
    project.write("a.dict", "\"good\"\n");
    project.run("build --out a.dict").exits(2).says("cannot create a.dict");
}

#[test]
fn the_manuals_script_makes_a_coverage_build_that_writes_its_counts() {
    let manual = std::fs::read_to_string(repository().join("docs/clusterfuzz.md")).unwrap();
    let script = manual.split_once("# build.sh\n").unwrap().1.split_once("```").unwrap().0;
    let project = project("");
    // Other flags would replace the binary that other tests run.
    let manifest = project.text("Cargo.toml");
    project.write("Cargo.toml", manifest.replace("name = \"switchboard\"", "name = \"counted\""));
    let variables = "SANITIZER=coverage OUT=out RUSTFLAGS='--cfg fuzzing -Cinstrument-coverage'";
    project.paste(&format!("export {variables}\n{script}")).exits(0);

    project.write("inputs/one", "a");
    let merge =
        "mkdir empty && LLVM_PROFILE_FILE=dumps/%1m.profraw out/counted -merge=1 empty inputs";
    project.paste(merge).exits(0);
    let profiles = project.files("dumps").into_values();
    let profiles = profiles.filter_map(|bytes| llvm_profparser::parse_bytes(&bytes).ok());
    let mut records = profiles.flat_map(|profile| profile.records().to_vec());
    assert!(records.any(|it| it.name_unchecked().contains("counted") && it.counts()[0] > 0));
}
