//! What an input means to a typed or a stateful target.

use super::forked::Forked;
use super::observation::{Observation, Observe, Steps};
use super::{Executor, Halt};
use crate::base::Result;
use crate::common::failure::Meaning;
use crate::common::history;
use crate::common::wire::{self, Wire};
use crate::input::steps::format::HEADER;
use crate::process::channel::Channel;
use crate::process::limits::Limits;
use crate::process::monitor::{Ending, Monitor, Output};
use crate::sys::capture::Capture;
use crate::sys::journal;
use crate::sys::platform::{Child, MemoryFile};
use crate::sys::target::LiveTarget;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// While this names a file, libfuzzer-sys writes the input's Debug value there and skips the body.
const DEBUG_PATH: &str = "RUST_LIBFUZZER_DEBUG_PATH";

/// What an input means. A timeline's steps get their meaning as they run, so it is run.
pub fn meaning(input: &[u8], limits: Limits) -> Result<Meaning> {
    let input = history::last(input);
    if journal::harness_version().is_some() {
        let (mut executor, mut seen) =
            (Forked::new(limits, Output::Capture)?, Observation::default());
        let ran = executor.run(input, &Observe::steps(Steps::Spelt), &mut seen);
        if let Err(Halt::Broken(error)) = ran {
            return Err(error.into());
        }
        if let Some(mut meaning) = seen.meaning(input) {
            if let Meaning::Steps { timeline } = &mut meaning {
                timeline.has_passed = ran.is_ok_and(|it| !it.is_failure());
            }
            return Ok(meaning);
        }
    }
    // The text is written a few characters to a system call, which a long input is best spared.
    const SHORT: usize = 4096;
    if input.len() > SHORT && decode(&[], limits)? == Meaning::Bytes {
        return Ok(Meaning::Bytes);
    }
    decode(input, limits)
}

/// Decodes `input` in a process of its own, since libfuzzer-sys reads its switch only once.
fn decode(input: &[u8], limits: Limits) -> Result<Meaning> {
    let file =
        MemoryFile::new().map_err(|error| format!("cannot make a file in memory: {error}"))?;
    let mut monitor = Monitor::new(limits, Output::Capture)?;
    let worker = spawn_decoding(&monitor, &file, &mut |mut target| _ = target.run(input))?;
    let ending = monitor.judge(&monitor.wait(worker, &mut |_| {}))?;
    let text = String::from_utf8(file.tail(u64::MAX)).unwrap_or_default();
    // Early versions of libfuzzer-sys cannot reject, but they too write bytes as a plain list.
    let is_bytes = || text.is_empty() || text.trim_end() == format!("{input:?}");
    Ok(match ending {
        // In this mode typed targets reject every input, and those that take bytes reject none.
        Ending::Finished if monitor.slot().rejected.load(Relaxed) == 0 && is_bytes() => {
            Meaning::Bytes
        }
        Ending::Finished if is_value(&text) => Meaning::Typed { debug: text.trim_end().into() },
        _ => Meaning::Undecodable,
    })
}

/// Forks a worker whose target writes each input's Debug value to `file`, and skips its body.
fn spawn_decoding(
    monitor: &Monitor,
    file: &MemoryFile,
    work: &mut dyn FnMut(LiveTarget),
) -> Result<Child> {
    std::env::set_var(DEBUG_PATH, file.path());
    let worker = monitor.spawn(work);
    std::env::remove_var(DEBUG_PATH);
    worker
}

fn is_value(text: &str) -> bool {
    !text.is_empty() && !text.starts_with("Arbitrary Error: ")
}

/// Decodes many inputs in one process, which is replaced whenever an input kills it.
pub struct Decoder {
    limits: Limits,
    skips_set_up: bool,
    process: Option<(Channel, Child)>,
}

impl Decoder {
    /// Leaves out the target's set-up unless decoding `example` needs it: a set-up may take
    /// something, such as a lock, that the processes which run inputs need as well.
    pub fn new(limits: Limits, example: &[u8]) -> Self {
        const ENOUGH: usize = 256;
        let mut decoder = Self { limits, skips_set_up: true, process: None };
        let example = history::last(example);
        // The values of a timeline's arguments never do.
        if example.starts_with(HEADER) && journal::harness_version().is_some() {
            return decoder;
        }
        let text = decoder.ask(0, &example[..example.len().min(ENOUGH)]);
        // Some versions of libfuzzer-sys read their switch in the set-up, and write nothing without.
        decoder.skips_set_up = text.is_some_and(|text| !text.is_empty());
        decoder.process.take_if(|_| !decoder.skips_set_up);
        decoder
    }

    /// The Debug text of the target's argument, if `input` decodes.
    pub fn describe(&mut self, input: &[u8]) -> Option<String> {
        self.describe_by(0, input)
    }

    /// The same for an argument of a step, by the function that the harness reported for it.
    pub fn describe_by(&mut self, describer: u64, input: &[u8]) -> Option<String> {
        self.ask(describer, input).filter(|text| is_value(text))
    }

    fn ask(&mut self, describer: u64, input: &[u8]) -> Option<String> {
        const PATIENCE: Duration = Duration::from_secs(1);
        let (channel, child) = self.process.take().or_else(|| self.start())?;
        let started = Instant::now();
        channel.send(&[&wire::encode(&describer), input].concat()).then_some(())?;
        let reply = channel.receive(&mut || started.elapsed() > PATIENCE)?;
        self.process = Some((channel, child));
        String::from_utf8(reply).ok()
    }

    fn start(&self) -> Option<(Channel, Child)> {
        let mut monitor = Monitor::new(self.limits, Output::Capture).ok()?;
        monitor.settings.skips_set_up = self.skips_set_up;
        let (channel, theirs) = Channel::pair().ok()?;
        let file = MemoryFile::new().ok()?;
        let child = spawn_decoding(&monitor, &file, &mut |target| serve(target, &theirs, &file));
        drop(theirs);
        channel.receive(&mut self.limits.set_up_is_over())?;
        Some((channel, child.ok()?))
    }
}

fn serve(mut target: LiveTarget, channel: &Channel, file: &MemoryFile) {
    // If the target's file gets another descriptor, it is really written.
    let capture = Capture::of_next_file();
    channel.send(&[]);
    while let Some(request) = channel.receive(&mut || false) {
        let mut input = &request[..];
        let Some(describer) = u64::read(&mut input) else { return };
        if describer != 0 {
            channel.send(journal::describe(describer, input).unwrap_or_default().as_bytes());
            continue;
        }
        let mut text = capture.during(|| _ = target.run(input));
        if text.is_empty() {
            text = file.tail(u64::MAX);
            file.clear();
        }
        channel.send(&text);
    }
}
