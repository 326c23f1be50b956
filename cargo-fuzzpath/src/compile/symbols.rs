//! The names of symbols in the toolchain's `std`, which change with every release.

use super::toolchain::Toolchain;
use anyhow::{Context, Result};
use std::fs;
use std::io::Read;

/// An archive starts with the names of its symbols, which take far less than this.
const NAMES_BYTES: u64 = 1 << 20;

/// The names, each with a zero after it, among other bytes.
pub fn in_std(toolchain: &Toolchain) -> Result<String> {
    let read = || -> Result<String> {
        let is_std = |name: &str| name.starts_with("libstd-") && name.ends_with(".rlib");
        let mut entries = fs::read_dir(toolchain.libraries()?)?.flatten();
        let archive = entries.find(|entry| is_std(&entry.file_name().to_string_lossy()));
        let (file, mut start) =
            (fs::File::open(archive.context("it has no archive")?.path())?, Vec::new());
        file.take(NAMES_BYTES).read_to_end(&mut start)?;
        Ok(String::from_utf8_lossy(&start).into_owned())
    };
    read().context("cannot read this toolchain's `std`")
}

/// How the names start of the functions that the compiler supplies, such as the global allocator's.
pub fn compiler_prefix(toolchain: &Toolchain) -> Result<String> {
    let names = in_std(toolchain)?;
    let prefix = names.split('\0').find_map(|name| name.strip_suffix("11___rdl_alloc"));
    let prefix = prefix.and_then(|prefix| prefix.rfind("_RNv").map(|at| &prefix[at..]));
    prefix.map(String::from).context("this compiler names its allocator in a way that cargo-fuzzpath does not know\nUpdate cargo-fuzzpath, or pick an earlier toolchain.")
}
