//! A process that runs the target's set-up once, and then forks itself for each input.

use crate::cage::{Cage, End, Ending, Limits, Output};
use crate::channel::{words, Channel};
use crate::sys::files;
use crate::sys::process::{self, Child};
use crate::sys::slot::Phase;
use crate::sys::target::Target;
use crate::sys::trace::{Against, Detail, Trace};
use crate::Result;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

/// The first byte of a request, before the input.
const PLAIN: u8 = 0;
const TRACED: u8 = 1;
/// Several inputs for one fork, each after its length.
const SERIES: u8 = 2;

/// The supervisor's handle on such a process.
pub struct ForkServer {
    cage: Cage,
    channel: Channel,
    /// Where a traced worker leaves its comparisons.
    comparisons: File,
    server: Child,
}

impl ForkServer {
    /// Starts one, unless the set-up fails or starts threads, which a fork would lack.
    pub fn start(limits: Limits) -> Option<Self> {
        let cage = Cage::new(limits, Output::Capture).ok()?;
        let (channel, theirs) = Channel::pair().ok()?;
        let comparisons = files::in_memory().ok()?;
        let serve = |target: &mut Target| serve(&cage, target, &theirs, &comparisons);
        let server = cage.spawn(cage.settings(), serve).ok()?;
        drop(theirs);
        channel.receive(&mut || false)?;
        Some(Self { cage, channel, comparisons, server })
    }

    /// Runs one input. `None` means that the server is gone, or that the user interrupted.
    pub fn run(&mut self, input: &[u8]) -> Option<Result<Ending>> {
        self.request(PLAIN, input)
    }

    /// Runs inputs one after another in the same fork, and also gives how many were begun.
    pub fn run_series(&mut self, inputs: &[Vec<u8>]) -> Option<(usize, Result<Ending>)> {
        let mut series = Vec::new();
        for input in inputs {
            series.extend_from_slice(&input.len().to_le_bytes());
            series.extend_from_slice(input);
        }
        let ending = self.request(SERIES, &series)?;
        Some((self.cage.slot().runs.load(Relaxed) as usize, ending))
    }

    /// The pairs of integers that `input` makes the target compare, if it ends in a panic.
    pub fn comparisons(&mut self, input: &[u8]) -> Vec<(u64, u64)> {
        let _ = self.comparisons.set_len(0);
        self.request(TRACED, input);
        let written = std::fs::read(files::path_of(&self.comparisons)).unwrap_or_default();
        words(&written).chunks_exact(2).map(|pair| (pair[0], pair[1])).collect()
    }

    fn request(&mut self, kind: u8, input: &[u8]) -> Option<Result<Ending>> {
        self.cage.clear();
        self.channel.send(&[&[kind], input]).then_some(())?;
        let Some(reply) = self.channel.receive(&mut || false) else {
            self.end_run();
            return None;
        };
        let end = End::from_bytes(&reply, self.cage.limits())?;
        Some(self.cage.judge(&end))
    }

    /// Has the server end and reap its worker, which would outlive us if the server were killed.
    fn end_run(&self) {
        const MOST_WAITS: u32 = 35;
        self.server.interrupt();
        (0..MOST_WAITS).find_map(|_| self.channel.receive(&mut || true));
    }
}

fn serve(cage: &Cage, target: &mut Target, channel: &Channel, comparisons: &File) {
    if !process::has_one_thread() {
        return;
    }
    process::flush_output();
    process::become_supervisor();
    channel.send(&[]);
    while let Some(request) = channel.receive(&mut || false) {
        let Some((&kind, input)) = request.split_first() else { return };
        let worker = Child::fork(|| {
            target.continue_in_fork();
            match kind {
                TRACED => run_traced(target, input, comparisons),
                SERIES => run_series(target, input),
                _ => _ = target.run(input),
            }
            cage.slot().enter(Phase::Finished);
        });
        let Ok(worker) = worker else { return };
        channel.send(&[&cage.wait(worker, |_, _| {}).to_bytes()]);
    }
}

fn run_series(target: &mut Target, mut series: &[u8]) {
    while let Some((len, rest)) = series.split_first_chunk() {
        let (input, rest) = rest.split_at(usize::from_le_bytes(*len));
        target.run(input);
        series = rest;
        if target.slot().stop.load(Relaxed) {
            return;
        }
    }
}

/// The log dies with the worker, so the panic hook saves it.
fn run_traced(target: &mut Target, input: &[u8], comparisons: &File) {
    let Ok(file) = comparisons.try_clone() else { return };
    let next_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let mut trace = Trace::default();
        trace.read_logs();
        let mut pairs = Vec::new();
        for numbers in &trace.numbers {
            if let Against::Constant(other) | Against::Variable(other) = numbers.against {
                pairs.extend([numbers.value, other].map(u64::to_le_bytes));
            }
        }
        let _ = (&file).write_all(&pairs.concat());
        next_hook(panic);
    }));
    Trace::default().record(target, input, Detail::Comparisons);
}
