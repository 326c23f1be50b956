//! How a target is built for AFL++, how `afl-fuzz` is started, and where it keeps things.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The stand-in for libFuzzer in the folder that bench/build-afl.sh fills.
pub const LIBRARY: &str = "libAflMain.a";

/// What cargo-afl passes to a stable compiler.
pub const RUSTFLAGS: [&str; 11] = [
    "-Cdebug-assertions",
    "-Coverflow-checks",
    "-Ccodegen-units=1",
    "-Copt-level=3",
    "-Ctarget-cpu=native",
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=3",
    "-Cllvm-args=-sanitizer-coverage-trace-pc-guard",
    "-Cllvm-args=-sanitizer-coverage-prune-blocks=0",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    "--cfg=fuzzing",
];

/// `afl-fuzz` refuses an empty corpus, so it gets the input that libFuzzer gives itself.
pub const FIRST_INPUT: &[u8] = b"\n";

/// Fuzzes `binary` from the files in `folder`'s `corpus/`, with `timeout` seconds for an input.
///
/// It gets no seed, because `-s` also stops it from preferring fast inputs.
pub fn command(installation: &Path, binary: &Path, folder: &Path, timeout: u32) -> Command {
    let mut command = Command::new(installation.join("afl-fuzz"));
    command.arg("-i").arg(folder.join("corpus")).arg("-o").arg(folder.join("afl"));
    command.args(["-c0", "-t", &(1000 * timeout).to_string(), "--"]).arg(binary);
    // The lane has chosen the core, and the machine's settings are the same for every engine.
    for name in ["AFL_NO_AFFINITY", "AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES"] {
        command.env(name, "1");
    }
    command.env("AFL_NO_UI", "1").env_remove("ASAN_OPTIONS");
    command
}

/// One of the things that `afl-fuzz` writes in a trial's folder, such as `queue` or `crashes`.
pub fn output(folder: &Path, name: &str) -> PathBuf {
    folder.join("afl/default").join(name)
}
