//! Lets a search outlive the target's failures, at the price of one fork for each.
//!
//! The worker becomes a *keeper*. It forks a *leg*, which carries the search on and writes to a tape
//! what each run gave. When the leg dies, the keeper takes the same steps with the answers from the
//! tape, passes over the input that failed, and forks the next leg. So the search forgets nothing,
//! and no process that saw a failure runs again.

mod runs;

pub(super) use runs::Question;

use crate::cage::{Cage, End};
use crate::channel::Channel;
use crate::sys::process::{self, Child};
use crate::sys::shared;
use crate::sys::slot::Phase;
use crate::sys::tape::Tape;
use crate::sys::target::Target;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed, Ordering::SeqCst};

/// What a keeper, its legs and the supervisor tell each other.
#[derive(Clone, Copy)]
pub enum Flag {
    /// The keeper holds a leg to the limits, so the supervisor need not.
    HasLeg,
    /// The keeper has ended, since the target started threads in it, which a fork would lack.
    HasThreads,
    HasReport,
    IsTapeFull,
}

/// The connection between the supervisor and the keepers that it starts, one after another.
pub struct Link {
    flags: &'static [AtomicU64],
    tape: Tape,
    supervisor: Channel,
    keeper: Channel,
}

impl Link {
    pub fn new() -> std::io::Result<Self> {
        let (supervisor, keeper) = Channel::pair()?;
        Ok(Self { flags: shared::words(4)?, tape: Tape::new()?, supervisor, keeper })
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags[flag as usize].load(SeqCst) != 0
    }

    /// Returns whether the flag was on.
    pub fn set(&self, flag: Flag, is_on: bool) -> bool {
        self.flags[flag as usize].swap(is_on.into(), SeqCst) != 0
    }

    /// How a leg ended, if one has died. Its keeper leaves the slot as it is until [`Self::resume`].
    pub fn report(&self, cage: &Cage) -> Option<End> {
        self.set(Flag::HasReport, false).then_some(())?;
        End::from_bytes(&self.supervisor.receive(&mut || true)?, cage.limits())
    }

    pub fn resume(&self) {
        self.supervisor.send(&[]);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The keeper, when it has caught up with its last leg.
    Keeper,
    /// The keeper, on its way there.
    Follower {
        ends_in_failure: bool,
    },
    Leg,
}

/// One worker's part in a relay.
pub struct Relay<'a> {
    cage: &'a Cage,
    link: &'a Link,
    role: Role,
    /// Whether the keeper stays clear of the target, so that each leg runs the set-up.
    is_cold: bool,
    may_have_threads: bool,
    /// The relay ends after this many runs with no failure, since it slows a fast target down.
    patience: u64,
    runs_at_failure: u64,
    /// How many notes the search has asked for. It is the key of the last.
    askings: u64,
}

impl<'a> Relay<'a> {
    pub fn new(cage: &'a Cage, link: &'a Link, is_cold: bool, patience: u64) -> Self {
        process::become_supervisor();
        let (role, may_have_threads) = (Role::Keeper, !is_cold);
        Self {
            cage,
            link,
            role,
            is_cold,
            may_have_threads,
            patience,
            runs_at_failure: 0,
            askings: 0,
        }
    }

    /// Whether the search is taking steps that a leg took already.
    pub(super) fn is_following(&self) -> bool {
        matches!(self.role, Role::Follower { .. })
    }

    /// Forks a leg. This returns in the leg at once, and in the keeper once the leg has ended.
    /// False means that there is none, and that this process must run the target from now on.
    fn hand_over(&mut self, target: &mut Target) -> bool {
        if std::mem::take(&mut self.may_have_threads) && !process::has_one_thread() {
            self.link.set(Flag::HasThreads, true);
            finish(target);
        }
        self.link.tape.erase();
        process::flush_output();
        let is_wanted = target.slot().runs.load(Relaxed) - self.runs_at_failure < self.patience;
        let fork = is_wanted.then(Child::split).and_then(Result::ok);
        let has_forked = fork.is_some();
        match fork {
            Some(Some(leg)) => {
                self.wait_for(leg, target);
                return true;
            }
            Some(None) => self.role = Role::Leg,
            None => process::become_worker(),
        }
        if self.is_cold {
            target.slot().enter(Phase::SetUp);
            let only_ascii = target.only_ascii;
            *target = Target::start(target.slot(), self.cage.settings());
            target.only_ascii = only_ascii;
        }
        target.continue_in_fork();
        has_forked
    }

    fn wait_for(&mut self, leg: Child, target: &Target) {
        let (slot, link) = (target.slot(), self.link);
        link.set(Flag::HasLeg, true);
        let end = self.cage.wait(leg, |slot, bytes| slot.gauges.leg_bytes.set(bytes as usize));
        let is_tape_full = link.set(Flag::IsTapeFull, false);
        let ends_in_failure = !self.cage.has_finished(&end);
        if ends_in_failure {
            link.keeper.send(&[&end.to_bytes()]);
            link.set(Flag::HasReport, true);
            process::wake_parent();
            link.keeper.receive(&mut || false);
            self.cage.forget_death();
            slot.gauges.is_repeating.set(0);
            self.runs_at_failure = slot.runs.load(Relaxed);
        } else if !is_tape_full {
            finish(target);
        }
        slot.enter(Phase::Engine);
        link.set(Flag::HasLeg, false);
        self.role = Role::Follower { ends_in_failure };
    }
}

fn finish(target: &Target) -> ! {
    process::flush_output();
    target.slot().enter(Phase::Finished);
    process::exit_now(0)
}
