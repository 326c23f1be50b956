//! The binary's command line: libFuzzer's flags, and ours in the same form.

mod flag;
mod parallel;

use crate::cage::Limits;
use crate::engine::t_norm::TNorm;
use crate::engine::technique::{self, Techniques};
use crate::modes::replay_all::Grouping;
use crate::protocol::{self, Protocol};
use crate::sys::slot::MAX_INPUT;
use crate::Result;
use flag::Flag;
use parallel::Parallel;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

/// What `-help=1` prints.
pub const HELP: &str = include_str!("help.txt");

/// How to search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    Guided,
    Classic,
}

/// The job that a command line asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Help,
    Fuzz,
    Reproduce,
    Minimize,
    ReplayAll(Grouping),
    Decode,
    Path,
    /// With the descriptor of the subcommand's channel.
    Oracle(i32),
    Merge,
    Cull,
    Words,
}

/// A parsed command line.
#[derive(Debug)]
pub struct Options {
    /// Corpus folders or input files.
    pub paths: Vec<PathBuf>,
    pub runs: Option<u64>,
    pub total_time: Option<Duration>,
    /// Stop after this long with no new edge.
    pub plateau: Option<Duration>,
    pub seed: Option<u64>,
    pub max_len: Option<usize>,
    pub dictionaries: Vec<PathBuf>,
    pub artifact_prefix: OsString,
    pub exact_artifact_path: Option<PathBuf>,
    pub print_final_stats: bool,
    pub protocol: Protocol,
    pub strategy: Strategy,
    pub t_norm: TNorm,
    pub confidence: f64,
    pub techniques: Techniques,
    pub freeze_after: Option<u64>,
    /// How long to minimize a new finding. It overrides `total_time`, which was for the search.
    pub shrink_time: Option<Duration>,
    /// Spares the minimizer a wait for the time limit.
    pub is_known_to_hang: bool,
    pub parallel: Parallel,
    /// False if the first folder is one that must not be written to.
    pub saves_finds: bool,
    pub warnings: Vec<String>,
    timeout: Option<Duration>,
    rss_limit_mb: u32,
    malloc_limit_mb: u32,
    ignores_caught_panics: bool,
    detects_leaks: bool,
    asked_mode: Option<Mode>,
}

impl Options {
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut options = Self {
            paths: Vec::new(),
            runs: None,
            total_time: None,
            plateau: None,
            seed: None,
            max_len: None,
            dictionaries: Vec::new(),
            artifact_prefix: OsString::new(),
            exact_artifact_path: None,
            print_final_stats: false,
            protocol: Protocol::default(),
            strategy: Strategy::Guided,
            t_norm: TNorm::Min,
            confidence: 0.9,
            techniques: Techniques::default(),
            freeze_after: None,
            shrink_time: None,
            is_known_to_hang: false,
            parallel: Parallel::default(),
            saves_finds: true,
            warnings: Vec::new(),
            timeout: Some(Duration::from_secs(10)),
            rss_limit_mb: 2048,
            malloc_limit_mb: 0,
            ignores_caught_panics: false,
            detects_leaks: true,
            asked_mode: None,
        };
        for argument in arguments {
            match argument.as_bytes() {
                b"-h" | b"--help" => options.asked_mode = Some(Mode::Help),
                b"-ignore_remaining_args=1" => break,
                [b'-', flag @ ..] => {
                    let mut parts = flag.splitn(2, |&byte| byte == b'=');
                    let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
                    options.set(&Flag {
                        name: &name,
                        value: OsStr::from_bytes(parts.next().unwrap_or_default()),
                    })?;
                }
                _ => options.paths.push(argument.into()),
            }
        }
        Ok(options)
    }

    fn set(&mut self, flag: &Flag) -> Result<()> {
        match flag.name {
            "runs" => self.runs = flag.whole::<i64>()?.try_into().ok(),
            "max_total_time" => self.total_time = flag.seconds()?,
            "until_plateau" => self.plateau = flag.seconds()?,
            "seed" => self.seed = Some(flag.whole()?).filter(|&seed| seed != 0),
            "max_len" => {
                let len = flag.parse(&format!("a length of up to {MAX_INPUT} bytes"), |&len| {
                    len <= MAX_INPUT
                })?;
                self.max_len = Some(len).filter(|&len| len != 0);
            }
            "timeout" => self.timeout = flag.seconds()?,
            "rss_limit_mb" => self.rss_limit_mb = flag.whole()?,
            "malloc_limit_mb" => self.malloc_limit_mb = flag.whole()?,
            "ignore_caught_panics" => self.ignores_caught_panics = flag.is_on()?,
            "detect_leaks" => self.detects_leaks = flag.is_on()?,
            "dict" => self.dictionaries.push(flag.value.into()),
            "artifact_prefix" => self.artifact_prefix = flag.value.into(),
            "exact_artifact_path" => self.exact_artifact_path = Some(flag.value.into()),
            "print_final_stats" => self.print_final_stats = flag.is_on()?,
            "only_ascii" => self.protocol.only_ascii = flag.is_on()?,
            "error_exitcode" => self.protocol.error_exitcode = Some(flag.exit_code()?),
            "timeout_exitcode" => self.protocol.timeout_exitcode = Some(flag.exit_code()?),
            "close_fd_mask" => self.protocol.close_fd_mask = flag.parse("0 to 3", |&it| it < 4)?,
            "create_missing_dirs" => self.protocol.create_missing_dirs = flag.is_on()?,
            "merge" | "set_cover_merge" => self.ask_for(Mode::Merge, flag)?,
            "strategy" => {
                self.strategy =
                    flag.one_of(&[("guided", Strategy::Guided), ("classic", Strategy::Classic)])?
            }
            "t_norm" => {
                self.t_norm = flag.one_of(&[
                    ("min", TNorm::Min),
                    ("product", TNorm::Product),
                    ("lukasiewicz", TNorm::Lukasiewicz),
                ])?;
            }
            "confidence" => {
                self.confidence =
                    flag.parse("a number above 0 and at most 1", |&d| d > 0.0 && d <= 1.0)?
            }
            "fork" => self.parallel.forks = flag.workers()?,
            "jobs" => self.parallel.jobs = flag.whole()?,
            "workers" => self.parallel.workers = flag.workers()?,
            "ignore_crashes" => self.parallel.ignores_crashes = flag.is_on()?,
            "ignore_timeouts" => self.parallel.ignores_timeouts = flag.is_on()?,
            "ignore_ooms" => self.parallel.ignores_ooms = flag.is_on()?,
            "reload" => self.parallel.reload = flag.seconds()?,
            "fuzzpath_saves_finds" => self.saves_finds = flag.is_on()?,
            // These two are for the benchmark.
            "freeze_after" => self.freeze_after = Some(flag.whole()?),
            "without" => self.techniques.turn_off(flag.one_of(&technique::NAMES)?),
            "help" => self.asked_mode = Some(Mode::Help),
            "minimize_crash" => self.ask_for(Mode::Minimize, flag)?,
            // The subcommand passes these two when it minimizes what it has just found.
            "fuzzpath_shrink_time" => self.shrink_time = flag.seconds()?,
            "fuzzpath_hangs" => self.is_known_to_hang = flag.is_on()?,
            // These are of use to the subcommand alone.
            "fuzzpath_replay" => {
                let choices = [("together", Grouping::Together), ("alone", Grouping::Alone)];
                self.asked_mode = Some(Mode::ReplayAll(flag.one_of(&choices)?));
            }
            "fuzzpath_decode" => self.ask_for(Mode::Decode, flag)?,
            "fuzzpath_path" => self.ask_for(Mode::Path, flag)?,
            "fuzzpath_oracle" => self.asked_mode = Some(Mode::Oracle(flag.whole()?)),
            "fuzzpath_cull" => self.ask_for(Mode::Cull, flag)?,
            "fuzzpath_words" => self.ask_for(Mode::Words, flag)?,
            name if protocol::is_needless(name) => {}
            name => self
                .warnings
                .push(format!("ignoring the unknown flag -{name}; -help=1 lists the known ones")),
        }
        Ok(())
    }

    fn ask_for(&mut self, mode: Mode, flag: &Flag) -> Result<()> {
        if flag.is_on()? {
            self.asked_mode = Some(mode);
        }
        Ok(())
    }

    /// As under libFuzzer, folders are fuzzed and files are run.
    pub fn mode(&self) -> Result<Mode> {
        if let Some(missing) = self.paths.iter().find(|path| !path.exists()) {
            return Err(format!(
                "{} does not exist\nName an input file, or create it as a corpus folder.",
                missing.display()
            ));
        }
        match (self.asked_mode, self.paths.iter().filter(|path| path.is_dir()).count()) {
            (Some(mode), _) => Ok(mode),
            (None, folders) if folders == self.paths.len() => Ok(Mode::Fuzz),
            (None, 0) => Ok(Mode::Reproduce),
            _ => Err("both folders and files were named\nName corpus folders to fuzz, or files to run, but not both.".to_owned()),
        }
    }

    /// The one file that a mode works on, and its bytes.
    pub fn only_input(&self) -> Result<(&std::path::Path, Vec<u8>)> {
        match &self.paths[..] {
            [path] => Ok((path, crate::inputs::read(path)?)),
            paths => Err(format!("{} inputs were named\nName exactly one file.", paths.len())),
        }
    }

    pub fn limits(&self) -> Limits {
        let bytes = |megabytes: u32| (megabytes != 0).then_some(u64::from(megabytes) << 20);
        let memory = bytes(self.rss_limit_mb);
        Limits {
            time: self.timeout,
            memory,
            allocation: bytes(self.malloc_limit_mb).or(memory),
            ignores_caught_panics: self.ignores_caught_panics,
            detects_leaks: self.detects_leaks,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options> {
        Options::parse(line.split_whitespace().map(OsString::from))
    }

    #[test]
    fn the_defaults_are_ten_seconds_and_two_gibibytes() {
        let limits = parse("").unwrap().limits();
        assert_eq!(limits.time, Some(Duration::from_secs(10)));
        assert_eq!((limits.memory, limits.allocation), (Some(2 << 30), Some(2 << 30)));
    }

    #[test]
    fn zero_and_minus_one_mean_no_limit_as_under_libfuzzer() {
        let options =
            parse("-runs=-1 -timeout=0 -rss_limit_mb=0 -max_len=0 -max_total_time=0").unwrap();
        assert_eq!((options.runs, options.max_len, options.total_time), (None, None, None));
        assert_eq!((options.limits().time, options.limits().allocation), (None, None));
    }

    #[test]
    fn a_bad_value_is_an_error_and_an_unknown_flag_a_warning() {
        for bad in [
            "-runs=many",
            "-confidence=0",
            "-t_norm=max",
            "-timeout=nan",
            "-max_len=99999999999",
            "-seed",
        ] {
            let name = bad.split('=').next().unwrap();
            assert!(parse(bad).unwrap_err().starts_with(name), "{bad}");
        }
        assert!(parse("-frobnicate=1").unwrap().warnings[0].contains("-frobnicate"));
    }
}
