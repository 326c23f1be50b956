//! The exit status.

/// How a command, or one job of it, ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Done = 0,
    TargetFailed = 1,
    CouldNotDoTheJob = 2,
    Interrupted = 130,
}

impl Outcome {
    /// The outcome for several targets. A failure counts for more than one that could not be run.
    pub fn of_targets(has_failed: bool, is_incomplete: bool) -> Self {
        match (has_failed, is_incomplete) {
            (true, _) => Self::TargetFailed,
            (false, true) => Self::CouldNotDoTheJob,
            (false, false) => Self::Done,
        }
    }
}
