//! What a command makes of each failure.

use super::baseline::Baseline;
use super::known::{Entry, Known, Now};
use crate::common::failure::Failure;
use crate::launch::{Invocation, LaunchOptions, Launcher, Stdout};
use crate::project::revision::Revision;
use crate::project::Target;

/// That for one failure. The default is one that counts.
#[derive(Clone, Default)]
pub struct Standing {
    /// The user's reason, if it is a known one.
    pub known: Option<String>,
    /// Whether an earlier revision is without it, if the command is about one.
    pub is_new: Option<bool>,
}

impl Standing {
    /// Whether it fails the command.
    pub fn counts(&self) -> bool {
        self.known.is_none() && self.is_new != Some(false)
    }
}

/// Gives failures their standings. Several threads may use it.
pub struct Standings<'a> {
    known: Known<'a>,
    baseline: Option<Baseline<'a>>,
}

impl<'a> Standings<'a> {
    /// For the failures of these targets, with the marks of them all.
    pub fn new(
        targets: &[Target<'a>],
        revision: Option<&'a Revision>,
        options: &'a LaunchOptions,
        stdout: Stdout,
    ) -> Self {
        Self {
            known: Known::of(targets, options, stdout),
            baseline: revision.map(|it| Baseline::new(it, stdout)),
        }
    }

    /// Whether a search of this target may meet a failure that is known.
    pub fn may_be_known(&self, target: Target) -> bool {
        self.known.bears_on(target)
    }

    /// Whether it may meet a known timeout.
    pub fn may_hang(&self, target: Target) -> bool {
        self.known.has_hang(target)
    }

    /// A target's own known failures, and what their inputs do now.
    pub fn check(&self, launcher: &Launcher) -> Vec<(&Entry<'a>, &Now)> {
        self.known.check(launcher)
    }

    /// That of a known failure.
    pub fn of_entry(&self, entry: &Entry) -> Standing {
        Standing {
            known: Some(entry.reason.clone()),
            is_new: self.baseline.as_ref().map(|_| false),
        }
    }

    /// The known failure that this is, if any.
    pub fn known(&self, target: Target, failure: &Failure) -> Option<&Entry<'a>> {
        self.known.find(target, failure)
    }

    /// That of a failure, given some inputs that have it. It is not new if any of them had it before.
    pub fn of(&self, invocation: &Invocation, failures: &[&Failure]) -> Standing {
        match self.known(invocation.target, failures[0]) {
            Some(entry) => self.of_entry(entry),
            None => {
                let is_new =
                    |baseline: &Baseline| !failures.iter().any(|it| baseline.has(invocation, it));
                Standing { known: None, is_new: self.baseline.as_ref().map(is_new) }
            }
        }
    }

    /// That of the failure of a seed, a regression or a corpus file. A change that leads one of those into a known failure
    /// has broken it.
    pub fn of_stored(&self, invocation: &Invocation, failure: &Failure) -> Standing {
        let standing = self.of(invocation, &[failure]);
        match self.baseline.as_ref().filter(|_| standing.known.is_some()) {
            Some(baseline) if !baseline.has(invocation, failure) => {
                Standing { known: None, is_new: Some(true) }
            }
            _ => standing,
        }
    }

    /// Whether a build of the revision was needed, and failed.
    pub fn lacks_revision(&self) -> bool {
        self.baseline.as_ref().is_some_and(Baseline::is_broken)
    }
}
