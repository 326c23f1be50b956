//! A kept regression guards its bug, under plain `cargo test` and under `test`.

use crate::replay::{cargo_test, EDITED};
use crate::settings::checked;
use crate::stateful::timeline;
use crate::support::{repository, Ran, Sandbox};
use std::fs;
use std::os::unix::fs::symlink;

const TEST: &str = "tests/fuzz_regressions.rs";

/// The project whose faults only some builds and runs show.
pub fn guarded() -> Sandbox {
    Sandbox::of("tests/fixtures/guarded")
}

fn keep(project: &Sandbox, name: &str, input: impl AsRef<[u8]>, arguments: &str) -> Ran {
    project.write(name, input);
    project.run(&format!("keep {arguments} {name}"))
}

#[test]
fn each_regression_is_run_as_its_failure_needs() {
    let project = guarded();
    project.write(".cargo/config.toml", "[env]\nGUARDED_SETTING = '1'\n");
    keep(&project, "calm", "fine", "guarded_bytes").exits(0).prints("does not fail now");
    keep(&project, "fast", "fast", "guarded_bytes --features fast").exits(0);
    project.write("fuzz/regressions/guarded_bytes/setting", "setting");
    project.write("deep", "[".repeat(400_000));
    project.run("tmin guarded_bytes deep --output shrunk").exits(0);
    project.run("keep guarded_bytes shrunk").exits(0).prints("and so does `cargo test`");
    let ran = keep(&project, "rare", "instrumented", "guarded_bytes --json").exits(0);
    assert_eq!(ran.object("kept")["needs_tool"], true);
    let folder = project.path("fuzz/regressions/guarded_bytes");
    fs::rename(folder.join("fast"), folder.join("renamed")).unwrap();
    project.run("keep renamed").exits(0).prints("It still fails");

    let (plain, ours) =
        (Ran::of(&mut project.cargo_test()).exits(101), project.run("test guarded_bytes").exits(1));
    for cause in ["the fast path", "not in the test"] {
        assert!(plain.stdout.contains(cause) && ours.stdout.contains(cause), "{plain}{ours}");
    }
    plain.prints("shrunk\" failed").prints("cargo set it");
    ours.prints("stack overflow");
    Ran::of(project.cargo_test().env("GUARDED_IS_FIXED", "1")).exits(0).prints("1 passed");
    project.paste("GUARDED_IS_FIXED=1 cargo fuzzpath test guarded_bytes").exits(0);
}

#[test]
fn what_a_failure_was_found_with_is_not_forgotten_or_replaced() {
    let project = guarded();
    project.write("fuzz/seeds/guarded_bytes/seed", "fast");
    let found =
        project.run("run guarded_bytes --features fast --runs 0 --no-minimize --json").exits(1);
    project.run("test guarded_bytes").exits(1).prints("the fast path");
    let file = found.object("failure")["file"].as_str().unwrap().to_owned();
    project.run(&format!("keep '{file}'")).exits(0).prints("and so does `cargo test`");

    keep(&project, "checked", "checked", "guarded_bytes").exits(0);
    keep(&project, "again", "checked", "guarded_bytes -O").exits(0).prints("It still fails");
    project.write("flagged", "flagged");
    project.paste("RUSTFLAGS='--cfg flagged' cargo fuzzpath keep guarded_bytes flagged").exits(0);
    let ran = Ran::of(&mut project.cargo_test()).exits(101);
    ran.prints("the fast path").prints("with checks").prints("under the flag");
    let ran = project.run("test guarded_bytes").exits(1).prints("under the flag");
    ran.prints("RUSTFLAGS=--cfg=flagged cargo fuzzpath run");

    project.write("setting", "setting");
    let ran = project.paste("GUARDED_SETTING=1 cargo fuzzpath keep guarded_bytes setting");
    ran.exits(2).says("only where the variable GUARDED_SETTING is set");
}

#[test]
fn the_test_has_the_general_flags_although_another_platform_has_its_own() {
    let project = guarded();
    let config = "build.rustflags = ['--cfg=flagged']\n\
        target.aarch64-unknown-linux-gnu.rustflags = ['--cfg=other']\n";
    project.write(".cargo/config.toml", config);
    let ran = keep(&project, "flagged", "flagged", "guarded_bytes --json").exits(0);
    let kept = ran.object("kept");
    assert!(kept["test_fails"] == true && kept["needs_tool"] == false, "{ran}");
}

#[test]
fn keep_does_not_claim_a_guard_that_it_has_not_seen() {
    let project = guarded();
    keep(&project, "elusive", "elusive", "guarded_bytes").exits(2).says("but passed in");
    project.append(TEST, "compile_error!(\"mine\");");
    keep(&project, "calm", "fine", "guarded_bytes")
        .exits(2)
        .says("cannot build tests/fuzz_regressions.rs");
}

#[test]
fn a_history_is_run_in_order_by_the_generated_test() {
    let project = checked("");
    keep(&project, "calm", "fine", "checked_bytes").exits(0);
    let history = b"\0fuzzpath history 1\0\x02\0\0\0\x03\0\0\0arm\x01\0\0\0\x04\0\0\0fire";
    project.write("fuzz/regressions/checked_bytes/history", history);
    cargo_test(&project, false).exits(101).prints("it was armed");
    cargo_test(&project, true).exits(0);
}

#[test]
fn every_input_of_a_history_keeps_its_meaning() {
    let project = checked("");
    let history = b"\0fuzzpath history 1\0\x02\0\0\0\x01\0\0\0\x07\x01\0\0\0\x01\0\0\0\0";
    keep(&project, "history", history, "checked_typed").exits(0);
    cargo_test(&project, false).exits(0);
    // The last input is 0, with the new field as without.
    cargo_test(&project, true).exits(101).prints("has changed").prints("weight: 7");
    Ran::of(project.tool("test checked_typed").env(EDITED, "1")).exits(1).says("weight: 7");
}

#[test]
fn a_timeline_that_is_not_run_as_it_was_stored_fails_in_both_runners() {
    let project = checked("");
    let pushes = timeline(&[("push", &[]), ("push", &[])]);
    // Only one that is in its place already stays bytes.
    project.write("fuzz/regressions/checked_steps/two", &pushes);
    project.run("keep checked_steps two").exits(0);
    let record = format!(
        "fuzz/regressions/checked_steps/.values/{}",
        sha1_smol::Sha1::from(pushes).digest()
    );
    project.write(&record, project.text(&record).replace("push()", "push(size: 7)"));
    project.write("fuzz/regressions/checked_steps/gone", timeline(&[("shove", &[])]));
    let ran = cargo_test(&project, true).exits(101).prints("A kind of step is gone");
    ran.prints("gone\" has changed").prints("two\" has changed");
    assert_eq!(project.run("test checked_steps --json").exits(1).objects("disarmed").len(), 2);

    for name in ["two", "gone"] {
        project.run(&format!("keep checked_steps {name}")).exits(0).says("its new meaning");
    }
    cargo_test(&project, true).exits(0);
    project.run("test checked_steps").exits(0);

    project.write("fuzz/regressions/checked_steps/long", timeline(&[("pop", &[][..]); 4097]));
    cargo_test(&project, true).exits(101).prints("limit of 4,096 steps");
    for command in ["test checked_steps", "run long", "keep long"] {
        project.run(command).exits(2).says("over the limit of 4096 steps");
    }
}

#[test]
fn a_timeline_is_kept_as_text_which_both_runners_follow_or_fail() {
    const KEPT: &str = "fuzz/regressions/checked_steps/two.steps";
    let project = checked("");
    let both_exit = |code| {
        let tested = project.run("test checked_steps").exits(code);
        (cargo_test(&project, true).exits(101 * code), tested)
    };
    keep(&project, "two", timeline(&[("push", &[]), ("push", &[])]), "checked_steps")
        .exits(0)
        .prints(KEPT);
    let kept = project.text(KEPT);
    assert!(
        kept.starts_with("// fuzzpath steps 1\n") && kept.ends_with("1. push()\n2. push()\n"),
        "{kept}"
    );

    project.write(KEPT, format!("\u{feff}{}pop() // One back.", kept.replace('\n', "\r\n")));
    project.write("fuzz/regressions/checked_steps/typed.steps", "push\npop\n");
    project.write(
        "fuzz/regressions/checked_steps/named",
        "// A ticket.\n\n// fuzzpath steps 1\npush()",
    );
    both_exit(0);
    project.write("fuzz/regressions/checked_steps/named", "push()");
    both_exit(1).0.prints("needs a name that ends in `.steps`");
    std::fs::remove_file(project.path("fuzz/regressions/checked_steps/named")).unwrap();

    project.write("fuzz/regressions/checked_steps/typed.steps", "\npop\npush\n");
    let (test, tested) = both_exit(1);
    test.prints("line 2: `pop` was skipped");
    tested.says("typed.steps:2: `pop` was skipped").prints("Mend or delete the lines");
    project.run("keep checked_steps typed.steps").exits(2).says("must run as it is written");
}

#[test]
fn the_test_takes_the_workspaces_versions_and_keeps_namesakes_apart() {
    let project = Sandbox::empty();
    let manifest = "[package]\nname = 'pinning'\nedition = '2024'\n[dependencies]\ncfg-if = '1'\n";
    project.write("Cargo.toml", manifest);
    project.write("src/lib.rs", "");
    project.paste("cargo generate-lockfile && cargo update cfg-if --precise 1.0.1").exits(0);
    for (folder, body) in [("fuzz", "{}"), ("twin", "panic!(\"the twin\")")] {
        project.run(&format!("init -t pinning --fuzz-dir {folder}")).exits(0);
        let file = format!("{folder}/Cargo.toml");
        let manifest = project.text(&file).replace("pinning-fuzz", folder);
        project.write(&file, manifest.replace("arbitrary =", "# arbitrary ="));
        let source = format!("#![no_main]\nlibfuzzer_sys::fuzz_target!(|_data| {body});");
        project.write(&format!("{folder}/fuzz_targets/pinning.rs"), source);
        keep(&project, "input", "x", &format!("--fuzz-dir {folder}")).exits(0);
    }
    project.paste("cargo update cfg-if --precise 1.0.0").exits(0);
    project.paste("cargo test").exits(101).prints("the twin").prints("1 passed; 1 failed");
    assert!(project.text("fuzz/Cargo.lock").contains("name = \"cfg-if\"\nversion = \"1.0.0\""));
}

#[test]
fn refresh_migrates_a_test_of_format_1_with_its_edits_and_line_ends() {
    let project = guarded();
    let old = repository().join("tests/releases/5aa75b4/project").join(TEST);
    let old = fs::read_to_string(old).unwrap().replace("seconds: 10.0", "seconds: 77.0");
    project.write(TEST, format!("\u{feff}{}", old.replace('\n', "\r\n")));
    project.run("test").exits(0).says("cargo fuzzpath refresh");
    project.run("refresh").exits(0).prints("to the current format");
    let new = project.text(TEST);
    assert!(new.starts_with('\u{feff}') && !new.replace("\r\n", "").contains('\n'));
    for part in ["regressions 2", "seconds: 77.0", "target.mebibytes = 128;"] {
        assert!(new.contains(part), "{part}");
    }
    project.run("refresh").exits(0).prints("up to date");
    assert_eq!(project.text(TEST), new);
}

#[test]
fn git_ignores_nothing_that_is_to_be_committed() {
    let project = guarded();
    project.write(".gitignore", "crash-*\n");
    project.write("fuzz/.gitignore", "target\r\ncorpus\r\n");
    project.paste("git init -q").exits(0);
    for name in ["corpus", "crash-1"] {
        keep(&project, name, format!("{name}\r\n"), "guarded_bytes")
            .exits(0)
            .prints("fuzz/.gitignore");
    }
    let listed = project.paste("git ls-files --others --exclude-standard").exits(0);
    listed.prints("guarded_bytes/corpus\n").prints("guarded_bytes/crash-1\n").prints("/.values/");
    project.paste("git check-attr text fuzz/regressions/guarded_bytes/corpus").prints("unset");
    assert!(project.text("fuzz/.gitignore").starts_with("target\r\n/corpus\r\n!"));
}

#[test]
fn test_runs_all_that_it_can_and_does_not_pass_for_the_rest() {
    for broken in ["regressions/guarded_bytes/link", "seeds/guarded_bytes", "artifacts"] {
        let (project, link) = (guarded(), format!("fuzz/{broken}"));
        project.write("fuzz/corpus/guarded_bytes/fine", "fine");
        fs::create_dir_all(project.path(&link).with_file_name("")).unwrap();
        symlink("nowhere", project.path(&link)).unwrap();
        let ran = project.run("test").exits(2).says(&format!("{link}, a link to nowhere"));
        ran.prints("guarded_bytes: 1 file passed; not all could be run");
    }
    let project = guarded();
    project.write("fuzz/regressions/renamed/input", "fine");
    project.run("test").exits(2).says("regressions/renamed belongs to no target");
    fs::rename(
        project.path("fuzz/regressions/renamed"),
        project.path("fuzz/regressions/guarded_idle"),
    )
    .unwrap();
    project.write("fuzz/broken.rs", "#![no_main]\nnot Rust");
    project.append("fuzz/Cargo.toml", "[[bin]]\nname = 'guarded_broken'\npath = 'broken.rs'\n");
    let ran = project.run("test").exits(2).says("cannot build the target `guarded_broken`");
    ran.prints("guarded_idle: 1 file passed");
}
