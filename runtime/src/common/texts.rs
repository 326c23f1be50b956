//! How an input that is written as text is known, and what is said of one.

use std::ffi::OsStr;
use std::path::Path;

/// The extension of a file that holds a typed input as its Debug text.
pub const VALUE: &str = "value";

/// The next step after the lines of a program that were not run have been named.
pub const MEND: &str = "Mend or delete the lines that are named above.";

/// Whether a file has this extension, in small letters or in capitals.
pub fn has_extension(file: &Path, extension: impl AsRef<OsStr>) -> bool {
    file.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}
