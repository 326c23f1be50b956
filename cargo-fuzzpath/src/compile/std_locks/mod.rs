//! Shows ThreadSanitizer the synchronization inside `std`.
//!
//! `std` comes compiled without the sanitizer, and cannot be built again on stable. The slow paths
//! of its locks would go unseen, and any contended `Mutex` would be reported as a race. So the linker
//! wraps those few functions in ones that tell the sanitizer what they did.

use super::toolchain::Toolchain;
use crate::base::{disk, interrupt, text};
use anyhow::{ensure, Context, Result};
use std::fs;
use std::path::Path;
use std::process::Stdio;

const WRAPPERS: &str = include_str!("wrappers.rs");

/// A module, the end of a function's mangled name, and its wrapper in `wrappers.rs`.
const FUNCTIONS: [(&str, &str, &str); 9] = [
    ("5futex", "5Mutex14lock_contended", "lock"),
    ("5futex", "6RwLock14read_contended", "lock"),
    ("5futex", "6RwLock15write_contended", "lock"),
    ("4once", "4Once4wait", "lock"),
    ("5futex", "4Once4call", "once"),
    ("5futex", "7Condvar4wait", "condition"),
    ("5futex", "7Condvar12wait_timeout", "condition"),
    ("7barrier", "7Barrier4wait", "barrier"),
    ("6scoped", "9ScopeData29decrement_num_running_threads", "scope_end"),
];

/// Newer compilers refuse a `std` that was built without the sanitizer, and older ones this flag.
const ALLOW_PLAIN_STD: &str = "-Cunsafe-allow-abi-mismatch=sanitizer";

/// The compiler flags that link such a `std` and the wrappers, which are kept in `folder`.
pub fn flags(toolchain: &Toolchain, folder: &Path) -> Result<Vec<String>> {
    let names = super::symbols::in_std(toolchain)?;
    let mut source = WRAPPERS.to_owned();
    let mut wrapped = vec!["__tsan_atomic64_fetch_sub"];
    for (module, end, wrapper) in FUNCTIONS {
        // The older mangling ends a name with a hash.
        let is_it = |name: &&str| {
            let plain = name.rsplit_once("17h").map_or(*name, |(plain, _)| plain);
            name.starts_with('_')
                && name.contains(module)
                && (name.ends_with(end) || plain.ends_with(end))
        };
        if let Some(name) = names.split('\0').find(is_it) {
            source += &format!("wrap!({name:?}, {wrapper});\n");
            wrapped.push(name);
        }
    }

    let key = disk::fingerprint((&source, &toolchain.version));
    let object = std::path::absolute(folder.join(format!("std-locks-{key}.o")))?;
    if !object.exists() {
        compile(toolchain, &source, &object)
            .with_context(|| format!("cannot build {}", text::path(&object)))?;
    }
    let wraps = wrapped.iter().map(|name| format!("-Clink-arg=-Wl,--wrap={name}"));
    let allowance = accepts(toolchain, ALLOW_PLAIN_STD, folder)?.then(|| ALLOW_PLAIN_STD.into());
    Ok(wraps.chain([format!("-Clink-arg={}", object.display())]).chain(allowance).collect())
}

/// Whether an empty crate compiles with a flag. This one's value is checked only when `std` is loaded.
fn accepts(toolchain: &Toolchain, flag: &str, folder: &Path) -> Result<bool> {
    let (mut rustc, work) = (toolchain.rustc(), tempfile::tempdir_in(folder)?);
    rustc.args([flag, "--crate-type=lib", "--emit=metadata", "-", "--out-dir"]).arg(work.path());
    Ok(rustc.stdin(Stdio::null()).output()?.status.success())
}

fn compile(toolchain: &Toolchain, source: &str, object: &Path) -> Result<()> {
    let folder = object.parent().unwrap_or(object);
    fs::create_dir_all(folder)?;
    let work = tempfile::tempdir_in(folder)?;
    let (from, to) = (work.path().join("std_locks.rs"), work.path().join("std_locks.o"));
    fs::write(&from, source)?;
    let mut rustc = toolchain.rustc();
    rustc.args(["--crate-type=lib", "--edition=2021", "--emit=obj", "--cap-lints=allow", "-O"]);
    rustc.args(["--target", toolchain.platform.triple(), "-o"]).args([&to, &from]);
    ensure!(interrupt::supervise(&mut rustc, |_| ())?.1.success(), "rustc failed");
    Ok(fs::rename(to, object)?)
}
