//! Supervises a search: keeps its workers going, reports its progress, and saves what they find.

mod crew;
mod lane;
mod progress;
mod reload;
mod saving;
mod tally;

use crate::engine::Plan;
use crate::events::{self, Event};
use crate::options::Options;
use crate::sys::{counters, process};
use crate::{cage, exit, Result};
use crew::Crew;

pub fn run(options: &Options) -> Result<i32> {
    super::check_counters()?;
    // The subcommand has warned already of a folder that it could not create.
    if !events::is_connected() {
        super::check_artifact_folder(options)?;
    }
    let plan = Plan::new(options)?;
    Event::Started {
        seed: plan.seed,
        edges: counters::edge_count(),
        files: plan.stored.files.len(),
    }
    .send();
    let forks = options.parallel.forks;
    note_forking(options, &format!("-fork={forks}: fuzzing in separate process(s)"));

    let mut crew = Crew::start(options, &plan)?;
    while crew.is_at_work() || crew.tally.has_cases() {
        match crew.tally.next_case() {
            Some((case, earlier)) => {
                let identity = case.failure.identity();
                let confirmation = saving::survived(options, case, earlier, &mut || crew.tend())?;
                crew.tally.close(&identity, confirmation);
            }
            None => process::sleep(cage::TICK),
        }
        crew.tend();
    }

    let (status, fatal) = crew.finish()?;
    if events::is_connected() || fatal.is_none() {
        Event::Done(&status).send();
    }
    let has_failed = fatal.is_some() || !status.failures.is_empty();
    if !has_failed && status.idle_timelines > 0 && status.busy_timelines == 0 {
        Event::Warning(
            "no step was ever enabled, so none was tested; \
             check that the `.when`, `.needs` and `.weight` of some step let it come first",
        )
        .send();
    }
    let code = match fatal {
        Some(case) => saving::fatal(options, case)?,
        None if process::interrupted() => exit::INTERRUPTED,
        None => exit::OK,
    };
    if options.print_final_stats {
        events::print_final_stats(&status);
    }
    note_forking(options, &format!("exiting: {code} time: {}s", status.elapsed.as_secs()));
    Ok(code)
}

/// Says what libFuzzer says under `-fork`, to a script that may look for it.
fn note_forking(options: &Options, message: &str) {
    if options.parallel.forks > 0 && !events::is_connected() {
        Event::Note(message).send();
    }
}
