//! The binary's command line: libFuzzer's flags, and ours in the same form.

mod flag;
mod parallel;
mod protocol;

pub use protocol::MARKS;

use crate::base::Result;
use crate::common::failure::Kind;
use crate::common::flags;
use crate::input::technique;
use crate::modes::files;
use crate::process::limits::Limits;
use crate::search::{Strategy, TNorm, Tuning};
use crate::sys::platform::{os_str, Container};
use crate::sys::slot::MAX_INPUT;
use flag::Flag;
use parallel::Parallel;
use protocol::Protocol;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What `-help=1` prints.
pub const HELP: &str = include_str!("help.txt");

const LEAST_FOR_SET_UP: Duration = Duration::from_secs(10);

/// How files are shared out among processes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grouping {
    /// One process runs as many as it can.
    Together,
    /// Each has a fresh process.
    Alone,
}

/// The job that a command line asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Help,
    Fuzz,
    Reproduce,
    Minimize,
    Replay(Grouping),
    Decode,
    Path,
    Trace,
    /// With the descriptor of the subcommand's channel.
    Oracle(i32),
    /// The same.
    Decoder(i32),
    /// With that of the search's.
    Twin(i32),
    Merge,
    Cull,
    Words,
}

/// A parsed command line. The subcommand's own flags are explained in [`flags`].
#[derive(Debug, Default)]
pub struct Options {
    /// Corpus folders or input files.
    pub paths: Vec<PathBuf>,
    pub runs: Option<u64>,
    pub total_time: Option<Duration>,
    /// Stop after this long with no new edge.
    pub plateau: Option<Duration>,
    pub seed: Option<u64>,
    pub dictionaries: Vec<PathBuf>,
    pub tuning: Tuning,
    pub parallel: Parallel,
    pub protocol: Protocol,
    pub artifact_prefix: OsString,
    pub exact_artifact_path: Option<PathBuf>,
    pub needs_artifact_folder: bool,
    /// A run that lasts this long is saved, unless it times out.
    pub slow_unit: Option<Duration>,
    pub print_final_stats: bool,
    pub captures_output: bool,
    pub describes_inputs: bool,
    pub status_interval: Option<Duration>,
    pub shrink_time: Option<Duration>,
    pub is_known_to_hang: bool,
    pub saves_others: bool,
    pub watches_steps: bool,
    pub is_generated: bool,
    pub confinement: Vec<u64>,
    pub twin: Option<i32>,
    pub safe_code: Option<PathBuf>,
    pub aim: Option<PathBuf>,
    pub resumes_twin: bool,
    pub stand_ins: Option<PathBuf>,
    pub samples: u32,
    pub warnings: Vec<String>,
    saves_finds: bool,
    limits: LimitFlags,
    asked_mode: Option<Mode>,
}

/// The flags that decide whether an input fails.
#[derive(Debug)]
struct LimitFlags {
    timeout: Option<Duration>,
    rss_limit_mb: u32,
    malloc_limit_mb: u32,
    ignores_caught_panics: bool,
    detects_leaks: bool,
}

impl Default for LimitFlags {
    fn default() -> Self {
        Self {
            timeout: Some(Duration::from_secs(10)),
            rss_limit_mb: 2048,
            malloc_limit_mb: 0,
            ignores_caught_panics: false,
            detects_leaks: true,
        }
    }
}

impl Options {
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut options = Self {
            needs_artifact_folder: true,
            saves_finds: true,
            saves_others: true,
            ..Self::default()
        };
        options.slow_unit = Some(Duration::from_secs(10));
        for argument in arguments {
            match argument.as_encoded_bytes() {
                b"-h" | b"--help" => options.asked_mode = Some(Mode::Help),
                b"-ignore_remaining_args=1" => break,
                [b'-', flag @ ..] => {
                    let mut parts = flag.splitn(2, |&byte| byte == b'=');
                    let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
                    options.set(&Flag {
                        name: &name,
                        value: os_str(parts.next().unwrap_or_default()),
                    })?;
                }
                _ => options.paths.push(argument.into()),
            }
        }
        Ok(options)
    }

    fn set(&mut self, flag: &Flag) -> Result<()> {
        match flag.name {
            "runs" => self.runs = (!flag.is_negative()).then(|| flag.whole()).transpose()?,
            "max_total_time" => self.total_time = flag.seconds()?,
            "until_plateau" => self.plateau = flag.seconds()?,
            "report_slow_units" => self.slow_unit = flag.seconds()?,
            "seed" => self.seed = Some(flag.unsigned()?).filter(|&seed| seed != 0),
            "max_len" => {
                let len = flag.parse(&format!("a length of up to {MAX_INPUT} bytes"), |&len| {
                    len <= MAX_INPUT
                })?;
                self.tuning.max_len = Some(len).filter(|&len| len != 0);
            }
            "timeout" => self.limits.timeout = flag.seconds()?,
            "rss_limit_mb" => self.limits.rss_limit_mb = flag.whole()?,
            "malloc_limit_mb" => self.limits.malloc_limit_mb = flag.whole()?,
            "ignore_caught_panics" => self.limits.ignores_caught_panics = flag.is_on()?,
            "detect_leaks" => self.limits.detects_leaks = flag.is_on()?,
            "dict" => self.dictionaries.push(flag.value.into()),
            "artifact_prefix" => self.artifact_prefix = flag.value.into(),
            "exact_artifact_path" => self.exact_artifact_path = Some(flag.value.into()),
            "print_final_stats" => self.print_final_stats = flag.is_on()?,
            "only_ascii" => self.tuning.only_ascii = flag.is_on()?,
            "error_exitcode" => self.protocol.error_exitcode = Some(flag.exit_code()?),
            "timeout_exitcode" => self.protocol.timeout_exitcode = Some(flag.exit_code()?),
            "close_fd_mask" => self.protocol.close_fd_mask = flag.parse("0 to 3", |&it| it < 4)?,
            "create_missing_dirs" => self.protocol.create_missing_dirs = flag.is_on()?,
            "merge" | "set_cover_merge" => self.ask_for(Mode::Merge, flag)?,
            "strategy" => {
                self.tuning.strategy =
                    flag.one_of(&[("guided", Strategy::Guided), ("classic", Strategy::Classic)])?
            }
            "t_norm" => {
                self.tuning.t_norm = flag.one_of(&[
                    ("min", TNorm::Min),
                    ("product", TNorm::Product),
                    ("lukasiewicz", TNorm::Lukasiewicz),
                ])?;
            }
            "confidence" => {
                self.tuning.confidence =
                    flag.parse("a number above 0 and at most 1", |&d| d > 0.0 && d <= 1.0)?
            }
            "fork" => self.parallel.forks = flag.workers()?,
            "jobs" => self.parallel.jobs = flag.whole()?,
            "workers" => self.parallel.workers = flag.workers()?,
            "ignore_crashes" => self.parallel.ignores_crashes = flag.is_on()?,
            "ignore_timeouts" => self.parallel.ignores_timeouts = flag.is_on()?,
            "ignore_ooms" => self.parallel.ignores_ooms = flag.is_on()?,
            "reload" => self.parallel.reload = flag.seconds()?,
            // These two are for the benchmark.
            "freeze_after" => self.tuning.freeze_after = Some(flag.whole()?),
            "without" => self.tuning.techniques.turn_off(flag.one_of(&technique::NAMES)?),
            "help" => self.asked_mode = Some(Mode::Help),
            "minimize_crash" => self.ask_for(Mode::Minimize, flag)?,
            flags::REPLAY => {
                let choices = [("together", Grouping::Together), ("alone", Grouping::Alone)];
                self.asked_mode = Some(Mode::Replay(flag.one_of(&choices)?));
            }
            flags::DECODE => self.ask_for(Mode::Decode, flag)?,
            flags::PATH => self.ask_for(Mode::Path, flag)?,
            flags::TRACE => self.ask_for(Mode::Trace, flag)?,
            flags::ORACLE => self.asked_mode = Some(Mode::Oracle(flag.whole()?)),
            flags::DECODER => self.asked_mode = Some(Mode::Decoder(flag.whole()?)),
            flags::STAND_INS => self.stand_ins = Some(flag.value.into()),
            flags::SAMPLES => self.samples = flag.whole()?,
            flags::SERVE => self.asked_mode = Some(Mode::Twin(flag.whole()?)),
            flags::TWIN => self.twin = Some(flag.whole()?),
            flags::SAFE_CODE => self.safe_code = Some(flag.value.into()),
            flags::AIM => self.aim = Some(flag.value.into()),
            flags::RESUMES_TWIN => self.resumes_twin = flag.is_on()?,
            flags::CULL => self.ask_for(Mode::Cull, flag)?,
            flags::WORDS => self.ask_for(Mode::Words, flag)?,
            flags::CONFINE => {
                for number in flag.value.to_string_lossy().split(',') {
                    self.confinement
                        .push(number.parse().map_err(|_| "cannot read the confinement")?);
                }
            }
            flags::SAVES_FINDS => self.saves_finds = flag.is_on()?,
            flags::NEEDS_ARTIFACT_FOLDER => self.needs_artifact_folder = flag.is_on()?,
            flags::CAPTURES_OUTPUT => self.captures_output = flag.is_on()?,
            flags::DESCRIBES_INPUTS => self.describes_inputs = flag.is_on()?,
            flags::STATUS_INTERVAL => self.status_interval = flag.seconds()?,
            flags::JOINS_JOBS => self.parallel.joins_jobs = flag.is_on()?,
            flags::SHRINK_TIME => self.shrink_time = flag.seconds()?,
            flags::SAVES_OTHERS => self.saves_others = flag.is_on()?,
            flags::IS_GENERATED => self.is_generated = flag.is_on()?,
            flags::WATCHES_STEPS => self.watches_steps = flag.is_on()?,
            flags::HANGS => self.is_known_to_hang = flag.is_on()?,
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

    /// Whether the mode is a search, once any missing folder has been made.
    pub fn may_search(&self) -> bool {
        self.asked_mode.is_none() && !self.paths.iter().any(|path| path.is_file())
    }

    /// The one file that a mode works on, and its bytes.
    pub fn only_input(&self) -> Result<(&Path, Vec<u8>)> {
        match &self.paths[..] {
            [path] => Ok((path, files::read(path)?)),
            paths => Err(format!("{} inputs were named\nName exactly one file.", paths.len())),
        }
    }

    /// The folder that a search saves its finds in, if any.
    pub fn folder_for_finds(&self) -> Option<&Path> {
        self.paths.first().filter(|_| self.saves_finds).map(AsRef::as_ref)
    }

    /// Whether files may be removed by what a survey finds.
    pub fn is_culling(&self) -> bool {
        self.asked_mode == Some(Mode::Cull)
    }

    /// What all workers of this process may hold together, if a container limits that.
    pub fn room_in_container(&self) -> Option<u64> {
        let sharers =
            if self.parallel.has_separate_jobs() { self.parallel.jobs_at_once() } else { 1 };
        Container::own().map(|container| container.room / sharers as u64)
    }

    /// What one input may use.
    pub fn limits(&self) -> Limits {
        let bytes = |megabytes: u32| (megabytes != 0).then_some(u64::from(megabytes) << 20);
        let memory = bytes(self.limits.rss_limit_mb);
        // A set-up may load much, but must not take the place of the search.
        let longest = self.total_time.unwrap_or(Duration::MAX);
        let set_up = self.limits.timeout.map(|time| (6 * time).min(longest.max(time)));
        Limits {
            time: self.limits.timeout,
            set_up: set_up.or(self.total_time).map(|time| time.max(LEAST_FOR_SET_UP)),
            memory: memory.map(|bytes| bytes.min(self.room_in_container().unwrap_or(bytes))),
            allocation: bytes(self.limits.malloc_limit_mb).or(memory),
            ignores_caught_panics: self.limits.ignores_caught_panics,
            detects_leaks: self.limits.detects_leaks,
        }
    }

    /// The limits for the first run of a file that is to be minimized or explained. A run that takes a quarter of
    /// all the time counts as a hang, unless the file's name says that it ends in another way.
    pub fn first_limits(&self, file: &Path) -> Limits {
        const KNOWN_HANG: Duration = Duration::from_millis(100);
        const LEAST: Duration = Duration::from_millis(500);
        let (limits, name) =
            (self.limits(), file.file_name().unwrap_or_default().to_string_lossy());
        let ends = [Kind::Panic, Kind::OutOfMemory, Kind::Leak]
            .iter()
            .any(|it| name.starts_with(it.prefix()));
        let share = self
            .total_time
            .filter(|_| !ends && self.shrink_time.is_none())
            .map(|it| LEAST.max(Duration::from_secs(it.as_secs() / 4)));
        let time = limits.time.map(|limit| limit.min(share.unwrap_or(limit)));
        Limits { time: if self.is_known_to_hang { Some(KNOWN_HANG) } else { time }, ..limits }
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
        let room = Container::own().map_or(u64::MAX, |container| container.room);
        assert_eq!((limits.memory, limits.allocation), (Some(room.min(2 << 30)), Some(2 << 30)));
    }

    #[test]
    fn zero_and_minus_one_mean_no_limit_as_under_libfuzzer() {
        let options =
            parse("-runs=-1 -timeout=0 -rss_limit_mb=0 -max_len=0 -max_total_time=0").unwrap();
        assert_eq!((options.runs, options.tuning.max_len, options.total_time), (None, None, None));
        assert_eq!((options.limits().time, options.limits().allocation), (None, None));
    }

    #[test]
    fn negative_values_are_taken_as_under_libfuzzer() {
        let line = "-timeout=-1 -rss_limit_mb=-1 -max_len=-1 -max_total_time=-5 -jobs=-1 -seed=-1 -only_ascii=-1";
        let options = parse(line).unwrap();
        assert_eq!(
            (options.limits().time, options.limits().memory, options.total_time),
            (None, None, None)
        );
        assert_eq!((options.tuning.max_len, options.parallel.jobs), (None, 0));
        assert_eq!((options.seed, options.tuning.only_ascii), (Some(u32::MAX.into()), true));
    }

    #[test]
    fn a_set_up_gets_six_times_the_time_of_an_input_within_bounds() {
        for (line, seconds) in [
            ("", Some(60)),
            ("-timeout=1", Some(10)),
            ("-max_total_time=20", Some(20)),
            ("-timeout=0", None),
            ("-timeout=0 -max_total_time=1", Some(10)),
        ] {
            assert_eq!(
                parse(line).unwrap().limits().set_up,
                seconds.map(Duration::from_secs),
                "{line}"
            );
        }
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
