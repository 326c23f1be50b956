//! `-jobs`: whole searches, some at a time, each to its own end and with its own log.

use super::context::Context;
use super::fuzz;
use crate::base::Result;
use crate::common::exit;
use crate::executor::Halt;
use crate::process::{cannot_start, TICK};
use crate::sys::platform::{process, Child, ExitStatus};
use std::fs::File;

/// libFuzzer's exit code if any job did not exit with 0.
const SOME_FAILED: i32 = 1;

pub fn run(context: &Context) -> Result<i32, Halt> {
    let options = &context.options;
    let (jobs, workers) = (options.parallel.jobs, options.parallel.jobs_at_once());
    if workers > 1 {
        eprintln!("Running {workers} workers");
    }
    let (mut running, mut started, mut code) = (Vec::<(usize, Child)>::new(), 0, exit::OK);
    loop {
        while started < jobs && running.len() < workers && !process::interrupted() {
            running.push((started, start(context, started)?));
            started += 1;
        }
        if running.is_empty() {
            return Ok(if process::interrupted() { exit::INTERRUPTED } else { code });
        }
        process::sleep(TICK);
        running.retain_mut(|(job, child)| {
            if process::interrupted() {
                child.interrupt();
            }
            let Some(status) = child.status() else { return true };
            report(*job, status);
            if status != (ExitStatus::Exited { code: exit::OK }) {
                code = SOME_FAILED;
            }
            false
        });
    }
}

fn log_name(job: usize) -> String {
    format!("fuzz-{job}.log")
}

fn start(context: &Context, job: usize) -> Result<Child> {
    let name = log_name(job);
    let log = File::create(&name).map_err(|error| {
        format!("cannot create {name}: {error}\nRun -jobs in a folder that can be written to.")
    })?;
    let search = || {
        process::redirect([Some(&log); 2]);
        process::become_supervisor();
        process::exit_now(context.exit_code(fuzz::run(context)))
    };
    Child::fork(search).map_err(cannot_start)
}

fn report(job: usize, status: ExitStatus) {
    let code = match status {
        ExitStatus::Exited { code } => code,
        ExitStatus::Signalled { signal } => 128 + signal,
    };
    eprintln!("================== Job {job} exited with exit code {code} ============");
    if let Ok(mut log) = File::open(log_name(job)) {
        let _ = std::io::copy(&mut log, &mut std::io::stderr());
    }
}
