//! A release's stateful targets and timelines work with its copy of the harness, and with ours.

use super::{releases, Project, Recorded};
use crate::support::repository;
use serde_json::json;

fn timelines_give_their_steps(project: &Project, recorded: &Recorded) {
    for (file, steps) in &recorded.steps {
        // Other weights give other steps unless the timeline is pinned, as these two kinds are.
        let is_pinned = recorded.failures.contains_key(file);
        let weights = if is_pinned { "PANTRY_HAS_NEW_WEIGHTS=1" } else { "" };
        let ran = project.run_with(weights, &format!("fmt {file} --json")).exits(0);
        assert!(!ran.warns(), "{ran}");
        assert_eq!(ran.object("decoded")["steps"], json!(steps), "{file}");
    }
}

fn faults_are_found_and_shrunk(project: &Project) {
    let books = ["room = 2", "jar1 = buy()", "fill(jar1, grams: 7)  // 7 in all", "sell(jar1)"];
    let switch = ["switch(from: thread 1, to: thread 2)  // draw 2"];
    for folder in ["fuzz/corpus", "fuzz/artifacts", "fuzz/regressions"] {
        std::fs::remove_dir_all(project.path(folder)).unwrap();
    }
    for (target, simplest) in [("pantry_steps", &books[..]), ("pantry_threads", &switch)] {
        // `run` would stop minimizing by the clock.
        project.run(&format!("run {target} --seed 2 --runs 20000 --no-minimize")).exits(1);
        let ran = project.run(&format!("tmin {target} crash --json")).exits(0);
        assert_eq!(ran.object("minimized")["steps"], json!(simplest));
    }
}

#[test]
fn the_old_copy_replays_searches_and_shrinks_and_is_left_as_it_is() {
    for release in releases() {
        let project = release.project();
        let copy = project.files("fuzz/fuzzpath/src");
        timelines_give_their_steps(&project, &release.recorded());
        faults_are_found_and_shrunk(&project);
        assert!(project.files("fuzz/fuzzpath/src") == copy);
    }
}

#[test]
fn after_refresh_the_same_targets_build_and_give_the_same_steps() {
    for release in releases() {
        let project = release.project();
        project.append("fuzz/fuzzpath/src/lib.rs", "// Mine.");
        let edited = project.text("fuzz/fuzzpath/src/lib.rs");
        let refreshed = project.run("refresh --json").exits(0).object("refreshed");
        assert_eq!(refreshed["is_changed"], true);
        let [set_aside] = &refreshed["set_aside"].as_array().unwrap()[..] else {
            panic!("{refreshed}")
        };
        assert_eq!(project.text(project.relative(set_aside)), edited);
        let current = std::fs::read(repository().join("runtime/harness/src/lib.rs")).unwrap();
        assert!(project.read("fuzz/fuzzpath/src/lib.rs") == current);

        project.build_the_harness_apart();
        timelines_give_their_steps(&project, &release.recorded());
        faults_are_found_and_shrunk(&project);
    }
}

#[test]
fn the_old_copy_and_the_old_test_never_take_a_text_for_random_steps() {
    for release in releases() {
        let project = release.project();
        project.write("sold.steps", "jar = buy()\nfill(jar, grams: 8)\nsell(jar)\n");
        project.run("run pantry_steps sold.steps").exits(2).says("cargo fuzzpath refresh");

        // `keep` will change the sources, so they must not pass for the old ones.
        project.write("fuzz/fuzzpath/src/.to-be-refreshed", "");
        project.build_the_harness_apart();
        std::fs::remove_dir_all(project.path("fuzz/regressions/pantry_steps")).unwrap();
        project.run("keep pantry_steps sold.steps").exits(0).prints("fuzz/fuzzpath");
        let cargo_test = |variables: &str| {
            project.paste(&format!("{variables} cargo test --test fuzz_regressions pantry_steps"))
        };
        cargo_test("").exits(101).prints("sold.steps\" failed").prints("the books are wrong");
        cargo_test("PANTRY_IS_FIXED=1").exits(0).prints("1 passed");
    }
}
