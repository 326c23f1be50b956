//! The command line.

use crate::units;
use clap::error::{ContextKind, ContextValue};
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// Fuzz a crate on stable Rust, and shrink what fails.
#[derive(Parser)]
#[command(
    bin_name = "cargo fuzzpath",
    version,
    after_help = "Exit status: 0 done and nothing found, 1 the target failed, 2 the job could not be done, 130 interrupted."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Parses the command line, whether cargo passed it on or the binary was called by its own name.
pub fn parse() -> Command {
    let arguments =
        std::env::args_os().enumerate().filter(|(index, word)| *index != 1 || word != "fuzzpath");
    let words: Vec<OsString> = arguments.map(|(_, word)| word).collect();
    Cli::try_parse_from(&words).map(|cli| cli.command).unwrap_or_else(|mut error| {
        if let Some(flag) = misplaced_flag(&words) {
            let tip = format!("flags in libFuzzer's form go last, after `--`: `-- {flag}`");
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        error.exit()
    })
}

/// A word such as `-runs=10` that comes before `--`.
fn misplaced_flag(words: &[OsString]) -> Option<String> {
    let is_flag = |word: &&str| {
        word.split_once('=').is_some_and(|(name, _)| {
            name.len() > 3 && name.starts_with('-') && !name.starts_with("--")
        })
    };
    words
        .iter()
        .filter_map(|word| word.to_str())
        .take_while(|&word| word != "--")
        .find(is_flag)
        .map(crate::text::harmless)
}

#[derive(Subcommand)]
pub enum Command {
    /// Create a fuzz project for the current crate
    Init(Init),
    /// Add a fuzz target
    Add(Add),
    /// List the fuzz targets
    List(Location),
    /// Build targets, and print each binary's path
    Build(Build),
    /// Fuzz a target, or run it on the given files
    Run(Run),
    /// Print the value that an input decodes to
    #[command(override_usage = "cargo fuzzpath fmt [OPTIONS] [TARGET] INPUT")]
    Fmt(OneInput),
    /// Shrink a failing input, keeping its failure the same
    #[command(override_usage = "cargo fuzzpath tmin [OPTIONS] [TARGET] INPUT")]
    Tmin(Tmin),
    /// Print the branches that an input takes, in order
    #[command(override_usage = "cargo fuzzpath path [OPTIONS] [TARGET] INPUT")]
    Path(OneInput),
}

#[derive(Args, Clone)]
pub struct Location {
    /// The fuzz project's folder [default: the nearest fuzz/]
    #[arg(long, value_name = "DIR")]
    pub fuzz_dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct Init {
    /// The name of the first target
    #[arg(short, long, value_name = "NAME", default_value = "fuzz_target_1")]
    pub target: String,
    /// The workspace member to fuzz
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
    #[command(flatten)]
    pub location: Location,
}

#[derive(Args)]
pub struct Add {
    /// The new target's name
    pub name: String,
    #[command(flatten)]
    pub location: Location,
}

#[derive(Args)]
pub struct Build {
    /// The target to build [default: all]
    pub target: Option<String>,
    #[command(flatten)]
    pub build: BuildOptions,
}

#[derive(Args)]
pub struct Run {
    /// The target, unless there is only one; then corpus folders to fuzz, or files to run
    #[arg(value_name = "TARGET | CORPUS | FILE")]
    pub words: Vec<PathBuf>,
    /// Stop after this long, such as 90s or 1.5h
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    pub time: Option<Duration>,
    /// Stop after this long with no new edge
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    pub until_plateau: Option<Duration>,
    /// Stop after this many runs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub runs: Option<u64>,
    /// Repeat a search; 0 picks a seed at random
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The longest input, such as 4096 or 4k
    #[arg(long, value_name = "SIZE", value_parser = units::input_len)]
    pub max_len: Option<u64>,
    /// A dictionary of words to insert
    #[arg(long, value_name = "FILE")]
    pub dict: Vec<PathBuf>,
    /// Report a failing input as it was found
    #[arg(long)]
    pub no_minimize: bool,
    /// How to search [default: guided]
    #[arg(long, value_parser = ["guided", "classic"])]
    pub strategy: Option<String>,
    /// How an input's weight falls along its line of descent [default: min]
    #[arg(long, value_parser = ["min", "product", "lukasiewicz"])]
    pub t_norm: Option<String>,
    /// The degree that --t-norm combines, above 0 and at most 1 [default: 0.9]
    #[arg(long, value_name = "D", value_parser = units::degree)]
    pub confidence: Option<f64>,
    #[command(flatten)]
    pub launch: Launch,
}

#[derive(Args)]
pub struct OneInput {
    /// The target, unless the input tells it; then a file, or the start of an artifact's name
    #[arg(value_name = "INPUT", required = true)]
    pub words: Vec<PathBuf>,
    #[command(flatten)]
    pub launch: Launch,
}

#[derive(Args)]
pub struct Tmin {
    /// Where to write the result [default: among the target's artifacts]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Stop after this long, such as 90s or 1.5h, and keep the best so far
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    pub time: Option<Duration>,
    #[command(flatten)]
    pub input: OneInput,
}

/// How to build and start a target.
#[derive(Args, Clone)]
pub struct Launch {
    /// The time limit for one input; 0 is none [default: 10s]
    #[arg(long, value_name = "T", value_parser = units::duration)]
    pub timeout: Option<Duration>,
    /// The limit on memory, and on one allocation; 0 is none [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = units::memory)]
    pub memory_limit: Option<u64>,
    /// Flags for the binary, in libFuzzer's form
    #[arg(last = true, value_name = "LIBFUZZER FLAGS")]
    pub flags: Vec<OsString>,
    #[command(flatten)]
    pub build: BuildOptions,
}

/// These keep cargo-fuzz's spelling and meaning.
#[derive(Args, Clone)]
#[command(next_help_heading = "Build options")]
pub struct BuildOptions {
    #[command(flatten)]
    pub location: Location,
    /// Build without optimizations
    #[arg(short = 'D', long, conflicts_with = "release")]
    pub dev: bool,
    /// Build without debug assertions and overflow checks, unless -a is given
    #[arg(short = 'O', long)]
    pub release: bool,
    /// Build with debug assertions and overflow checks (the default without -O)
    #[arg(short = 'a', long)]
    pub debug_assertions: bool,
    /// Build with a sanitizer
    #[arg(short, long, value_enum, default_value_t = Sanitizer::None)]
    pub sanitizer: Sanitizer,
    /// Features of the fuzz package to turn on
    #[arg(long)]
    pub features: Vec<String>,
    /// Turn on all of its features
    #[arg(long)]
    pub all_features: bool,
    /// Turn off its default features
    #[arg(long)]
    pub no_default_features: bool,
    /// The platform to build for [default: the toolchain's host]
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
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Sanitizer {
    None,
    Address,
}

impl Sanitizer {
    /// Its name, unless it is none.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Sanitizer::None => None,
            Sanitizer::Address => Some("address"),
        }
    }
}

impl BuildOptions {
    /// The words that ask for the same build again.
    pub fn words(&self) -> Vec<OsString> {
        let switches = [
            ("-D", self.dev),
            ("-O", self.release),
            ("-a", self.debug_assertions),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--no-cfg-fuzzing", self.no_cfg_fuzzing),
            ("--no-trace-compares", self.no_trace_compares),
        ];
        let values = [
            ("--fuzz-dir", self.location.fuzz_dir.clone().map(OsString::from)),
            ("--target-dir", self.target_dir.clone().map(OsString::from)),
            ("--target", self.triple.clone().map(OsString::from)),
            ("-s", self.sanitizer.name().map(OsString::from)),
            ("--codegen-units", self.codegen_units.map(|units| units.to_string().into())),
        ];
        let features = self.features.iter().map(|list| ("--features", Some(list.into())));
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
            .collect()
    }
}
