//! Runs the named files, each in a fresh process, up to the first that fails.

use crate::cage::{Cage, Ending, Output};
use crate::events::{self, Event, Finding};
use crate::options::Options;
use crate::stats::Status;
use crate::timeline::Recorder;
use crate::{exit, inputs, Result};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

pub fn run(options: &Options) -> Result<i32> {
    // Whoever replays a file wants to see the target's own prints.
    let mut cage = Cage::new(options.limits(), Output::Inherit)?;
    let (started, repeats) = (Instant::now(), options.runs.unwrap_or(1).max(1));
    let mut status = Status::default();
    let mut code = exit::OK;
    let recorder = Recorder::new()?;
    for file in &options.paths {
        let input = &inputs::read(file)?;
        Event::Running(file).send();
        recorder.iter().for_each(|recorder| recorder.listen(false));
        let ending =
            cage.run(|target| (0..repeats).for_each(|_| _ = target.run(input)), |_, _| {})?;
        if let Some(program) = recorder.as_ref().and_then(|recorder| recorder.take(input)) {
            super::report_skipped(file, input, &program);
        }
        status.runs += cage.slot().runs.load(Relaxed);
        status.peak_bytes = status.peak_bytes.max(cage.peak_bytes);
        code = match ending {
            Ending::Finished => {
                Event::Passed { file, is_rejected: cage.slot().rejected.load(Relaxed) > 0 }.send();
                continue;
            }
            Ending::Interrupted => exit::INTERRUPTED,
            Ending::Failed(failure) => {
                let value = super::value_for_report(options, input);
                Event::Found(&Finding { value, ..Finding::of_file(&failure, input, file) }).send();
                failure.kind.exit_code()
            }
        };
        break;
    }
    if options.print_final_stats {
        status.elapsed = started.elapsed();
        events::print_final_stats(&status);
    }
    Ok(code)
}
