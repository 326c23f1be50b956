//! Stands in for the compiler, for what stable cargo cannot be told.
//!
//! Cargo gives the same flags to every crate, so this program takes the instrumentation out of an excluded
//! crate's. And it lets a stable compiler use a sanitizer. If cargo knew of that, build scripts would turn on
//! unstable code, and what is built for them could not be shared with the plain build. A build that
//! counts lines has [changes of its own](super::counting).

use super::options::Purpose;
use super::{counting, flags};
use crate::base::spelling::did_you_mean;
use crate::base::{log, sys};
use anyhow::{Context, Result};
use cargo_config2::Config;
use std::ffi::OsString;
use std::process::Command;

/// Set while this program stands in for the compiler. It holds the user's own wrapper, or nothing.
const WRAPPING: &str = "FUZZPATH_WRAPPING";

/// The names travel among the flags, so that cargo builds again when they change.
const MARK: &str = "--cfg=fuzzpath_excludes_";

/// So does the sanitizer's.
const SANITIZER: &str = "--cfg=fuzzpath_sanitizer_";

/// And this, for a build that counts lines.
const COUNTING: &str = "--cfg=fuzzpath_counts_lines";

/// Has `cargo` leave these crates out and use this sanitizer, and returns the flags to give to every crate.
pub fn arrange(
    cargo: &mut Command,
    config: &Config,
    crates: &[String],
    sanitizer: Option<&str>,
    purpose: Purpose,
) -> Result<Vec<String>> {
    let counting = (purpose == Purpose::CountLines).then(|| COUNTING.to_owned());
    if !crates.is_empty() || sanitizer.is_some() || counting.is_some() {
        let theirs = config.build.rustc_wrapper.clone();
        let ours = std::env::current_exe().context("cannot find this program's own path")?;
        cargo.env("RUSTC_WRAPPER", ours).env(WRAPPING, theirs.unwrap_or_default());
    }
    let is_name = |name: &&String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let excluded = crates.iter().filter(is_name).map(|name| format!("{MARK}{name}"));
    Ok(excluded.chain(sanitizer.map(|name| format!("{SANITIZER}{name}"))).chain(counting).collect())
}

/// Warns of each excluded crate that is not among those that were `built`.
pub fn check_excluded(crates: &[String], built: &[String]) {
    for name in crates.iter().filter(|name| !built.contains(name)) {
        let guess = did_you_mean(name, built.iter().map(String::as_str));
        log::warning(&format!(
            "`exclude-from-coverage` names `{name}`, but the build has no such crate. {guess}Write the name as in `use`."
        ));
    }
}

/// If cargo started this program in the compiler's place, becomes the compiler. Gives an error only
/// if that fails.
pub fn stand_in_for_compiler() -> Result<()> {
    let Some(theirs) = std::env::var_os(WRAPPING) else { return Ok(()) };
    let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let name = flags::value(&words, "--crate-name");
    if name.is_some_and(|name| words.contains(&OsString::from_iter([MARK.as_ref(), &**name]))) {
        words.retain(|word| word != flags::INSTRUMENT);
    }
    if words.iter().any(|word| word == COUNTING) {
        counting::adjust(&mut words).context("cannot prepare the counting of lines")?;
    }
    let sanitizer = words
        .iter()
        .find_map(|word| Some(format!("-Zsanitizer={}", word.to_str()?.strip_prefix(SANITIZER)?)));
    let unstable = sanitizer.is_some().then_some(("RUSTC_BOOTSTRAP", "1"));
    let mut words = Some(theirs).filter(|theirs| !theirs.is_empty()).into_iter().chain(words);
    let program = words.next().unwrap_or_default();
    Err(sys::exec(Command::new(&program).args(words).args(sanitizer).envs(unstable)))
        .with_context(|| format!("cannot start {}", program.display()))
}
