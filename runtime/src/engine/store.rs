//! Saves finds to the corpus folder.

use crate::events::Event;
use crate::sys::{files, shared};
use crate::{cage, sha1, Result};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The folder that finds go to, if any.
pub struct Store {
    /// Held open, since the target may change the working directory.
    folder: Option<(File, PathBuf)>,
    /// How many writes have failed, in any process.
    refusals: &'static AtomicU64,
}

impl Store {
    pub fn new(folder: Option<&Path>) -> Result<Self> {
        let open = |path: &Path| match File::open(path) {
            Ok(folder) => Ok((folder, path.to_owned())),
            Err(error) => {
                Err(format!("cannot open {}: {error}\nCheck its permissions.", path.display()))
            }
        };
        let refusals = &shared::words(1).map_err(cage::cannot_start)?[0];
        Ok(Self { folder: folder.map(open).transpose()?, refusals })
    }

    /// A disk that refuses is no reason to stop searching, so that is one warning.
    pub fn save(&self, input: &[u8]) {
        let Some((folder, path)) = &self.folder else { return };
        if let Err(error) = files::write(&files::path_of(folder).join(sha1::hex(input)), input) {
            if self.refusals.fetch_add(1, Relaxed) == 0 {
                let path = path.display();
                Event::Warning(&format!("cannot save to {path}: {error}; until that is mended, finds last only for this run")).send();
            }
        }
    }
}
