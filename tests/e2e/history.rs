//! A failure that needs earlier inputs is saved with the fewest that give it.

use crate::support::{Ran, Sandbox};
use crate::world::{awkward, in_case};
use serde_json::Value;

/// Each input of a failure's history in hex, after how often it runs.
fn history(failure: &Value) -> Vec<String> {
    let entries = failure["history"].as_array().unwrap_or_else(|| panic!("{failure}")).iter();
    entries.map(|entry| format!("{} {}", entry["times"], entry["hex"].as_str().unwrap())).collect()
}

fn reproduce(project: &Sandbox, case: &str, failure: &Value) -> Ran {
    project.paste(&format!("CASE={case} {}", failure["reproduce"].as_str().unwrap())).exits(1)
}

#[test]
fn the_history_is_the_shortest_and_its_command_reproduces_it() {
    for (case, options) in
        [("armed", "9000000"), ("stale", "9000000"), ("armed", "5000 --keep-going")]
    {
        let project = awkward("needy", &[]);
        let line = format!("run needy --seed 1 --json --runs {options}");
        let failure = in_case(&project, case, &line).exits(1).object("failure");
        assert_eq!(history(&failure), ["1 41", "1 42"], "{case}");
        reproduce(&project, case, &failure)
            .prints("It needs 2 inputs in one process")
            .prints("b\"A\"\n    b\"B\"");
        assert_eq!(project.files("artifacts/needy").len(), 1);
        project.run(&format!("fmt needy {}", failure["file"])).exits(0).prints("b\"A\"\nb\"B\"\n");
    }
}

#[test]
fn an_input_from_long_before_and_a_count_of_runs_are_both_found() {
    let project = awkward("needy", &[b"arm"]);
    let ran =
        in_case(&project, "armed-long-ago", "run needy --seed 1 --runs 20000 --no-minimize --json");
    let failure = ran.exits(1).object("failure");
    assert!(history(&failure).iter().any(|entry| entry.contains(" 61726d")), "{failure}");
    reproduce(&project, "armed-long-ago", &failure).prints("It needs 9,001 inputs");
}

#[test]
fn test_and_cmin_save_the_history_of_a_file_that_fails_after_another() {
    for (command, code) in [("test", 1), ("cmin", 0)] {
        let project = awkward("needy", &[]);
        for (digit, input) in [("1", "x"), ("2", "Ax"), ("3", "Bxx")] {
            project.write(&format!("corpus/needy/{}", digit.repeat(40)), input);
        }
        let failure = in_case(&project, "stale", &format!("{command} needy --json"))
            .exits(code)
            .object("failure");
        assert_eq!(history(&failure), ["1 4178", "1 427878"]);
        assert!(project.files("corpus/needy").values().any(|input| input == b"Bxx"));
        reproduce(&project, "stale", &failure);
    }
}

#[test]
fn a_history_that_is_cut_short_is_refused() {
    let project = awkward("needy", &[b"\0fuzzpath history 1\0\x01\0\0\0\x05\0\0\0A"]);
    project.run("run needy seeds/needy/0").exits(2).says("cut short");
}
