//! A built target: starts it, and hands on its events.

pub mod minimize;
pub mod saved;

use crate::base::events::Event;
use crate::base::units::seconds;
use crate::base::{disk, interrupt, log, sys, text, Outcome, StatusLine};
use crate::cli::Launch;
use crate::compile::{self, Binary, Built, Purpose};
use crate::project::settings::{CaughtPanics, Settings};
use crate::project::Target;
use anyhow::{anyhow, bail, Context, Result};
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Flags that decide whether an input fails, and so belong in a command that repeats a failure.
const LIMIT_FLAGS: [&str; 5] = [
    "-timeout=",
    "-rss_limit_mb=",
    "-malloc_limit_mb=",
    "-ignore_caught_panics=",
    "-detect_leaks=",
];

/// One flag of the binary's.
pub fn flag(name: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([format!("-{name}=").as_ref(), value.as_ref()])
}

fn spelt(flags: Vec<Flag>) -> Vec<OsString> {
    flags.into_iter().map(|(name, value)| flag(name, value)).collect()
}

/// A target that is ready to start.
pub struct Session<'a> {
    pub target: Target<'a>,
    pub display: StatusLine,
    /// Those of the manifest, with what the command line overrides.
    pub settings: Settings,
    launch: &'a Launch,
    pub binary: Binary,
    /// Variables to set for the binary.
    pub environment: Vec<(&'static str, OsString)>,
}

impl<'a> Session<'a> {
    /// Builds the target.
    pub fn build(target: Target<'a>, launch: &'a Launch) -> Result<Self> {
        Self::build_for(Purpose::Fuzz, target, launch)
    }

    pub fn build_for(purpose: Purpose, target: Target<'a>, launch: &'a Launch) -> Result<Self> {
        let built = compile::build(target.project, &[target], &launch.build, purpose)?.pop();
        Ok(Self::of(
            built.context("cargo built no binary\nRun with -v to see what it did.")?,
            launch,
        ))
    }

    /// A session for a target that has been built already.
    pub fn of(Built { target, settings, binary }: Built<'a>, launch: &'a Launch) -> Self {
        let settings = settings.with_limits(launch.limits);
        let (display, environment) = (StatusLine::new(), Vec::new());
        Self { target, display, settings, launch, binary, environment }
    }

    /// The settings' flags for a search. Any `dictionaries` take the place of the manifest's.
    pub fn search_flags(&self, dictionaries: &[PathBuf]) -> Vec<OsString> {
        spelt(search_flags(&self.settings, dictionaries))
    }

    /// The flag that sends failing inputs to the target's artifacts, whose folder this creates.
    pub fn artifact_prefix(&self) -> Result<OsString> {
        let folder = self.target.artifacts();
        disk::create_folder(&folder)?;
        Ok(flag("artifact_prefix", folder.join("")))
    }

    /// Runs the binary to its end. Errors and warnings are dealt with here; `on_event` gets the rest.
    pub fn run(
        &self,
        flags: &[OsString],
        paths: &[PathBuf],
        mut on_event: impl FnMut(Event),
    ) -> Result<Outcome> {
        let (events, pipe) = std::io::pipe()?;
        let descriptor = sys::share_with_children(&pipe)?;
        let mut command = Command::new(self.binary.path());
        // The last of two flags wins, so the user's own come after ours.
        command.args(flags).args(spelt(run_flags(&self.settings))).args(&self.launch.flags);
        command.stdin(Stdio::null()).envs(sanitizer_options()).envs(self.environment.clone());
        if crate::output::json::is_on() {
            // What the target prints must not get among the results.
            command.stdout(std::io::stderr());
        }
        for path in paths {
            command.arg(std::path::absolute(path)?);
        }
        command.env("FUZZPATH_EVENTS_FD", descriptor);

        let (error, status) = interrupt::supervise(&mut command, |_| {
            drop(pipe);
            let mut error = None;
            for line in read_ahead(events) {
                match serde_json::from_str(&line).context("cannot understand the target's report") {
                    Ok(Event::Error { message }) => error = Some(anyhow!(message)),
                    Ok(Event::Warning { message }) => {
                        self.display.interject(|| log::warning(&message))
                    }
                    Ok(event) => {
                        saved::note_saved(self, &event);
                        on_event(event)
                    }
                    Err(unreadable) => error = Some(unreadable),
                }
            }
            error
        })?;
        self.display.clear();
        match (error, status.code()) {
            (Some(error), _) => Err(error),
            (None, Some(0)) => Ok(Outcome::Done),
            (None, Some(70 | 71 | 77)) => Ok(Outcome::TargetFailed),
            (None, Some(72)) => { interrupt::record(); Ok(Outcome::Interrupted) }
            _ => bail!(
                "the binary of `{}` ended unexpectedly ({status})\nCheck that it has `#![no_main]` and a `fuzz_target!`, and that nothing else killed it.",
                self.target.name
            ),
        }
    }

    /// The command that does `verb` to an input with the same build and limits, ready to paste.
    pub fn command(&self, verb: &str, input: &Path) -> String {
        let mut words: Vec<OsString> = ["cargo", "fuzzpath", verb].map(Into::into).into();
        words.extend(self.launch.words());
        words.extend([self.target.label().into(), text::relative(input).into()]);
        let is_limit = |flag: &&OsString| {
            LIMIT_FLAGS.iter().any(|name| flag.as_encoded_bytes().starts_with(name.as_bytes()))
        };
        let limits: Vec<&OsString> = self.launch.flags.iter().filter(is_limit).collect();
        words.extend((!limits.is_empty()).then(|| "--".into()));
        text::command(words.iter().chain(limits))
    }
}

/// The lines from a binary, which must not have to wait while an event is being dealt with.
fn read_ahead(events: std::io::PipeReader) -> impl Iterator<Item = String> {
    let (sender, lines) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(events).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    lines.into_iter().filter(|line| !line.is_empty())
}

/// Reports name their frames themselves, and a sanitizer would start a slow tool to do so for every
/// failing run. Only its suppressions need that.
fn sanitizer_options() -> Vec<(&'static str, String)> {
    let theirs = ["ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS"]
        .map(|name| (name, std::env::var(name).unwrap_or_default()));
    if theirs
        .iter()
        .any(|(_, options)| options.contains("suppressions") || options.contains("symbolize="))
    {
        return Vec::new();
    }
    theirs.map(|(name, options)| (name, format!("symbolize=0:{options}"))).into()
}

pub type Flag = (&'static str, OsString);

/// The flags that decide whether an input fails.
pub fn run_flags(settings: &Settings) -> Vec<Flag> {
    let ignores = |panics| u8::from(panics == CaughtPanics::Ignore).to_string();
    let values = [
        ("timeout", settings.timeout.map(seconds)),
        ("rss_limit_mb", settings.memory_limit.map(|bytes| (bytes >> 20).to_string())),
        ("ignore_caught_panics", settings.caught_panics.map(ignores)),
    ];
    values.into_iter().filter_map(|(name, value)| Some((name, value?.into()))).collect()
}

/// The flags that only a search needs. Any `dictionaries` take the place of the manifest's.
pub fn search_flags(settings: &Settings, dictionaries: &[PathBuf]) -> Vec<Flag> {
    let files = if dictionaries.is_empty() { &settings.dictionaries } else { dictionaries };
    let max_len = settings.max_len.map(|len| ("max_len", len.to_string().into()));
    max_len.into_iter().chain(files.iter().map(|file| ("dict", file.into()))).collect()
}
