//! A fair sample of the inputs that a search ran.

use crate::analyses::inspect;
use crate::base::log;
use crate::base::units::counted;
use crate::common::events::Sample;
use crate::common::failure::Input;
use crate::launch::{Budget, Launcher};
use anyhow::Result;
use std::collections::BTreeMap;
use std::time::Duration;

/// The samples with the lowest lots so far, of all jobs.
#[derive(Default)]
pub struct Samples {
    wanted: usize,
    by_lot: BTreeMap<u64, Sample>,
}

impl Samples {
    /// None yet, of so many.
    pub fn new(wanted: Option<u32>) -> Self {
        Self { wanted: wanted.unwrap_or(0) as usize, by_lot: BTreeMap::new() }
    }

    /// That of a search which is only made for so many samples.
    pub fn budget(wanted: u32) -> Budget {
        let runs = 100_000.max(10 * u64::from(wanted));
        Budget { time: Some(Duration::from_secs(5)), runs: Some(runs) }
    }

    /// Keeps a sample if it is among the lowest.
    pub fn offer(&mut self, sample: Sample) {
        self.by_lot.insert(sample.lot, sample);
        if self.by_lot.len() > self.wanted {
            self.by_lot.pop_last();
        }
    }

    /// Gives each with its meaning, in the order in which they ran. Ctrl-C leaves the later ones out.
    pub fn decode(&self, launcher: &Launcher, mut each: impl FnMut(&Sample, &Input)) -> Result<()> {
        let mut samples = Vec::from_iter(self.by_lot.values());
        if samples.len() < self.wanted {
            let runs = counted(samples.len() as u64, "run");
            log::note(format_args!(
                "The search ended after {runs} of its own, so there are no more to show."
            ));
        }
        samples.sort_by_key(|sample| sample.run);
        for sample in samples {
            let file = tempfile::NamedTempFile::new()?;
            std::fs::write(&file, &sample.bytes)?;
            let decoded = inspect::decode(launcher, file.path())?.and_then(|mut it| it.pop());
            let Some(input) = decoded else { break };
            each(sample, &input);
        }
        Ok(())
    }
}
