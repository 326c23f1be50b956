//! The user's cargo and rustc, and the configuration that they would apply.

use super::platform::Platform;
use super::user_flags;
use anyhow::{bail, ensure, Context, Result};
use cargo_config2::Config;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The compiler that cargo will use.
pub struct Toolchain {
    rustc: PathBuf,
    /// The one that the user has chosen.
    linker: Option<PathBuf>,
    /// Whether it builds for another platform than its host.
    pub is_cross: bool,
    /// The whole answer to `rustc -vV`.
    pub version: String,
    pub platform: Platform,
    /// The flags that the user's configuration and environment give to rustc.
    pub flags: Vec<String>,
}

impl Toolchain {
    /// The compiler for this platform, or for the host. One that cannot fuzz is refused.
    pub fn find(config: &Config, triple: Option<&str>) -> Result<Self> {
        let rustc = config.build.rustc.clone().unwrap_or_else(|| "rustc".into());
        let output = Command::new(&rustc)
            .arg("-vV")
            .output()
            .context("cannot run rustc\nInstall Rust, and put its `bin` folder on PATH.")?;
        let version = String::from_utf8_lossy(&output.stdout).into_owned();
        let Some(host) = version.lines().find_map(|line| line.strip_prefix("host: ")) else {
            bail!(
                "`rustc -vV` failed\n{}Check that `cargo build` works here.",
                String::from_utf8_lossy(&output.stderr)
            );
        };
        let triple = triple.unwrap_or(host);
        let (platform, is_cross) = (Platform::find(config, triple)?, triple != host);
        check_age(&version)?;
        let flags = config.rustflags(triple)?.map(|flags| flags.flags).unwrap_or_default();
        let flags = user_flags::usable(flags);
        let in_flags = flags.iter().rev().find_map(|flag| flag.strip_prefix("-Clinker="));
        let linker = in_flags.map(Into::into).or(config.linker(triple)?);
        let (triple, found) =
            (platform.triple(), Self { rustc, linker, is_cross, version, platform, flags });
        ensure!(
            !is_cross || found.libraries()?.exists(),
            "this toolchain has no `std` for {triple}\nRun `rustup target add {triple}`."
        );
        Ok(found)
    }

    /// The folder of its `std`.
    pub fn libraries(&self) -> Result<PathBuf> {
        let question = ["--print=target-libdir", "--target", self.platform.triple()];
        Ok(String::from_utf8(self.rustc().args(question).output()?.stdout)?.trim_end().into())
    }

    /// Refuses, before a long build, to link for another platform with this machine's linker.
    pub fn check_linker(&self) -> Result<()> {
        ensure!(!self.is_cross || self.linker.is_some(), self.platform.lacks("linker"));
        Ok(())
    }

    /// A command that starts it.
    pub fn rustc(&self) -> Command {
        Command::new(&self.rustc)
    }

    /// Whether the user's flags ask for a static libc.
    pub fn links_statically(&self) -> bool {
        let lists = self.flags.iter().filter_map(|flag| flag.strip_prefix("-Ctarget-feature="));
        let mut features = lists.flat_map(|list| list.split(','));
        features.rfind(|feature| feature.ends_with("crt-static")) == Some("+crt-static")
    }

    /// Whether the linker finds one of the system's libraries.
    pub fn can_link(&self, library: &str) -> bool {
        let kind = if self.links_statically() { "a" } else { "so" };
        let question = format!("-print-file-name=lib{library}.{kind}");
        let answer =
            Command::new(self.linker.as_deref().unwrap_or("cc".as_ref())).arg(question).output();
        // Of a file that it does not find, it repeats the name.
        answer.is_ok_and(|it| Path::new(&*String::from_utf8_lossy(&it.stdout)).is_absolute())
    }
}

fn check_age(version: &str) -> Result<()> {
    const OLDEST: &str = env!("CARGO_PKG_RUST_VERSION");
    let minor = |release: &str| release.split('.').nth(1)?.parse::<u32>().ok();
    let release = version.lines().find_map(|line| line.strip_prefix("release: ")).unwrap_or(OLDEST);
    if minor(release) < minor(OLDEST) {
        bail!("Rust {release} is too old: fuzzing needs {OLDEST} or later\nRun `rustup update`. If a rust-toolchain file pins this version, start the command with `cargo +stable fuzzpath`.");
    }
    Ok(())
}
