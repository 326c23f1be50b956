//! A process that runs the target's set-up once, and then forks itself for each request.

use super::checkpoints::{read_request, Chain, Depths};
use super::in_process::InProcess;
use super::series::{Order, Results};
use crate::common::wire;
use crate::process::channel::Channel;
use crate::process::monitor::{End, Monitor};
use crate::sys::extension;
use crate::sys::platform::{process, Child, Ties};
use crate::sys::slot::Phase;
use crate::sys::target::LiveTarget;
use std::borrow::Cow;

/// The supervisor's handle on such a process, and on the [checkpoints](super::checkpoints) below it.
pub struct ForkServer {
    channel: Channel,
    server: Child,
    depths: Depths,
    /// The last request, if it had one input, and how many bytes of that each checkpoint has played.
    last: Option<(Order, Vec<u8>)>,
    checkpoints: Vec<usize>,
    /// Whether the last worker has stayed, and hears the next message.
    has_resident: bool,
}

impl ForkServer {
    /// Starts one, unless the set-up fails or starts threads, which a fork would lack.
    pub fn start(monitor: &Monitor, results: &Results, may_pause: bool) -> Option<Self> {
        let ((channel, theirs), depths) = (Channel::pair().ok()?, Depths::new().ok()?);
        let chain = Chain { monitor, channel: &theirs, results, depths: &depths };
        let server = monitor.spawn(&mut |target| serve(chain, target, may_pause)).ok()?;
        drop(theirs);
        channel.receive(&mut monitor.limits().set_up_is_over())?;
        Some(Self {
            channel,
            server,
            depths,
            last: None,
            checkpoints: Vec::new(),
            has_resident: false,
        })
    }

    pub fn has_checkpoints(&self) -> bool {
        !self.checkpoints.is_empty()
    }

    /// Ends the worker that has stayed, if one has. That must come before the slot is cleared for another.
    pub fn dismiss(&mut self) {
        if std::mem::take(&mut self.has_resident) && self.channel.send(&[]) {
            self.channel.receive(&mut || false);
        }
    }

    /// Has one fork run these inputs, and gives its end unless it has stayed. `None` means that the server is gone, or
    /// that the user interrupted.
    pub fn run(&mut self, order: Order, inputs: &[&[u8]]) -> Option<Option<End>> {
        self.has_resident = false;
        let now = (inputs.len() == 1 && order.may_resume()).then(|| (order, inputs[0].to_vec()));
        let both = self.last.as_ref().zip(now.as_ref()).filter(|(last, now)| last.0 == now.0);
        let shared = both
            .map_or(0, |(last, now)| last.1.iter().zip(&now.1).take_while(|(a, b)| a == b).count());
        self.end_checkpoints_past(shared);
        self.last = now;

        let mut request = wire::encode(&order);
        inputs.iter().for_each(|input| wire::write_bytes(input, &mut request));
        self.channel.send(&request).then_some(())?;
        let Some(reply) = self.channel.receive(&mut || false) else {
            self.end_run();
            return None;
        };
        self.checkpoints = self.depths.played();
        self.has_resident = reply.is_empty();
        if self.has_resident {
            Some(None)
        } else {
            wire::decode(&reply).map(Some)
        }
    }

    /// The deepest hears each message, and ends at an empty one.
    fn end_checkpoints_past(&mut self, bytes: usize) {
        while self.checkpoints.pop_if(|played| *played > bytes).is_some() {
            self.channel.send(&[]);
        }
    }

    /// Has the server end and reap its worker, which would outlive us if the server were killed.
    fn end_run(&self) {
        const MOST_WAITS: u32 = 35;
        self.server.interrupt();
        (0..MOST_WAITS).find_map(|_| self.channel.receive(&mut || true));
    }
}

/// Gives the server a moment for the target's exit handlers.
impl Drop for ForkServer {
    fn drop(&mut self) {
        const MOST_WAITS: u32 = 50;
        let mut waits = 0..MOST_WAITS;
        self.dismiss();
        self.end_checkpoints_past(0);
        self.channel.send(&[]);
        self.channel.receive(&mut || waits.next().is_none());
    }
}

fn serve(chain: Chain, target: LiveTarget, may_pause: bool) {
    if !process::has_one_thread() {
        return;
    }
    process::flush_output();
    process::become_supervisor();
    let ties = (may_pause && extension::offer()).then(Ties::own).flatten();
    let mut executor = InProcess::new(target, None);
    chain.channel.send(&[]);
    let Some(mut request) = chain.next_fork(0) else { return };

    executor.target.continue_in_fork();
    while let Some((order, inputs)) = read_request(&request) {
        executor.target.known_panics = order.stays.then_some(&chain.results.known_panics);
        let run = &mut || {
            chain.results.produce(
                &mut executor,
                order,
                &mut inputs.iter().copied().map(Cow::from),
                &|| {},
            )
        };
        match (ties, &inputs[..]) {
            (Some(ties), [only]) if order.may_resume() => {
                chain.run_with_pauses(ties, only.len(), run)
            }
            _ => run(),
        }
        // A run that has passed a limit is still the one to blame.
        let stays = order.stays && !chain.monitor.slot().is_halted() && chain.channel.send(&[]);
        request = stays.then(|| chain.channel.receive(&mut || false)).flatten().unwrap_or_default();
    }
    chain.monitor.slot().enter(Phase::Finished);
    process::exit_now(0)
}
