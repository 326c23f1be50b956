//! Corpora, artifacts and regressions mean what they meant to the release that wrote them.

use super::{releases, target_of, Project};
use crate::support::Ran;
use serde_json::{json, Value};
use std::collections::{BTreeMap, BTreeSet};

#[test]
fn a_corpus_is_run_whole_and_gives_its_coverage() {
    for release in releases() {
        let (project, recorded) = (release.project(), release.recorded());
        let corpus = project.files("fuzz/corpus/pantry_bytes");
        assert_eq!(corpus.len(), recorded.corpus["pantry_bytes"]);

        let (ran, inputs) = project.run_logged("run pantry_bytes --runs 0");
        let ran = ran.exits(0);
        assert!(corpus.values().all(|input| inputs.contains(input)), "{inputs:?}\n{ran}");
        assert_eq!(project.files("fuzz/corpus/pantry_bytes"), corpus);

        let coverage = project.run("coverage pantry_bytes --json").exits(0).object("coverage");
        let mut files = coverage["files"].as_array().unwrap().iter();
        let library = files.find(|it| project.relative(&it["file"]) == "src/lib.rs").unwrap();
        assert_eq!(coverage["inputs"], corpus.len());
        assert_eq!(library["missed_lines"], json!(recorded.missed_lines));
    }
}

/// Each failing file, with its failure's kind and line.
fn failures(project: &Project, ran: &Ran) -> BTreeMap<String, String> {
    let describe = |failure: Value| {
        let (kind, place) = (failure["kind"].as_str().unwrap(), &failure["location"]);
        let cause = format!("{kind} at {}:{}", project.relative(&place["file"]), place["line"]);
        (project.relative(&failure["file"]), cause)
    };
    ran.objects("failure").into_iter().map(describe).collect()
}

#[test]
fn every_artifact_original_and_regression_fails_as_it_did_and_every_corpus_passes() {
    for release in releases() {
        let (project, recorded) = (release.project(), release.recorded());
        let ran = project.run("test --json").exits(1);
        assert!(!ran.warns(), "{ran}");
        assert_eq!(failures(&project, &ran), recorded.failures);
        let passed = |tested: Value| {
            let count = |name: &str| tested[name].as_u64().unwrap() as usize;
            (tested["target"].as_str().unwrap().to_owned(), count("files") - count("failed"))
        };
        let passed = ran.objects("tested").into_iter().map(passed).filter(|(_, count)| *count > 0);
        assert_eq!(passed.collect::<BTreeMap<_, _>>(), recorded.corpus);
    }
}

#[test]
fn counts_of_failures_carry_on_from_their_stored_values_and_keep_their_artifacts() {
    for release in releases() {
        let (project, counts) = (release.project(), release.recorded().counts);
        let mut earlier = BTreeMap::new();
        for target in BTreeSet::from_iter(counts.keys().map(|file| target_of(file))) {
            let folder = format!("fuzz/artifacts/{target}");
            let stored = || [project.files(&folder), project.files(&format!("{folder}/original"))];
            let before = stored();
            let ran =
                project.run(&format!("run {target} --keep-going --seed 2 --runs 5000 --json"));
            for failure in ran.exits(1).object("summary")["failures"].as_array().unwrap() {
                let [now, all] = ["count", "total_count"].map(|it| failure[it].as_u64().unwrap());
                earlier.insert(project.relative(&failure["file"]), all - now);
            }
            assert_eq!(stored(), before);
        }
        assert_eq!(earlier, counts);
    }
}

#[test]
fn a_typed_input_has_its_value_and_its_record_tells_when_the_type_changes() {
    for release in releases() {
        let (project, mut values) = (release.project(), release.recorded().values);
        for (file, value) in &values {
            let decoded = project.run(&format!("fmt {file} --json")).exits(0).object("decoded");
            assert_eq!(decoded["input"]["value"], *value, "{file}");
        }
        let ran = project.run("test pantry_typed --json").exits(1);
        assert!(ran.objects("changed_value").is_empty(), "{ran}");

        let ran = project.run_with("PANTRY_HAS_NEW_FIELD=1", "test pantry_typed --json");
        let ran = ran.exits(1).says("now decodes to another value");
        let old = |it: Value| (project.relative(&it["file"]), it["old"].as_str().unwrap().into());
        values.retain(|file, _| !file.starts_with("fuzz/corpus/"));
        assert_eq!(BTreeMap::from_iter(ran.objects("changed_value").into_iter().map(old)), values);
    }
}

#[test]
fn the_generated_test_fails_until_the_faults_are_fixed_and_keep_adds_to_it() {
    const TEST: &str = "tests/fuzz_regressions.rs";
    for release in releases() {
        let project = release.project();
        let cargo_test = |variables: &str| {
            project.paste(&format!("{variables} cargo test --test fuzz_regressions"))
        };
        // With its old time, cargo would run the longer test that was last built here.
        let generated = project.text(TEST);
        project.write(TEST, &generated);
        let ran = cargo_test("").exits(101).prints("0 passed; 3 failed");
        ran.prints("no jar is left").prints("the lid gave way").prints("the books are wrong");

        project.write("broken", "+!");
        project.run("keep pantry_bytes broken").exits(0);
        let (migrated, tests) =
            (project.text(TEST), &generated[generated.find("#[test]").unwrap()..]);
        assert!(migrated.ends_with(tests), "the target has its test already");
        project.run("keep pantry_default broken --timeout 0").exits(0);
        assert!(project.text(TEST).starts_with(&migrated));
        let ran = cargo_test("").exits(101).prints("0 passed; 4 failed");
        ran.prints("pantry_bytes/broken\" failed").prints("pantry_default/broken\" failed");
        cargo_test("PANTRY_IS_FIXED=1").exits(0).prints("4 passed; 0 failed");
        let ran = cargo_test("PANTRY_IS_FIXED=1 PANTRY_HAS_NEW_FIELD=1").exits(101);
        ran.prints("3 passed; 1 failed").prints("lid\" has changed");
    }
}
