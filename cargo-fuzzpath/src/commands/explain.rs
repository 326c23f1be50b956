//! `explain`: show which value in an input causes its failure.

use super::shared::{destination, Command, OneInput};
use crate::analyses::explain::explain;
use crate::analyses::second_opinion;
use crate::base::{units, Outcome};
use crate::common::failure::Failure;
use crate::project::selection;
use crate::report::{self, Output};
use anyhow::Result;
use clap::Args;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

/// Show which value in an input causes its failure
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath explain [OPTIONS] [TARGET] INPUT")]
pub struct Explain {
    /// Also write the explanation as one self-contained page [default: fuzz/coverage/TARGET/explanation.html]
    #[arg(long, value_name = "FILE")]
    html: Option<Option<PathBuf>>,
    /// Repeat an explanation; 0 picks a seed at random
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this long, and report what is known
    #[arg(long, value_name = "T", default_value = "2min", value_parser = units::positive_duration)]
    time: Duration,
    #[command(flatten)]
    input: OneInput,
}

impl Command for Explain {
    fn run(self, out: Output) -> Result<Outcome> {
        let launch = &self.input.launch;
        let (html, words) =
            destination::apart_from_target(&self.html, &self.input.words, &launch.build.location);
        let project = selection::project(&launch.build.location, &words)?;
        let (target, input) = selection::target_and_input(&project, &words)?;
        let usual = target.page("explanation.html");
        let html = destination::page(html, usual, &project, std::slice::from_ref(&input))?;
        let launcher = second_opinion::launcher_for(target, launch, out.for_target(), &input)?;
        let random = || RandomState::new().hash_one(()) % u64::from(u32::MAX) + 1;
        let seed = self.seed.filter(|&seed| seed != 0).unwrap_or_else(random);
        let on_failure = |failure: &Failure| report::explanation::started(target, failure, seed);
        let on_diagnosis =
            |failure: &_, diagnosis: &_| report::explanation::lead(out, target, failure, diagnosis);
        let Some(explanation) =
            explain(&launcher, &input, (seed, self.time), on_failure, on_diagnosis)?
        else {
            return Ok(Outcome::Interrupted);
        };
        report::explanation::print(out, launcher.invocation(), &explanation);
        if let Some(file) = &html {
            destination::write(file, &report::explanation::page(target, &explanation))?;
            report::explanation::page_written(out, file);
        }
        Ok(Outcome::Done)
    }
}
