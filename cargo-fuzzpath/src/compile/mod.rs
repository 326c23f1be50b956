//! Builds targets with coverage, linked to our runtime.

pub mod exclusion;
mod flags;
mod linkage;
mod runtime;
mod std_locks;
pub mod toolchain;
mod vendored;

use crate::base::{disk, interrupt, log};
use crate::cli::{BuildOptions, Sanitizer};
use crate::project::{follow, Project};
use crate::settings::Settings;
use crate::sources::placeholder;
use anyhow::{bail, ensure, Context, Result};
use cargo_metadata::{BuildScript, Message};
use std::collections::BTreeMap;
use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use toolchain::Toolchain;

/// Builds one target, or all, each as its settings say, and returns the binaries by name.
pub fn build(
    project: &Project,
    target: Option<&str>,
    options: &BuildOptions,
) -> Result<BTreeMap<String, PathBuf>> {
    let names = project.targets.iter().filter(|&name| target.is_none_or(|target| target == name));
    linkage::check_dependencies(project)?;
    let notes = options.target_dir.clone().unwrap_or_else(|| project.target_dir.join("fuzzpath"));
    if let Err(error) = follow::refresh(&project.folder, Some(&notes)) {
        log::warning(&format!("the build may differ from the crate's own: {error:#}"));
    }
    let mut groups: Vec<(Settings, Vec<&str>)> = Vec::new();
    for name in names {
        let settings = Settings::of(project, name)?.with_build(options);
        let is_alike = |(known, names): &&mut (Settings, Vec<&str>)| {
            known.builds_like(&settings)
                && project.required_features(names[0]) == project.required_features(name)
        };
        match groups.iter_mut().find(is_alike) {
            Some((_, names)) => names.push(name),
            None => groups.push((settings, vec![name])),
        }
    }
    let mut binaries = BTreeMap::new();
    for (settings, names) in &groups {
        binaries.extend(build_alike(project, names, options, settings)?);
    }
    binaries.keys().for_each(|name| placeholder::warn(project, name));
    Ok(binaries)
}

/// Builds these targets in one run of cargo.
fn build_alike(
    project: &Project,
    targets: &[&str],
    options: &BuildOptions,
    settings: &Settings,
) -> Result<BTreeMap<String, PathBuf>> {
    if settings.sanitizer == Some(Sanitizer::Memory) {
        bail!("the memory sanitizer is not supported: it needs `std` and the fuzzer itself rebuilt with it\nUse `-s address` for most memory errors. For reads of uninitialized memory, run the corpus this way: `cargo +nightly fuzz run -s memory TARGET -- -runs=0`.");
    }
    let (sanitizer, foreign) = (settings.sanitizer_name(), options.foreign.rustflags()?);
    let toolchain = Toolchain::find(options.triple.as_deref())?;
    // A folder of its own for each kind of build, so that none undoes another's or cargo-fuzz's.
    let own_folder = sanitizer.map_or("fuzzpath".to_owned(), |name| format!("fuzzpath-{name}"));
    let mut target_dir =
        options.target_dir.clone().unwrap_or_else(|| project.target_dir.join(own_folder));
    target_dir.extend(options.counts_lines.then_some("coverage"));

    let mut cargo = Command::new(toolchain::cargo()?);
    cargo
        .arg(if options.only_checks { "check" } else { "build" })
        .args(["--message-format=json-render-diagnostics", "--manifest-path"])
        .arg(project.manifest());
    // With an explicit platform, build scripts and macros do not get our flags.
    cargo.args(["--target", &toolchain.triple, "--target-dir"]).arg(&target_dir);
    cargo.args(targets.iter().flat_map(|name| ["--bin", name]));
    cargo.args(project.required_features(targets[0]).iter().flat_map(|one| ["--features", one]));
    cargo.args(vendored::complete(project, &target_dir)?.iter().flat_map(|one| ["--config", one]));
    flags::add_options(&mut cargo, options);
    // Else small functions are copied into their callers' crates. The linker may then drop a whole
    // crate, and with it the record of the functions that never ran.
    cargo.envs(options.counts_lines.then_some(("CARGO_INCREMENTAL", "1")));
    if sanitizer.is_some() {
        // Sanitizers are unstable, and this lets a stable compiler use them.
        cargo.env("RUSTC_BOOTSTRAP", "1");
    }
    let mut flags =
        [toolchain.flags.clone(), flags::rustflags(options, sanitizer), foreign].concat();
    flags.extend(exclusion::arrange(&mut cargo, &settings.excluded_crates)?);
    if settings.sanitizer == Some(Sanitizer::Thread) {
        flags.extend(std_locks::flags(&toolchain, &target_dir)?);
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    let runtime = runtime::library(&toolchain, &target_dir)?;
    cargo.env("CUSTOM_LIBFUZZER_PATH", &runtime).env("CUSTOM_LIBFUZZER_STD_CXX", "none");

    let mut built = run_cargo(&mut cargo)?;
    let is_astray = |script: &&BuildScript| !linkage::links(script, &runtime);
    if let Some(script) = built.fuzzer_script.as_ref().filter(is_astray) {
        linkage::forget(script);
        built = run_cargo(&mut cargo)?;
        ensure!(built.fuzzer_script.as_ref().filter(is_astray).is_none(), linkage::refusal());
    }
    let Built { mut binaries, crates, is_success, .. } = built;
    if !is_success {
        let what = match targets {
            [name] => format!("the target `{name}`"),
            _ => "the fuzz targets".to_owned(),
        };
        bail!("cannot build {what}\nFix the errors above, and run this command again.");
    }
    exclusion::check(&settings.excluded_crates, &crates);
    for (name, binary) in binaries.iter_mut().filter(|(name, _)| project.is_shared(name)) {
        *binary = keep_apart(project, binary).with_context(|| {
            format!("cannot move the binary of `{name}`\nCheck the free space in the build folder.")
        })?;
    }
    Ok(binaries)
}

/// What one run of cargo reported.
#[derive(Default)]
struct Built {
    binaries: BTreeMap<String, PathBuf>,
    crates: Vec<String>,
    /// What the build script of libfuzzer-sys ordered.
    fuzzer_script: Option<BuildScript>,
    is_success: bool,
}

fn run_cargo(cargo: &mut Command) -> Result<Built> {
    let (built, status) = interrupt::supervise(cargo.stdout(Stdio::piped()), |cargo| {
        let (output, mut built) = (cargo.stdout.take().into_iter(), Built::default());
        let messages = output.flat_map(|out| Message::parse_stream(BufReader::new(out)));
        for message in messages.map_while(Result::ok) {
            match message {
                Message::CompilerArtifact(one) => {
                    built.crates.push(one.target.name.replace('-', "_"));
                    built
                        .binaries
                        .extend(one.executable.map(|file| (one.target.name, file.into())));
                }
                Message::BuildScriptExecuted(script) if linkage::is_its_script(&script) => {
                    built.fuzzer_script = Some(script)
                }
                _ => {}
            }
        }
        built
    })?;
    Ok(Built { is_success: status.success(), ..built })
}

/// Projects that share a build folder overwrite each other's binaries of the same name. This moves
/// one, and the list of its sources, to a folder of its project's own.
fn keep_apart(project: &Project, binary: &Path) -> std::io::Result<PathBuf> {
    let folder = binary.with_file_name(format!(
        "{}-{}",
        project.package,
        disk::fingerprint(&project.folder)
    ));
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
