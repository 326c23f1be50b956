//! Saves finds to the corpus folder.

use super::runner::Find;
use crate::events::Event;
use crate::sys::files;
use crate::{sha1, Result};
use std::fs::File;
use std::path::{Path, PathBuf};

/// The folder that finds go to, if any.
pub struct Store {
    /// Held open, since the target may change the working directory.
    folder: Option<(File, PathBuf)>,
    has_warned: bool,
    /// How many finds were worth saving.
    pub saved: usize,
}

impl Store {
    pub fn new(folder: Option<&Path>) -> Result<Self> {
        let open = |path: &Path| match File::open(path) {
            Ok(folder) => Ok((folder, path.to_owned())),
            Err(error) => {
                Err(format!("cannot open {}: {error}\nCheck its permissions.", path.display()))
            }
        };
        Ok(Self { folder: folder.map(open).transpose()?, has_warned: false, saved: 0 })
    }

    /// Saves a find, unless the target rejected it. A disk that refuses is no reason to stop
    /// searching, so that is one warning.
    pub fn save(&mut self, find: &Find) {
        self.saved += usize::from(find.is_accepted);
        let Some((folder, path)) = self.folder.as_ref().filter(|_| find.is_accepted) else {
            return;
        };
        if let Err(error) =
            files::write(&files::path_of(folder).join(sha1::hex(&find.input)), &find.input)
        {
            if !std::mem::replace(&mut self.has_warned, true) {
                let path = path.display();
                Event::Warning(&format!("cannot save to {path}: {error}; until that is mended, finds last only for this run")).send();
            }
        }
    }
}
