//! Builds the runtime from the sources that this binary carries, once for each compiler.

use super::toolchain::Toolchain;
use super::{flags, folders, symbols};
use crate::base::{interrupt, log, text};
use anyhow::{bail, Context, Result};
use include_dir::{include_dir, Dir, DirEntry};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Stdio;

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/embedded/runtime");

const LIBRARY: &str = "libfuzzpath_runtime.a";
/// The file beside it that holds [`symbols::compiler_prefix`].
const PREFIX: &str = "prefix";

/// No LTO: without it the library shares the target's `std`, and so its panic hook. No debug
/// information: that is how reports tell our frames from the user's.
const FLAGS: &[&str] = &[
    "--crate-name=fuzzpath_runtime",
    "--crate-type=staticlib",
    "--edition=2021",
    "--cap-lints=allow",
    "-Copt-level=3",
    "-Ccodegen-units=4",
    // What is hot is marked for inlining, and optimizing across the units would take a third longer.
    "-Clto=off",
    // It is only ever part of an executable, where a thread's variables are quicker to reach.
    "-Crelocation-model=pie",
    "-Cmetadata=fuzzpath-runtime",
];

/// The path of the static library. If the user has no cache folder, it goes in `fallback`.
pub fn library(toolchain: &Toolchain, fallback: &Path) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (&toolchain.version, toolchain.platform.triple(), FLAGS).hash(&mut hasher);
    hash_sources(&SOURCES, &mut hasher);
    let name = format!("runtime-{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish());

    let is_usable =
        |folder: &PathBuf| folder.join(LIBRARY).exists() || fs::create_dir_all(folder).is_ok();
    let folder = cache_folder()
        .map(|cache| cache.join(&name))
        .filter(is_usable)
        .unwrap_or_else(|| fallback.join(&name));
    let library = std::path::absolute(folder.join(LIBRARY))?;
    if !library.exists() {
        let prefix = symbols::compiler_prefix(toolchain)?;
        build(toolchain, &folder, &prefix)
            .with_context(|| format!("cannot build the runtime in {}", text::path(&folder)))?;
    }
    Ok(library)
}

/// The prefix of the compiler's own symbols that a library was built for.
pub fn compiler_prefix(library: &Path) -> Result<String> {
    let file = library.with_file_name(PREFIX);
    fs::read_to_string(&file).with_context(|| {
        format!("cannot read {}\nDelete its folder, and run this command again.", text::path(&file))
    })
}

fn cache_folder() -> Option<PathBuf> {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    variable("FUZZPATH_CACHE_DIR").or_else(|| Some(shared()?.join("cargo-fuzzpath")))
}

fn hash_sources(folder: &Dir, hasher: &mut DefaultHasher) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(folder) => hash_sources(folder, hasher),
            DirEntry::File(file) => (file.path(), file.contents()).hash(hasher),
        }
    }
}

fn build(toolchain: &Toolchain, folder: &Path, prefix: &str) -> Result<()> {
    fs::create_dir_all(folder)?;
    let _lock = folders::lock(folder, "lock");
    if folder.join(LIBRARY).exists() {
        return Ok(());
    }
    check_gate(toolchain)?;
    log::note(format_args!(
        "{:>12} the fuzzpath runtime (once for each compiler)",
        console::style("Compiling").green().bold().for_stderr()
    ));
    let work = tempfile::tempdir_in(folder)?;
    SOURCES.extract(work.path())?;
    let mut remap = std::ffi::OsString::from("--remap-path-prefix=");
    remap.extend([work.path().as_os_str(), "=fuzzpath-runtime".as_ref()]);
    fs::write(folder.join(PREFIX), prefix)?;
    let mut rustc = toolchain.rustc();
    rustc
        .env("FUZZPATH_COMPILER_PREFIX", prefix)
        .args(FLAGS)
        .args(["--target", toolchain.platform.triple()])
        .arg(remap)
        .arg("--out-dir")
        .arg(work.path())
        .arg(work.path().join("lib.rs"));
    if !interrupt::supervise(&mut rustc, |_| ())?.1.success() {
        bail!(
            "rustc failed\nThe runtime needs Rust {} or later; run `rustup update`.",
            env!("CARGO_PKG_RUST_VERSION")
        );
    }
    Ok(fs::rename(work.path().join(LIBRARY), folder.join(LIBRARY))?)
}

/// An LLVM that lacks an option refuses to start.
fn check_gate(toolchain: &Toolchain) -> Result<()> {
    let mut probe = toolchain.rustc();
    probe
        .arg(format!("-Cllvm-args={}", flags::GATE))
        .args(["--print=cfg", "-"])
        .stdin(Stdio::null());
    if !probe.output()?.status.success() {
        bail!("this compiler's LLVM cannot gate coverage callbacks\nRun `rustup update`, or pick a newer toolchain.");
    }
    Ok(())
}
