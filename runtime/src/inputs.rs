//! Reads inputs from files and corpus folders.

use crate::sys::slot::MAX_INPUT;
use crate::Result;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Deep enough for any real corpus, and an end to loops of links.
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
    /// Entries that are unreadable, too large, or not plain files.
    skipped: Vec<PathBuf>,
}

impl Listing {
    pub fn of(folders: &[PathBuf]) -> Self {
        let mut listing = Self::default();
        for folder in folders {
            listing.add_folder(folder, 0);
        }
        listing.files.sort_unstable_by(|a, b| (a.0, a.1.as_os_str()).cmp(&(b.0, b.1.as_os_str())));
        listing
    }

    fn add_folder(&mut self, folder: &Path, depth: usize) {
        let Some(entries) = fs::read_dir(folder).ok().filter(|_| depth < MAX_DEPTH) else {
            return self.skipped.push(folder.to_owned());
        };
        for entry in entries.flatten() {
            let path = entry.path();
            match fs::metadata(&path) {
                // Such as `.git` and `.gitkeep`.
                _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
                Ok(about) if about.is_dir() => self.add_folder(&path, depth + 1),
                Ok(about) if about.is_file() && about.len() <= MAX_INPUT as u64 => {
                    self.files.push((about.len(), path))
                }
                _ => self.skipped.push(path),
            }
        }
    }

    /// One warning for all that was skipped, with the files that then could not be read.
    pub fn warning(&self, unreadable: &[PathBuf]) -> Option<String> {
        let first = self.skipped.iter().chain(unreadable).min()?;
        Some(format!(
            "skipped {} of the corpus's entries (unreadable, over {} MiB, or not a file), such as {}",
            self.skipped.len() + unreadable.len(),
            MAX_INPUT >> 20,
            first.display()
        ))
    }
}
