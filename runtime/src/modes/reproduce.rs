//! Runs the named files, each in a fresh process, up to the first that fails.

use super::context::{of_file, Context};
use super::report;
use crate::common::events::{Event, Status};
use crate::common::failure::Failure;
use crate::common::{exit, history, texts};
use crate::executor::{Forked, Halt, Observation, Observe, Outcome, Steps};

use crate::modes::files;
use crate::sys::platform::process;
use std::time::Instant;

pub fn run(context: &Context) -> Result<i32, Halt> {
    let options = &context.options;
    // Whoever replays a file wants to see the target's own prints.
    let mut executor = Forked::new(options.limits(), context.shown_output())?;
    if process::is_debugged() {
        let inputs =
            options.paths.iter().map(|file| files::read(file)).collect::<Result<Vec<_>, _>>()?;
        executor.monitor.become_worker(|mut target| {
            for input in &inputs {
                history::runs(&history::entries(input)).for_each(|input| _ = target.run(input));
            }
        });
    }
    let (started, repeats) = (Instant::now(), options.runs.unwrap_or(1).max(1) as usize);
    let (mut status, mut seen, mut code) = (Status::default(), Observation::default(), exit::OK);
    for file in &options.paths {
        let input = files::read(file)?;
        context.send(Event::Running { file: file.clone() });
        let ran = executor.run_afresh(
            &mut std::iter::repeat_n(&input[..], repeats),
            &Observe::steps(Steps::Choices),
            &mut seen,
            &mut |_| {},
        );
        let has_strayed = context.report_skipped(file, &input, &seen);
        status.runs += executor.begun();
        status.peak_bytes = status.peak_bytes.max(executor.monitor.peak_bytes);
        code = match ran {
            Ok(Outcome::Failed(failure)) => {
                let code = failure.kind().exit_code();
                context.send(Event::Found {
                    failure: context
                        .described(of_file(Failure { input: input.into(), ..*failure }, file)),
                });
                code
            }
            Ok(_) if has_strayed => {
                let (file, advice) = (file.display(), texts::MEND);
                return Err(
                    format!("{file} did not fail, but not all of it was run\n{advice}").into()
                );
            }
            Ok(passed) => {
                context
                    .send(Event::Passed { file: file.clone(), is_rejected: !passed.is_accepted() });
                continue;
            }
            Err(Halt::Stopped) => exit::INTERRUPTED,
            Err(broken) => return Err(broken),
        };
        break;
    }
    if options.print_final_stats {
        status.elapsed = started.elapsed();
        report::print_final_stats(&status);
    }
    Ok(code)
}
