//! Tells of a search's failures, each minimized first if that is wanted.

use super::news::News;
use crate::analyses::{explain, minimize, second_opinion};
use crate::common::failure::Failure;
use crate::launch::Launcher;

/// What becomes of the other failures that minimizing meets.
pub enum Others {
    /// The news names them.
    Mention,
    /// The caller gets those that were saved, and may yet remove their files as duplicates.
    Return,
}

/// The way from a search to whoever listens to it.
pub struct Announcer<'a> {
    pub launcher: &'a Launcher<'a>,
    pub minimizes: bool,
    pub listener: &'a dyn Fn(News),
}

impl Announcer<'_> {
    /// Passes news on as it is.
    pub fn tell(&self, news: News) {
        (self.listener)(news);
    }

    /// Tells of a failure, minimized if that is wanted and can be done. Gives what it told of, and
    /// the other failures that it left unmentioned.
    pub fn present(&self, mut failure: Failure, others: Others) -> (Failure, Vec<Failure>) {
        let smaller = self.minimizes.then(|| minimize::found(self.launcher, &failure));
        let Some((mut minimized, original)) = smaller.flatten() else {
            second_opinion::annotate(self.launcher, &mut failure);
            self.tell(News::Found(&failure));
            return (failure, Vec::new());
        };
        second_opinion::annotate(self.launcher, &mut minimized.failure);
        let others = match others {
            Others::Mention => Vec::new(),
            Others::Return => minimized.others.extract_if(.., |it| it.file.is_some()).collect(),
        };
        let diagnosis = explain::in_brief(self.launcher, &minimized.failure);
        self.tell(News::Minimized {
            minimized: &minimized,
            original: &original,
            diagnosis: diagnosis.as_ref(),
        });
        (minimized.failure, others)
    }
}
