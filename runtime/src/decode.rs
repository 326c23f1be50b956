//! What an input means to a typed target.

use crate::cage::{Cage, Ending, Limits, Output};
use crate::channel::Channel;
use crate::sys::process::Child;
use crate::sys::target::{Settings, Target};
use crate::sys::{capture, files, journal};
use crate::timeline::Program;
use crate::Result;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// While this names a file, libfuzzer-sys writes the input's Debug value there and skips the body.
pub const DEBUG_PATH: &str = "RUST_LIBFUZZER_DEBUG_PATH";

/// An input as the target sees it.
#[derive(Debug, PartialEq)]
pub enum Value {
    /// The target takes raw bytes.
    Bytes,
    /// The `{:#?}` of the target's argument.
    Typed(String),
    /// The steps that it takes.
    Timeline(Program),
    /// The input is too short for the type, or decoding it fails.
    Undecodable,
}

/// Decodes `input` in a process of its own, since libfuzzer-sys reads its switch only once. A
/// timeline's steps get their meaning as they run, so it is run.
pub fn decode(input: &[u8], limits: Limits) -> Result<Value> {
    if let Some(program) = Program::of(input, limits)? {
        return Ok(Value::Timeline(program));
    }
    // The text is written a few characters to a system call, which a long input is best spared.
    const SHORT: usize = 4096;
    if input.len() > SHORT && decode(&[], limits)? == Value::Bytes {
        return Ok(Value::Bytes);
    }
    let file =
        files::in_memory().map_err(|error| format!("cannot make a file in memory: {error}"))?;
    let path = files::path_of(&file);
    let mut cage = Cage::new(limits, Output::Capture)?;
    std::env::set_var(DEBUG_PATH, &path);
    let ending = cage.run(|target| _ = target.run(input), |_, _| {});
    std::env::remove_var(DEBUG_PATH);
    let text = std::fs::read_to_string(path).unwrap_or_default();
    // Early versions of libfuzzer-sys cannot reject, but they too write bytes as a plain list.
    let is_bytes = || text.is_empty() || text.trim_end() == format!("{input:?}");
    Ok(match ending? {
        // In this mode typed targets reject every input, and those that take bytes reject none.
        Ending::Finished if cage.slot().rejected.load(Relaxed) == 0 && is_bytes() => Value::Bytes,
        Ending::Finished if is_value(&text) => Value::Typed(text.trim_end().to_owned()),
        _ => Value::Undecodable,
    })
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
        decoder.describe(&example[..example.len().min(ENOUGH)]);
        decoder.skips_set_up = decoder.process.is_some();
        decoder
    }

    /// The Debug text of the target's argument, if `input` decodes.
    pub fn describe(&mut self, input: &[u8]) -> Option<String> {
        self.describe_by(0, input)
    }

    /// The same for an argument of a step, by the function that the harness reported for it.
    pub fn describe_by(&mut self, describer: u64, input: &[u8]) -> Option<String> {
        const PATIENCE: Duration = Duration::from_secs(1);
        let (channel, child) = self.process.take().or_else(|| self.start())?;
        let started = Instant::now();
        channel.send(&[&describer.to_le_bytes(), input]).then_some(())?;
        let reply = channel.receive(&mut || started.elapsed() > PATIENCE)?;
        self.process = Some((channel, child));
        String::from_utf8(reply).ok().filter(|text| is_value(text))
    }

    fn start(&self) -> Option<(Channel, Child)> {
        let cage = Cage::new(self.limits, Output::Capture).ok()?;
        let (channel, theirs) = Channel::pair().ok()?;
        let file = files::in_memory().ok()?;
        let settings = Settings { skips_set_up: self.skips_set_up, ..cage.settings() };
        std::env::set_var(DEBUG_PATH, files::path_of(&file));
        let child = cage.spawn(settings, |target| serve(target, &theirs, &file));
        std::env::remove_var(DEBUG_PATH);
        drop(theirs);
        channel.receive(&mut || false)?;
        Some((channel, child.ok()?))
    }
}

fn serve(target: &mut Target, channel: &Channel, file: &File) {
    // The target's file gets the lowest free descriptor. If it gets another, it is really written.
    let next_free = File::open("/dev/null").map_or(-1, |probe| probe.as_raw_fd());
    channel.send(&[]);
    while let Some(request) = channel.receive(&mut || false) {
        let Some((describer, input)) = request.split_first_chunk() else { return };
        if let describer @ 1.. = u64::from_le_bytes(*describer) {
            channel.send(&[journal::describe(describer, input).unwrap_or_default().as_bytes()]);
            continue;
        }
        let mut text = capture::writes_to(next_free, || _ = target.run(input));
        if text.is_empty() {
            text = std::fs::read(files::path_of(file)).unwrap_or_default();
            let _ = file.set_len(0);
        }
        channel.send(&[&text]);
    }
}
