//! Asks a target about one input.

use crate::common::events::Event;
use crate::common::failure::{Failure, Input};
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
pub fn failure(launcher: &Launcher, input: &Path) -> Result<Option<Failure>> {
    let mut found = None;
    launcher.run(
        Job::Replay { paths: &[input.to_owned()], grouping: Grouping::Alone },
        |event| {
            if let Event::Found { failure } = event {
                found = Some(failure);
            }
        },
    )?;
    Ok(found)
}
