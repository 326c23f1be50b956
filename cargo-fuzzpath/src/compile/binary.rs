//! A file that cargo made, and what it was made from.

use crate::base::disk;
use crate::project::{Project, Target};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A target's binary, to read or to copy. Only `launch` starts one.
pub struct Binary(PathBuf);

impl Binary {
    /// Takes over the file that cargo made for a target.
    ///
    /// Projects that share a build folder overwrite each other's binaries of the same name. Such a
    /// one is moved, with the list of its sources, to a folder of its project's own.
    pub(super) fn take(target: Target, file: PathBuf) -> io::Result<Self> {
        if !target.has_namesake() {
            return Ok(Self(file));
        }
        let Project { package, folder, .. } = target.project;
        let own = file.with_file_name(format!("{package}-{}", disk::fingerprint(folder)));
        let moved = own.join(file.file_name().unwrap_or_default());
        fs::create_dir_all(&own)?;
        fs::copy(file.with_extension("d"), moved.with_extension("d"))?;
        // Renaming a link onto another link to the same file would do nothing.
        let _ = fs::remove_file(&moved);
        fs::rename(file, &moved)?;
        Ok(Self(moved))
    }

    /// Where it lies in the build folder.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path and text of each of its sources that is not from a registry.
    pub fn sources(&self) -> impl Iterator<Item = (PathBuf, String)> {
        // Cargo lists them there, as a makefile rule.
        let rule =
            fs::read_to_string(self.0.with_extension("d")).unwrap_or_default().replace("\\ ", "\0");
        let files = rule.split_whitespace().filter(|file| file.ends_with(".rs"));
        let files: Vec<PathBuf> = files.map(|file| file.replace('\0', " ").into()).collect();
        files.into_iter().filter_map(|file| fs::read_to_string(&file).ok().map(|text| (file, text)))
    }
}
