//! The variables that a target's process gets on top of ours.

use crate::common::flags;
use std::ffi::OsString;
use std::path::Path;

/// A name and its value.
pub type Variable = (&'static str, OsString);

/// Names the descriptor that the binary writes its events to.
pub fn events(descriptor: String) -> Variable {
    (flags::EVENTS_VARIABLE, descriptor.into())
}

/// Names the file for the counts of lines.
pub fn profile(file: &Path) -> Variable {
    // With `%c` the counters live in the file, where every fork of the target adds to them.
    ("LLVM_PROFILE_FILE", OsString::from_iter([file.as_os_str(), "%c".as_ref()]))
}

/// Reports name their frames themselves, and a sanitizer would start a slow tool to do so for every
/// failing run. Only its suppressions need that.
pub fn sanitizers() -> Vec<Variable> {
    let theirs = ["ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS"]
        .map(|name| (name, std::env::var(name).unwrap_or_default()));
    if theirs
        .iter()
        .any(|(_, options)| options.contains("suppressions") || options.contains("symbolize="))
    {
        return Vec::new();
    }
    theirs.map(|(name, options)| (name, format!("symbolize=0:{options}").into())).into()
}
