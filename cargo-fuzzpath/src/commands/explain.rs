//! `explain`: show which bytes or steps of an input make its failure inevitable.

use super::destination;
use crate::base::{text, Outcome};
use crate::cli::Explain;
use crate::explain;
use crate::launch::Launcher;
use crate::output::{json, stdout};
use crate::project::selection;
use anyhow::Result;
use std::hash::{BuildHasher, RandomState};

pub fn explain(arguments: &Explain) -> Result<Outcome> {
    let launch = &arguments.input.launch;
    let (html, words) = destination::apart_from_target(
        &arguments.html,
        &arguments.input.words,
        &launch.build.location,
    );
    let project = selection::project(&launch.build.location, &words)?;
    let (target, input) = selection::target_and_input(&project, &words)?;
    let usual = target.page("explanation.html");
    let html = destination::page(html, usual, &project, std::slice::from_ref(&input))?;
    let launcher = Launcher::build(target, launch, json::stdout())?;
    let random = || RandomState::new().hash_one(()) % u64::from(u32::MAX) + 1;
    let seed = arguments.seed.filter(|&seed| seed != 0).unwrap_or_else(random);
    let Some(explanation) = explain::run(&launcher, &input, seed, arguments.time)? else {
        return Ok(Outcome::Interrupted);
    };
    explain::print(&launcher, &explanation);
    if let Some(page) = &html {
        destination::write(page, &explain::page(&launcher, &explanation))?;
        stdout::result(format_args!("{:<11}{}", "Page:", text::path(page)));
    }
    Ok(Outcome::Done)
}
