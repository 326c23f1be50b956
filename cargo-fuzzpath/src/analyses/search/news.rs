//! What a search tells while it goes on.

use crate::analyses::explain::Diagnosis;
use crate::analyses::standing::Standing;
use crate::common::events::{Minimized, Status};
use crate::common::failure::Failure;
use std::path::Path;

/// One thing that has just happened.
pub enum News<'a> {
    /// The search begins, from this many stored files.
    Started { seed: u64, jobs: u16, files: u64 },
    /// An input has reached `unsafe` code.
    WantsTwin,
    /// The search is waiting for the twin's build.
    AwaitsTwin,
    /// How far it has come, and whether it wants a twin that has yet to start.
    Progress { status: &'a Status, lacks_twin: bool },
    /// How far it came.
    Ended(&'a Status),
    /// A failure, with its input as it was found.
    Found(&'a Failure, &'a Standing),
    /// A failure with a smaller input, where the one that was found went, and its cause if that came soon.
    Minimized {
        minimized: &'a Minimized,
        original: &'a Path,
        diagnosis: Option<&'a Diagnosis>,
        standing: &'a Standing,
    },
    /// A failure that an earlier search told of in full.
    StillFails(&'a Failure, &'a Standing),
    /// This artifact has lost its count, since it passes.
    Fixed(&'a Path),
}

impl News<'_> {
    /// The failure that it tells of, if any.
    pub fn failure(&self) -> Option<(&Failure, &Standing)> {
        match *self {
            Self::Found(failure, standing) | Self::StillFails(failure, standing) => {
                Some((failure, standing))
            }
            Self::Minimized { minimized, standing, .. } => Some((&minimized.failure, standing)),
            _ => None,
        }
    }
}
