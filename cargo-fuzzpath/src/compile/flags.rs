//! What cargo and the compiler are told, each with its reason.

use super::options::{BuildOptions, Purpose};
use std::process::Command;

/// Without this flag a crate has no coverage, whatever the others say.
pub const INSTRUMENT: &str = "-Cpasses=sancov-module";

/// Makes the guard and compare callbacks fire only on demand, so most runs pay for counters alone.
pub const GATE: &str = "-sanitizer-coverage-gated-trace-callbacks";

const LLVM_FLAGS: &[&str] = &[
    "-sanitizer-coverage-level=3",
    "-sanitizer-coverage-inline-8bit-counters",
    // Tells which function a counter is in.
    "-sanitizer-coverage-pc-table",
    "-sanitizer-coverage-trace-pc-guard",
    GATE,
    // Short comparisons of strings would be inlined after instrumentation, where no hook sees them.
    "-max-loads-per-memcmp=0",
    "-max-loads-per-memcmp-opt-size=0",
    // Two panics would share one call, and their stacks could not be told apart.
    "-enable-tail-merge=false",
    "-simplifycfg-merge-compatible-invokes=false",
];

/// These take the place of all the above for `coverage`.
const LINE_COUNTERS: &[&str] = &[
    "-Cinstrument-coverage",
    // Lets the counters be mapped from their file, which all forks then share.
    "-Cllvm-args=-runtime-counter-relocation",
];

/// The runtime defines a `__wrap_` function for each of these.
const WRAPPED: &[&str] = &[
    "bcmp",
    "memcmp",
    "memmem",
    "strcmp",
    "strncmp",
    "strcasecmp",
    "strncasecmp",
    "strstr",
    "strcasestr",
    "malloc",
    "calloc",
    "realloc",
    "posix_memalign",
    "pthread_create",
    "write",
    "getrandom",
    "close",
    "fclose",
    "mkdir",
    "rename",
    "rmdir",
    "unlink",
    "unlinkat",
    "_Unwind_GetIP",
    "_Unwind_Backtrace",
    "_Unwind_RaiseException",
];

/// And for each of these, after the compiler's prefix.
const ALLOCATOR: [&str; 4] =
    ["12___rust_alloc", "14___rust_dealloc", "14___rust_realloc", "19___rust_alloc_zeroed"];

/// What a shared library with coverage looks for in the binary, also if it is opened later.
const EXPORTED: [&str; 4] = ["__sanitizer_cov_*", "__sancov_*", "__wrap_*", "__asan_*"];

/// LTO would drop the instrumentation, reports need lines and whole function names, and the runtime
/// is built to unwind.
const PROFILE: &[&str] =
    &["lto=false", "strip=false", "debug=1", "split-debuginfo=\"off\"", "panic=\"unwind\""];

/// Gives cargo the profile and the user's own options.
pub fn add_options(cargo: &mut Command, options: &BuildOptions) {
    let profile = if options.dev { "dev" } else { "release" };
    cargo.args(["--profile", profile]);
    for setting in PROFILE {
        cargo.arg("--config").arg(format!("profile.{profile}.{setting}"));
    }
    cargo.args(options.features.lists.iter().flat_map(|list| ["--features", list]));
    cargo.args(options.unstable.iter().flat_map(|flag| ["-Z", flag]));
    cargo.args(options.features.all_features.then_some("--all-features"));
    cargo.args(options.features.no_default_features.then_some("--no-default-features"));
    cargo.args(options.verbose.then_some("--verbose"));
}

/// The flags that tie the runtime in.
pub fn for_linker(compiler_prefix: &str) -> Vec<String> {
    let allocator = ALLOCATOR.map(|name| format!("{compiler_prefix}{name}"));
    let wrapped = WRAPPED.iter().copied().chain(allocator.iter().map(String::as_str));
    let wraps = wrapped.map(|name| format!("--wrap={name}"));
    let exports = EXPORTED.map(|names| format!("--export-dynamic-symbol={names}"));
    wraps.chain(exports).map(|flag| format!("-Clink-arg=-Wl,{flag}")).collect()
}

/// The flags for every crate of a target.
pub fn rustflags(options: &BuildOptions, sanitizer: Option<&str>, purpose: Purpose) -> Vec<String> {
    let compares = (!options.no_trace_compares).then_some(&"-sanitizer-coverage-trace-compares");
    let mut flags = vec![INSTRUMENT.to_owned()];
    flags.extend(LLVM_FLAGS.iter().chain(compares).map(|flag| format!("-Cllvm-args={flag}")));
    if purpose == Purpose::CountLines {
        flags = LINE_COUNTERS.iter().map(ToString::to_string).collect();
    }
    flags.push(format!("-Ccodegen-units={}", options.codegen_units.map_or(1, Into::into)));
    flags.extend(
        (!options.release || options.debug_assertions).then(|| "-Cdebug-assertions".to_owned()),
    );
    if !options.no_cfg_fuzzing {
        // Code that `cfg` leaves out makes other code unused, and the user may deny warnings.
        flags.extend(["--cfg=fuzzing", "--cap-lints=warn"].map(String::from));
    }
    // The stack of an allocation is found by its frame pointers.
    flags.extend(sanitizer.map(|_| "-Cforce-frame-pointers=yes".to_owned()));
    flags
}

/// The word after a flag on a compiler's command line.
pub fn value<'a>(words: &'a [std::ffi::OsString], flag: &str) -> Option<&'a std::ffi::OsString> {
    words.iter().skip_while(|&word| word != flag).nth(1)
}
