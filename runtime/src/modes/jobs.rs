//! `-jobs`: whole searches, some at a time, each to its own end and with its own log.

use crate::events::Event;
use crate::options::Options;
use crate::sys::process::{self, Child, Status};
use crate::{cage, exit, Result};
use std::fs::File;

/// libFuzzer's exit code if any job did not exit with 0.
const SOME_FAILED: i32 = 1;

pub fn run(options: &Options) -> Result<i32> {
    let (jobs, workers) = (options.parallel.jobs, options.parallel.jobs_at_once());
    if workers > 1 {
        eprintln!("Running {workers} workers");
    }
    let (mut running, mut started, mut code) = (Vec::<(usize, Child)>::new(), 0, exit::OK);
    loop {
        while started < jobs && running.len() < workers && !process::interrupted() {
            running.push((started, start(options, started)?));
            started += 1;
        }
        if running.is_empty() {
            return Ok(if process::interrupted() { exit::INTERRUPTED } else { code });
        }
        process::sleep(cage::TICK);
        running.retain_mut(|(job, child)| {
            if process::interrupted() {
                child.interrupt();
            }
            let Some(status) = child.status() else { return true };
            report(*job, status);
            if status != Status::Exited(exit::OK) {
                code = SOME_FAILED;
            }
            false
        });
    }
}

fn log_name(job: usize) -> String {
    format!("fuzz-{job}.log")
}

fn start(options: &Options, job: usize) -> Result<Child> {
    let name = log_name(job);
    let log = File::create(&name).map_err(|error| {
        format!("cannot create {name}: {error}\nRun -jobs in a folder that can be written to.")
    })?;
    let search = || {
        process::redirect(Some(&log));
        process::become_supervisor();
        let code = super::fuzz::run(options).map(|code| options.protocol.exit_code(code));
        process::exit_now(code.unwrap_or_else(|message| {
            Event::Error(&message).send();
            exit::ERROR
        }))
    };
    Child::fork(search).map_err(cage::cannot_start)
}

fn report(job: usize, status: Status) {
    let code = match status {
        Status::Exited(code) => code,
        Status::Signalled(signal) => 128 + signal,
    };
    eprintln!("================== Job {job} exited with exit code {code} ============");
    if let Ok(mut log) = File::open(log_name(job)) {
        let _ = std::io::copy(&mut log, &mut std::io::stderr());
    }
}
