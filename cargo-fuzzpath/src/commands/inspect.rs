//! `fmt` and `path`: look at one input.

use crate::base::escape::harmless;
use crate::base::events::Event;
use crate::base::units::counted;
use crate::base::{log, Outcome};
use crate::cli::OneInput;
use crate::launch::{Job, Launcher};
use crate::output::{json, stdout};
use crate::project::selection;
use crate::report::folding::{self, Step};
use crate::report::{self};
use anyhow::{bail, Result};
use serde_json::json;

pub fn fmt(arguments: &OneInput) -> Result<Outcome> {
    let mut is_undecodable = false;
    let outcome = ask(
        arguments,
        |input| Job::Decode { input },
        |launcher, event| match event {
            Event::Skipped { file, steps } => report::timeline::warn_of_skipped(&file, steps),
            Event::Decoded { input } if input.is_undecodable => is_undecodable = true,
            Event::Decoded { input } => {
                let steps = input.timeline.as_ref().map(|timeline| &timeline.steps);
                json::result(
                    "decoded",
                    json!({"target": launcher.target().name, "input": json::input(&input), "steps": steps}),
                );
                stdout::result(harmless(&report::value(&input, usize::MAX)))
            }
            _ => {}
        },
    )?;
    if is_undecodable {
        bail!("the input does not decode to the target's type\nIt may be too short, or belong to another target.");
    }
    Ok(outcome)
}

pub fn path(arguments: &OneInput) -> Result<Outcome> {
    ask(
        arguments,
        |input| Job::Path { input, seed: None, timeout: None },
        |launcher, event| match event {
            Event::Path { sites, branches, is_cut } => {
                let frames: Vec<_> = sites.iter().map(|site| json::frame(launcher, site)).collect();
                json::result(
                    "path",
                    json!({"target": launcher.target().name, "sites": frames, "branches": branches, "is_cut": is_cut}),
                );
                let names: Vec<String> =
                    sites.iter().map(|site| report::site(launcher, site)).collect();
                print_steps(&folding::fold(branches), &names, 0);
                if is_cut {
                    log::warning("the path is longer than can be recorded; this is its start");
                }
            }
            Event::Found { finding } => {
                json::result("failure", json::finding(launcher, &finding));
                let summary = finding.message.lines().next().unwrap_or_default();
                log::note(format_args!(
                    "The run ends in a failure: {}: {}",
                    report::headline(launcher, &finding),
                    harmless(summary)
                ));
            }
            _ => {}
        },
    )
}

fn ask(
    arguments: &OneInput,
    job: fn(&std::path::Path) -> Job,
    mut on_event: impl FnMut(&Launcher, Event),
) -> Result<Outcome> {
    let project = selection::project(&arguments.launch.build.location, &arguments.words)?;
    let (target, input) = selection::target_and_input(&project, &arguments.words)?;
    let launcher = Launcher::build(target, &arguments.launch, json::stdout())?;
    launcher.run(job(&input), |event| on_event(&launcher, event))
}

fn print_steps(steps: &[Step], names: &[String], depth: usize) {
    let indent = "  ".repeat(depth);
    for step in steps {
        match step {
            Step::Branch(site) => stdout::result(format_args!("{indent}{}", names[*site])),
            Step::Loop { times, body } => {
                stdout::result(format_args!("{indent}{}:", counted(*times, "time")));
                print_steps(body, names, depth + 1);
            }
        }
    }
}
