//! The arguments that say which project to build, and how.

use super::foreign::Foreign;
use super::user_flags;
use crate::base::sys::Architecture;
use crate::project::cargo::CargoFlags;
use crate::project::settings::{Features, Sanitizer};
use crate::project::Location;
use clap::Args;
use std::ffi::OsString;
use std::path::PathBuf;

/// How to build. The options keep cargo-fuzz's spelling and meaning.
#[derive(Args, Clone)]
#[command(next_help_heading = "Build options")]
pub struct BuildOptions {
    #[command(flatten)]
    pub location: Location,
    #[command(flatten)]
    pub cargo: CargoFlags,
    /// Build without optimizations
    #[arg(short = 'D', long, conflicts_with = "release")]
    pub dev: bool,
    /// Build without debug assertions and overflow checks, unless -a is given
    #[arg(short = 'O', long)]
    pub release: bool,
    /// Build with debug assertions and overflow checks (the default without -O)
    #[arg(short = 'a', long)]
    pub debug_assertions: bool,
    /// Build with a sanitizer [default: none, and a second build with `address` for unsafe code]
    #[arg(short, long, value_enum)]
    pub sanitizer: Option<Sanitizer>,
    #[command(flatten)]
    pub features: Features,
    /// x86_64-unknown-linux-gnu or aarch64-unknown-linux-gnu [default: the toolchain's host]
    #[arg(long = "target", value_name = "TRIPLE")]
    pub triple: Option<String>,
    /// The folder for build output
    #[arg(long, value_name = "DIR")]
    pub target_dir: Option<PathBuf>,
    /// Build without `--cfg fuzzing`
    #[arg(long)]
    pub no_cfg_fuzzing: bool,
    /// Build without hooks on comparisons of integers
    #[arg(long)]
    pub no_trace_compares: bool,
    /// More units build faster and run slower [default: 1]
    #[arg(long, value_name = "N")]
    pub codegen_units: Option<std::num::NonZeroU16>,
    /// An unstable flag for cargo
    #[arg(short = 'Z', value_name = "FLAG")]
    pub unstable: Vec<String>,
    /// Show the commands that cargo runs
    #[arg(short, long)]
    pub verbose: bool,
    #[command(flatten)]
    pub foreign: Foreign,
    /// The flags for the compiler that choose code: the environment's, or those of a record.
    #[arg(skip = user_flags::code_flags())]
    pub code_flags: Vec<String>,
}

impl BuildOptions {
    /// The value of RUSTFLAGS that asks for the same build again, unless the environment does.
    pub fn other_rustflags(&self) -> Option<String> {
        (self.code_flags != user_flags::code_flags()).then(|| self.code_flags.join(" "))
    }

    /// The architecture that --target names, if it is another than this machine's.
    pub fn foreign_architecture(&self) -> Option<&'static Architecture> {
        Architecture::of(self.triple.as_deref()?).filter(|it| it.is_foreign())
    }

    /// The words that ask for the same build again.
    pub fn words(&self) -> Vec<OsString> {
        let switches = [
            ("-D", self.dev),
            ("-O", self.release),
            ("-a", self.debug_assertions),
            ("--all-features", self.features.all_features),
            ("--no-default-features", self.features.no_default_features),
            ("--no-cfg-fuzzing", self.no_cfg_fuzzing),
            ("--no-trace-compares", self.no_trace_compares),
        ];
        let values = [
            ("--fuzz-dir", self.location.fuzz_dir.clone().map(OsString::from)),
            ("--manifest-path", self.location.manifest_path.clone().map(OsString::from)),
            ("--target-dir", self.target_dir.clone().map(OsString::from)),
            ("--target", self.triple.clone().map(OsString::from)),
            ("-s", self.sanitizer.map(|sanitizer| sanitizer.name().into())),
            ("--codegen-units", self.codegen_units.map(|units| units.to_string().into())),
        ];
        let features = self.features.lists.iter().map(|list| ("--features", Some(list.into())));
        let unstable = self.unstable.iter().map(|flag| ("-Z", Some(flag.into())));
        let pairs = values
            .into_iter()
            .chain(features)
            .chain(unstable)
            .filter_map(|(name, value)| Some([name.into(), value?]));
        switches
            .into_iter()
            .filter(|&(_, is_on)| is_on)
            .map(|(name, _)| name.into())
            .chain(pairs.flatten())
            .chain(self.foreign.words())
            .chain(self.cargo.words().map(Into::into))
            .collect()
    }
}

/// What a build is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Running the target, with coverage of its edges.
    Fuzz,
    /// The same under AddressSanitizer, beside the binary that was asked for.
    Twin,
    /// The same binary, for someone else to run.
    Build,
    /// Counting the lines that inputs run.
    CountLines,
    /// Finding compile errors. It makes no binary.
    Check,
}
