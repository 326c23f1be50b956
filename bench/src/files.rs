//! Listing, copying and hashing files.

use anyhow::{Context, Result};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub fn repository() -> &'static Path {
    let bench = Path::new(env!("CARGO_MANIFEST_DIR"));
    bench.parent().expect("bench/ lies inside the repository")
}

/// A folder's entries, in no order, leaving out hidden ones such as half-written inputs.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("listing {}", folder.display()))? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    Ok(paths)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("reading {}", path.display()))
}

/// Writes a file unless it holds `contents` already, so that cargo sees no change.
pub fn refresh(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, contents).with_context(|| format!("writing {}", path.display()))
}

/// Writes each input to a file of its own in `folder`.
pub fn write_inputs(folder: &Path, inputs: &[Vec<u8>]) -> Result<()> {
    inputs.iter().try_for_each(|input| refresh(&folder.join(digest(input)), input))
}

/// Makes `to` a folder of hard links to the files now in `from`.
pub fn snapshot(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir(to)?;
    for path in list(from)? {
        match fs::hard_link(&path, to.join(path.strip_prefix(from)?)) {
            // An engine deletes an input that it has shortened, and takes a moment to stop.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
