//! Runs inputs and has the feedbacks judge them. Every run of a search passes through here, whatever
//! it is for, so nothing new goes unnoticed.

use super::Task;
use crate::base::hash::digest;
use crate::executor::{Halt, Observation, Observe, Outcome};
use crate::feedback::{Feedbacks, News, Purpose, Run, Setup, Worth};
use crate::host::{Figure, Figures, Host, Notice};
use crate::input::ascii::make_ascii;
use std::collections::VecDeque;

/// An input that showed something new, and waits to join the corpus.
#[derive(Default)]
pub struct Find {
    pub input: Vec<u8>,
    pub news: News,
    pub is_accepted: bool,
    pub ancestors: u32,
    /// Names it to the host, however it is trimmed.
    tag: u64,
}

impl Find {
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
            news: News::default(),
            ascii: task.tuning.only_ascii.then(Vec::new),
            runs: 0,
            saved: 0,
        }
    }

    /// How many runs have counted.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Runs an input. The outcome must go to [`Self::judge`] before the next.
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
        Ok(outcome)
    }

    /// Judges the run of `input` that was just made, and makes a find of it if it is worth that.
    #[inline(always)]
    pub fn judge(&mut self, input: &[u8], purpose: Purpose, outcome: Outcome) -> Judgement {
        let input = self.ascii.as_deref().unwrap_or(input);
        let run = Run { input, purpose, outcome: &outcome, seen: &self.seen, number: self.runs };
        self.feedbacks.judge(&run, &mut self.news);
        let is_accepted = outcome.is_accepted();
        let judgement =
            Judgement { is_accepted, worth: self.news.worth(), is_new_path: self.news.paths };
        if judgement.worth > Worth::Nothing {
            self.add_find(input.to_vec(), is_accepted);
        }
        judgement
    }

    /// Runs an input only to see whether it fails. That does not count.
    pub fn try_out(&mut self, input: &[u8]) -> Result<(), Halt> {
        self.host
            .run(input, &Observe { is_repeat: true, ..Observe::default() }, &mut self.seen)
            .map(drop)
    }

    /// Runs an input and judges it.
    pub fn evaluate(&mut self, input: &[u8], observe: Observe) -> Result<Judgement, Halt> {
        let outcome = self.run(input, observe)?;
        Ok(self.judge(input, Purpose::Other, outcome))
    }

    /// Runs an input, and tells whether it is accepted and shows this news.
    pub fn shows(&mut self, input: &[u8], news: &News) -> Result<bool, Halt> {
        let mut observe = Observe::default();
        news.demand(&mut observe);
        Ok(self.evaluate(input, observe)?.is_accepted && news.is_shown(&self.seen))
    }

    /// Makes an input what the target would get for it.
    pub fn normalize(&self, input: &mut [u8]) {
        if self.ascii.is_some() {
            make_ascii(input);
        }
    }

    #[cold]
    fn add_find(&mut self, input: Vec<u8>, is_accepted: bool) {
        let (tag, ancestors) = match self.origin {
            Origin::Search { ancestors } => (digest(&input), ancestors),
            Origin::Import { .. } => (0, 0),
        };
        let find =
            Find { input, news: std::mem::take(&mut self.news), is_accepted, ancestors, tag };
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
