//! What all stages of the guided search work on. Each stage keeps the rest of its state to itself.

use super::evaluator::Evaluator;
use super::form::Form;
use super::scheduler::Scheduler;
use super::{Task, USUAL_MAX_LEN};
use crate::base::rng::Rng;
use crate::host::{Figure, Host, Notice};
use crate::input::corpus::Corpus;
use crate::input::technique::Technique;
use crate::structure::Seals;

/// The parts of a guided search that several stages need.
pub struct State<'a> {
    pub task: &'a Task<'a>,
    pub evaluator: Evaluator<'a>,
    pub rng: Rng,
    pub corpus: Corpus,
    pub scheduler: Scheduler,
    pub form: Form,
    pub seals: Seals,
    /// Whether the stored inputs have been run.
    pub has_loaded: bool,
}

impl<'a> State<'a> {
    pub fn new(host: &'a mut dyn Host, task: &'a Task) -> Self {
        Self {
            task,
            evaluator: Evaluator::new(host, task),
            rng: Rng::new(task.seed),
            corpus: Corpus::default(),
            scheduler: Scheduler::new(task),
            form: Form::Bytes,
            seals: Seals::default(),
            has_loaded: false,
        }
    }

    pub fn uses(&self, technique: Technique) -> bool {
        self.task.tuning.techniques.has(technique)
    }

    /// The length that no input may pass.
    pub fn hard_max_len(&self) -> usize {
        self.task.tuning.hard_max_len()
    }

    /// The limit for random mutants. It opens up to the longest entry.
    #[inline]
    pub fn max_len(&self) -> usize {
        self.task.tuning.max_len.unwrap_or(USUAL_MAX_LEN).max(self.corpus.longest)
    }

    /// Tells the host how the search stands.
    pub fn publish(&mut self) {
        let mut figures = self.evaluator.figures();
        figures.set(Figure::Corpus, self.corpus.entries.len());
        figures.set(Figure::CorpusBytes, self.corpus.bytes);
        figures.set(Figure::Nearness, self.scheduler.nearest().into());
        figures.set(Figure::HasLoaded, self.has_loaded.into());
        self.form.publish(&mut figures);
        self.evaluator.host.tell(Notice::Figures(&figures));
    }
}
