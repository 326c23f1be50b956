//! Spells each job in the binary's flags. The other side is the runtime's `options`.

use super::environment::{self, Variable};
use super::job::{Grouping, Job, SearchOptions};
use crate::base::sys::{MemoryFile, Socket};
use crate::common::{exit, flags, wire};
use crate::compile::Aim;
use crate::project::hunt::choices;
use crate::project::settings::{CaughtPanics, Settings};
use crate::project::Target;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How often the binary tells of its progress.
const STATUS_INTERVAL: Duration = Duration::from_millis(100);

/// One flag of the binary's.
pub struct Flag {
    pub name: &'static str,
    pub value: OsString,
}

impl Flag {
    pub(super) fn new(name: &'static str, value: impl AsRef<OsStr>) -> Self {
        Self { name, value: value.as_ref().to_owned() }
    }

    fn switch(name: &'static str, is_on: bool) -> Self {
        Self::new(name, if is_on { "1" } else { "0" })
    }

    fn of(name: &'static str, value: Option<impl ToString>) -> Option<Self> {
        value.map(|value| Self::new(name, value.to_string()))
    }

    fn seconds(name: &'static str, time: Option<Duration>) -> Option<Self> {
        Self::of(name, time.map(|time| time.as_secs_f64()))
    }

    /// As it stands on a command line.
    pub(super) fn spelt(&self) -> OsString {
        OsString::from_iter([format!("-{}=", self.name).as_ref(), self.value.as_os_str()])
    }
}

/// What the binary is given for one job, apart from what it gets for every job.
#[derive(Default)]
pub struct Arguments {
    pub flags: Vec<Flag>,
    pub paths: Vec<PathBuf>,
    /// Each names a file in a folder that the target has to write to.
    pub outputs: Vec<Variable>,
    /// The binary gets this, and its descriptor as the value of the flag.
    pub socket: Option<(&'static str, Socket)>,
    /// Flags name these files, so they must last until the binary has read them.
    files: Vec<MemoryFile>,
}

impl Arguments {
    /// Those for a job whose results come as events.
    pub fn of(job: Job, target: Target, settings: &Settings) -> Self {
        let saving_in = |folder: &Path| Flag::new("artifact_prefix", folder.join(""));
        let artifacts = || saving_in(&target.artifacts());
        let watches_steps = Flag::switch(flags::WATCHES_STEPS, !target.is_hunted());
        // In a hunted target most other failures are preconditions, which only a hunt can tell.
        let minimize = |input| {
            Self::mode("minimize_crash", input)
                .with([artifacts(), Flag::switch(flags::SAVES_OTHERS, !target.is_hunted())])
        };
        match job {
            Job::Search { folders, options, saves_finds, steering } => Self::on(folders)
                .with(search(settings, options))
                .with_own_words(target)
                .with([watches_steps])
                .aiming(steering.aim)
                .with([steering.failures.map_or_else(artifacts, saving_in)])
                .with([Flag::switch(flags::SAVES_OTHERS, steering.failures.is_none())])
                .writing(steering.ledger.map(environment::ledger))
                .with(steering.may_hang.then(|| Flag::switch(flags::HANGS, true)))
                .with(steering.resumes_twin.then(|| Flag::switch(flags::RESUMES_TWIN, true)))
                .with((!saves_finds).then(|| Flag::switch(flags::SAVES_FINDS, false))),
            Job::Serve => Self::on(&[] as &[&Path]),
            Job::Reproduce { files, options } => Self::on(files).with(search(settings, options)),
            Job::Replay { paths, grouping } => {
                Self::on(paths).with([replay(grouping), artifacts()])
            }
            // To learn what an input means, the binary may run it again.
            Job::CountLines { paths, grouping, profile } => Self::on(paths)
                .with([
                    replay(grouping),
                    Flag::switch(flags::DESCRIBES_INPUTS, false),
                    watches_steps,
                ])
                .writing(Some(environment::profile(profile))),
            Job::Transcribe { paths, script, ledger } => Self::on(paths)
                .with([replay(Grouping::Alone)])
                .writing(Some(environment::script(script)))
                .writing(ledger.map(environment::ledger)),
            Job::Sample { folders, ledger } => Self::on(folders)
                .with([replay(Grouping::Together)])
                .writing(ledger.map(environment::ledger)),
            Job::Minimize { input, time, output } => minimize(input)
                .with(Flag::seconds("max_total_time", time))
                .with(output.map(|file| Flag::new("exact_artifact_path", file))),
            Job::MinimizeFound { input, time, is_hang } => minimize(input)
                .with(Flag::seconds(flags::SHRINK_TIME, Some(time)))
                .with(is_hang.then(|| Flag::switch(flags::HANGS, true))),
            Job::Decode { input } => Self::mode(flags::DECODE, input),
            Job::Path { input, seed, timeout } => Self::mode(flags::PATH, input)
                .with(Flag::of("seed", seed))
                .with(Flag::seconds("timeout", timeout)),
            Job::Trace { paths } => Self::on(paths).with([Flag::switch(flags::TRACE, true)]),
            Job::Cull { folder } => Self::on(&[folder])
                .with(Flag::of("max_len", settings.max_len))
                .with(dictionaries(&settings.dictionaries))
                .with([Flag::switch(flags::CULL, true), artifacts()]),
        }
    }

    /// Those that have it compare the inputs that come on a socket with this failing one.
    pub fn oracle(input: &Path, (time, is_hang): (Duration, bool), socket: Socket) -> Self {
        Self { socket: Some((flags::ORACLE, socket)), ..Self::on(&[input]) }
            .with(Flag::seconds("max_total_time", Some(time)))
            .with(is_hang.then(|| Flag::switch(flags::HANGS, true)))
    }

    /// Those that have it decode the inputs that come on a socket, with its counts of lines going to `scratch`.
    pub fn decoder(socket: Socket, scratch: &Path) -> Self {
        Self { socket: Some((flags::DECODER, socket)), ..Self::default() }
            .writing(Some(environment::profile(scratch)))
    }

    /// All that may name inputs, with what is no flag among the user's own `flags`.
    pub fn inputs(&self, flags: &[OsString]) -> Vec<PathBuf> {
        let is_path =
            |it: &&OsString| !self.paths.is_empty() && !it.as_encoded_bytes().starts_with(b"-");
        self.paths.iter().cloned().chain(flags.iter().filter(is_path).map(Into::into)).collect()
    }

    /// Whether the job goes on past an input that it cannot read.
    pub fn is_replay(&self) -> bool {
        self.flags.iter().any(|flag| flag.name == flags::REPLAY)
    }

    /// Adds the socket between a search and its twin. The search also gets the bounds of its safe code.
    pub fn over(self, socket: Socket, safe_code: Option<&[usize]>) -> io::Result<Self> {
        let Some(bounds) = safe_code else {
            return Ok(Self { socket: Some((flags::SERVE, socket)), ..self });
        };
        let file = MemoryFile::new(&wire::encode(&bounds.to_vec()))?;
        Ok(Self { socket: Some((flags::TWIN, socket)), ..self.naming(flags::SAFE_CODE, file) })
    }

    /// Those that have it print the words of a search's dictionaries, unless there is none.
    pub fn words(target: Target, settings: &Settings) -> Option<Self> {
        let arguments = Self::default()
            .with([Flag::switch(flags::WORDS, true)])
            .with(dictionaries(&settings.dictionaries))
            .with_own_words(target);
        (!arguments.files.is_empty() || !settings.dictionaries.is_empty()).then_some(arguments)
    }

    fn on(paths: &[impl AsRef<Path>]) -> Self {
        Self {
            flags: vec![Flag::switch(flags::DESCRIBES_INPUTS, true)],
            paths: paths.iter().map(|path| path.as_ref().to_owned()).collect(),
            ..Self::default()
        }
    }

    fn mode(name: &'static str, input: &Path) -> Self {
        Self::on(&[input]).with([Flag::switch(name, true)])
    }

    fn with(mut self, flags: impl IntoIterator<Item = Flag>) -> Self {
        self.flags.extend(flags);
        self
    }

    fn writing(mut self, output: Option<Variable>) -> Self {
        self.outputs.extend(output);
        self
    }

    /// Adds a dictionary of the words that a hunted target reads.
    fn with_own_words(self, target: Target) -> Self {
        let words = target.is_hunted().then(choices::dictionary);
        match words.and_then(|words| MemoryFile::new(words.as_bytes()).ok()) {
            Some(file) => self.naming("dict", file),
            None => self,
        }
    }

    fn aiming(self, aim: Option<&Aim>) -> Self {
        match aim.and_then(|aim| MemoryFile::new(&wire::encode(&aim.numbers())).ok()) {
            Some(file) => self.naming(flags::AIM, file),
            None => self,
        }
    }

    fn naming(mut self, flag: &'static str, file: MemoryFile) -> Self {
        self.flags.push(Flag::new(flag, file.path()));
        self.files.push(file);
        self
    }
}

fn search(settings: &Settings, options: SearchOptions) -> Vec<Flag> {
    let files = match options.dictionaries {
        [] => &settings.dictionaries,
        given => given,
    };
    let given = [
        Flag::seconds("max_total_time", options.budget.time),
        Flag::seconds("until_plateau", options.until_plateau),
        Flag::of("runs", options.budget.runs),
        Flag::of("seed", options.seed),
        Flag::of("max_len", options.max_len),
        Flag::of("strategy", options.strategy),
        Flag::of("t_norm", options.t_norm),
        Flag::of("confidence", options.confidence),
        Flag::of(flags::SAMPLES, options.samples),
    ];
    let mut flags = Vec::from_iter(Flag::of("max_len", settings.max_len));
    flags.extend(dictionaries(files).chain(given.into_iter().flatten()));
    if options.jobs > 1 || options.keeps_going {
        let ignored = ["ignore_crashes", "ignore_timeouts", "ignore_ooms"];
        flags.push(Flag::new("fork", options.jobs.to_string()));
        flags.extend(ignored.map(|name| Flag::switch(name, options.keeps_going)));
    }
    flags
}

fn dictionaries(files: &[PathBuf]) -> impl Iterator<Item = Flag> + '_ {
    files.iter().map(|file| Flag::new("dict", file))
}

fn replay(grouping: Grouping) -> Flag {
    let name = match grouping {
        Grouping::Alone => "alone",
        Grouping::Together => "together",
    };
    Flag::new(flags::REPLAY, name)
}

/// The flag that names the folder of the stand-ins for texts, if there is one.
pub fn stand_ins(folder: Option<PathBuf>) -> Option<OsString> {
    folder.map(|folder| Flag::new(flags::STAND_INS, folder).spelt())
}

/// The flags that fit the binary to a launcher that listens to it. They follow the user's, which
/// must not change the exit codes by which an outcome is known.
pub fn listening(target: Target) -> impl Iterator<Item = Flag> {
    let switches = [
        (flags::CAPTURES_OUTPUT, true),
        // There is one status to show.
        (flags::JOINS_JOBS, true),
        // A search has warned already of a folder that it could not create.
        (flags::NEEDS_ARTIFACT_FOLDER, false),
        (flags::IS_GENERATED, target.is_hunted()),
    ];
    let values = [
        Flag::seconds(flags::STATUS_INTERVAL, Some(STATUS_INTERVAL)),
        Flag::of("error_exitcode", Some(exit::CRASH)),
        Flag::of("timeout_exitcode", Some(exit::TIMEOUT)),
    ];
    let switches = switches.into_iter().map(|(name, is_on)| Flag::switch(name, is_on));
    switches.chain(values.into_iter().flatten())
}

/// The flags for the settings that decide whether an input fails.
pub fn limits(settings: &Settings) -> impl Iterator<Item = Flag> {
    let ignores = |panics| Flag::switch("ignore_caught_panics", panics == CaughtPanics::Ignore);
    let flags = [
        Flag::seconds("timeout", settings.timeout),
        Flag::of("rss_limit_mb", settings.memory_limit.map(|bytes| bytes >> 20)),
        settings.caught_panics.map(ignores),
    ];
    flags.into_iter().flatten()
}

/// Whether one of the user's own flags decides whether an input fails.
pub fn is_limit(flag: &OsStr) -> bool {
    ["-timeout=", "-rss_limit_mb=", "-malloc_limit_mb=", "-ignore_caught_panics=", "-detect_leaks="]
        .iter()
        .any(|start| flag.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// The folder that the user's own flags send failing inputs to.
pub fn artifact_folder(flags: &[OsString]) -> Option<PathBuf> {
    let last = |start| flags.iter().rev().find_map(|flag| flag.to_str()?.strip_prefix(start));
    let is_plain = |file: &&str| std::fs::metadata(file).map_or(true, |about| about.is_file());
    let start = last("-artifact_prefix=").or(last("-exact_artifact_path=").filter(is_plain))?;
    Some(start.rfind('/').map_or(".", |slash| &start[..=slash]).into())
}

/// The flags that give these settings to a binary that another program starts, with this dictionary
/// in place of theirs.
pub fn standalone_flags(settings: &Settings, dictionary: Option<&OsStr>) -> Vec<Flag> {
    let dictionary = dictionary.map(|file| Flag::new("dict", file));
    let max_len = Flag::of("max_len", settings.max_len);
    max_len.into_iter().chain(limits(settings)).chain(dictionary).collect()
}
