//! Shrinks one failing input while its failure stays the same.

use crate::cage::Ending;
use crate::events::{Confirmation, Event, Finding};
use crate::options::Options;
use crate::replay::Replayer;
use crate::sys::{files, process};
use crate::{exit, shrink, Result};

pub fn run(options: &Options) -> Result<i32> {
    let (file, original) = options.only_input()?;
    let mut replayer = Replayer::new(options.limits())?;
    let mut failure = match replayer.run(&original)? {
        Ending::Failed(failure) => failure,
        Ending::Interrupted => return Ok(exit::INTERRUPTED),
        Ending::Finished => {
            return Err(format!(
                "{} does not fail, so there is nothing to minimize\nName an input that fails.",
                file.display()
            ))
        }
    };
    let identity = failure.identity();
    let mut runs = 0;
    let input = &shrink::shrink(original.clone(), |candidate| {
        runs += 1;
        match (!process::interrupted()).then(|| replayer.run(candidate)) {
            Some(Ok(Ending::Failed(again))) if again.identity() == identity => failure = again,
            _ => return false,
        }
        true
    });
    let path = super::artifact_path(options, failure.kind, input);
    files::write(&path, input)
        .map_err(|error| format!("cannot write {}: {error}\nName another file.", path.display()))?;
    let value = super::value_for_report(options, input);
    let finding = &Finding {
        failure: &failure,
        input,
        value,
        file: Some(&path),
        is_new: true,
        confirmation: Confirmation::Reproduced,
    };
    Event::Minimized { from_len: original.len(), runs, finding }.send();
    Ok(if process::interrupted() { exit::INTERRUPTED } else { exit::OK })
}
