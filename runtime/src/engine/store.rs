//! Saves finds to the corpus folder.

use crate::events::Event;
use crate::sha1;
use crate::sys::files;
use std::path::PathBuf;

/// The folder that finds go to, if any.
pub struct Store {
    folder: Option<PathBuf>,
    has_warned: bool,
}

impl Store {
    pub fn new(folder: Option<PathBuf>) -> Self {
        // The target may change the working directory.
        let folder = folder.map(|folder| std::path::absolute(&folder).unwrap_or(folder));
        Self { folder, has_warned: false }
    }

    /// A disk that refuses is no reason to stop searching, so that is one warning.
    pub fn save(&mut self, input: &[u8]) {
        let Some(folder) = &self.folder else { return };
        if let Err(error) = files::write(&folder.join(sha1::hex(input)), input) {
            if !std::mem::replace(&mut self.has_warned, true) {
                let folder = folder.display();
                Event::Warning(&format!("cannot save to {folder}: {error}; until that is mended, finds last only for this run")).send();
            }
        }
    }
}
