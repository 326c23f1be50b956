//! The failing input and its course, with the means to run variants of it.

use super::super::oracle::TimedOracle;
use super::course::{Closeness, Course};
use super::outline::Outline;
use crate::common::failure::{Failure, Frame, Kind, Meaning};
use crate::common::oracle::{Answer, Traced};

/// The most branches that are read of the failing run, and of one that goes round and round.
const MOST_BRANCHES: [usize; 2] = [1 << 20, 1 << 16];

/// Two ways to the same fault differ by about so many branches.
const SAME_WORK: u64 = 8;

/// Whether a run went on until a limit or the stack ended it.
pub fn runs_away(failure: &Failure) -> bool {
    failure.was_stopped() || failure.kind() == Kind::StackOverflow
}

/// What came of one variant.
#[derive(Clone, Copy)]
pub struct Trial {
    pub answer: Answer,
    pub closeness: Closeness,
    /// How many branches it took.
    pub work: u64,
}

/// Every method gives nothing once the time is up.
pub struct Lab<'a, 'b> {
    pub oracle: &'a mut TimedOracle<'b>,
    /// The failing input, perhaps with zeros after it that change nothing. They leave room for a larger size.
    pub base: Vec<u8>,
    /// Its length without those.
    pub length: usize,
    pub course: Course,
    /// Whether the run came to do the same thing with the same values over and over.
    pub is_stuck: bool,
    most: usize,
}

impl<'a, 'b> Lab<'a, 'b> {
    /// Gives nothing for a failure that does not come every time, since one run of a variant would say little.
    pub fn new(oracle: &'a mut TimedOracle<'b>, failure: &Failure, input: &[u8]) -> Option<Self> {
        let is_endless = runs_away(failure);
        for _ in 0..if is_endless { 0 } else { 8 } {
            oracle.ask(input).filter(|&it| it == Answer::SameFailure)?;
        }
        let most = MOST_BRANCHES[usize::from(is_endless)];
        let mut traced = oracle.trace(input, most).filter(|it| it.answer == Answer::SameFailure)?;
        if !is_endless {
            (traced.total <= most as u64).then_some(())?;
            let reporting = reporting(oracle, &traced)?;
            traced.branches.truncate(traced.branches.len() - reporting);
        }
        let is_stuck = is_endless && is_periodic(&traced);
        let course = Course::new(traced.branches);
        let course = match (is_stuck, is_endless) {
            (true, _) => course.until_stuck(),
            (_, true) => course.until_repeating(),
            _ => course,
        };
        let most = most.min(4 * course.branches.len() + (1 << 14));
        Some(Self { oracle, base: input.to_vec(), length: input.len(), course, is_stuck, most })
    }

    /// Adds so many zeros, if the failure takes no notice of them.
    pub fn pad(&mut self, zeros: usize) -> Option<()> {
        let padded = [&self.base[..], &vec![0; zeros]].concat();
        let mut traced = self.trace(&padded)?;
        let last = self.course.branches.last().map(|it| it.site);
        let end =
            traced.branches.iter().rposition(|it| Some(it.site) == last).map_or(0, |at| at + 1);
        if traced.answer == Answer::SameFailure && end.abs_diff(self.course.branches.len()) <= zeros
        {
            traced.branches.truncate(end);
            (self.base, self.course) = (padded, Course::new(traced.branches));
        }
        Some(())
    }

    pub fn trace(&mut self, input: &[u8]) -> Option<Traced> {
        self.oracle.trace(input, self.most)
    }

    pub fn run(&mut self, input: &[u8]) -> Option<Trial> {
        let Traced { answer, branches, total, .. } = self.trace(input)?;
        // One that fails as soon in another way has got past nothing.
        let is_no_further = answer == Answer::SameFailure
            || answer == Answer::OtherFailure
                && total <= self.course.branches.len() as u64 + SAME_WORK;
        let branches = if is_no_further { &[][..] } else { &branches };
        Some(Trial { answer, closeness: self.course.closeness(branches), work: total })
    }

    /// The value of a typed input, if it has one.
    pub fn outline(&mut self, input: &[u8]) -> Option<Option<Outline>> {
        Some(match self.oracle.decode(input)? {
            Some(Meaning::Typed { debug }) => Some(Outline::of(&debug)),
            _ => None,
        })
    }

    /// Where in the user's code some of the course's branches lie.
    pub fn places(&mut self, branches: &[usize]) -> Vec<Option<Frame>> {
        let sites = branches.iter().map(|&index| self.course.branches[index].site).collect();
        let frames = self.oracle.locate(sites).unwrap_or_default();
        frames
            .into_iter()
            .map(|frames| frames.into_iter().next().filter(|it| it.line > 0))
            .collect()
    }
}

/// How many of a failing run's last branches only write its message.
fn reporting(oracle: &mut TimedOracle, traced: &Traced) -> Option<usize> {
    const MOST: usize = 512;
    let frames =
        oracle.locate(traced.branches.iter().rev().take(MOST).map(|it| it.site).collect())?;
    let is_writing = |frames: &&Vec<Frame>| frames.iter().all(|it| it.function.contains("fmt::"));
    Some(frames.iter().take_while(is_writing).count() % frames.len().max(1))
}

/// Whether the second half of a list that was cut short is one stretch over and over.
fn is_periodic(traced: &Traced) -> bool {
    let late = &traced.branches[traced.branches.len() / 2..];
    traced.total > traced.branches.len() as u64
        && (1..late.len() / 4).any(|period| late[period..] == late[..late.len() - period])
}
