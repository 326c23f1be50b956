//! Builds targets with coverage, linked to our runtime.

use crate::cli::{BuildOptions, Sanitizer};
use crate::project::Project;
use crate::settings::Settings;
use crate::toolchain::{self, Toolchain};
use crate::{exclusion, interrupt, runtime, std_locks};
use anyhow::{bail, Context, Result};
use cargo_metadata::Message;
use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Without this flag a crate has no coverage, whatever the others say.
pub const INSTRUMENT: &str = "-Cpasses=sancov-module";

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

/// Builds one target, or all, each as its settings say, and returns the binaries by name.
pub fn build(
    project: &Project,
    target: Option<&str>,
    options: &BuildOptions,
) -> Result<BTreeMap<String, PathBuf>> {
    let names = project.targets.iter().filter(|&name| target.is_none_or(|target| target == name));
    let mut groups: Vec<(Settings, Vec<&str>)> = Vec::new();
    for name in names {
        let settings = Settings::of(project, name)?.with_build(options);
        match groups.iter_mut().find(|(known, _)| known.builds_like(&settings)) {
            Some((_, names)) => names.push(name),
            None => groups.push((settings, vec![name])),
        }
    }
    let mut binaries = BTreeMap::new();
    for (settings, names) in &groups {
        // Asked for all, cargo passes over a target whose `required-features` are off.
        let is_all = target.is_none() && groups.len() == 1;
        binaries.extend(build_alike(project, if is_all { &[] } else { names }, options, settings)?);
    }
    Ok(binaries)
}

/// Builds these targets, or all if there are none, in one run of cargo.
fn build_alike(
    project: &Project,
    targets: &[&str],
    options: &BuildOptions,
    settings: &Settings,
) -> Result<BTreeMap<String, PathBuf>> {
    if settings.sanitizer == Some(Sanitizer::Memory) {
        bail!("the memory sanitizer is not supported: it needs `std` and the fuzzer itself rebuilt with it\nUse `-s address` for most memory errors. For reads of uninitialized memory, run the corpus this way: `cargo +nightly fuzz run -s memory TARGET -- -runs=0`.");
    }
    let sanitizer = settings.sanitizer_name();
    let toolchain = Toolchain::find(options.triple.as_deref())?;
    // A folder of its own for each kind of build, so that none undoes another's or cargo-fuzz's.
    let own_folder = sanitizer.map_or("fuzzpath".to_owned(), |name| format!("fuzzpath-{name}"));
    let mut target_dir =
        options.target_dir.clone().unwrap_or_else(|| project.target_dir.join(own_folder));
    target_dir.extend(options.counts_lines.then_some("coverage"));

    let mut cargo = Command::new(toolchain::cargo()?);
    cargo
        .args(["build", "--message-format=json-render-diagnostics", "--manifest-path"])
        .arg(project.manifest());
    // With an explicit platform, build scripts and macros do not get our flags.
    cargo.args(["--target", &toolchain.triple, "--target-dir"]).arg(&target_dir);
    cargo.args(targets.iter().flat_map(|name| ["--bin", name]));
    cargo.args(targets.is_empty().then_some("--bins"));
    add_options(&mut cargo, options);
    // Else small functions are copied into their callers' crates. The linker may then drop a whole
    // crate, and with it the record of the functions that never ran.
    cargo.envs(options.counts_lines.then_some(("CARGO_INCREMENTAL", "1")));
    if sanitizer.is_some() {
        // Sanitizers are unstable, and this lets a stable compiler use them.
        cargo.env("RUSTC_BOOTSTRAP", "1");
    }
    let mut flags = [toolchain.flags.clone(), rustflags(options, sanitizer)].concat();
    flags.extend(exclusion::arrange(&mut cargo, &settings.excluded_crates)?);
    if settings.sanitizer == Some(Sanitizer::Thread) {
        flags.extend(std_locks::flags(&toolchain, &target_dir)?);
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo
        .env("CUSTOM_LIBFUZZER_PATH", runtime::library(&toolchain, &target_dir)?)
        .env("CUSTOM_LIBFUZZER_STD_CXX", "none");

    let mut crates = Vec::new();
    let (mut binaries, status): (BTreeMap<String, PathBuf>, _) =
        interrupt::supervise(cargo.stdout(Stdio::piped()), |cargo| {
            let messages = cargo
                .stdout
                .take()
                .into_iter()
                .flat_map(|out| Message::parse_stream(BufReader::new(out)));
            let binary = |message| match message {
                Message::CompilerArtifact(built) => {
                    crates.push(built.target.name.replace('-', "_"));
                    Some((built.target.name, built.executable?.into()))
                }
                _ => None,
            };
            messages.map_while(Result::ok).filter_map(binary).collect()
        })?;
    if !status.success() {
        let what = match targets {
            [name] => format!("the target `{name}`"),
            _ => "the fuzz targets".to_owned(),
        };
        bail!("cannot build {what}\nFix the errors above, and run this command again.");
    }
    exclusion::check(&settings.excluded_crates, &crates);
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
}

fn rustflags(options: &BuildOptions, sanitizer: Option<&str>) -> Vec<String> {
    let compares = (!options.no_trace_compares).then_some(&"-sanitizer-coverage-trace-compares");
    let mut flags = vec![INSTRUMENT.to_owned()];
    flags.extend(LLVM_FLAGS.iter().chain(compares).map(|flag| format!("-Cllvm-args={flag}")));
    if options.counts_lines {
        flags = LINE_COUNTERS.iter().map(ToString::to_string).collect();
    }
    flags.extend(WRAPPED.iter().map(|function| format!("-Clink-arg=-Wl,--wrap={function}")));
    flags.push(format!("-Ccodegen-units={}", options.codegen_units.map_or(1, Into::into)));
    flags.extend(
        (!options.release || options.debug_assertions).then(|| "-Cdebug-assertions".to_owned()),
    );
    flags.extend((!options.no_cfg_fuzzing).then(|| "--cfg=fuzzing".to_owned()));
    if let Some(name) = sanitizer {
        // The stack of an allocation is found by its frame pointers.
        flags.extend([format!("-Zsanitizer={name}"), "-Cforce-frame-pointers=yes".to_owned()]);
        // The compiler would refuse a `std` that was built without this one.
        flags.extend((name == "thread").then(|| "-Cunsafe-allow-abi-mismatch=sanitizer".into()));
    }
    flags
}
