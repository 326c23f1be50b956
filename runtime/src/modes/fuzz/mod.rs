//! Supervises a search: keeps its workers going, reports its progress, and saves what they find.

mod campaign;
mod doubts;
mod job;
mod ladder;
mod loader;
mod plan;
mod progress;
mod pumping;
mod reload;
mod repeats;
mod saving;
mod store;
mod tally;
mod twin;

use super::context::{check_counters, done, Context};
use super::{artifacts, report, steadiness};
use crate::common::events::{Event, Status};
use crate::executor::Halt;
use crate::host::Capabilities;
use crate::process::TICK;
use crate::sys::modules;
use crate::sys::platform::process;
use campaign::Campaign;
use plan::Plan;
use pumping::Pumps;
use std::time::Duration;
use twin::Twin;

/// When a stateful target is first checked for repeating itself, and how much later each next time.
const FIRST_CHECK: Duration = Duration::from_secs(5);
const CHECKS_APART: u32 = 8;

pub fn run(context: &Context) -> Result<i32, Halt> {
    let options = &context.options;
    check_counters()?;
    if options.needs_artifact_folder {
        artifacts::check_folder(options)?;
    }
    let plan = Plan::new(context)?;
    let (edges, files) = (modules::edge_count() as u64, plan.stored.files.len() as u64);
    context.send(Event::Started { seed: plan.seed, edges, files });

    let mut twin = Twin::new(context, &plan);
    let mut campaign = Campaign::start(context, &plan)?;
    let mut pumps = Pumps::default();
    // A search may have no end, so it is checked once it is under way too.
    let mut steadiness = options.watches_steps.then_some(FIRST_CHECK);
    loop {
        if steadiness.is_some_and(|due| campaign.status().elapsed >= due) && campaign.is_searching()
        {
            steadiness = steadiness
                .filter(|_| campaign.aside(&mut |it| is_steady(context, it)))
                .map(|due| due * CHECKS_APART);
        }
        if let Some((case, row, earlier)) = campaign.tally.next_case() {
            saving::survived(context, (case, row, earlier), &mut campaign, &mut twin)?;
        } else if !doubts::settle_next(context, &mut campaign)?
            && !twin.take_turn(&mut campaign)?
            && !pumps.try_next(context, &plan, &mut campaign)?
        {
            if campaign.is_at_work() {
                process::sleep(TICK);
            } else if !twin.catch_up(&mut campaign)? {
                break;
            }
        }
        campaign.tend();
    }

    let (status, fatal) = campaign.finish()?;
    campaign.send_census();
    context.send(Event::Done { status: status.clone(), is_cut_by_failure: fatal.is_some() });
    let code = match fatal {
        Some(case) => saving::fatal(context, case, &mut campaign, &mut twin)?,
        None if !process::interrupted() => {
            campaign.check()?;
            steadiness.inspect(|_| _ = is_steady(context, &mut campaign));
            if status.failures.is_empty() {
                check_tested(context, &status, &campaign)?;
            }
            done()
        }
        None => done(),
    };
    if options.print_final_stats {
        report::print_final_stats(&status);
    }
    context.send(Event::Exiting { code, elapsed: status.elapsed });
    Ok(code)
}

fn is_steady(context: &Context, campaign: &mut Campaign) -> bool {
    !Capabilities::of_binary().has_harness
        || steadiness::check(context, campaign.notable_inputs(), &mut || campaign.tend_meanwhile())
}

/// A search that never got past the target's door is no pass, unless it was given too few runs to tell.
fn check_tested(context: &Context, status: &Status, campaign: &Campaign) -> Result<(), Halt> {
    const ENOUGH_RUNS: u64 = 1000;
    let (cause, next_step) = match status.runs {
        _ if campaign.was_idle() => (
            "no step was ever enabled, so none was tested",
            "Check that the `.when`, `.needs` and `.weight` of some step let it come first.",
        ),
        runs @ 1.. if runs <= campaign.refusals => (
            "every input ended at a call that confinement refuses, so nothing was tested",
            "Have the target write below `std::env::temp_dir()`, or set `confine = false` for it.",
        ),
        runs @ 1.. if runs == status.rejected => (
            "the target rejected every input, so nothing was tested",
            "Add a seed that it accepts, or raise the limit on length.",
        ),
        _ => return Ok(()),
    };
    if context.options.runs.is_none_or(|runs| runs >= ENOUGH_RUNS) {
        return Err(Halt::Untested(format!("{cause}\n{next_step}").into()));
    }
    context.reporter.warn(cause);
    Ok(())
}
