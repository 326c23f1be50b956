//! Reads inputs from files and corpus folders.

use crate::base::sorted::sort_by;
use crate::base::Result;
use crate::sys::platform::file_identity;
use crate::sys::slot::MAX_INPUT;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Deep enough for any real corpus.
const MAX_DEPTH: usize = 16;

/// Reads one input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| {
        format!("cannot read {}: {error}\nName a file that holds one input.", path.display())
    })?;
    if bytes.len() > MAX_INPUT {
        return Err(format!(
            "{} is over the limit of {} MiB for one input\nCut it down first.",
            path.display(),
            MAX_INPUT >> 20
        ));
    }
    Ok(bytes)
}

/// The input files in some folders.
#[derive(Default)]
pub struct Listing {
    /// Sizes and paths, smallest first, in an order that does not depend on the file system.
    pub files: Vec<(u64, PathBuf)>,
    /// Entries that are hidden, unreadable, too large, or not plain files.
    skipped: Vec<PathBuf>,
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
                self.files.push((about.len(), path))
            }
            _ => self.skipped.push(path),
        }
    }

    fn add_entries(&mut self, folder: PathBuf, within: &mut Vec<(u64, u64)>) {
        let Ok(entries) = fs::read_dir(&folder) else { return self.skipped.push(folder) };
        for entry in entries.flatten() {
            let name = entry.file_name();
            let name = name.as_encoded_bytes();
            // Nobody means these as inputs, so they need no warning.
            if !name.starts_with(b".git") && name != b".keep" && name != b".DS_Store" {
                self.add(entry.path(), name.starts_with(b"."), within);
            }
        }
    }

    /// One warning for all that was skipped, with the files that then could not be read.
    pub fn warning(&self, unreadable: &[PathBuf]) -> Option<String> {
        let first = self.skipped.iter().chain(unreadable).min()?;
        Some(format!(
            "skipped {} of the corpus's entries (hidden, unreadable, over {} MiB, or not a file), such as {}",
            self.skipped.len() + unreadable.len(),
            MAX_INPUT >> 20,
            first.display()
        ))
    }
}
