//! How a standby, its primaries and the supervisor tell each other where things stand.

use crate::common::failure::Failure;
use crate::common::{exit, wire};
use crate::process::channel::Channel;
use crate::process::monitor::End;
use crate::sys::platform::{process, Doorbell};
use crate::sys::recording::Recording;
use crate::sys::shared::{Flags, Words};
use std::sync::atomic::Ordering::Relaxed;

/// The standby holds a primary to the limits, so the supervisor need not.
pub(super) const HAS_PRIMARY: usize = 0;
/// The standby has ended, since the target started threads in it, which a fork would lack.
pub(super) const HAS_THREADS: usize = 1;
/// The primary has ended for that reason alone.
pub(super) const IS_RECORDING_FULL: usize = 2;
const HAS_REPORT: usize = 3;

/// The connection between the supervisor and one worker that uses [`super::Failover`].
pub struct Link {
    pub(super) flags: Flags,
    pub(super) recording: Recording,
    primary_bytes: Words,
    supervisor: Channel,
    standby: Channel,
}

impl Link {
    pub fn new() -> std::io::Result<Self> {
        let (supervisor, standby) = Channel::pair()?;
        let (flags, recording, primary_bytes) = (Flags::new(4)?, Recording::new()?, Words::new(1)?);
        Ok(Self { flags, recording, primary_bytes, supervisor, standby })
    }

    /// Whether the standby is watching a primary.
    pub fn has_primary(&self) -> bool {
        self.flags.has(HAS_PRIMARY)
    }

    /// Whether the worker ended because the target has threads.
    pub fn has_threads(&self) -> bool {
        self.flags.has(HAS_THREADS)
    }

    /// The most memory that the last primary was seen to hold.
    pub fn primary_bytes(&self) -> u64 {
        self.primary_bytes[0].load(Relaxed)
    }

    /// How a primary ended, if one has died. The standby leaves the slot as it is until
    /// [`Self::resume`].
    pub fn death(&self) -> Option<End> {
        self.flags.set(HAS_REPORT, false).then_some(())?;
        wire::decode(&self.supervisor.receive(&mut || true)?)
    }

    /// Lets the standby go on, and tells it what the death was.
    pub fn resume(&self, failure: Option<Box<Failure>>) {
        self.supervisor.send(&wire::encode(&failure));
    }

    pub(super) fn set_primary_bytes(&self, bytes: u64) {
        self.primary_bytes[0].store(bytes, Relaxed);
    }

    /// The standby's side of [`Self::death`] and [`Self::resume`]. The supervisor names the
    /// failure, since it keeps the symbols.
    pub(super) fn report(&self, end: &End, doorbell: &Doorbell) -> Option<Box<Failure>> {
        // If the target has closed the channel, the supervisor must still find the death in the slot.
        if !self.standby.send(&wire::encode(end)) {
            process::exit_now(exit::CRASH);
        }
        self.flags.set(HAS_REPORT, true);
        doorbell.ring();
        wire::decode(&self.standby.receive(&mut || false)?)?
    }
}
