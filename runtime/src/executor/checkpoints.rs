//! Spares a slow timeline the steps that it shares with the last.
//!
//! A worker that has been at it for a while pauses between two steps, and a fork carries the run on. The worker is then
//! a *checkpoint*: a fork server for the timelines that start with those steps. Each is the child of the one before, and
//! only the deepest listens.

use super::series::{Order, Results};
use crate::common::exit;
use crate::common::wire::{self, Wire};
use crate::process::channel::Channel;
use crate::process::monitor::Monitor;
use crate::process::watchdog::Watchdog;
use crate::process::TICK;
use crate::sys::platform::{process, written_bytes, Child, ExitStatus, Ties};
use crate::sys::shared::Words;
use crate::sys::{extension, target};
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

/// Each holds the memory that has changed since the last.
const MOST: usize = 48;
/// The least time between two, and that in multiples of what the last one took to make.
const LEAST_SPACING: Duration = Duration::from_millis(3);
const SPACING: u32 = 6;

/// For each checkpoint, how many bytes of its timeline it has played. It sets that, and its parent clears it.
pub struct Depths(Words);

impl Depths {
    pub fn new() -> std::io::Result<Self> {
        Words::new(MOST + 1).map(Self)
    }

    pub fn played(&self) -> Vec<usize> {
        self.0.iter().map(|it| it.load(SeqCst) as usize).take_while(|&it| it > 0).collect()
    }
}

/// What a fork server and its checkpoints share.
#[derive(Clone, Copy)]
pub struct Chain<'a> {
    pub monitor: &'a Monitor,
    pub channel: &'a Channel,
    pub results: &'a Results,
    pub depths: &'a Depths,
}

impl Chain<'_> {
    /// Serves requests below so many checkpoints. It returns each in a new fork, and nothing once it is to end.
    pub fn next_fork(self, depth: usize) -> Option<Vec<u8>> {
        loop {
            let request = self.channel.receive(&mut || false).filter(|it| !it.is_empty())?;
            let Some(worker) = fork() else { return Some(request) };
            self.attend(worker, depth);
        }
    }

    /// Sees a worker to its end, and reports that unless it has become a checkpoint. If that is lost, so is the chain.
    fn attend(self, mut worker: Child, depth: usize) {
        let (played, mut watchdog) = (&self.depths.0[depth], Watchdog::new(self.monitor.limits()));
        loop {
            process::sleep(TICK);
            let is_checkpoint = || played.load(SeqCst) > 0;
            if !is_checkpoint() {
                let end = self.monitor.look(&mut worker, &mut watchdog);
                if let Some(end) = end.filter(|_| !is_checkpoint()) {
                    self.channel.send(&wire::encode(&end));
                    return;
                }
            } else if worker.status().is_some() || process::interrupted() {
                if worker.status() != Some(ExitStatus::Exited { code: exit::OK }) {
                    drop(worker);
                    process::exit_now(exit::ERROR);
                }
                return played.store(0, SeqCst);
            }
        }
    }

    /// Runs one input of this length, in a fork of a server with these `ties`. It leaves checkpoints while it has no more.
    pub fn run_with_pauses(self, ties: Ties, mut len: usize, run: &mut dyn FnMut()) {
        let (mut depth, mut spacing, mut last) = (0, LEAST_SPACING, Instant::now());
        // How much had been printed when this process began, or nothing once the run has touched what a fork would share.
        let mut printed = Some(0);
        let pause = &mut |played: usize, own_len: usize| {
            let is_due = own_len == len
                && depth < MOST
                && last.elapsed() >= spacing * (1 + depth as u32 / 16).pow(2);
            let before = printed.filter(|_| is_due)?;
            let started = Instant::now();
            process::flush_output();
            if Ties::own() != Some(ties)
                || written_bytes() != self.monitor.printed_bytes().checked_sub(before)
            {
                printed = None;
                return None;
            }
            let other = self.become_checkpoint(depth, played);
            spacing = if other.is_some() {
                spacing
            } else {
                LEAST_SPACING.max(SPACING * started.elapsed())
            };
            (depth, last, len) = (depth + 1, Instant::now(), other.map_or(len, <[u8]>::len));
            printed = Some(self.monitor.printed_bytes());
            other
        };
        extension::with_pauses(pause, run);
    }

    /// Returns only in forks: at once in one that is to go on, and then with the input of each request.
    fn become_checkpoint(self, depth: usize, played: usize) -> Option<&'static [u8]> {
        let (slot, journal) = (self.monitor.slot(), self.results.journal.as_ref());
        let reports = journal.map(|it| it.copy()).unwrap_or_default();
        process::become_supervisor();
        self.depths.0[depth].store(played as u64, SeqCst);
        let Some(worker) = fork() else { return target::continue_run(slot, None) };
        self.attend(worker, depth + 1);
        let request = self.next_fork(depth + 1).unwrap_or_else(|| process::exit_now(exit::OK));
        let input = read_request(&request)
            .and_then(|(_, inputs)| inputs.first().copied())
            .unwrap_or_default();
        journal.inspect(|it| it.restore(&reports, Some(input.len())));
        target::continue_run(slot, Some(input))
    }
}

/// What is to be observed, and the inputs.
pub fn read_request(mut request: &[u8]) -> Option<(Order, Vec<&[u8]>)> {
    Some((
        Order::read(&mut request)?,
        std::iter::from_fn(|| wire::read_bytes(&mut request)).collect(),
    ))
}

/// Gives nothing in the fork. A supervisor whose server is gone goes on without one.
fn fork() -> Option<Child> {
    Child::split().unwrap_or_else(|_| process::exit_now(exit::ERROR))
}
