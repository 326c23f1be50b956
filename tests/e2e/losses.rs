//! Nothing of the user's is lost: files, edits, line ends and output.

use crate::regressions::guarded;
use crate::support::Sandbox;

fn plain_crate() -> Sandbox {
    let project = Sandbox::empty();
    project.write("Cargo.toml", "[package]\nname = \"unbuilt\"\nrust-version = \"1.40\"\n");
    project.write("src/lib.rs", "");
    project.run("init -t unbuilt").exits(0);
    project
}

#[test]
fn cmin_keeps_what_every_build_and_target_that_grew_a_corpus_needs() {
    const CORPUS: &str = "fuzz/corpus/guarded_bytes";
    let project = guarded();
    project.run("run guarded_bytes --features fast --runs 0").exits(0);
    let flagged = "RUSTFLAGS='--cfg flagged' cargo fuzzpath run guarded_bytes --runs 0";
    project.paste(flagged).exits(0);
    for input in ["a2", "f2", "b", "c", "[["] {
        project.write(&format!("{CORPUS}/{}", sha1_smol::Sha1::from(input).digest()), input);
    }
    let has = |input: &str| project.files(CORPUS).into_values().any(|it| it == input.as_bytes());
    project.run("cmin guarded_bytes").exits(0).prints("2 other builds");
    project.run(&format!("cmin guarded_idle {CORPUS}")).exits(0);
    assert!(has("a2") && has("f2") && has("[[") && !(has("b") && has("c")));

    project.write("fuzz/Cargo.toml", project.text("fuzz/Cargo.toml").replace("fast =", "quick ="));
    let ran = project.run("cmin guarded_bytes").exits(2).says("guarded_bytes --features fast");
    ran.says("Nothing was removed").says(".builds/");
}

#[test]
fn refresh_leaves_an_edit_to_the_harness_in_place() {
    let (project, file) = (plain_crate(), "fuzz/fuzzpath/src/pool.rs");
    project.run("add --stateful unbuilt_steps").exits(0);
    project.append(file, "pub fn mine() {}");
    project.run("refresh").exits(0).prints("pool.rs keeps your edits");
    assert!(project.text(file).ends_with("pub fn mine() {}"));
}

#[test]
fn targets_that_are_added_at_once_are_all_there() {
    let project = plain_crate();
    project.paste("for n in $(seq 12); do cargo fuzzpath add at_once_$n & done; wait").exits(0);
    assert_eq!(project.run("list").exits(0).stdout.lines().count(), 13);
}

#[test]
fn a_manifest_keeps_its_line_ends_and_gets_no_old_edition() {
    let (project, file) = (plain_crate(), "fuzz/Cargo.toml");
    let old = format!("\u{feff}{}", project.text(file).replace('\n', "\r\n"));
    assert!(old.contains("edition = \"2021\"") && !old.contains("rust-version"), "{old}");
    project.write(file, &old);
    project.run("add second").exits(0);
    let new = project.text(file);
    assert!(new.starts_with(&old) && new.ends_with("bench = false\r\n"), "{new:?}");
}

#[test]
fn output_that_cannot_be_written_is_an_error_unless_its_reader_has_left() {
    let project = plain_crate();
    for command in ["list", "list --json", "completions bash"] {
        let ran = project.paste(&format!("cargo fuzzpath {command} >/dev/full"));
        ran.exits(2).says("cannot write to standard output: No space left");
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(project.tool("list").stdout(writer).status().unwrap().success());
}
