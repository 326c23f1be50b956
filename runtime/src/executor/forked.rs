//! Runs inputs in workers, for a supervisor.

use super::fork_server::ForkServer;
use super::in_process::InProcess;
use super::observation::{Observation, Observe};
use super::series::{Order, Results};
use super::{Executor, Halt, Outcome};
use crate::base::Result;

use crate::process::feed::Feed;
use crate::process::limits::Limits;
use crate::process::monitor::{End, Ending, Monitor, Output};
use crate::process::{cannot_start, shuttle};
use crate::sys::platform::{process, Doorbell};
use crate::sys::slot::Header;
use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;

/// The executor that outlives any failure. Each call has a process of its own.
pub struct Forked {
    pub monitor: Monitor,
    results: Results,
    server: Option<ForkServer>,
    /// False once a worker has died of going on after a panic, as under a `catch_unwind`.
    can_recover: bool,
}

/// What the caller of [`Forked::run_each`] is told while the worker is at it.
pub enum Meanwhile<'a> {
    /// Some milliseconds have passed, and so many inputs have been begun.
    Tick { begun: u64 },
    /// The next input, of this length, has passed. It is only told if hits or a trace were asked for.
    Passed { len: usize, seen: &'a Observation, is_accepted: bool },
}

impl Forked {
    /// One that runs the target's set-up afresh for each call.
    pub fn new(limits: Limits, output: Output) -> Result<Self> {
        let results = Results::new().map_err(cannot_start)?;
        let mut monitor = Monitor::new(limits, output)?;
        monitor.settings.variable = Some(shuttle::BACKTRACES);
        Ok(Self { monitor, results, server: None, can_recover: true })
    }

    /// From now on, runs inputs in forks of one target that is set up. Returns false if it cannot. If it `may_pause`, a
    /// timeline starts from a fork after the steps that it shares with the last.
    pub fn share_set_up(&mut self, may_pause: bool) -> bool {
        self.server = ForkServer::start(&self.monitor, &self.results, may_pause);
        self.shares_set_up()
    }

    pub fn shares_set_up(&self) -> bool {
        self.server.is_some()
    }

    /// Whether the last call's timeline went on in a fork.
    pub fn has_paused(&self) -> bool {
        self.server.as_ref().is_some_and(ForkServer::has_checkpoints)
    }

    /// How many inputs the last call began.
    pub fn begun(&self) -> u64 {
        self.monitor.slot().counted_runs()
    }

    /// How many of those the target rejected.
    pub fn rejected(&self) -> u64 {
        self.monitor.slot().rejected.load(Relaxed)
    }

    /// Runs a few inputs in one process, up to the first that fails. `seen` is of the last that ran.
    pub fn run_series(
        &mut self,
        inputs: &[&[u8]],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        self.run_in_fork(Order::of(observe), inputs, observe, seen)
    }

    /// The same in a process that stays for the next call, until it dies. It lives through the panics that are
    /// [expected](Self::expect), so the inputs are not safe from each other.
    pub fn run_on(
        &mut self,
        inputs: &[&[u8]],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        let mut order = Order::of(observe);
        order.stays = true;
        self.run_in_fork(order, inputs, observe, seen)
    }

    /// Has such a process try to live through the panic that has just ended one.
    pub fn expect(&self) {
        let key = self.monitor.slot().last_words.key.load(Relaxed);
        if key != 0 && self.can_recover {
            self.results.known_panics.insert(key);
        }
    }

    fn run_in_fork(
        &mut self,
        order: Order,
        inputs: &[&[u8]],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        if let Some(server) = &mut self.server {
            if !order.stays {
                server.dismiss();
            }
            self.monitor.clear();
            seen.clear(observe);
            if let Some(end) = server.run(order, inputs) {
                self.results.take_runs(order, seen, &mut |_, _, _| {});
                let has_panicked = self.monitor.slot().has_recovered.load(Relaxed);
                let Some(end) = end else {
                    self.results.take_last(order, seen);
                    return Ok(if has_panicked {
                        Outcome::Recovered
                    } else {
                        Outcome::passed(self.rejected() == 0)
                    });
                };
                if has_panicked {
                    self.can_recover = false;
                    self.results.known_panics.forget_all();
                }
                return self.conclude(&end, order, seen);
            }
            self.server = None;
        }
        if process::interrupted() {
            return Err(Halt::Stopped);
        }
        self.run_afresh(&mut inputs.iter().copied(), observe, seen, &mut |_| {})
    }

    /// The same, after a set-up of their own. `on_tick` is called every few milliseconds, with
    /// the worker's slot.
    pub fn run_afresh(
        &mut self,
        inputs: &mut dyn Iterator<Item = &[u8]>,
        observe: &Observe,
        seen: &mut Observation,
        on_tick: &mut dyn FnMut(&Header),
    ) -> Result<Outcome, Halt> {
        let order = Order::of(observe);
        self.monitor.clear();
        seen.clear(observe);
        let worker = self.monitor.spawn(&mut |target| {
            let inputs = &mut inputs.map(Cow::from);
            self.results.produce(&mut InProcess::new(target, None), order, inputs, &|| {});
        })?;
        let end = self.monitor.wait(worker, &mut |_| on_tick(self.monitor.slot()));
        self.results.take_runs(order, seen, &mut |_, _, _| {});
        self.conclude(&end, order, seen)
    }

    /// Runs any number of inputs in one fresh process, up to the first that fails. They are drawn a
    /// little before their turn.
    pub fn run_each(
        &mut self,
        inputs: &mut dyn Iterator<Item = Vec<u8>>,
        observe: &Observe,
        seen: &mut Observation,
        meanwhile: &mut dyn FnMut(Meanwhile),
    ) -> Result<Outcome, Halt> {
        let order = Order::of(observe);
        let mut feed = Feed::new().map_err(cannot_start)?;
        let doorbell = Doorbell::new().map_err(cannot_start)?;
        self.monitor.clear();
        seen.clear(observe);
        feed.serve(inputs);
        let worker = self.monitor.spawn(&mut |target| {
            let inputs =
                &mut std::iter::from_fn(|| feed.next(&doorbell, usize::MAX).map(Cow::from));
            let make_room = &|| feed.call_supervisor(&doorbell);
            self.results.produce(&mut InProcess::new(target, None), order, inputs, make_room);
        })?;
        let mut take_runs = |meanwhile: &mut dyn FnMut(Meanwhile)| {
            self.results.take_runs(order, seen, &mut |len, seen, is_accepted| {
                meanwhile(Meanwhile::Passed { len, seen, is_accepted })
            })
        };
        let end = self.monitor.wait(worker, &mut |_| {
            if feed.is_wanted() {
                doorbell.reset();
                take_runs(meanwhile);
                feed.serve(inputs);
            }
            meanwhile(Meanwhile::Tick { begun: self.begun() });
        });
        take_runs(meanwhile);
        self.conclude(&end, order, seen)
    }

    /// Some inputs count as rejected if any was.
    fn conclude(
        &mut self,
        end: &End,
        order: Order,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        self.results.take_last(order, seen);
        match self.monitor.judge(end)? {
            Ending::Finished => Ok(Outcome::passed(self.rejected() == 0)),
            Ending::Failed(failure) => Ok(Outcome::Failed(failure)),
            Ending::Interrupted => Err(Halt::Stopped),
        }
    }
}

impl Executor for Forked {
    fn run(
        &mut self,
        input: &[u8],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        self.run_series(&[input], observe, seen)
    }
}
