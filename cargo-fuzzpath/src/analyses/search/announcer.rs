//! Tells of a search's failures, each minimized first if that is wanted.

use super::news::News;
use crate::analyses::standing::{Standing, Standings};
use crate::analyses::{explain, minimize, second_opinion};
use crate::common::failure::Failure;
use crate::launch::Launcher;

/// The way from a search to whoever listens to it.
pub struct Announcer<'a> {
    pub launcher: &'a Launcher<'a>,
    pub standings: &'a Standings<'a>,
    pub minimizes: bool,
    pub listener: &'a dyn Fn(News),
}

/// A failure that has been told of.
pub struct Told {
    pub failure: Failure,
    pub standing: Standing,
    /// Those that minimizing met and saved, and that the news left out.
    pub others: Vec<Failure>,
}

impl Announcer<'_> {
    /// Passes news on as it is.
    pub fn tell(&self, news: News) {
        (self.listener)(news);
    }

    /// Tells in brief of a failure that an earlier search told of, and that has just been `met` again.
    pub fn recall(&self, failure: Failure, met: &Failure) -> Told {
        let standing = self.standings.of(self.launcher.invocation(), &[&failure, met]);
        self.tell(News::StillFails(&failure, &standing));
        Told { failure, standing, others: Vec::new() }
    }

    /// Tells of a failure, minimized if that is wanted and can be done. The news names those of the other failures
    /// that it `mentions`.
    pub fn present(&self, mut failure: Failure, mentions: &dyn Fn(&Failure) -> bool) -> Told {
        let smaller = self.minimizes.then(|| minimize::found(self.launcher, &failure));
        let Some((mut minimized, original)) = smaller.flatten() else {
            second_opinion::annotate(self.launcher, &mut failure);
            let standing = self.standings.of(self.launcher.invocation(), &[&failure]);
            self.tell(News::Found(&failure, &standing));
            return Told { failure, standing, others: Vec::new() };
        };
        second_opinion::annotate(self.launcher, &mut minimized.failure);
        let others =
            minimized.others.extract_if(.., |it| it.file.is_some() && !mentions(it)).collect();
        let standing =
            self.standings.of(self.launcher.invocation(), &[&minimized.failure, &failure]);
        let diagnosis = standing
            .counts()
            .then(|| explain::in_brief(self.launcher, &minimized.failure))
            .flatten();
        self.tell(News::Minimized {
            minimized: &minimized,
            original: &original,
            diagnosis: diagnosis.as_ref(),
            standing: &standing,
        });
        Told { failure: minimized.failure, standing, others }
    }
}
