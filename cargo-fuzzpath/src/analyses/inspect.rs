//! Asks a target about one input.

use crate::base::events::{Event, Finding, Input};
use crate::launch::{Grouping, Job, Launcher};
use anyhow::Result;
use std::path::Path;

/// What a file decodes to now. Gives nothing if the user interrupts.
pub fn decode(launcher: &Launcher, input: &Path) -> Result<Option<Input>> {
    let mut decoded = None;
    launcher.run(Job::Decode { input }, |event| {
        if let Event::Decoded { input } = event {
            decoded = Some(input);
        }
    })?;
    Ok(decoded)
}

/// The failure that a file gives in a fresh process, if any.
pub fn failure(launcher: &Launcher, input: &Path) -> Result<Option<Finding>> {
    let mut failure = None;
    launcher.run(
        Job::Replay { paths: &[input.to_owned()], grouping: Grouping::Alone },
        |event| {
            if let Event::Found { finding } = event {
                failure = Some(finding);
            }
        },
    )?;
    Ok(failure)
}
