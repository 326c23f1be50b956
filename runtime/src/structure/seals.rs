//! The runs that find a target's checksums, and those that mend one.

use super::influence::Influence;
use super::levers::{self, pull};
use super::Tracer;
use crate::base::rng::Rng;
use crate::base::sorted::sort_by;
use crate::executor::Halt;
use crate::input::bytes::checksums::{Checksums, Suspect};
use crate::input::bytes::sums::Sums;
use crate::sys::trace::Trace;

/// A lever is looked for among so many bytes at each end of a long input.
const NEAR_AN_END: usize = 96;
/// How many checksums that hide each other are looked for.
const MOST_LAYERS: usize = 4;

/// The known checksums of both kinds.
#[derive(Clone, Default)]
pub struct Seals {
    pub checksums: Checksums,
    pub sums: Sums,
}

impl Seals {
    /// Adds all that one input passes, and tells whether there was any.
    pub fn survey(&mut self, tracer: &mut dyn Tracer, input: &[u8]) -> Result<bool, Halt> {
        let before = self.count();
        for _ in 0..MOST_LAYERS {
            let (known, rng) = (self.clone(), &mut Rng::new(1));
            let tracer = &mut Mending::new(tracer, &known);
            tracer.trace(input)?;
            while self.test_a_suspect(tracer, input)? {}
            if self.count() == known.count() && input.len() > 2 && !tracer.last().numbers.is_empty()
            {
                let trace = tracer.last().clone();
                let places =
                    (0..input.len()).filter(|at| NEAR_AN_END > *at.min(&(input.len() - 1 - at)));
                let influence = Influence::of(tracer, input, &trace, &mut places.into_iter())?;
                levers::discover(self, tracer, (input, &trace), &influence, rng)?;
            }
            if self.count() == known.count() {
                break;
            }
        }
        Ok(self.count() > before)
    }

    fn count(&self) -> usize {
        self.checksums.count() + self.sums.count()
    }

    pub fn are_known(&self) -> bool {
        self.count() > 0
    }

    /// Whether a traced input passed one, which an edit would break.
    pub fn hold_in(&self, trace: &Trace) -> bool {
        self.checksums.seal(trace) || self.sums.seal(trace)
    }

    /// The sides of the checks that fail in a trace.
    fn failing(&self, trace: &Trace) -> Vec<[u64; 2]> {
        let stored = self.checksums.checks(trace).map(|it| it.1);
        stored.chain(self.sums.checks(trace).map(|it| it.1)).filter(|[a, b]| a != b).collect()
    }

    /// Looks in the last trace, that of `input`, for a stored checksum. It leaves that trace in place, and
    /// gives false if there was nothing to test.
    pub fn test_a_suspect(&mut self, tracer: &mut dyn Tracer, input: &[u8]) -> Result<bool, Halt> {
        let Some(suspect) = self.checksums.suspect(input, tracer.last()) else { return Ok(false) };
        self.checksums.settle(&suspect, is_checksum(tracer, input, &suspect)?);
        tracer.trace(input).map(|()| true)
    }

    /// Mends the first that fails in the last trace, which is that of `input`, unless none does or it cannot.
    /// If it does, the last trace is that of the result.
    pub fn mend_one(
        &mut self,
        tracer: &mut dyn Tracer,
        input: &mut [u8],
        rng: &mut Rng,
    ) -> Result<bool, Halt> {
        if self.checksums.mend_one(input, tracer.last()) {
            tracer.normalize(input);
            return tracer.trace(input).map(|()| true);
        }
        let failing = self.sums.checks(tracer.last()).find(|(_, [have, want])| have != want);
        let Some((site, check)) = failing else { return Ok(false) };
        let count = self.sums.levers(site).len();
        // The one that worked last may lie on bytes that other code wants too.
        let varies = tracer.has_kept_failure().is_none() && rng.one_in(8);
        let first = if varies { rng.below(count) } else { 0 };
        for index in [first, 1 + rng.below(count - 1)].into_iter().filter(|&index| index < count) {
            let (lever, mut mended) = (self.sums.levers(site)[index].clone(), input.to_vec());
            if pull(tracer, &mut mended, &lever, site, check)? {
                input.copy_from_slice(&mended);
                self.sums.prefer(site, lever);
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// A checksum depends on many bytes, and a wrong one sends the target another way.
fn is_checksum(tracer: &mut dyn Tracer, input: &[u8], suspect: &Suspect) -> Result<bool, Halt> {
    let path = tracer.last().path;
    tracer.trace(&suspect.falsified(input))?;
    if tracer.last().path == path {
        return Ok(false);
    }
    let mut sums = vec![suspect.sum];
    for at in suspect.neighbours() {
        let mut edited = input.to_vec();
        edited.resize(edited.len().max(at + 1), 0);
        edited[at] ^= 1;
        tracer.trace(&edited)?;
        sums.extend(suspect.operands(tracer.last()));
    }
    sort_by(&mut sums, Ord::cmp);
    sums.dedup();
    // One that covers only a few bytes shows by how much each of those changes it.
    let scrambled = sums.iter().filter(|&sum| (sum ^ suspect.sum).count_ones() > 5);
    Ok(sums.len() > 4 || scrambled.count() > 1)
}

/// A tracer that mends each input's checksums before the run that counts.
pub struct Mending<'a> {
    tracer: &'a mut dyn Tracer,
    seals: &'a Seals,
    /// The last input, as it was mended.
    pub input: Vec<u8>,
}

impl<'a> Mending<'a> {
    pub fn new(tracer: &'a mut dyn Tracer, seals: &'a Seals) -> Self {
        Self { tracer, seals, input: Vec::new() }
    }
}

impl Tracer for Mending<'_> {
    fn trace(&mut self, input: &[u8]) -> Result<(), Halt> {
        /// One site may check many chunks.
        const MOST_MENDS: usize = 16;
        input.clone_into(&mut self.input);
        self.tracer.trace(input)?;
        let (mut seals, mut rng) = (self.seals.clone(), Rng::new(input.len() as u64));
        for _ in 0..MOST_MENDS {
            let before = self.input.clone();
            let failing = seals.failing(self.tracer.last());
            let is_mended = seals.mend_one(self.tracer, &mut self.input, &mut rng)?;
            if !is_mended || self.input == before || seals.failing(self.tracer.last()) == failing {
                break;
            }
        }
        Ok(())
    }

    fn last(&self) -> &Trace {
        self.tracer.last()
    }

    fn has_kept_failure(&self) -> Option<bool> {
        self.tracer.has_kept_failure()
    }

    fn is_spent(&self) -> bool {
        self.tracer.is_spent()
    }
}
