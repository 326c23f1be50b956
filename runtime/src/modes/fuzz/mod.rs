//! Supervises a search: keeps its workers going, reports its progress, and saves what they find.

mod campaign;
mod job;
mod loader;
mod plan;
mod progress;
mod reload;
mod saving;
mod store;
mod tally;

use super::context::{check_counters, done, Context};
use super::{artifacts, report};
use crate::common::events::Event;
use crate::executor::Halt;
use crate::process::TICK;
use crate::sys::counters;
use crate::sys::platform::process;
use campaign::Campaign;
use plan::Plan;

pub fn run(context: &Context) -> Result<i32, Halt> {
    let options = &context.options;
    check_counters()?;
    if options.needs_artifact_folder {
        artifacts::check_folder(options)?;
    }
    let plan = Plan::new(context)?;
    let (edges, files) = (counters::edge_count() as u64, plan.stored.files.len() as u64);
    context.send(Event::Started { seed: plan.seed, edges, files });

    let mut campaign = Campaign::start(context, &plan)?;
    while campaign.is_at_work() || campaign.tally.has_cases() {
        match campaign.tally.next_case() {
            Some((failure, earlier)) => {
                let identity = failure.identity.clone();
                let confirmation =
                    saving::survived(context, failure, earlier, &mut || campaign.tend())?;
                campaign.tally.close(&identity, confirmation);
            }
            None => process::sleep(TICK),
        }
        campaign.tend();
    }

    let was_idle = campaign.was_idle();
    let (status, fatal) = campaign.finish()?;
    context.send(Event::Done { status: status.clone(), is_cut_by_failure: fatal.is_some() });
    if was_idle && fatal.is_none() && status.failures.is_empty() {
        context.reporter.warn(
            "no step was ever enabled, so none was tested; \
             check that the `.when`, `.needs` and `.weight` of some step let it come first",
        );
    }
    let code = match fatal {
        Some(failure) => saving::fatal(context, failure)?,
        None => done(),
    };
    if options.print_final_stats {
        report::print_final_stats(&status);
    }
    context.send(Event::Exiting { code, elapsed: status.elapsed });
    Ok(code)
}
