//! A distinct failure, and what was made of it.

use crate::analyses::explain::Diagnosis;
use crate::analyses::reproduction::{Case, Test};
use crate::analyses::standing::Standing;
use crate::analyses::transcript::Transcript;
use crate::common::failure::{Failure, Frame, Kind};
use crate::launch::Launcher;
use crate::project::hunt::Check;
use crate::project::store::marks::Verdict;
use std::sync::Arc;

/// Whose fault a failure is, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    pub verdict: Verdict,
    pub reason: &'static str,
    pub check: Option<Check>,
    /// Whether it is the same by whichever call the place of a panic is reached.
    pub is_general: bool,
    /// Why it is a precondition after all, if its call is never seen to get past that point.
    pub doubt: Option<&'static str>,
}

/// A failure that a hunt tells of.
#[derive(Clone)]
pub struct Finding<'a> {
    pub launcher: &'a Launcher<'a>,
    pub failure: Failure,
    pub judgement: Judgement,
    /// The run that ended in it.
    pub transcript: Arc<Transcript>,
    /// Only a bug has one.
    pub test: Option<Test>,
    pub diagnosis: Option<Diagnosis>,
    pub standing: Standing,
}

/// The functions that the message of a round trip names.
fn named(failure: &Failure) -> impl Iterator<Item = &str> {
    failure.message.split('`').skip(1).step_by(2)
}

/// Where memory was freed too soon. Every later use of it is the same bug.
fn freeing(failure: &Failure) -> Option<&str> {
    let mut lines =
        failure.output.lines().skip_while(|it| !it.starts_with("freed by thread")).skip(1);
    lines.next().filter(|it| failure.kind() == Kind::Sanitizer && it.starts_with(' '))
}

impl Finding<'_> {
    /// Whether it is the crate's fault.
    pub fn is_bug(&self) -> bool {
        self.judgement.verdict == Verdict::Bug
    }

    /// Whether it is a bug that fails the command.
    pub fn counts(&self) -> bool {
        self.is_bug() && self.standing.counts()
    }

    /// What its test is made of.
    pub(super) fn case(&self) -> Case<'_> {
        Case {
            launcher: self.launcher,
            failure: &self.failure,
            transcript: &self.transcript,
            check: self.judgement.check,
        }
    }

    /// The call that was under way.
    pub fn call(&self) -> &str {
        self.transcript.call()
    }

    /// Whether another failure adds nothing to this one. A check is at a line of the target's, which
    /// each instance of a type has again.
    pub(super) fn stands_for(&self, other: &Failure) -> bool {
        let own = &self.failure;
        let file = |it: &Failure| it.location.as_ref().map(|at| at.file.clone());
        // The instances of a generic function differ only in their names.
        let place = |it: &Failure| it.location.as_ref().map(Frame::place);
        // What the crate has given out in error shows at whichever line of the target uses it.
        let is_aftermath =
            self.is_bug() && file(own).is_some_and(|it| self.launcher.target().lies_beside(&it));
        match self.judgement.check {
            Some(Check::Law) => own.message == other.message && file(own) == file(other),
            Some(Check::RoundTrip) => named(own).eq(named(other)) && file(own) == file(other),
            None | Some(Check::Difference) => {
                own.is_same_as(other)
                    || freeing(own).is_some_and(|it| Some(it) == freeing(other))
                    || own.kind() == other.kind()
                        && place(own).is_some()
                        && (place(own) == place(other)
                            || is_aftermath
                                && own.message == other.message
                                && file(own) == file(other))
            }
        }
    }
}
