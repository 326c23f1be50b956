//! Runs inputs and has the feedbacks judge them. Every run of a search passes through here, whatever
//! it is for, so no new edge goes unnoticed.

use super::Task;
use crate::base::hash::{digest, fingerprint, Seen};
use crate::common::failure::Kind;
use crate::executor::{Halt, Observation, Observe, Outcome, Steps};
use crate::feedback::{Feature, Feedbacks, News, Purpose, Run, Setup, Worth};
use crate::host::{Figure, Figures, Host, Notice};
use crate::input::ascii::make_ascii;
use crate::input::layout::Layout;
use crate::structure::Tracer;
use crate::sys::trace::{Trace, Tracing};
use std::collections::VecDeque;

/// An input that showed something new, and waits to join the corpus.
#[derive(Default)]
pub struct Find {
    pub input: Vec<u8>,
    pub news: News,
    pub is_accepted: bool,
    pub is_failing: bool,
    pub ancestors: u32,
    pub layout: Layout,
    /// Names it to the host, however it is trimmed.
    tag: u64,
}

impl Find {
    /// One for an input that failed before it could show anything.
    pub fn failing(input: Vec<u8>) -> Self {
        Self { input, is_failing: true, ..Self::default() }
    }

    /// Puts a trimmed input in the place of its own.
    pub fn set_input(&mut self, input: Vec<u8>) {
        self.layout = self.layout.inherited(&self.input, &input);
        self.input = input;
    }

    pub fn is_major(&self) -> bool {
        self.news.worth() == Worth::Major
    }
}

/// Where the inputs that are being run come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// The search made them, of a line of so many ancestors.
    Search { ancestors: u32 },
    /// They are stored already, and may have been run and counted by another process.
    Import { is_repeat: bool },
}

/// What the feedbacks made of a run.
#[derive(Clone, Copy)]
pub struct Judgement {
    pub is_accepted: bool,
    pub is_failure: bool,
    /// If that is anything, the input is now among the finds.
    pub worth: Worth,
    pub is_new_path: bool,
}

/// The host, the feedbacks, and the finds that have come of them.
pub struct Evaluator<'a> {
    pub host: &'a mut dyn Host,
    pub feedbacks: Feedbacks,
    pub seen: Observation,
    pub origin: Origin,
    pub finds: VecDeque<Find>,
    /// Inputs that are news only to the focus, each with a new feature.
    pub near_finds: Vec<(Vec<u8>, Feature)>,
    /// What failures have cost in this turn, in branches.
    pub lost: u64,
    /// How many runs have ended in a known panic.
    pub recoveries: u64,
    /// What came of the last run that it made as a [`Tracer`].
    pub last_traced: Option<Judgement>,
    /// The first input of each panic, which died before it could be observed.
    unobserved: Vec<Vec<u8>>,
    panics: Seen,
    /// That of the last run, until a find takes it.
    news: News,
    /// Under `-only_ascii`, the last input as the target got it.
    ascii: Option<Vec<u8>>,
    runs: u64,
    saved: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(host: &'a mut dyn Host, task: &Task) -> Self {
        let (edges, words, techniques) =
            (task.target.edge_limit, task.words, task.tuning.techniques);
        Self {
            host,
            feedbacks: Feedbacks::new(&Setup { edges, words, techniques }),
            seen: Observation::default(),
            origin: Origin::Search { ancestors: 0 },
            finds: VecDeque::new(),
            near_finds: Vec::new(),
            lost: 0,
            recoveries: 0,
            last_traced: None,
            unobserved: Vec::new(),
            panics: Seen::default(),
            news: News::default(),
            ascii: task.tuning.only_ascii.then(Vec::new),
            runs: 0,
            saved: 0,
        }
    }

    /// Whether failures have cost so much in this turn that optional work is to end.
    pub fn has_lost_much(&self) -> bool {
        self.lost > 10_000_000
    }

    /// How many runs have counted.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Runs an input. If the outcome is to be judged, that must come before the next.
    #[inline(always)]
    pub fn run(&mut self, input: &[u8], observe: Observe) -> Result<Outcome, Halt> {
        if let Some(ascii) = &mut self.ascii {
            input.clone_into(ascii);
            make_ascii(ascii);
        }
        let input = self.ascii.as_deref().unwrap_or(input);
        let is_repeat = self.origin == Origin::Import { is_repeat: true };
        let mut observe = Observe { is_repeat, ..observe };
        self.feedbacks.watch(&mut observe);
        let outcome = self.host.run(input, &observe, &mut self.seen)?;
        self.runs += u64::from(!is_repeat);
        if outcome.is_failure() {
            self.lost += price(&outcome);
            self.recoveries += u64::from(matches!(outcome, Outcome::Recovered));
            if let Outcome::Failed(failure) = &outcome {
                let is_new = failure.kind() == Kind::Panic
                    && self.panics.insert(fingerprint(&failure.identity.places));
                self.unobserved.extend(is_new.then(|| input.to_vec()));
            }
        }
        Ok(outcome)
    }

    /// Runs an input that has been run before. That does not count.
    pub fn run_again(&mut self, input: &[u8], observe: Observe) -> Result<Outcome, Halt> {
        let origin = std::mem::replace(&mut self.origin, Origin::Import { is_repeat: true });
        let outcome = self.run(input, observe);
        self.origin = origin;
        outcome
    }

    /// Runs the inputs that died of a new panic again, since the target may now live through that.
    pub fn observe_panics(&mut self) -> Result<(), Halt> {
        while let Some(input) = self.unobserved.pop() {
            let outcome = self.run_again(&input, Observe::survey(Some(Tracing::PathOnly)))?;
            self.judge(&input, Purpose::Other, outcome);
        }
        Ok(())
    }

    /// Judges the run of `input` that was just made, and makes a find of it if it is worth that.
    #[inline(always)]
    pub fn judge(&mut self, input: &[u8], purpose: Purpose, outcome: Outcome) -> Judgement {
        let input = self.ascii.as_deref().unwrap_or(input);
        let run = Run { input, purpose, outcome: &outcome, seen: &self.seen, number: self.runs };
        self.feedbacks.judge(&run, &mut self.news);
        let (is_accepted, is_failure) = (outcome.is_accepted(), outcome.is_failure());
        let judgement = Judgement {
            is_accepted,
            is_failure,
            worth: self.news.worth(),
            is_new_path: self.news.paths,
        };
        if let Some(feature) = self.news.focus {
            self.near_finds.push((input.to_vec(), feature));
        }
        if judgement.worth > Worth::Nothing {
            self.add_find(input.to_vec(), judgement);
        }
        judgement
    }

    /// Runs an input only to see whether it fails, and perhaps its steps. That does not count.
    pub fn try_out(&mut self, input: &[u8], steps: Option<Steps>) -> Result<(), Halt> {
        self.host
            .run(input, &Observe { is_repeat: true, steps, ..Observe::default() }, &mut self.seen)
            .map(drop)
    }

    /// Runs an input for what is observed, and tells whether it was accepted. It is judged only if it has a new edge.
    pub fn measure(&mut self, input: &[u8], observe: Observe) -> Result<bool, Halt> {
        let outcome = self.run(input, observe)?;
        let is_accepted = outcome.is_accepted();
        if is_accepted
            && self.seen.new_hits.iter().any(|hit| !self.feedbacks.edges.is_reached(hit.edge))
        {
            self.judge(input, Purpose::Other, outcome);
        }
        Ok(is_accepted)
    }

    /// Runs an input and judges it.
    pub fn evaluate(&mut self, input: &[u8], observe: Observe) -> Result<Judgement, Halt> {
        let outcome = self.run(input, observe)?;
        Ok(self.judge(input, Purpose::Other, outcome))
    }

    /// The same, with its comparisons traced.
    pub fn trace(&mut self, input: &[u8]) -> Result<Judgement, Halt> {
        self.evaluate(input, Observe::traced(Tracing::Comparisons))
    }

    /// Runs an input, and tells whether it shows a find's news. It must be accepted, or fail as the find does.
    pub fn shows(&mut self, input: &[u8], find: &Find) -> Result<bool, Halt> {
        let mut observe = Observe::default();
        find.news.demand(&mut observe);
        let Judgement { is_accepted, is_failure, .. } = self.evaluate(input, observe)?;
        Ok((is_accepted || is_failure && find.is_failing) && find.news.is_shown(&self.seen))
    }

    /// Makes an input what the target would get for it.
    pub fn normalize(&self, input: &mut [u8]) {
        if self.ascii.is_some() {
            make_ascii(input);
        }
    }

    #[cold]
    fn add_find(&mut self, input: Vec<u8>, Judgement { is_accepted, is_failure, .. }: Judgement) {
        let (tag, ancestors) = match self.origin {
            Origin::Search { ancestors } => (digest(&input), ancestors),
            Origin::Import { .. } => (0, 0),
        };
        let find = Find {
            input,
            news: std::mem::take(&mut self.news),
            is_accepted,
            is_failing: is_failure,
            layout: Layout::default(),
            ancestors,
            tag,
        };
        if is_accepted {
            if matches!(self.origin, Origin::Search { .. }) {
                self.host.tell(Notice::Waiting { tag, input: &find.input });
            }
            self.host.tell(Notice::Reached(&find.news.edges));
        }
        self.finds.push_back(find);
    }

    /// Has a find saved and shared, unless the target rejected it.
    pub fn save(&mut self, find: &Find) {
        let Find { ref input, ref news, tag, .. } = *find;
        self.saved += usize::from(find.is_accepted);
        if find.is_accepted && news.worth() > Worth::Nothing {
            let may_be_duplicate = !find.is_major() && !news.counts.is_empty();
            self.host.tell(Notice::Kept { tag, input, hits: &news.counts, may_be_duplicate });
        }
    }

    /// Gives up a find.
    pub fn discard(&mut self, find: &Find) {
        if find.is_accepted {
            self.host.tell(Notice::Dropped { tag: find.tag });
        }
    }

    /// From now on, no count of this edge is news.
    pub fn discount(&mut self, edge: u32) {
        self.feedbacks.counts.discount(edge);
        self.host.tell(Notice::Unstable(edge));
    }

    /// Those of the search's figures that are known here.
    pub fn figures(&self) -> Figures {
        let mut figures = Figures::default();
        self.feedbacks.publish(self.runs, &mut figures);
        figures.set(Figure::Finds, self.saved);
        figures
    }
}

impl Tracer for Evaluator<'_> {
    fn trace(&mut self, input: &[u8]) -> Result<(), Halt> {
        self.last_traced = Some(Evaluator::trace(self, input)?);
        Ok(())
    }

    fn last(&self) -> &Trace {
        &self.seen.trace
    }

    fn is_spent(&self) -> bool {
        self.has_lost_much()
    }

    fn normalize(&self, input: &mut [u8]) {
        Evaluator::normalize(self, input)
    }
}

/// About what a failure takes, in branches.
fn price(outcome: &Outcome) -> u64 {
    match outcome {
        Outcome::Accepted | Outcome::Rejected => 0,
        // That is less than it takes, since the way to a new panic often leads through a known one.
        Outcome::Recovered => 2_000,
        Outcome::Failed(failure) if failure.was_stopped() => 30_000_000,
        Outcome::Failed(_) => 500_000,
    }
}
