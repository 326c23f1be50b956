//! A fair sample of the inputs that a search ran.

use crate::analyses::inspect;
use crate::common::events::Sample;
use crate::common::failure::Input;
use crate::launch::{Budget, Launcher};
use anyhow::Result;
use std::collections::BTreeMap;
use std::time::Duration;

/// The samples with the lowest lots so far, of all jobs.
#[derive(Default)]
pub struct Samples(BTreeMap<u64, Sample>);

impl Samples {
    /// That of a search which is only made for so many samples.
    pub fn budget(wanted: u32) -> Budget {
        let runs = 100_000.max(10 * u64::from(wanted));
        Budget { time: Some(Duration::from_secs(5)), runs: Some(runs) }
    }

    /// Keeps a sample if it is among the `wanted` lowest.
    pub fn offer(&mut self, sample: Sample, wanted: u32) {
        self.0.insert(sample.lot, sample);
        if self.0.len() > wanted as usize {
            self.0.pop_last();
        }
    }

    /// Gives each with its meaning, in the order in which they ran. Ctrl-C leaves the later ones out.
    pub fn decode(&self, launcher: &Launcher, mut each: impl FnMut(&Sample, &Input)) -> Result<()> {
        let mut samples = Vec::from_iter(self.0.values());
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
