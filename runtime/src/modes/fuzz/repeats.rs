//! Makes a failure that is known already cheap to meet again: a panic is lived through, and a hang is cut short.
//!
//! Neither is sound by itself. So what a worker dies of while they are in use is in doubt, until it is seen to
//! fail alone.

use super::tally::Tally;
use crate::common::failure::{Detail, Failure, Identity, Kind};
use crate::input::technique::Technique;
use crate::modes::options::Options;
use crate::process::frames;
use crate::sys::recovery::KnownPanics;
use crate::sys::slot::Header;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The first short limit, and what that is multiplied by each time that it proves too short.
const SHORTEST: Duration = Duration::from_millis(8);
const BACKOFF: u32 = 4;
/// Of the runs that are cut short in a known loop, the first is checked, and then ever fewer by this factor.
const CHECKS: u64 = 16;

/// What one job's workers know of failures.
pub struct Repeats {
    pub panics: KnownPanics,
    /// The identity of the panic at each of that table's places.
    identities: Vec<(usize, Identity)>,
    recovers: bool,
    /// The full limit on time, if runs may be cut short of that.
    limit: Option<Duration>,
    short_limit: Option<Duration>,
    cuts: u64,
}

impl Repeats {
    pub fn new(options: &Options) -> std::io::Result<Self> {
        let recovers = options.tuning.techniques.has(Technique::Repeats);
        let limit =
            options.limits().time.filter(|_| recovers && options.parallel.survives(Kind::Timeout));
        Ok(Self {
            panics: KnownPanics::new()?,
            identities: Vec::new(),
            recovers,
            limit,
            short_limit: options.is_known_to_hang.then_some(SHORTEST),
            cuts: 0,
        })
    }

    /// How long a run may now last, if that is less than the limit.
    pub fn short_limit(&self) -> Option<Duration> {
        self.short_limit.filter(|&short| self.limit.is_some_and(|limit| short < limit))
    }

    /// Learns of a failure that the search goes on after, which has just ended a process with this slot.
    /// Tells whether it has to be checked alone.
    pub fn learn(&mut self, failure: &Failure, slot: &Header, tally: &Tally) -> bool {
        let key = slot.last_words.key.load(Relaxed);
        if self.recovers
            && key != 0
            && failure.kind() == Kind::Panic
            && frames::is_recoverable(&failure.addresses)
        {
            self.identities
                .extend(self.panics.insert(key).map(|place| (place, failure.identity.clone())));
        }
        self.expect(failure);
        if !self.was_cut(failure) {
            return slot.has_recovered.load(Relaxed) && !tally.knows(failure);
        }
        self.cuts += 1;
        !tally.knows(failure) || CHECKS.pow(self.cuts.ilog(CHECKS)) == self.cuts
    }

    /// Starts to cut long runs short, if this one had to be stopped.
    pub fn expect(&mut self, failure: &Failure) {
        if failure.was_stopped() {
            self.short_limit.get_or_insert(SHORTEST);
        }
    }

    /// Whether a run was stopped at the short limit.
    pub fn was_cut(&self, failure: &Failure) -> bool {
        matches!((failure.detail, self.limit), (Some(Detail::Time { limit }), Some(full)) if limit < full)
    }

    /// Gives up what led to a failure that did not come back alone.
    pub fn distrust(&mut self, failure: &Failure) {
        if self.was_cut(failure) {
            self.short_limit = self.short_limit().map(|short| short * BACKOFF).or(self.short_limit);
            self.cuts = 0;
        } else {
            self.recovers = false;
            self.panics.forget_all();
        }
    }

    /// Adds the panics that were lived through to the counts of their failures.
    pub fn count(&self, tally: &mut Tally) {
        for (place, identity) in &self.identities {
            if self.panics.has_come(*place) {
                tally.add(identity, || self.panics.take_count(*place));
            }
        }
    }
}
