//! What every mode is given: what was asked for, and where to say what came of it.

use super::options::Options;
use super::report::Reporter;
use crate::base::Result;
use crate::common::events::Event;
use crate::common::exit;
use crate::common::failure::{Confirmation, Failure, Frame, Input, Meaning};
use crate::common::history::{self, Entry};
use crate::common::timeline::Problem;
use crate::executor::{self, Halt, Observation};
use crate::process::diagnosis;
use crate::process::monitor::Output;
use crate::process::sanitizer_report::Report;
use crate::process::{cannot_start, frames};
use crate::sys::census::Table;
use crate::sys::extension;
use crate::sys::modules;
use crate::sys::platform::process;
use std::path::Path;

/// The options and the reporter.
pub struct Context {
    pub options: Options,
    pub reporter: Reporter,
}

impl Context {
    pub fn new(options: Options, reporter: Reporter) -> Self {
        Self { reporter: reporter.with_forks(options.parallel.forks), options }
    }

    pub fn send(&self, event: Event) {
        self.reporter.send(&event);
    }

    /// The code to exit with after a mode has ended so. An error is reported.
    pub fn exit_code(&self, ended: Result<i32, Halt>) -> i32 {
        match ended {
            Ok(code) => self.options.protocol.exit_code(code),
            Err(Halt::Stopped) => exit::INTERRUPTED,
            Err(Halt::Untested(message)) => {
                self.send(Event::Untested { message: message.into() });
                exit::ERROR
            }
            Err(Halt::Broken(message)) => {
                self.reporter.error(message.into());
                exit::ERROR
            }
        }
    }

    /// Where the target's output goes while it runs many inputs.
    pub fn output(&self) -> Output {
        match self.options.captures_output {
            true => Output::Capture,
            false => self.shown_output(),
        }
    }

    /// Where it goes if the user is to see it.
    pub fn shown_output(&self) -> Output {
        Output::Inherit { hidden: self.options.protocol.close_fd_mask }
    }

    /// A table for counting steps, if that is wanted and the target has a harness that can.
    pub fn census(&self) -> Result<Option<Table>> {
        (self.options.watches_steps && extension::offer())
            .then(Table::new)
            .transpose()
            .map_err(cannot_start)
    }

    /// Tells of a failing timeline that no longer fails so once it is pinned.
    pub fn warn_of_unpinnable(&self) {
        if !self.options.is_generated {
            self.reporter.warn(
                "the failure does not come back from the printed steps alone\n\
                Most likely the closure of `Timeline::run` has a side effect outside its steps. It is called a \
                varying number of times, so move that into a step or an invariant.",
            );
        }
    }

    /// What an input means, if reports are to show that.
    pub fn meaning(&self, input: &[u8]) -> Option<Meaning> {
        let is_wanted = self.options.describes_inputs && !process::interrupted();
        is_wanted.then(|| executor::meaning(input, self.options.limits()).ok()).flatten()
    }

    /// A failure with its frames named, as an event needs it. The twin has named its own.
    pub fn named(&self, mut failure: Failure) -> Failure {
        if failure.is_from_twin {
            return failure;
        }
        diagnosis::finish(&mut failure);
        frames::name(&mut failure);
        if self.options.describes_inputs {
            let lines = |address| frames::own_at(address).map(frame_line).collect();
            failure.output =
                Report(&failure.sanitizer_report).readable_after(&failure.output, &lines);
        }
        failure
    }

    /// The same, and with the meaning of its input.
    pub fn described(&self, mut failure: Failure) -> Failure {
        self.describe(&mut failure);
        self.named(failure)
    }

    /// Fills in what a failure's input means, and the first few of its history.
    pub fn describe(&self, failure: &mut Failure) {
        const SHOWN: usize = 12;
        failure.input.meaning = self.meaning(&failure.input.bytes);
        let entries = history::parse(&failure.input.bytes).unwrap_or_default();
        let described = |entry: &Entry| {
            (
                entry.times.into(),
                Input { bytes: entry.input.into(), meaning: self.meaning(entry.input) },
            )
        };
        failure.history = entries.iter().take(SHOWN).map(described).collect();
    }

    /// Renaming a step disarms the stored failures that hold it, which must not go unsaid.
    /// Tells whether the file is a text that was not followed.
    pub fn report_skipped(&self, file: &Path, input: &[u8], seen: &Observation) -> bool {
        let Some(program) = seen.program(input) else { return false };
        self.send_skipped(file, program.unknown_steps(input) as u64, &program.problems);
        !program.problems.is_empty()
    }

    /// The same from what has been learnt of a run.
    pub fn send_skipped(&self, file: &Path, steps: u64, problems: &[Problem]) {
        if steps > 0 || !problems.is_empty() {
            self.send(Event::Skipped { file: file.into(), steps, problems: problems.to_vec() });
        }
    }
}

/// The failure that a file gave when it was run alone.
pub fn of_file(failure: Failure, file: &Path) -> Failure {
    Failure { file: Some(file.into()), confirmation: Confirmation::Reproduced, ..failure }
}

/// The exit code of a job that has done what it could.
pub fn done() -> i32 {
    if process::interrupted() {
        exit::INTERRUPTED
    } else {
        exit::OK
    }
}

/// Refuses a binary that was built without coverage.
pub fn check_counters() -> Result<()> {
    if modules::edge_count() == 0 {
        return Err("this binary has no coverage counters\nBuild it with `cargo fuzzpath build`."
            .to_owned());
    }
    Ok(())
}

/// A frame as a report in plain text has it.
pub fn frame_line(Frame { function, file, line, column }: Frame) -> String {
    let (file, here) = (Path::new(&file), std::env::current_dir().unwrap_or_default());
    let file = file.strip_prefix(here).unwrap_or(file).display();
    let function = function.replace("_::__libfuzzer_sys_run", "fuzz_target!");
    format!("{function} at {file}:{line}:{column}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_binary_without_counters_such_as_this_one_is_refused() {
        assert!(super::check_counters().unwrap_err().contains("no coverage counters"));
    }
}
