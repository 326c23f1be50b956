//! Writes files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::SystemTime;

/// What [`write`] needs of the system, beyond what `std` offers.
pub trait FileSystem {
    /// Creates a file in a folder, with no name yet.
    fn create_nameless(folder: &Path) -> io::Result<File>;

    /// Gives such a file a name that is not taken.
    fn link(file: &File, path: &Path) -> io::Result<()>;

    /// Opens a device or a pipe for writing. A pipe with no reader is an error, and not a wait.
    fn open_device(path: &Path) -> io::Result<File>;
}

/// Writes a file, with the permissions of any that it replaces. It has no name until it is whole, so
/// a kill strands nothing. A device or a pipe is written to, and not replaced.
pub fn write<S: FileSystem>(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return S::open_device(path)?.write_all(bytes);
    }
    let fill = |mut file: File| {
        if let Some(old) = &old {
            // Some file systems have no permissions.
            let _ = file.set_permissions(old.permissions());
        }
        file.write_all(bytes).map(|()| file)
    };
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let nameless = S::create_nameless(folder.unwrap_or(Path::new("."))).and_then(fill);
    if nameless.as_ref().is_ok_and(|file| S::link(file, path).is_ok())
        || fs::read(path).is_ok_and(|old| old == bytes)
    {
        return Ok(());
    }
    // A link cannot replace a file, and some file systems have no nameless files.
    // Containers that share a volume have the same process ids.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let temporary = path.with_file_name(format!(".fuzzpath-{}-{now:x}", std::process::id()));
    // A network file system may tell of a full disk only when the data is sent.
    let by_name = || File::create_new(&temporary).and_then(fill)?.sync_data();
    match nameless {
        Err(error) if error.kind() == ErrorKind::StorageFull => Err(error),
        _ => nameless.and_then(|file| S::link(&file, &temporary)).or_else(|_| by_name()),
    }
    .and_then(|()| fs::rename(&temporary, path))
    .inspect_err(|_| drop(fs::remove_file(&temporary)))
}
