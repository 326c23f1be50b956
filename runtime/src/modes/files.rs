//! Reads inputs from files and corpus folders.

use crate::base::sorted::sort_by;
use crate::base::{sha1, Result};
use crate::common::{history, texts};
use crate::sys::platform::file_identity;
use crate::sys::slot::MAX_INPUT;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Deep enough for any real corpus.
const MAX_DEPTH: usize = 16;

static STAND_INS: OnceLock<PathBuf> = OnceLock::new();

/// From now on, an input with this folder's extension is a text, whose bytes are in there.
pub fn use_stand_ins(folder: &Path) {
    let _ = STAND_INS.set(folder.into());
}

fn stand_ins_for(path: &Path) -> Option<&'static PathBuf> {
    STAND_INS
        .get()
        .filter(|folder| texts::has_extension(path, folder.extension().unwrap_or_default()))
}

/// Reads one input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = read_plain(path)?;
    let Some(folder) = stand_ins_for(path) else { return Ok(bytes) };
    read_plain(&folder.join(sha1::hex(&bytes))).map_err(|_| {
        format!("{} has changed since this command began\nRun it again.", path.display())
    })
}

fn read_plain(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| {
        format!("cannot read {}: {error}\nName a file that holds one input.", path.display())
    })?;
    if bytes.len() > MAX_INPUT {
        return Err(too_large(path) + "\nCut it down first.");
    }
    if history::is_damaged(&bytes) {
        return Err(format!("{} is a history that is cut short, or of a later release\nRestore the file, or update cargo-fuzzpath.", path.display()));
    }
    Ok(bytes)
}

fn too_large(path: &Path) -> String {
    format!("{} is over the limit of {} MiB for one input", path.display(), MAX_INPUT >> 20)
}

/// Whether not even a broken link is there.
pub fn is_gone(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

/// The input files in some folders.
#[derive(Default)]
pub struct Listing {
    /// Sizes and paths, smallest first, in an order that does not depend on the file system.
    pub files: Vec<(u64, PathBuf)>,
    /// Entries that are hidden, or are neither files nor folders.
    skipped: Vec<PathBuf>,
    /// Why each of the others cannot be run.
    missed: Vec<String>,
}

impl Listing {
    pub fn of(folders: &[PathBuf]) -> Self {
        let mut listing = Self::default();
        for folder in folders {
            listing.add(folder.clone(), false, &mut Vec::new());
        }
        sort_by(&mut listing.files, |a, b| (a.0, a.1.as_os_str()).cmp(&(b.0, b.1.as_os_str())));
        listing
    }

    /// `within` holds the folders that lead here, so that a link back to one is passed over.
    fn add(&mut self, path: PathBuf, is_hidden: bool, within: &mut Vec<(u64, u64)>) {
        match fs::metadata(&path) {
            Ok(about) if is_hidden && about.is_dir() => {}
            Ok(about) if about.is_dir() && within.contains(&file_identity(&about)) => {}
            Ok(about) if about.is_dir() && within.len() < MAX_DEPTH => {
                within.push(file_identity(&about));
                self.add_entries(path, within);
                within.pop();
            }
            Ok(about) if !is_hidden && about.is_file() && about.len() <= MAX_INPUT as u64 => {
                let bytes = stand_ins_for(&path).and_then(|_| read(&path).ok());
                self.files.push((bytes.map_or(about.len(), |it| it.len() as u64), path))
            }
            Ok(about) if is_hidden || !about.is_file() && !about.is_dir() => {
                self.skipped.push(path)
            }
            Ok(about) if about.is_dir() => {
                self.missed.push(format!("{} is over {MAX_DEPTH} folders deep", path.display()))
            }
            Ok(_) => self.missed.push(too_large(&path)),
            // A `cmin` beside this command may have removed it.
            Err(_) if is_hidden || is_gone(&path) => {}
            Err(error) => self.missed.push(format!("cannot read {}: {error}", path.display())),
        }
    }

    fn add_entries(&mut self, folder: PathBuf, within: &mut Vec<(u64, u64)>) {
        let entries =
            fs::read_dir(&folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
        let entries = entries.inspect_err(|error| {
            self.missed.push(format!("cannot read {}: {error}", folder.display()))
        });
        for entry in entries.unwrap_or_default() {
            let name = entry.file_name();
            let name = name.as_encoded_bytes();
            // Nobody means these as inputs, so they need no warning.
            if !name.starts_with(b".git") && name != b".keep" && name != b".DS_Store" {
                self.add(entry.path(), name.starts_with(b"."), within);
            }
        }
    }

    /// One warning for the entries that are no inputs.
    pub fn warning(&self) -> Option<String> {
        let (first, count) = (self.skipped.iter().min()?.display(), self.skipped.len());
        Some(format!(
            "skipped {count} of the corpus's entries (hidden, or not a file), such as {first}"
        ))
    }

    /// One error for the inputs that cannot be run, with the files that then could not be read.
    pub fn check(&self, unreadable: &[PathBuf]) -> Result<()> {
        let lately = unreadable
            .iter()
            .min()
            .map(|file| read(file).err().unwrap_or(format!("cannot read {}", file.display())));
        let Some(first) = self.missed.iter().min().or(lately.as_ref()) else { return Ok(()) };
        let (count, cause) =
            (self.missed.len() + unreadable.len(), first.lines().next().unwrap_or_default());
        Err(format!(
            "{count} of the stored inputs could not be run: {cause}\nMend it, or move it away."
        ))
    }
}
