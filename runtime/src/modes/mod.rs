//! What a binary can be asked to do. Each mode runs in the supervisor, which alone reads and writes files.

mod artifacts;
mod confirm;
mod context;
mod decoding;
mod dictionary_file;
mod files;
mod fuzz;
mod inspect;
mod jobs;
mod merge;
mod minimize;
mod options;
mod oracle;
mod replay;
mod report;
mod reproduce;
mod steadiness;
mod traces;
mod twin;
mod versions;
mod words;

use crate::common::{events::Event, exit};
use crate::executor::Halt;
use crate::process::monitor::OUR_BUG;
use crate::sys::platform::{confinement, fix_addresses, process, shortcomings};
use crate::sys::{extension, sanitizer};
use context::Context;
use options::{Mode, Options};
use report::Reporter;
use std::panic::{catch_unwind, AssertUnwindSafe};

/// Does what the command line asks for, and gives the exit code.
pub fn main() -> i32 {
    let options = Options::parse(std::env::args_os().skip(1));
    if options.as_ref().is_ok_and(Options::may_search) {
        fix_addresses();
    }
    process::open_standard_streams();
    process::become_supervisor();
    let reporter = Reporter::connect();
    match options {
        Ok(options) => {
            let context = Context::new(options, reporter);
            let ended = catch_unwind(AssertUnwindSafe(|| dispatch(&context)));
            context.exit_code(
                ended.unwrap_or_else(|_| {
                    Err(format!("cargo-fuzzpath itself failed\n{OUR_BUG}").into())
                }),
            )
        }
        Err(message) => {
            reporter.error(message);
            exit::ERROR
        }
    }
}

fn dispatch(context: &Context) -> Result<i32, Halt> {
    let options = &context.options;
    options.warnings.iter().for_each(|warning| context.reporter.warn(warning));
    if let [ruleset, filter @ ..] = &options.confinement[..] {
        confinement::confine_workers(*ruleset as i32, filter.to_vec());
    }
    options.protocol.provide(options.paths.first().map(AsRef::as_ref));
    if !process::has_one_thread() && !sanitizer::is_present() {
        context.reporter.warn("a shared library started threads as it was loaded, and the processes that run the target lack them; open it in the target's `init:`");
    }
    if let Some(lack) = shortcomings() {
        context.reporter.send(&Event::Lack { message: lack.into() });
    }
    std::hint::black_box(options::MARKS);
    options.stand_ins.iter().for_each(|folder| files::use_stand_ins(folder));
    extension::offer();
    decoding::warn_of_values(context)?;
    versions::check(&options.paths)?;
    versions::uncut(context, || run(context))
}

fn run(context: &Context) -> Result<i32, Halt> {
    let options = &context.options;
    match options.mode()? {
        Mode::Help => {
            eprint!("{}", options::HELP);
            Ok(exit::OK)
        }
        Mode::Fuzz if options.parallel.has_separate_jobs() => jobs::run(context),
        Mode::Fuzz => fuzz::run(context),
        Mode::Reproduce => reproduce::run(context),
        Mode::Minimize => minimize::run(context),
        Mode::Replay(grouping) => replay::run(context, grouping),
        Mode::Decode => inspect::value(context),
        Mode::Path => inspect::path(context),
        Mode::Trace => traces::run(context),
        Mode::Oracle(descriptor) => oracle::run(context, descriptor),
        Mode::Decoder(descriptor) => Ok(decoding::serve(context, descriptor)?),
        Mode::Twin(descriptor) => twin::run(context, descriptor),
        Mode::Merge => merge::merge(context),
        Mode::Cull => merge::cull(context),
        Mode::Words => words::run(options),
    }
}
