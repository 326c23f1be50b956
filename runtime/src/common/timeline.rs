//! What a run of a stateful target did, and what many did.

use super::frame::Frame;
use super::wire::wire;

/// The steps that a run of a stateful target took.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    /// The timeline of just these steps, with every choice stored.
    pub pinned: Vec<u8>,
    /// Each as a line of a program.
    pub steps: Vec<String>,
    /// The same as a text must have them to give this run, unless the harness is too old to say.
    pub spelt: Option<Vec<String>>,
    /// False if the run went on after the last.
    pub ends_in_step: bool,
    /// Whether the run is known not to have failed.
    pub has_passed: bool,
    /// How many stored steps were skipped, since the target does not list their kinds.
    pub unknown_steps: u64,
    /// Where the run departed from its input, if that is a text.
    pub problems: Vec<Problem>,
    /// The last few chances that came.
    pub faults: Vec<Fault>,
}
wire!(struct Timeline { pinned, steps, spelt, ends_in_step, has_passed, unknown_steps, problems, faults });

/// A line of a text that a run did not follow.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub line: u64,
    /// Whether the text is wrong, and does not just ask for what cannot happen in this run.
    pub is_mistake: bool,
    pub message: String,
    /// A word that is not known, and then those that are.
    pub words: Vec<String>,
    /// For a value that needs bytes: the function that shows what some decode to, and the value's start and end.
    pub unmatched: Option<(u64, (usize, usize))>,
}
wire!(struct Problem { line, is_mistake, message, words, unmatched });

/// A chance that came.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The index of its step, and its own among that step's arguments.
    pub step: usize,
    pub argument: usize,
    /// Such as `read_fails#6`.
    pub name: String,
    /// The user's frames that drew it, innermost first.
    pub frames: Vec<Frame>,
}
wire!(struct Fault { step, argument, name, frames });

/// What some runs of a stateful target exercised.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Census {
    /// How often each kind of step ran, was enabled, was disabled and was skipped.
    pub kinds: Vec<Row>,
    /// How often each chance did not come, and did.
    pub chances: Vec<Row>,
    /// How often the condition of each `sometimes` was false, and true.
    pub goals: Vec<Row>,
    /// For each number of steps, how many timelines ended with that many.
    pub lengths: Vec<u64>,
}
wire!(struct Census { kinds, chances, goals, lengths });

/// A name, and its counts.
pub type Row = (String, Vec<u64>);

impl Census {
    /// Takes in that of other runs.
    pub fn add(&mut self, other: Self) {
        for (own, rows) in [
            (&mut self.kinds, other.kinds),
            (&mut self.chances, other.chances),
            (&mut self.goals, other.goals),
        ] {
            for (name, counts) in rows {
                let at = own.partition_point(|row| row.0 < name);
                if own.get(at).is_none_or(|row| row.0 != name) {
                    own.insert(at, (name, Vec::new()));
                }
                add_counts(&mut own[at].1, &counts);
            }
        }
        add_counts(&mut self.lengths, &other.lengths);
    }
}

fn add_counts(own: &mut Vec<u64>, more: &[u64]) {
    own.resize(own.len().max(more.len()), 0);
    own.iter_mut().zip(more).for_each(|(own, more)| *own += more);
}
