//! A copy of a revision's files in a build folder.

use super::git::Revision;
use super::manifests;
use crate::base::{atomic, disk};
use crate::project::package::Project;
use anyhow::Result;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use toml_edit::{table, DocumentMut};
use walkdir::WalkDir;

/// A copy that no command has used for this long is removed.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// Such a copy. It is kept, so that the next command need not build it again.
pub struct Tree {
    root: PathBuf,
    pub folder: PathBuf,
}

impl Tree {
    /// The folder for copies in a build folder. Cargo looks for no workspace above one of this name.
    pub fn shelf(builds: &Path) -> Result<PathBuf> {
        let shelf = builds.join("target/package");
        disk::create_folder(&shelf)?;
        Ok(shelf.canonicalize()?)
    }

    /// That of a revision, among the copies in a build folder.
    pub fn of(revision: &Revision, builds: &Path) -> Result<Self> {
        Self::edited(revision, builds, None)
    }

    /// The same, or a second copy with this `edit` made to each manifest.
    pub fn edited(
        revision: &Revision,
        builds: &Path,
        edit: Option<fn(&mut DocumentMut)>,
    ) -> Result<Self> {
        let (shelf, root) = (Self::shelf(builds)?, revision.root());
        let _lock = disk::lock(&shelf);
        let folder = shelf.join(format!(
            "{}-{}",
            &revision.commit()[..12],
            &disk::fingerprint((root, edit.is_some()))[..6]
        ));
        if !folder.exists() {
            let (partial, tree) = (
                tempfile::tempdir_in(&shelf)?,
                Self { root: root.to_owned(), folder: folder.clone() },
            );
            for repository in &revision.repositories {
                repository.export(&partial.path().join(repository.root.strip_prefix(root)?))?;
            }
            take_locks(root, partial.path())?;
            manifests::relocate((partial.path(), &folder), root, &|it| {
                tree.counterpart(&it).unwrap_or(it)
            })?;
            edit.map_or(Ok(()), |edit| manifests::edit_all(partial.path(), |_, it| edit(it)))?;
            fs::rename(partial.path(), &folder)?;
        }
        let _ = File::open(&folder).and_then(|it| it.set_modified(SystemTime::now()));
        for entry in fs::read_dir(&shelf)?.flatten() {
            let age =
                entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            let _ = (age > Some(LIFETIME)).then(|| fs::remove_dir_all(entry.path()));
        }
        Ok(Self { root: root.to_owned(), folder })
    }

    /// Where a path of the checkout is in the copy.
    pub fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        Some(self.folder.join(path.strip_prefix(&self.root).ok()?))
    }

    /// Adds today's sources of a fuzz package, which then call the revision's crates. Gives their folder.
    pub fn adopt(&self, project: &Project) -> Result<PathBuf> {
        let beside = self.counterpart(&project.folder).filter(|_| project.folder != self.root);
        let name = format!("today-{}", disk::fingerprint(&project.folder));
        let folder = beside.map_or(self.folder.join(&name), |it| it.with_file_name(&name));
        let _lock = disk::lock(&self.folder);
        let _ = fs::remove_dir_all(&folder);
        let is_source = |path: &Path| {
            let is_output = path == project.target_dir || path.join("CACHEDIR.TAG").exists();
            path == project.folder
                || !(path.is_dir()
                    && (is_output || disk::is_hidden(path) || project.is_stored(path)))
        };
        let entries = WalkDir::new(&project.folder).follow_links(true).into_iter();
        for entry in entries.filter_entry(|it| is_source(it.path())).flatten() {
            let copy = folder.join(entry.path().strip_prefix(&project.folder)?);
            match entry.file_type().is_dir() {
                true => disk::create_folder(&copy)?,
                false => {
                    fs::copy(entry.path(), &copy)?;
                    // Cargo then takes an earlier build for fresh.
                    File::open(&copy)?.set_modified(entry.metadata()?.modified()?)?;
                }
            }
        }
        manifests::relocate((&folder, &folder), &project.folder, &|it| {
            self.counterpart(&it).unwrap_or(it)
        })?;
        let mut manifest = disk::read_toml(&folder.join("Cargo.toml"))?;
        manifest.entry("workspace").or_insert(table());
        atomic::replace_text(&folder.join("Cargo.toml"), &manifest.to_string()).map(|()| folder)
    }
}

/// A lock file that is not committed is the best guess at the versions that the revision had.
fn take_locks(root: &Path, copy: &Path) -> Result<()> {
    let entries =
        WalkDir::new(copy).into_iter().flatten().filter(|it| it.file_name() == "Cargo.toml");
    for lock in Vec::from_iter(entries.map(|it| it.path().with_extension("lock"))) {
        let todays = root.join(lock.strip_prefix(copy)?);
        if lock.symlink_metadata().is_err() && todays.is_file() {
            fs::copy(todays, lock)?;
        }
    }
    Ok(())
}
