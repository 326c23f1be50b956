//! Reads and writes files. No write can be torn by a kill.

use crate::output::text;
use anyhow::{Context, Result};
use rustix::fs::{linkat, memfd_create, openat, AtFlags, MemfdFlags, Mode, OFlags, CWD};
use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use toml_edit::DocumentMut;

/// Reads a manifest or a lock file.
pub fn read_toml(file: &Path) -> Result<DocumentMut> {
    let parsed = || anyhow::Ok(fs::read_to_string(file)?.parse()?);
    parsed().with_context(|| format!("cannot read {}", text::path(file)))
}

/// Whether both exist, and the first is the second or lies in it once links are followed.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let real = path.canonicalize().ok().zip(folder.canonicalize().ok());
    real.is_some_and(|(path, folder)| path.starts_with(folder))
}

/// A part for a cached file's name, which changes with what the file was made from.
pub fn fingerprint(origin: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(origin))
}

/// Creates a folder and those above it.
pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| cannot_write(folder))
}

/// Writes a file atomically, through a link if it is one, and keeps its permissions.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let write = || -> std::io::Result<()> {
        let mut file = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(contents.as_ref())?;
        Ok(file.persist(&path).map(drop)?)
    };
    write().with_context(|| cannot_write(&path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}\nCheck the permissions and the free space there.", text::path(path))
}

/// Writes a file that has no name until it is whole, so that a kill strands nothing.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let nameless = write_nameless(path.parent().unwrap_or(path), bytes);
    if nameless.as_ref().is_ok_and(|file| link(file, path).is_ok())
        || fs::read(path).is_ok_and(|old| old == bytes)
    {
        return Ok(());
    }
    // A link cannot replace a file, and some file systems have no nameless files. This name is
    // always the same, so that the next write clears up after a kill.
    let name = path.file_name().unwrap_or_default();
    let next = path.with_file_name(OsString::from_iter([".".as_ref(), name, ".next".as_ref()]));
    let _ = fs::remove_file(&next);
    nameless
        .and_then(|file| link(&file, &next))
        .or_else(|_| fs::write(&next, bytes))
        .and_then(|()| fs::rename(&next, path))
        .inspect_err(|_| drop(fs::remove_file(&next)))
}

fn write_nameless(folder: &Path, bytes: &[u8]) -> io::Result<File> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(openat(CWD, folder, flags, Mode::from_raw_mode(0o666))?);
    file.write_all(bytes)?;
    Ok(file)
}

fn link(file: &File, path: &Path) -> io::Result<()> {
    Ok(linkat(CWD, path_of(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// A file in memory, which lasts as long as this value.
pub struct Scratch {
    _file: File,
    path: PathBuf,
}

impl Scratch {
    /// Holds these bytes.
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        let mut file = File::from(memfd_create("fuzzpath", MemfdFlags::empty())?);
        file.write_all(bytes)?;
        Ok(Self { path: path_of(&file), _file: file })
    }

    /// It holds here, and in the processes that we start.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
