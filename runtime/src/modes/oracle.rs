//! Answers the subcommand's question for `explain`: does this input give the same failure as that?
//!
//! Each message on the channel is an input, and each reply is one of the three bytes below.

use crate::cage::{Ending, Limits};
use crate::channel::Channel;
use crate::events::{Event, Finding};
use crate::failure::{Identity, Kind};
use crate::options::Options;
use crate::replay::Replayer;
use crate::sys::process;
use crate::{exit, Result};
use std::time::{Duration, Instant};

const PASSED: u8 = 0;
const SAME_FAILURE: u8 = 1;
const OTHER_FAILURE: u8 = 2;

/// How long a run must last, at the least, to be taken for a hang.
const BRIEF: Duration = Duration::from_millis(50);

/// After this many real hangs, the short time limit is trusted.
const DOUBTS: u32 = 3;

pub fn run(options: &Options, descriptor: i32) -> Result<i32> {
    let (file, input) = options.only_input()?;
    let channel = Channel::adopt(descriptor).ok_or("the subcommand's channel is not open")?;
    let limits = options.limits();
    let Some((failure, took)) = super::first_failure(file, &input, limits, "explain")? else {
        return Ok(exit::INTERRUPTED);
    };
    let identity = failure.identity();
    // A set-up may take a lock, so this comes before a process that keeps one alive.
    let value = super::value_for_report(options, &input);
    let time = if failure.kind == Kind::Timeout { BRIEF } else { BRIEF + 10 * took };
    let quick = Replayer::new(limits)?;
    let mut runner = Runner { quick, limits, time, shares_set_up: true, doubts: DOUBTS };
    runner.restart()?;
    // A failure may need a set-up of its own. A flaky one only loses some speed here.
    if !runner.shows(&input, &identity)? {
        runner.shares_set_up = false;
        runner.restart()?;
    }
    Event::Found(&Finding { value, ..Finding::of_file(&failure, &input, file) }).send();

    while let Some(variant) = channel.receive(&mut || false) {
        let ending =
            if variant == input { runner.quick.run(&variant) } else { runner.run(&variant) };
        channel.send(&[&[match ending? {
            Ending::Finished => PASSED,
            Ending::Failed(failure) if failure.identity() == identity => SAME_FAILURE,
            Ending::Failed(_) => OTHER_FAILURE,
            Ending::Interrupted => break,
        }]]);
    }
    Ok(if process::interrupted() { exit::INTERRUPTED } else { exit::OK })
}

/// Runs inputs under a short time limit, since thousands may hang, and learns how short it can be.
struct Runner {
    quick: Replayer,
    limits: Limits,
    time: Duration,
    shares_set_up: bool,
    doubts: u32,
}

impl Runner {
    fn restart(&mut self) -> Result<()> {
        self.quick = Replayer::new(within(self.limits, self.time))?;
        self.shares_set_up = self.shares_set_up && self.quick.share_set_up();
        Ok(())
    }

    fn shows(&mut self, input: &[u8], identity: &Identity) -> Result<bool> {
        const TRIES: u32 = 20;
        for _ in 0..TRIES {
            match self.quick.run(input)? {
                Ending::Failed(met) if met.identity() == *identity => return Ok(true),
                _ => {}
            }
        }
        Ok(false)
    }

    fn run(&mut self, input: &[u8]) -> Result<Ending> {
        let is_timeout =
            |ending: &Ending| matches!(ending, Ending::Failed(met) if met.kind == Kind::Timeout);
        let ending = self.quick.run(input)?;
        if !is_timeout(&ending) || self.doubts == 0 {
            return Ok(ending);
        }
        self.quick = Replayer::new(within(self.limits, 20 * self.time))?;
        if self.shares_set_up {
            self.quick.share_set_up();
        }
        let started = Instant::now();
        let ending = self.quick.run(input)?;
        if is_timeout(&ending) {
            self.doubts -= 1;
        } else {
            self.time = self.time.max(4 * started.elapsed());
        }
        self.restart()?;
        Ok(ending)
    }
}

fn within(limits: Limits, time: Duration) -> Limits {
    Limits { time: Some(limits.time.map_or(time, |limit| limit.min(time))), ..limits }
}
