//! A process that runs the target's set-up once, and then forks itself for each request.

use super::in_process::InProcess;
use super::series::{Order, Results};
use crate::common::wire::{self, Wire};
use crate::process::channel::Channel;
use crate::process::monitor::{End, Monitor};
use crate::sys::platform::{process, Child};
use crate::sys::slot::Phase;
use crate::sys::target::LiveTarget;
use std::borrow::Cow;

/// The supervisor's handle on such a process.
pub struct ForkServer {
    channel: Channel,
    server: Child,
}

impl ForkServer {
    /// Starts one, unless the set-up fails or starts threads, which a fork would lack.
    pub fn start(monitor: &Monitor, results: &Results) -> Option<Self> {
        let (channel, theirs) = Channel::pair().ok()?;
        let server = monitor.spawn(&mut |target| serve(monitor, target, &theirs, results)).ok()?;
        drop(theirs);
        channel.receive(&mut monitor.limits().set_up_is_over())?;
        Some(Self { channel, server })
    }

    /// Has one fork run these inputs. `None` means that the server is gone, or that the user
    /// interrupted.
    pub fn run(&self, order: Order, inputs: &[&[u8]]) -> Option<End> {
        let mut request = wire::encode(&order);
        inputs.iter().for_each(|input| wire::write_bytes(input, &mut request));
        self.channel.send(&request).then_some(())?;
        let Some(reply) = self.channel.receive(&mut || false) else {
            self.end_run();
            return None;
        };
        wire::decode(&reply)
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
        self.channel.send(&[]);
        self.channel.receive(&mut || waits.next().is_none());
    }
}

fn serve(monitor: &Monitor, target: LiveTarget, channel: &Channel, results: &Results) {
    if !process::has_one_thread() {
        return;
    }
    process::flush_output();
    process::become_supervisor();
    let mut executor = InProcess::new(target, None);
    channel.send(&[]);
    while let Some(request) = channel.receive(&mut || false) {
        let mut rest = &request[..];
        let Some(order) = Order::read(&mut rest) else { return };
        let worker = Child::fork(|| {
            executor.target.continue_in_fork();
            let inputs = &mut std::iter::from_fn(|| wire::read_bytes(&mut rest).map(Cow::from));
            results.produce(&mut executor, order, inputs, &|| {});
            monitor.slot().enter(Phase::Finished);
        });
        let Ok(worker) = worker else { return };
        channel.send(&wire::encode(&monitor.wait(worker, &mut |_| {})));
    }
}
