//! Learns which variables `cargo run` would give a target.
//!
//! Cargo is told to run the target through this program, which prints its environment instead.

use crate::base::sys;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::Command;

/// This program's first argument as a runner, and the start of the line that it then prints.
const MARK: &str = "--as-runner";

/// Names and their values.
pub type Variables = Vec<(OsString, OsString)>;

/// Has `cargo run` start this program in the target's place.
pub fn arrange(cargo: &mut Command, triple: &str) {
    // Cargo splits the value at spaces. Its `--config` would be merged with the user's own runner.
    let is_one_word = |path: &&str| !path.contains(char::is_whitespace);
    let usual = std::env::current_exe().unwrap_or_default();
    let program = usual.to_str().filter(|path| usual.exists() && is_one_word(path));
    let program = program.map_or_else(sys::own_program, Into::into);
    let name = format!("CARGO_TARGET_{}_RUNNER", triple.to_uppercase().replace('-', "_"));
    cargo.env(name, format!("{program} {MARK}"));
}

/// If cargo started this program as a runner, does a runner's job.
pub fn stand_in_for_runner() -> Option<io::Result<()>> {
    std::env::args_os().nth(1).filter(|word| word == MARK)?;
    let print = || {
        let all = serde_json::to_string(&Variables::from_iter(std::env::vars_os()))?;
        writeln!(io::stdout(), "\n{MARK}{all}")
    };
    Some(print())
}

/// If this line of cargo's output is the runner's, the variables in it.
pub fn read(line: &str) -> Option<Variables> {
    serde_json::from_str(line.strip_prefix(MARK)?).ok()
}

/// Those that `cargo` itself set, which leaves out what it was given for the build alone.
pub fn set_by(cargo: &Command, mut all: Variables) -> Variables {
    let given: BTreeMap<&OsStr, Option<&OsStr>> = cargo.get_envs().collect();
    all.retain(|(name, value)| match given.get(&**name) {
        Some(&given) => given != Some(value),
        None => std::env::var_os(name).as_ref() != Some(value),
    });
    all
}
