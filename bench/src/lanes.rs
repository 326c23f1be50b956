//! Runs jobs in order on a few cores, one job to a core at a time.

use crate::process;
use anyhow::{ensure, Result};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Returns the outcomes in the order of `jobs`. After an error no further job starts.
pub fn run<J: Sync, T: Send>(
    lanes: usize,
    jobs: &[J],
    work: impl Fn(&J) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    ensure!(lanes > 0, "at least one lane is needed");
    let next = AtomicUsize::new(0);
    let lane = |core| -> Result<Vec<(usize, T)>> {
        process::pin(core)?;
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(index) else {
                return Ok(done);
            };
            let outcome = work(job).inspect_err(|_| next.store(jobs.len(), Ordering::Relaxed));
            done.push((index, outcome?));
        }
    };
    let cores = process::cores()?;
    let mut done = thread::scope(|scope| -> Result<_> {
        let start = |&core| scope.spawn(move || lane(core));
        let threads: Vec<_> = cores.iter().take(lanes).map(start).collect();
        let mut done = Vec::new();
        for thread in threads {
            done.extend(thread.join().expect("a lane panicked")?);
        }
        Ok(done)
    })?;
    done.sort_by_key(|&(index, _)| index);
    Ok(done.into_iter().map(|(_, outcome)| outcome).collect())
}
