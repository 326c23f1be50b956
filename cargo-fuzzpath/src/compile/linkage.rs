//! Has libfuzzer-sys link our runtime and the C++ library, and makes sure that it did.

use super::account::{package_name, Account};
use super::toolchain::Toolchain;
use super::{config, scan};
use crate::base::text;
use crate::project::entry_point;
use crate::project::{Project, Target};
use anyhow::{bail, ensure, Context, Result};
use cargo_config2::Config;
use cargo_metadata::BuildScript;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The package that links the fuzzer.
pub const CRATE: &str = "libfuzzer-sys";

const CXX_VARIABLE: &str = "CUSTOM_LIBFUZZER_STD_CXX";
const NO_CXX: &str = "none";

/// Only the runtime's `main` leads to this text, which it holds for ClusterFuzz.
const MARK: &str = "LLVMFuzzerTestOneInput, fuzz target overwrites";

/// Refuses a project whose targets bring a fuzzer of their own.
pub fn check_dependencies(project: &Project) -> Result<()> {
    if project.dependencies.iter().any(|one| one.name == "libafl_libfuzzer" && !one.optional) {
        bail!("`{}` links LibAFL's engine, which cannot be replaced\nIn its Cargo.toml, depend on `{CRATE} = \"0.4\"` in place of libafl_libfuzzer. The targets need no change.", project.package);
    }
    Ok(())
}

/// Refuses a binary that does not start in the runtime. Running it to find out could do anything.
pub fn check_binary(target: Target, file: &Path) -> Result<()> {
    let is_ours = File::open(file).and_then(|file| scan::holds(file, MARK));
    ensure!(
        is_ours.with_context(|| format!("cannot read {}", text::path(file)))?,
        "`{}` is no fuzz target: its binary starts in another `main` than this fuzzer's\n{}",
        target.name,
        entry_point::ADVICE
    );
    Ok(())
}

/// What the build script of libfuzzer-sys is to order.
pub struct Linkage {
    runtime: PathBuf,
    cxx_library: String,
}

impl Linkage {
    /// Passes that on through `cargo`.
    pub fn arrange(
        cargo: &mut Command,
        config: &Config,
        toolchain: &Toolchain,
        runtime: PathBuf,
    ) -> Self {
        cargo.env("CUSTOM_LIBFUZZER_PATH", &runtime);
        let theirs = config::variable(config, CXX_VARIABLE).and_then(|it| it.into_string().ok());
        let cxx_library = theirs.unwrap_or_else(|| {
            // Crates count on libFuzzer to bring it. The linker drops it if nothing uses it.
            let found = ["stdc++", "c++"].into_iter().find(|name| toolchain.can_link(name));
            let name = found.unwrap_or(NO_CXX);
            cargo.env(CXX_VARIABLE, name);
            name.to_owned()
        });
        Self { runtime, cxx_library }
    }

    /// If the script's orders are other than these, makes cargo run it again and says so. It does
    /// not tell cargo of every variable that it reads, so old orders may stand.
    pub fn forget_stale_orders(&self, account: &Account) -> bool {
        let is_stale = |script: &&BuildScript| !self.has_runtime(script) || !self.has_cxx(script);
        let stale = Vec::from_iter(scripts(account).filter(is_stale));
        for script in &stale {
            // Cargo has two layouts.
            for output in ["output", "run/stdout"] {
                let _ = fs::remove_file(script.out_dir.with_file_name(output));
            }
        }
        !stale.is_empty()
    }

    /// Refuses a script that links something else even when it has just run.
    pub fn check_orders(&self, account: &Account) -> Result<()> {
        ensure!(
            scripts(account).all(|script| self.has_runtime(script)),
            "this project's {CRATE} does not link the fuzzer that it is given\nIn the fuzz package's Cargo.toml, write `{CRATE} = \"0.4\"`, with its default features."
        );
        Ok(())
    }

    fn has_runtime(&self, script: &BuildScript) -> bool {
        let is_it = |path: &str| {
            Some(Path::new(path.trim_start_matches("native="))) == self.runtime.parent()
        };
        script.linked_paths.iter().any(|path| is_it(path.as_str()))
    }

    /// The runtime is the first of its libraries.
    fn has_cxx(&self, script: &BuildScript) -> bool {
        script.linked_libs.get(1).map_or(NO_CXX, |name| name.as_str()) == self.cxx_library
    }
}

fn scripts(account: &Account) -> impl Iterator<Item = &BuildScript> {
    account.scripts.iter().filter(|script| package_name(&script.package_id) == CRATE)
}
