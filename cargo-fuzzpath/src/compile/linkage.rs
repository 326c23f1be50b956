//! Makes sure that libfuzzer-sys links our runtime, whatever its version.

use crate::project::Project;
use anyhow::{bail, Result};
use cargo_metadata::BuildScript;
use std::path::Path;

const CRATE: &str = "libfuzzer-sys";

/// Refuses a project whose targets bring a fuzzer of their own.
pub fn check_dependencies(project: &Project) -> Result<()> {
    if project.dependencies.iter().any(|one| one.name == "libafl_libfuzzer" && !one.optional) {
        bail!("`{}` links LibAFL's engine, which cannot be replaced\nIn its Cargo.toml, depend on `{CRATE} = \"0.4\"` in place of libafl_libfuzzer. The targets need no change.", project.package);
    }
    Ok(())
}

/// Whether a build script is that of libfuzzer-sys.
pub fn is_its_script(script: &BuildScript) -> bool {
    let folder = script.out_dir.parent().and_then(|folder| folder.file_name());
    folder.and_then(|name| name.rsplit_once('-')).is_some_and(|(name, _)| name == CRATE)
}

/// Whether the script's orders are to link this runtime. Early versions do not tell cargo to run
/// them again when it changes, so old orders may stand.
pub fn links(script: &BuildScript, runtime: &Path) -> bool {
    let is_it =
        |path: &str| Some(Path::new(path.trim_start_matches("native="))) == runtime.parent();
    script.linked_paths.iter().any(|path| is_it(path.as_str()))
}

/// Makes cargo run the script again.
pub fn forget(script: &BuildScript) {
    let _ = std::fs::remove_file(script.out_dir.with_file_name("output"));
}

/// The error for a script that links something else even when it has just run.
pub fn refusal() -> anyhow::Error {
    anyhow::anyhow!("this project's {CRATE} does not link the fuzzer that it is given\nIn the fuzz package's Cargo.toml, write `{CRATE} = \"0.4\"`, with its default features.")
}
