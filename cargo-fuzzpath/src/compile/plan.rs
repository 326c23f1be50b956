//! All that cargo is told, to build targets of one project that are built alike.

use super::folders::Folders;
use super::linkage::Linkage;
use super::options::{BuildOptions, Purpose};
use super::platform::Platform;
use super::toolchain::Toolchain;
use super::{config, flags, native, runner, runtime, std_locks, user_flags, vendored, wrapper};
use crate::project::scaffold::harness;
use crate::project::settings::{Sanitizer, Settings};
use crate::project::{self, Project, Target};
use anyhow::{bail, Result};
use std::process::Command;

/// A build that is ready to start.
pub struct Plan {
    /// It lacks only the verb and the targets.
    cargo: Command,
    pub folders: Folders,
    pub platform: Platform,
    pub linkage: Linkage,
}

impl Plan {
    /// That for this target, and for those like it. The runtime is built if need be.
    pub fn new(
        target: Target,
        settings: &Settings,
        options: &BuildOptions,
        purpose: Purpose,
    ) -> Result<Self> {
        if settings.sanitizer == Some(Sanitizer::Memory) {
            bail!("the memory sanitizer is not supported: it needs `std` and the fuzzer itself rebuilt with it\nUse `-s address` for most memory errors. For reads of uninitialized memory, run the corpus this way: `cargo +nightly fuzz run -s memory TARGET -- -runs=0`.");
        }
        let (project, sanitizer) = (target.project, settings.sanitizer_name());
        let (foreign, config) = (options.foreign.rustflags()?, config::load()?);
        let mut toolchain = Toolchain::find(&config, options.triple.as_deref())?;
        user_flags::choose_code(&mut toolchain.flags, &options.code_flags);
        if let Some(name) = sanitizer.filter(|_| toolchain.links_statically()) {
            bail!("the {name} sanitizer cannot work with a static libc, which `+crt-static` in your rustflags asks for\nTake that flag out of RUSTFLAGS or .cargo/config.toml, or fuzz with `-s none`.");
        }
        if purpose != Purpose::Check {
            toolchain.check_linker()?;
        }
        let folders = Folders::of(project, options, sanitizer, purpose)?;

        let mut cargo = Command::new(project::cargo::program()?);
        cargo.arg("--manifest-path").arg(project.manifest());
        // With an explicit platform, build scripts and macros do not get our flags.
        cargo.args(["--target", toolchain.platform.triple(), "--target-dir"]).arg(&folders.target);
        cargo.args(target.required_features().iter().flat_map(|one| ["--features", one]));
        let vendored = vendored::complete(project, &config, options.cargo, &folders.target)?;
        cargo.args(vendored.iter().flat_map(|one| ["--config", one]));
        cargo.args(options.cargo.words());
        flags::add_options(&mut cargo, options);
        // Else a binary's list of sources could start from a folder of the user's choice.
        cargo.env("CARGO_BUILD_DEP_INFO_BASEDIR", "/");
        runner::arrange(&mut cargo, toolchain.platform.triple());

        let ours = flags::rustflags(options, sanitizer, purpose);
        let mut flags = [toolchain.flags.clone(), ours, foreign].concat();
        flags.extend(wrapper::arrange(
            &mut cargo,
            &config,
            &settings.excluded_crates,
            sanitizer,
            purpose,
        )?);
        if settings.sanitizer == Some(Sanitizer::Thread) {
            flags.extend(std_locks::flags(&toolchain, &folders.target)?);
        }
        let runtime = runtime::library(&toolchain, &folders.target)?;
        flags.extend(flags::for_linker(&runtime::compiler_prefix(&runtime)?));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));

        if purpose == Purpose::CountLines {
            // Else small functions are copied into their callers' crates. The linker may then drop a
            // whole crate, and with it the record of the functions that never ran. The variable
            // would override this, and sccache refuses to run if that is on.
            cargo.args(["--config", "build.incremental=true"]).env_remove("CARGO_INCREMENTAL");
        } else {
            native::arrange(
                &mut cargo,
                &config,
                &toolchain,
                &runtime.with_file_name(""),
                settings.sanitizer == Some(Sanitizer::Address),
            );
        }
        if target.is_hunted() {
            cargo.args(unoptimized(project, settings, purpose));
        }
        let linkage = Linkage::arrange(&mut cargo, &config, &toolchain, runtime);
        Ok(Self { cargo, folders, platform: toolchain.platform, linkage })
    }

    /// The command that has cargo do `verb` to these targets.
    pub fn command(&self, verb: &str, targets: &[Target]) -> Command {
        // The crate's warnings would bury a hunt's report, and it may need the errors as data.
        let is_hunted = targets.iter().all(|target| target.is_hunted());
        let format = if is_hunted { "json" } else { "json-render-diagnostics" };
        let mut cargo = Command::new(self.cargo.get_program());
        cargo.args([verb, "--message-format", format]).args(self.cargo.get_args());
        cargo.args(targets.iter().flat_map(|target| ["--bin", target.program()]));
        for (name, value) in self.cargo.get_envs() {
            match value {
                Some(value) => cargo.env(name, value),
                None => cargo.env_remove(name),
            };
        }
        cargo
    }
}

/// Optimizing a whole API's calls takes longer than the runs that count lines, or those of a twin. A record
/// does not tell a twin from `-s address`, so both get one binary.
fn unoptimized(project: &Project, settings: &Settings, purpose: Purpose) -> Vec<String> {
    let packages = match (purpose, settings.sanitizer) {
        (Purpose::CountLines, _) => &[project.package.as_str(), harness::NAME][..],
        (_, Some(Sanitizer::Address)) => &[project.package.as_str()],
        _ => &[],
    };
    let setting = |name| format!("--config=profile.release.package.{name:?}.opt-level=0");
    packages.iter().map(setting).collect()
}
