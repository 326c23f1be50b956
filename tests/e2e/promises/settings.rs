//! Each setting in a release's manifest takes effect. `pantry_default` has the defaults, and
//! `pantry_bytes` has its own value of each.

use super::{releases, Project};
use crate::support::Ran;

/// Runs one harmless input while the crate misbehaves in some way.
fn troubled(project: &Project, trouble: &str, arguments: &str) -> Ran {
    project.write("fine", "+");
    project.run_with(&format!("PANTRY_TROUBLE={trouble}"), &format!("run {arguments} fine"))
}

#[test]
fn a_search_takes_its_words_and_its_longest_input_from_the_settings() {
    let words: [&[u8]; 4] = [b"marmalade", b"damson", b"sloe\0\xff", b"m\"a\\ce"];
    for release in releases() {
        let project = release.project();
        for (target, longest, has_words) in [
            ("pantry_default", 24, [true, false, false, false]),
            ("pantry_bytes", 12, [false, true, true, true]),
        ] {
            let (ran, inputs) = project.run_logged(&format!("run {target} --seed 1 --runs 5000"));
            ran.exits(0);
            let is_used = |word: &[u8]| {
                inputs.iter().any(|input| input.windows(word.len()).any(|part| part == word))
            };
            assert_eq!(words.map(is_used), has_words, "{target}");
            assert_eq!(inputs.iter().map(Vec::len).max(), Some(longest), "{target}");
        }
    }
}

#[test]
fn the_limits_and_the_rule_for_caught_panics_come_from_the_settings() {
    for release in releases() {
        let project = release.project();
        troubled(&project, "hang", "pantry_default").exits(1).prints("more than 1 s");
        troubled(&project, "hang", "pantry_bytes").exits(1).prints("more than 1.5 s");

        // One GiB is within the limit that holds without a setting.
        let ran = troubled(&project, "allocate", "pantry_default --timeout 0");
        ran.exits(1).prints("FAILED: out of memory");
        let search = "run pantry_bytes --seed 1 --runs 1000 --no-minimize";
        let ran = project.run_with("PANTRY_IS_FIXED=1 PANTRY_TROUBLE=grow", search);
        ran.exits(1).prints("limit of 128 MiB");

        troubled(&project, "catch", "pantry_default --timeout 0").exits(0);
        troubled(&project, "catch", "pantry_bytes").exits(1).prints("this one is caught");
    }
}

#[test]
fn the_sanitizer_and_the_crates_without_coverage_come_from_the_settings() {
    for release in releases() {
        let project = release.project();
        let ran = troubled(&project, "overread", "pantry_default --timeout 0");
        ran.exits(1).prints("AddressSanitizer: heap-buffer-overflow");
        troubled(&project, "overread", "pantry_bytes").exits(0);

        let ran = project.run("path pantry_default fine --timeout 0").exits(0);
        assert!(!ran.stdout.contains("src/lib.rs"), "{ran}");
        ran.prints("pantry_default.rs");
        project.run("path pantry_bytes fine").exits(0).prints("src/lib.rs");
    }
}

#[test]
fn the_fuzz_package_still_follows_its_workspace() {
    for release in releases() {
        let project = release.project();
        let edited = |file| project.text(file).replace("opt-level = 1", "opt-level = 2");
        let expected = edited("fuzz/Cargo.toml");
        assert!(expected.contains("opt-level = 2 # follows the workspace"));
        project.write("Cargo.toml", edited("Cargo.toml"));
        project.build("pantry_bytes");
        assert_eq!(project.text("fuzz/Cargo.toml"), expected);
    }
}
