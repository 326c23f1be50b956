//! Lists the inputs in some folders, as the binary would.

use crate::base::text;
use crate::base::units::MAX_INPUT;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The entries at or below some paths, but for hidden ones.
#[derive(Default)]
pub struct Inputs {
    pub files: Vec<PathBuf>,
    /// Those that the binary cannot run.
    pub unreadable: Vec<PathBuf>,
}

impl Inputs {
    /// Follows links, and passes over one that leads back to a folder above it.
    pub fn at<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let mut all = Self::default();
        for path in paths {
            let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|it| it.depth() == 0 || !is_hidden(it.path())) {
                match entry {
                    Ok(entry) if entry.file_type().is_dir() => {}
                    Ok(entry) if is_input(entry.path()) => all.files.push(entry.into_path()),
                    Ok(entry) => all.unreadable.push(entry.into_path()),
                    Err(error) if error.loop_ancestor().is_some() => {}
                    Err(error) => {
                        let path = error.path().filter(|it| !is_hidden(it));
                        all.unreadable.extend(path.map(Into::into))
                    }
                }
            }
        }
        all
    }

    /// If any are unreadable, words that say that they were left out of `whole`.
    pub fn left_out_of(&self, whole: &str) -> Option<String> {
        Some(format!(
            "left {} out of {whole} (unreadable, over {} MiB, or not a file), such as {}",
            self.unreadable.len(),
            MAX_INPUT >> 20,
            text::path(self.unreadable.first()?)
        ))
    }
}

/// The inputs at the top of a folder, if it is there.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Inputs::at(Some(&folder.to_owned()).filter(|it| it.is_dir())).files;
    files.retain(|file| file.parent() == Some(folder));
    files
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_input(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| about.is_file() && about.len() <= MAX_INPUT)
        && File::open(path).and_then(|mut file| file.read(&mut [0])).is_ok()
}
