//! The flags that the user's configuration and environment give to the compiler.

use std::env;

/// The starts of flags that would take away coverage, a report's lines, or unwinding.
const CONFLICTS: &[&str] = &[
    "-Clto",
    "-Clinker-plugin-lto",
    "-Cstrip=",
    "-Cdebuginfo=0",
    "-Csplit-debuginfo=",
    "-Cpanic=",
];

/// The starts of flags that choose which code there is. Others, such as a linker's, suit one machine.
const CHOOSERS: &[&str] =
    &["--cfg=", "-Ctarget-feature=", "-Ctarget-cpu=", "-Coverflow-checks", "-Cdebug-assertions"];

/// These flags, each as one word, without those that a build for fuzzing cannot have.
pub fn usable(flags: Vec<String>) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for flag in flags {
        match joined.last_mut() {
            Some(last) if last == "-C" || last == "--codegen" => *last = format!("-C{flag}"),
            Some(last) if last == "--cfg" => *last = format!("--cfg={flag}"),
            _ => joined.push(flag),
        }
    }
    joined.retain(|flag| {
        flag != "-Clink-arg=-s" && !CONFLICTS.iter().any(|start| flag.starts_with(start))
    });
    joined
}

/// Those in the environment that choose code. A later command may well lack them.
pub fn code_flags() -> Vec<String> {
    let encoded = env::var("CARGO_ENCODED_RUSTFLAGS");
    let encoded = encoded.map(|flags| flags.split('\x1f').map(String::from).collect());
    let spaced = |name| env::var(name).map(|it| it.split_whitespace().map(String::from).collect());
    let flags = encoded.or(spaced("RUSTFLAGS")).or(spaced("CARGO_BUILD_RUSTFLAGS"));
    let mut flags = usable(flags.unwrap_or_default());
    flags.retain(|flag| CHOOSERS.iter().any(|start| flag.starts_with(start)));
    flags
}

/// Puts the `wanted` flags in the place of the environment's [`code_flags`].
pub fn choose_code(flags: &mut Vec<String>, wanted: &[String]) {
    let given = code_flags();
    if given != wanted {
        flags.retain(|flag| !given.contains(flag));
        flags.extend_from_slice(wanted);
    }
}
