//! Has the running target judge inputs. The other side is the runtime's `modes/oracle.rs`.

use super::trials::Answer;
use crate::base::units::{counted, show_duration};
use crate::base::{interrupt, sys, StatusLine};
use std::io::{Read, Write};
use std::time::{Duration, Instant};

/// A connection to the target, which shows progress and keeps to a time limit.
pub struct Oracle<'a> {
    /// How long after the start the answers end.
    pub allowed: Duration,
    pub runs: u64,
    /// Runs that failed in another way.
    pub other_failures: u64,
    failures: u64,
    channel: sys::Socket,
    display: &'a StatusLine,
    started: Instant,
    next_status: Duration,
}

impl<'a> Oracle<'a> {
    pub fn new(channel: sys::Socket, display: &'a StatusLine, allowed: Duration) -> Self {
        Self {
            allowed,
            runs: 0,
            other_failures: 0,
            failures: 0,
            channel,
            display,
            started: Instant::now(),
            next_status: Duration::ZERO,
        }
    }

    /// Runs one input, unless time is up, the user has interrupted or the target is gone.
    pub fn ask(&mut self, input: &[u8]) -> Option<Answer> {
        let elapsed = self.started.elapsed();
        if elapsed >= self.allowed || interrupt::has_happened() {
            return None;
        }
        if elapsed >= self.next_status {
            self.next_status = elapsed + Duration::from_millis(100);
            self.display.show(format!(
                "{}  explaining: {}  {} with the same failure",
                show_duration(elapsed.as_secs_f64()),
                counted(self.runs, "run"),
                self.failures,
            ));
        }
        let mut reply = [0];
        self.channel.write_all(&[&input.len().to_le_bytes(), input].concat()).ok()?;
        self.channel.read_exact(&mut [0; size_of::<usize>()]).ok()?;
        self.channel.read_exact(&mut reply).ok()?;
        let answers = [Answer::Passed, Answer::SameFailure, Answer::OtherFailure];
        // A run that Ctrl-C cut short looks like a failure.
        let answer = *answers.get(usize::from(reply[0])).filter(|_| !interrupt::has_happened())?;
        self.runs += 1;
        self.failures += u64::from(answer == Answer::SameFailure);
        self.other_failures += u64::from(answer == Answer::OtherFailure);
        Some(answer)
    }
}
