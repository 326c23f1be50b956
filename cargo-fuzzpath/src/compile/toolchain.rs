//! The user's cargo and rustc, and the configuration that they would apply.

use crate::base::sys::SUPPORTED_TRIPLE;
use anyhow::{bail, Context, Result};
use std::path::PathBuf;
use std::process::Command;

/// The starts of flags that would take away coverage, a report's lines, or unwinding.
const CONFLICTS: &[&str] = &[
    "-Clto",
    "-Clinker-plugin-lto",
    "-Cstrip=",
    "-Cdebuginfo=0",
    "-Csplit-debuginfo=",
    "-Cpanic=",
];

/// The compiler that cargo will use.
pub struct Toolchain {
    rustc: PathBuf,
    /// The whole answer to `rustc -vV`.
    pub version: String,
    pub triple: String,
    /// The flags that the user's configuration and environment give to rustc.
    pub flags: Vec<String>,
}

impl Toolchain {
    /// The compiler for this platform, or for the host. One that cannot fuzz is refused.
    pub fn find(triple: Option<&str>) -> Result<Self> {
        let config = cargo_config2::Config::load()
            .context("cannot read cargo's configuration\nCheck that `cargo build` works here.")?;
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
        let triple = triple.unwrap_or(host).to_owned();
        if triple != SUPPORTED_TRIPLE {
            bail!("cannot fuzz on {triple}\nOnly {SUPPORTED_TRIPLE} is supported; use a machine or container of that kind.");
        }
        check_age(&version)?;
        let flags = config.rustflags(&triple)?.map(|flags| flags.flags).unwrap_or_default();
        Ok(Self { rustc, version, triple, flags: without_conflicts(flags) })
    }

    /// A command that starts it.
    pub fn rustc(&self) -> Command {
        Command::new(&self.rustc)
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

fn without_conflicts(flags: Vec<String>) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for flag in flags {
        match joined.last_mut() {
            Some(last) if last == "-C" || last == "--codegen" => *last = format!("-C{flag}"),
            _ => joined.push(flag),
        }
    }
    joined.retain(|flag| {
        flag != "-Clink-arg=-s" && !CONFLICTS.iter().any(|start| flag.starts_with(start))
    });
    joined
}
