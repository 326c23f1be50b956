//! A host that tells of a random few of the runs that it passes on. Only a search that is to give
//! samples has one, so no other pays for it.

use super::{CustomMutation, Host, Notice, Source};
use crate::base::rng::Rng;
use crate::common::events::Sample;
use crate::executor::{Executor, Halt, Observation, Observe, Outcome};
use crate::sys::target::Mutate;

/// Draws a lot for each run, and tells of those that may end among the lowest.
pub struct Sampler<'a> {
    host: &'a mut dyn Host,
    /// Over twice as many lots as are wanted, so that none of those is passed over.
    spare: u64,
    rng: Rng,
    /// The runs since the stored inputs, once those have run.
    runs: Option<u64>,
}

impl<'a> Sampler<'a> {
    pub fn new(host: &'a mut dyn Host, wanted: u32, seed: u64) -> Self {
        Self { host, spare: 2 * u64::from(wanted) + 32, rng: Rng::new(!seed), runs: None }
    }
}

impl Executor for Sampler<'_> {
    fn run(
        &mut self,
        input: &[u8],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        let outcome = self.host.run(input, observe, seen)?;
        if let Some(run) =
            self.runs.as_mut().filter(|_| !observe.is_repeat && !outcome.is_failure())
        {
            *run += 1;
            let (run, lot, is_rejected) = (*run, self.rng.next(), !outcome.is_accepted());
            if lot / self.spare <= u64::MAX / run {
                self.host.tell(Notice::Sample(Sample {
                    lot,
                    run,
                    bytes: input.into(),
                    is_rejected,
                }));
            }
        }
        Ok(outcome)
    }
}

impl Host for Sampler<'_> {
    fn import(&mut self, source: Source, max_len: usize) -> Result<Option<Vec<u8>>, Halt> {
        self.host.import(source, max_len)
    }

    fn mutate(
        &mut self,
        mutation: &CustomMutation,
        mutant: &mut Vec<u8>,
        ours: &mut Mutate,
    ) -> Result<(), Halt> {
        self.host.mutate(mutation, mutant, ours)
    }

    fn tell(&mut self, notice: Notice) {
        if matches!(notice, Notice::Loaded) {
            self.runs = Some(0);
        }
        self.host.tell(notice);
    }

    fn limit_runs(&mut self, runs: u64) {
        self.host.limit_runs(runs);
    }
}
