//! Builds a target, starts it for one job at a time, and hands on its events.

use super::arguments::{self, Arguments, Flag};
use super::confinement;
use super::decoder::Decoder;
use super::invocation::Invocation;
use super::job::Job;
use super::options::LaunchOptions;
use super::oracle::Oracle;
use super::process::Process;
use super::texts::{self, StandIns, Translator};
use super::twin::{self, Twin};
use super::{emulation, environment};
use super::{preface, variant};
use crate::base::sys::Socket;
use crate::base::{log, text, Errand, Outcome, StatusLine};
use crate::common::events::Event;
use crate::common::failure::{Failure, Meaning};
use crate::compile::{self, Binary, Built, Purpose};
use crate::project::selection::Selection;
use crate::project::settings::{Sanitizer, Settings};
use crate::project::store::artifacts;
use crate::project::store::needs::Needs;
use crate::project::Target;
use anyhow::{anyhow, bail, Context, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Once};
use std::time::Duration;

const HURRIED_TIME: Duration = Duration::from_millis(200);
const HURRIED_MEMORY: u64 = 256 << 20;

/// Where a target's standard output goes, in the jobs that show it.
#[derive(Clone, Copy, PartialEq)]
pub enum Stdout {
    /// To our own.
    Inherit,
    /// To our standard error, so that it cannot get among results that a script reads.
    ToStderr,
}

/// A target that is ready to start.
pub struct Launcher<'a> {
    invocation: Invocation<'a>,
    binary: Arc<Binary>,
    stdout: Stdout,
    status_line: Arc<StatusLine>,
    preface: Arc<Once>,
    /// The variables of ours that it does not get.
    withheld: Vec<OsString>,
    /// Its build under AddressSanitizer.
    pub twin: Twin,
    /// Whether its binary is that one.
    is_twin: bool,
    /// A twin does only for an input that was found under `-s address`.
    seeks_leaks: bool,
}

impl<'a> Launcher<'a> {
    /// Builds a target for any job but counting lines.
    pub fn build(target: Target<'a>, options: &'a LaunchOptions, stdout: Stdout) -> Result<Self> {
        Self::build_for(Purpose::Fuzz, target, options, stdout)
    }

    /// Builds a target for [`Job::CountLines`].
    pub fn build_counting_lines(
        target: Target<'a>,
        options: &'a LaunchOptions,
        stdout: Stdout,
    ) -> Result<Self> {
        Self::build_for(Purpose::CountLines, target, options, stdout)
    }

    /// Builds several targets together, which is faster than one by one.
    pub fn build_each(
        selection: &'a Selection,
        options: &'a LaunchOptions,
        stdout: Stdout,
    ) -> Result<impl Iterator<Item = Self>> {
        let targets = selection.targets();
        let all = compile::build(&selection.project, &targets, &options.build, Purpose::Fuzz)?;
        // Each is made when its turn comes, since its status line counts the time from then.
        Ok(all.into_iter().map(move |built| Self::new(built, options, stdout)))
    }

    fn build_for(
        purpose: Purpose,
        target: Target<'a>,
        options: &'a LaunchOptions,
        stdout: Stdout,
    ) -> Result<Self> {
        // This spares a build whose binary would be refused.
        if let foreign @ Some(_) = options.build.foreign_architecture() {
            let settings = compile::settings(target, &options.build)?;
            emulation::check_sanitizer(foreign, &settings)?;
            emulation::check_confinement(foreign.filter(|_| options.confines(&settings)))?;
        }
        let built = compile::build(target.project, &[target], &options.build, purpose)?.pop();
        let built = built.context("cargo built no binary\nRun with -v to see what it did.")?;
        Ok(Self::new(built, options, stdout))
    }

    /// That of a binary that has been built.
    pub fn new(built: Built<'a>, options: &'a LaunchOptions, stdout: Stdout) -> Self {
        let Built { target, settings, binary } = built;
        let invocation =
            Invocation { target, settings: settings.with_limits(options.limits), options };
        let (status_line, preface) = (Arc::new(StatusLine::new()), Arc::new(Once::new()));
        Self {
            invocation,
            binary,
            stdout,
            status_line,
            preface,
            withheld: Vec::new(),
            twin: Twin::default(),
            is_twin: false,
            seeks_leaks: false,
        }
    }

    /// Builds the target, or only its twin if the records of all these files ask for that.
    pub fn build_as_recorded(
        target: Target<'a>,
        options: &'a LaunchOptions,
        stdout: Stdout,
        files: &[PathBuf],
    ) -> Result<Self> {
        let settings = compile::settings(target, &options.build)?;
        let records: Option<Vec<_>> =
            files.iter().map(|file| twin::record_of(file, &shelves(target, options))).collect();
        let Some(records) = records.filter(|_| settings.sanitizer.is_none()) else {
            return Self::build(target, options, stdout);
        };
        compile::prepare(target.project, &options.build)?;
        let binary = Twin::default().binary(target, options, None);
        let binary = binary.map_err(|error| anyhow!("{error:#}\nThe input was saved as one that needs AddressSanitizer. `-s none` runs it without."))?;
        let settings = settings.with_sanitizer(Some(Sanitizer::Address));
        let seeks_leaks =
            records.iter().any(|it| it.flags.iter().all(|flag| flag != twin::NO_LEAKS));
        Ok(Self {
            is_twin: true,
            seeks_leaks,
            ..Self::new(Built { target, settings, binary }, options, stdout)
        })
    }

    /// The same, with a twin that may be under way already.
    pub fn with_twin(self, twin: Twin) -> Self {
        Self { twin, ..self }
    }

    /// Whether its binary holds `unsafe` code or C, and the user has left the sanitizer to us.
    pub(super) fn wants_twin(&self) -> bool {
        self.invocation.settings.sanitizer.is_none() && self.binary.safe_code().is_some()
    }

    /// Whether it wants one, and that can run here.
    pub fn may_have_twin(&self) -> bool {
        self.binary.platform.foreign().is_none() && self.wants_twin()
    }

    /// That of its twin, which is built if it has not been.
    pub fn sanitized(&self) -> Result<Self> {
        let Invocation { target, settings, options } = &self.invocation;
        let binary = if self.is_twin {
            self.binary.clone()
        } else {
            self.twin.binary(*target, options, None)?
        };
        let settings = settings.clone().with_sanitizer(Some(Sanitizer::Address));
        Ok(Self { binary, is_twin: true, ..self.with(*target, settings) })
    }

    /// That of the binary which shows a failure.
    pub fn showing(&self, failure: &Failure) -> Result<Self> {
        self.or_sanitized(failure.is_from_twin)
    }

    /// Itself, or that of its twin if that `is_needed`.
    pub fn or_sanitized(&self, is_needed: bool) -> Result<Self> {
        match is_needed {
            true => self.sanitized(),
            false => Ok(self.with(self.target(), self.invocation.settings.clone())),
        }
    }

    /// Whether a file's record says that it needs the twin.
    pub fn is_recorded_for_twin(&self, file: &Path) -> bool {
        let Invocation { target, settings, options } = &self.invocation;
        settings.sanitizer.is_none() && twin::record_of(file, &shelves(*target, options)).is_some()
    }

    /// Some files in order, in stretches that need the same binary by their records.
    pub fn share_out<'f>(&self, files: &'f [PathBuf]) -> Result<Vec<(Self, &'f [PathBuf])>> {
        let (mut rest, needs) =
            (files, Vec::from_iter(files.iter().map(|it| self.is_recorded_for_twin(it))));
        let stretch = |alike: &[bool]| {
            Ok((self.or_sanitized(alike[0])?, rest.split_off(..alike.len()).unwrap_or_default()))
        };
        needs.chunk_by(PartialEq::eq).map(stretch).collect()
    }

    /// As `build`, but with no build if the target is in the binary of the `last` one.
    pub fn after(
        last: Option<&Self>,
        target: Target<'a>,
        options: &'a LaunchOptions,
        stdout: Stdout,
    ) -> Result<Self> {
        let shared = last.map(|last| last.sibling(target)).transpose()?.flatten();
        shared.map_or_else(|| Self::build(target, options, stdout), Ok)
    }

    /// That of another target, with no build, if this binary is that one's too.
    pub fn sibling(&self, target: Target<'a>) -> Result<Option<Self>> {
        let Invocation { target: own, settings, options } = &self.invocation;
        let theirs = compile::settings(target, &options.build)?.with_limits(options.limits);
        let is_shared = own.source() == target.source() && own.program() == target.program();
        Ok((is_shared && settings.builds_like(&theirs)).then(|| self.with(target, theirs)))
    }

    /// The same, with low limits on time and memory, which a search passes quickly.
    pub fn hurried(&self) -> Self {
        let mut settings = self.invocation.settings.clone();
        settings.timeout = settings
            .timeout
            .map(|limit| limit.min(HURRIED_TIME * if self.is_twin { 5 } else { 1 }));
        settings.memory_limit = settings
            .memory_limit
            .or(settings.sanitizer_name().map_or(Some(HURRIED_MEMORY), |_| None));
        self.with(self.target(), settings)
    }

    fn with(&self, target: Target<'a>, settings: Settings) -> Self {
        Self {
            invocation: Invocation { target, settings, options: self.invocation.options },
            binary: self.binary.clone(),
            stdout: self.stdout,
            status_line: self.status_line.clone(),
            preface: self.preface.clone(),
            withheld: self.withheld.clone(),
            twin: self.twin.clone(),
            is_twin: self.is_twin,
            seeks_leaks: self.seeks_leaks,
        }
    }

    /// Whether its target is confined.
    pub fn is_confined(&self) -> bool {
        self.invocation.options.confines(&self.invocation.settings)
    }

    /// The target that it starts.
    pub fn target(&self) -> Target<'a> {
        self.invocation.target
    }

    /// The target with its settings, and the command that repeats a run.
    pub fn invocation(&self) -> &Invocation<'a> {
        &self.invocation
    }

    /// The folder for failing inputs and their records.
    pub fn artifacts(&self) -> PathBuf {
        let [artifacts, _] = shelves(self.target(), self.invocation.options);
        artifacts
    }

    /// The binary, to read or to copy.
    pub fn binary(&self) -> &Binary {
        &self.binary
    }

    /// Where a job's progress is shown. It is cleared when the job ends.
    pub fn status_line(&self) -> &StatusLine {
        &self.status_line
    }

    /// Keeps these of our own variables from the target from now on, and no others.
    pub fn withhold(&mut self, names: &[OsString]) {
        self.withheld = names.to_vec();
    }

    /// Runs a job to its end. Errors and warnings are dealt with here; `on_event` gets the rest.
    pub fn run(&self, job: Job, on_event: impl FnMut(Event)) -> Result<Outcome> {
        self.supervise(self.announce(job), job.errand(), on_event)
    }

    /// The same for a search and its twin, each of which gets one end of a socket.
    pub(super) fn run_over(
        &self,
        socket: Socket,
        job: Job,
        on_event: impl FnMut(Event),
    ) -> Result<Outcome> {
        let safe_code = (!self.is_twin).then(|| self.binary.safe_code()).flatten();
        self.supervise(self.announce(job).over(socket, safe_code)?, job.errand(), on_event)
    }

    /// Says what the user has to know before a job, and gives its arguments.
    fn announce(&self, job: Job) -> Arguments {
        let Invocation { target, settings, .. } = &self.invocation;
        if let Job::Search { options, .. } = job {
            self.preface.call_once(|| preface::tell(*target, &self.binary, options));
        }
        if self.binary.platform.foreign().is_some() && self.wants_twin() {
            emulation::without_twin(job)
                .inspect(|it| self.status_line.interject(|| log::warning_once(it)));
        }
        Arguments::of(job, *target, settings)
    }

    /// Runs an input until it fails, and gives `work` that failure and an oracle for it. Gives
    /// nothing if the user interrupts before then. `time` is what all is to take.
    pub fn with_oracle<T>(
        &self,
        input: &Path,
        (time, is_hang): (Duration, bool),
        work: impl FnOnce(Failure, Oracle) -> T,
    ) -> Result<Option<T>> {
        let (ours, theirs) = Socket::pair()?;
        let (mut waiting, mut result) = (Some((ours, work)), None);
        self.supervise(Arguments::oracle(input, (time, is_hang), theirs), None, |event| {
            let Event::Found { failure } = event else { return };
            let Some((ours, work)) = waiting.take() else { return };
            result = Some(work(failure, Oracle(ours)));
        })?;
        Ok(result)
    }

    /// Finds the bytes of the texts among some files, and gives the folder that then holds them.
    pub fn translate(&self, files: &[PathBuf]) -> Result<Option<PathBuf>> {
        self.translator().stand_ins(files)?.complete()
    }

    /// The bytes that the target gets for a file, which may be a text.
    pub fn read(&self, file: &Path) -> Result<Vec<u8>> {
        texts::read(file, self.translate(&[file.into()])?.as_deref())
    }

    /// Whether the target takes a file of this name for a text.
    pub fn takes_as_text(&self, file: &Path) -> Result<bool> {
        self.translator().takes(file)
    }

    fn translator(&self) -> Translator<'_> {
        let serve = Box::new(|work: &mut dyn FnMut(&Meaning, &mut Decoder)| {
            let ((ours, theirs), scratch) = (Socket::pair()?, tempfile::tempdir()?);
            let mut waiting = Some(Decoder(ours));
            let lend = |event| {
                let Event::Decoded { input } = event else { return };
                if let Some((meaning, mut decoder)) = input.meaning.zip(waiting.take()) {
                    work(&meaning, &mut decoder);
                }
            };
            self.start(Arguments::decoder(theirs, scratch.path()), None, None, lend).map(drop)
        });
        Translator {
            target: self.target(),
            binary: &self.binary,
            status_line: &self.status_line,
            serve,
        }
    }

    /// The words that a search would use, as one dictionary in the plainest syntax.
    pub fn dictionary(&self) -> Result<Vec<u8>> {
        let Some(arguments) = Arguments::words(self.target(), &self.invocation.settings) else {
            return Ok(Vec::new());
        };
        let output = self.command(&arguments)?.output();
        let cannot = || format!("cannot start {}", text::path(self.binary.public_path()));
        let output = self.binary.platform.explain(output.with_context(cannot))?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            bail!("{}", message.strip_prefix("ERROR: ").unwrap_or(&message));
        }
        Ok(output.stdout)
    }

    /// Every process of a target starts from this command.
    fn command(&self, arguments: &Arguments) -> Result<Command> {
        emulation::check_sanitizer(self.binary.platform.foreign(), &self.invocation.settings)?;
        let mut command = self.binary.platform.command(self.binary.path());
        self.withheld.iter().for_each(|name| _ = command.env_remove(name));
        command.envs(self.binary.variables().iter().cloned());
        command.args(arguments.flags.iter().map(Flag::spelt)).envs(arguments.outputs.clone());
        command.envs(environment::target(self.target()));
        Ok(command)
    }

    fn supervise(
        &self,
        arguments: Arguments,
        errand: Option<&Errand>,
        on_event: impl FnMut(Event),
    ) -> Result<Outcome> {
        let inputs = arguments.inputs(&self.invocation.options.flags);
        match self.translator().stand_ins(&inputs)? {
            // One bad text must not hide the failures of the other files.
            StandIns { folder, refusal: Some(error) } if arguments.is_replay() => {
                self.start(arguments, folder, errand, on_event).ok();
                Err(error)
            }
            stand_ins => self.start(arguments, stand_ins.complete()?, errand, on_event),
        }
    }

    fn start(
        &self,
        mut arguments: Arguments,
        stand_ins: Option<PathBuf>,
        errand: Option<&Errand>,
        mut on_event: impl FnMut(Event),
    ) -> Result<Outcome> {
        let Invocation { settings, options, .. } = &self.invocation;
        let (mut command, socket) = (self.command(&arguments)?, arguments.socket.take());
        command.args((self.is_twin && !self.seeks_leaks).then_some(twin::NO_LEAKS));
        // The last of two flags wins, so the user's own come after ours.
        command.args(arguments::limits(settings).map(|flag| flag.spelt())).args(&options.flags);
        command.args(arguments::listening(self.target()).map(|flag| flag.spelt()));
        command.args(arguments::stand_ins(stand_ins));
        let outputs =
            Vec::from_iter(arguments.outputs.iter().filter_map(|it| Path::new(&it.1).parent()));
        let platform = &self.binary.platform;
        let confine = || {
            emulation::check_confinement(platform.foreign())?;
            confinement::arrange(&mut command, confinement::scratch_folder()?, &outputs)
        };
        let _scratch = self.is_confined().then(confine).transpose()?;
        for path in &arguments.paths {
            command.arg(std::path::absolute(path)?);
        }
        command.stdin(Stdio::null()).envs(environment::sanitizers(&self.binary));
        if self.stdout == Stdout::ToStderr {
            command.stdout(std::io::stderr());
        }
        let (name, status_line) = (self.target().name, &*self.status_line);
        let process = Process { name, platform, status_line, errand };
        process.run(command, socket, |mut event| {
            self.record(&mut event);
            on_event(event)
        })
    }

    /// Any job may save an input, since the user's flags can change what it does. The failure
    /// matters more than its records, so an error here is only a warning.
    fn record(&self, event: &mut Event) {
        let (failure, others) = match event {
            Event::Found { failure } | Event::Survived { failure } => (failure, &mut [][..]),
            Event::Minimized { minimized } => (&mut minimized.failure, &mut minimized.others[..]),
            _ => return,
        };
        for failure in others.iter_mut().chain([failure]) {
            failure.is_from_twin |= self.is_twin;
            self.keep_records(failure);
        }
    }

    /// Writes the records of a failure whose input has just been saved among the artifacts.
    pub fn keep_records(&self, failure: &Failure) {
        let needs = variant::asked_for(self.invocation.options);
        let needs = match failure.is_from_twin {
            true if self.seeks_leaks => Needs { sanitizer: Some(Sanitizer::Address), ..needs },
            true => twin::needs(needs),
            false => needs,
        };
        if let Err(error) =
            artifacts::record(self.target().project, &self.artifacts(), failure, &needs)
        {
            self.status_line.warn(&format!("{error:#}"));
        }
    }
}

/// The folders of a target's artifacts and of its regressions, whose files have records.
fn shelves(target: Target, options: &LaunchOptions) -> [PathBuf; 2] {
    [
        arguments::artifact_folder(&options.flags).unwrap_or_else(|| target.artifacts()),
        target.regressions(),
    ]
}
