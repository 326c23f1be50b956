//! The variables that a target's process gets on top of ours.

use crate::common::flags;
use crate::compile::Binary;
use crate::project::Target;
use std::ffi::OsString;
use std::path::Path;

/// A name and its value.
pub type Variable = (&'static str, OsString);

/// Names the descriptor that the binary writes its events to.
pub fn events(descriptor: String) -> Variable {
    (flags::EVENTS_VARIABLE, descriptor.into())
}

/// Names the folder for the counts of lines.
pub fn profile(folder: &Path) -> Variable {
    // With `%c` the counters live in a file, where every fork of the target adds to them. With `%m`
    // a process that opens that file again keeps what is in it.
    ("LLVM_PROFILE_FILE", folder.join("%m%c.profraw").into())
}

/// Names the file in which a hunted target finds what to stay clear of.
pub fn ledger(file: &Path) -> Variable {
    ("FUZZPATH_LEDGER", file.into())
}

/// Names the file in which a hunted target writes down its calls.
pub fn script(file: &Path) -> Variable {
    ("FUZZPATH_SCRIPT", file.into())
}

/// Tells a binary that has several targets which one it is.
pub fn target(target: Target) -> Option<Variable> {
    target.is_hunted().then(|| ("FUZZPATH_TARGET", target.name.into()))
}

/// Reports name their frames themselves, and a sanitizer would start a slow tool to do so for every
/// failing run. Only its suppressions need that.
pub fn sanitizers(binary: &Binary) -> Vec<Variable> {
    let value = |name| {
        let from_cargo = binary.variables().iter().find(|(set, _)| set == name);
        from_cargo.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))
    };
    let theirs = ["ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS"]
        .map(|name| (name, value(name).unwrap_or_default().to_string_lossy().into_owned()));
    if theirs
        .iter()
        .any(|(_, options)| options.contains("suppressions") || options.contains("symbolize="))
    {
        return Vec::new();
    }
    theirs.map(|(name, options)| (name, format!("symbolize=0:{options}").into())).into()
}
