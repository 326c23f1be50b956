//! What can be asked about a run, and the answers.

use super::Outcome;
use crate::common::branch::Branch;
use crate::common::failure::Meaning;
use crate::common::wire::wire;
use crate::input::steps::Program;
use crate::process::frames;
use crate::sys::counters::Hit;
use crate::sys::journal::Journal;
use crate::sys::recording::Recording;
use crate::sys::trace::{Trace, Tracing};
use std::time::Duration;

/// What to observe of a run. Each part has its price, so the default is nothing.
#[derive(Clone, Copy, Default)]
pub struct Observe<'a> {
    /// Asks for the hits that these lack.
    pub known: Known<'a>,
    pub all_hits: bool,
    /// Asks whether the run takes each of these edges, with a count in one of the classes given.
    pub wanted: &'a [Hit],
    pub trace: Option<Tracing>,
    pub steps: Option<Steps>,
    /// Asks for so many branches in order, in the place of a trace. Only [`super::Forked`] lists them.
    pub branches: usize,
    /// Asks for the time and the memory. A search must not, since it could not be repeated.
    pub usage: bool,
    /// Whether another process has made and counted this run already.
    pub is_repeat: bool,
}

impl Observe<'_> {
    pub fn traced(tracing: Tracing) -> Self {
        Self { trace: Some(tracing), ..Self::default() }
    }

    /// All hits, and a trace if one is asked for.
    pub fn survey(trace: Option<Tracing>) -> Self {
        Self { all_hits: true, trace, ..Self::default() }
    }

    pub fn steps(steps: Steps) -> Self {
        Self { steps: Some(steps), ..Self::default() }
    }

    /// A bit for each of the parts that [`Observation::put`] leaves out unless they are asked for.
    #[inline]
    pub fn optional_parts(&self) -> u64 {
        let parts = [self.all_hits, self.trace.is_some(), self.steps.is_some(), self.usage];
        parts.into_iter().fold(0, |bits, part| bits << 1 | u64::from(part))
    }
}

/// For each edge, the classes of hit count that the caller has no need to hear of. To list just the
/// others costs a fraction of listing all. `None` is no interest in such runs.
#[derive(Clone, Copy, Default)]
pub struct Known<'a> {
    pub if_accepted: Option<&'a [u8]>,
    pub if_rejected: Option<&'a [u8]>,
    pub if_recovered: Option<&'a [u8]>,
}

/// How much to observe of a timeline's steps.
#[derive(Clone, Copy, PartialEq)]
pub enum Steps {
    Choices,
    /// Also their text, and what they read and write.
    Described,
    /// Also the text that reads back, and where their faults were drawn.
    Spelt,
}
wire!(
    enum Steps {
        Choices,
        Described,
        Spelt,
    }
);

impl Steps {
    /// Has the harness report so much to a journal.
    pub(super) fn listen(self, journal: &Journal) {
        journal.listen(self != Self::Choices, self == Self::Spelt);
    }
}

/// What a run really took.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub time: Duration,
    /// A busy machine adds nothing to this, and nor does a wait.
    pub processor_time: Duration,
    /// The most bytes that it asked for at once.
    pub largest_request: u64,
}

/// What runs showed. Each part is that of the last run that was asked for it.
#[derive(Default)]
pub struct Observation {
    /// The last run's hits that were not known, by ascending edge.
    pub new_hits: Vec<Hit>,
    /// By ascending edge.
    pub all_hits: Vec<Hit>,
    pub has_wanted: bool,
    pub trace: Trace,
    /// A traced run's cost: about its number of branches, with an allowance for memory.
    pub cost: u64,
    pub usage: Usage,
    /// The reports of a stateful target's harness.
    pub journal: Vec<u8>,
    /// The first branches, also of a run that failed, and how many there were in all.
    pub branches: (Vec<Branch>, u64),
}

impl Observation {
    /// The steps that the run of `input` took, if that is a timeline.
    pub fn program(&self, input: &[u8]) -> Option<Program> {
        Program::read(&self.journal, input)
    }

    /// The same as a report has them.
    pub fn meaning(&self, input: &[u8]) -> Option<Meaning> {
        Some(Meaning::Steps { timeline: self.program(input)?.to_timeline(input, frames::list) })
    }

    /// Makes it that of a run which showed nothing.
    pub fn clear(&mut self, observe: &Observe) {
        self.new_hits.clear();
        self.has_wanted = false;
        if observe.all_hits {
            self.all_hits.clear();
        }
        if observe.trace.is_some() {
            self.trace = Trace::default();
        }
        if observe.steps.is_some() {
            self.journal.clear();
        }
    }

    /// Adds the parts that were asked for to the entry that is being written.
    #[inline]
    pub fn put(&self, outcome: &Outcome, observe: &Observe, recording: &Recording) {
        // A part that is added to the struct must not be forgotten here.
        let Self { new_hits, all_hits, has_wanted, trace, cost, usage, journal, branches: _ } =
            self;
        let answers = u64::from(outcome.is_accepted())
            | u64::from(*has_wanted) << 1
            | u64::from(outcome.is_failure()) << 2;
        recording.put(&[answers]);
        recording.put(new_hits);
        if observe.all_hits {
            recording.put(all_hits);
        }
        if observe.trace.is_some() {
            recording.put(&[*cost, trace.path, trace.steps, trace.depth]);
            recording.put(&trace.numbers);
            recording.put(&trace.texts);
            recording.put(&trace.hidden);
        }
        if observe.usage {
            recording.put(&[usage.time, usage.processor_time].map(|it| it.as_nanos() as u64));
            recording.put(&[usage.largest_request]);
        }
        if observe.steps.is_some() {
            recording.put(journal);
        }
    }

    /// Undoes [`Self::put`], and gives the outcome.
    pub fn take(&mut self, observe: &Observe, recording: &Recording) -> Option<Outcome> {
        let [answers]: [u64; 1] = recording.take_array()?;
        self.has_wanted = answers & 2 != 0;
        recording.take(&mut self.new_hits)?;
        if observe.all_hits {
            recording.take(&mut self.all_hits)?;
        }
        if observe.trace.is_some() {
            [self.cost, self.trace.path, self.trace.steps, self.trace.depth] =
                recording.take_array()?;
            recording.take(&mut self.trace.numbers)?;
            recording.take(&mut self.trace.texts)?;
            recording.take(&mut self.trace.hidden)?;
        }
        if observe.usage {
            let [time, processor_time] = recording.take_array()?.map(Duration::from_nanos);
            let [largest_request] = recording.take_array()?;
            self.usage = Usage { time, processor_time, largest_request };
        }
        if observe.steps.is_some() {
            recording.take(&mut self.journal)?;
        }
        Some(if answers & 4 != 0 { Outcome::Recovered } else { Outcome::passed(answers & 1 != 0) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::trace::{Against, Numbers};

    #[test]
    fn a_recording_gives_back_what_was_asked_for_and_leaves_the_rest() {
        let compared = Numbers { site: 1, width: 8, value: 3, against: Against::Cases(&[2, 5]) };
        let seen = Observation {
            new_hits: vec![Hit { edge: 7, class: 2 }],
            all_hits: vec![Hit { edge: 1, class: 1 }],
            has_wanted: true,
            trace: Trace { path: 11, steps: 12, numbers: vec![compared], ..Trace::default() },
            cost: 13,
            ..Observation::default()
        };
        let (recording, observe) =
            (Recording::new().unwrap(), Observe::traced(Tracing::Comparisons));
        seen.put(&Outcome::Recovered, &observe, &recording);
        recording.commit();

        let mut read = Observation::default();
        assert!(matches!(read.take(&observe, &recording), Some(Outcome::Recovered)));
        assert_eq!((&read.new_hits, read.has_wanted, read.cost), (&seen.new_hits, true, 13));
        assert_eq!((read.trace.path, read.trace.steps), (11, 12));
        assert_eq!(format!("{:?}", read.trace.numbers), format!("{:?}", seen.trace.numbers));
        assert!(read.all_hits.is_empty() && !recording.has_more());
    }
}
