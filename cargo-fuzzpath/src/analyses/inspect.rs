//! Asks a target about one input.

use super::guard::OWN_STACK;
use super::transcript::Transcript;
use crate::base::{sys, Outcome};
use crate::common::events::Event;
use crate::common::failure::{Failure, Input};
use crate::launch::{Grouping, Job, Launcher};
use crate::project::store::needs::Needs;
use crate::project::store::values::{Form, Record};
use anyhow::Result;
use std::path::Path;

/// What a file's inputs decode to now. Only a history has several. Gives nothing if the user
/// interrupts.
pub fn decode(launcher: &Launcher, input: &Path) -> Result<Option<Vec<Input>>> {
    let mut decoded = Vec::new();
    let outcome = launcher.run(Job::Decode { input }, |event| {
        if let Event::Decoded { input } = event {
            decoded.push(input);
        }
    })?;
    Ok((outcome == Outcome::Done).then_some(decoded))
}

/// What a file means now, unless it does not decode, given what its `inputs` decode to.
pub fn meaning(launcher: &Launcher, file: &Path, inputs: &[Input]) -> Result<Option<Record>> {
    match Record::of(inputs) {
        Some(Record { form: Form::Bytes, .. }) if launcher.target().is_hunted() => {
            let run = Transcript::of(launcher, &[file.to_owned()])?.pop();
            Ok(run.map(|ran| Record { form: Form::Calls, value: ran.transcript.calls.join("\n") }))
        }
        other => Ok(other),
    }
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

/// Does some work with the targets that it starts under the stack that a regression needs.
pub fn under_stack_of<T>(needs: &Needs, work: impl FnOnce() -> T) -> T {
    match needs.stack {
        // The record is for the generated test's build, whose frames are smaller.
        Some(bytes) => sys::with_stack(bytes.max(OWN_STACK), work),
        None => work(),
    }
}
