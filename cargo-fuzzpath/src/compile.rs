//! Builds targets with coverage, linked to our runtime.

use crate::cli::BuildOptions;
use crate::project::Project;
use crate::toolchain::{self, Toolchain};
use crate::{interrupt, runtime};
use anyhow::{bail, Context, Result};
use cargo_metadata::Message;
use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Makes the guard and compare callbacks fire only on demand, so most runs pay for counters alone.
pub const GATE: &str = "-sanitizer-coverage-gated-trace-callbacks";

const LLVM_FLAGS: &[&str] = &[
    "-sanitizer-coverage-level=3",
    "-sanitizer-coverage-inline-8bit-counters",
    "-sanitizer-coverage-trace-pc-guard",
    GATE,
    // Folded branches would hide the steps of `a && b`.
    "-simplifycfg-branch-fold-threshold=0",
    // Short comparisons of strings would be inlined after instrumentation, where no hook sees them.
    "-max-loads-per-memcmp=0",
    "-max-loads-per-memcmp-opt-size=0",
];

/// The runtime defines a `__wrap_` function for each of these.
const WRAPPED: &[&str] = &[
    "bcmp",
    "memcmp",
    "malloc",
    "calloc",
    "realloc",
    "posix_memalign",
    "pthread_create",
    "write",
    "getrandom",
    "_Unwind_GetIP",
];

/// LTO would drop the instrumentation, reports need lines and whole function names, and the runtime
/// is built to unwind.
const PROFILE: &[&str] =
    &["lto=false", "strip=false", "debug=1", "split-debuginfo=\"off\"", "panic=\"unwind\""];

/// Builds one target, or all, and returns the binaries by name.
pub fn build(
    project: &Project,
    target: Option<&str>,
    options: &BuildOptions,
) -> Result<BTreeMap<String, PathBuf>> {
    let toolchain = Toolchain::find(options.triple.as_deref())?;
    // A folder of its own for each kind of build, so that none undoes another's or cargo-fuzz's.
    let own_folder =
        options.sanitizer.name().map_or("fuzzpath".to_owned(), |name| format!("fuzzpath-{name}"));
    let target_dir =
        options.target_dir.clone().unwrap_or_else(|| project.target_dir.join(own_folder));

    let mut cargo = Command::new(toolchain::cargo()?);
    cargo
        .args(["build", "--message-format=json-render-diagnostics", "--manifest-path"])
        .arg(project.manifest());
    // With an explicit platform, build scripts and macros do not get our flags.
    cargo.args(["--target", &toolchain.triple, "--target-dir"]).arg(&target_dir);
    match target {
        Some(name) => cargo.args(["--bin", name]),
        None => cargo.arg("--bins"),
    };
    add_options(&mut cargo, options);
    cargo.env(
        "CARGO_ENCODED_RUSTFLAGS",
        [toolchain.flags.clone(), rustflags(options)].concat().join("\x1f"),
    );
    cargo
        .env("CUSTOM_LIBFUZZER_PATH", runtime::library(&toolchain, &target_dir)?)
        .env("CUSTOM_LIBFUZZER_STD_CXX", "none");

    let (mut binaries, status): (BTreeMap<String, PathBuf>, _) =
        interrupt::supervise(cargo.stdout(Stdio::piped()), |cargo| {
            let messages = cargo
                .stdout
                .take()
                .into_iter()
                .flat_map(|out| Message::parse_stream(BufReader::new(out)));
            let binary = |message| match message {
                Message::CompilerArtifact(built) => {
                    Some((built.target.name, built.executable?.into()))
                }
                _ => None,
            };
            messages.map_while(Result::ok).filter_map(binary).collect()
        })?;
    if !status.success() {
        let what =
            target.map_or("the fuzz targets".to_owned(), |name| format!("the target `{name}`"));
        bail!("cannot build {what}\nFix the errors above, and run this command again.");
    }
    for (name, binary) in binaries.iter_mut().filter(|(name, _)| project.label(name) != **name) {
        *binary = keep_apart(project, binary).with_context(|| {
            format!("cannot move the binary of `{name}`\nCheck the free space in the build folder.")
        })?;
    }
    Ok(binaries)
}

/// Projects that share a build folder overwrite each other's binaries of the same name. This moves
/// one, and the list of its sources, to a folder of its project's own.
fn keep_apart(project: &Project, binary: &Path) -> std::io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    project.folder.hash(&mut hasher);
    let folder = binary.with_file_name(format!("{}-{:016x}", project.package, hasher.finish()));
    let moved = folder.join(binary.file_name().unwrap_or_default());
    fs::create_dir_all(&folder)?;
    fs::copy(binary.with_extension("d"), moved.with_extension("d"))?;
    // Renaming a link onto another link to the same file would do nothing.
    let _ = fs::remove_file(&moved);
    fs::rename(binary, &moved)?;
    Ok(moved)
}

/// Builds one target, and returns its binary.
pub fn build_one(project: &Project, target: &str, options: &BuildOptions) -> Result<PathBuf> {
    build(project, Some(target), options)?
        .remove(target)
        .context("cargo built no binary\nRun with -v to see what it did.")
}

fn add_options(cargo: &mut Command, options: &BuildOptions) {
    let profile = if options.dev { "dev" } else { "release" };
    cargo.args(["--profile", profile]);
    for setting in PROFILE {
        cargo.arg("--config").arg(format!("profile.{profile}.{setting}"));
    }
    cargo.args(options.features.iter().flat_map(|list| ["--features", list]));
    cargo.args(options.unstable.iter().flat_map(|flag| ["-Z", flag]));
    cargo.args(options.all_features.then_some("--all-features"));
    cargo.args(options.no_default_features.then_some("--no-default-features"));
    cargo.args(options.verbose.then_some("--verbose"));
    if options.sanitizer.name().is_some() {
        // Sanitizers are unstable, and this lets a stable compiler use them.
        cargo.env("RUSTC_BOOTSTRAP", "1");
    }
}

fn rustflags(options: &BuildOptions) -> Vec<String> {
    let compares = (!options.no_trace_compares).then_some(&"-sanitizer-coverage-trace-compares");
    let mut flags = vec!["-Cpasses=sancov-module".to_owned()];
    flags.extend(LLVM_FLAGS.iter().chain(compares).map(|flag| format!("-Cllvm-args={flag}")));
    flags.extend(WRAPPED.iter().map(|function| format!("-Clink-arg=-Wl,--wrap={function}")));
    flags.push(format!("-Ccodegen-units={}", options.codegen_units.map_or(1, Into::into)));
    flags.extend(
        (!options.release || options.debug_assertions).then(|| "-Cdebug-assertions".to_owned()),
    );
    flags.extend((!options.no_cfg_fuzzing).then(|| "--cfg=fuzzing".to_owned()));
    flags.extend(options.sanitizer.name().map(|name| format!("-Zsanitizer={name}")));
    flags
}
