//! Saves the workers' finds to the corpus folder.

use super::reload::Reloader;
use crate::base::{sha1, Result};
use crate::common::events::Event;
use crate::host::{Exchange, Post};
use crate::input::pump::Pump;
use crate::modes::artifacts;
use crate::modes::context::Context;
use crate::modes::files::Listing;
use crate::process::TICK;
use std::time::Instant;

/// What the supervisor has taken from one job's outbox.
#[derive(Clone, Default)]
struct Inbox {
    cursor: u64,
    /// The finds that were announced, and neither kept nor dropped, by their tags.
    waiting: Vec<(u64, Vec<u8>)>,
}

/// The supervisor's side of the corpus.
pub struct Store<'a> {
    context: &'a Context,
    exchange: &'a Exchange,
    inboxes: Vec<Inbox>,
    reloader: Option<Reloader>,
    /// Why a find could not be saved.
    refusal: Option<String>,
    /// All jobs do the same work, so the first to warn speaks for the others.
    speaker: Option<usize>,
    /// Those that came among the finds, until they are taken.
    pub pumps: Vec<Pump>,
}

impl<'a> Store<'a> {
    pub fn new(context: &'a Context, exchange: &'a Exchange, stored: &Listing) -> Self {
        let inboxes = vec![Inbox::default(); context.options.parallel.jobs_in_a_search()];
        let reloader = Reloader::new(&context.options, stored);
        Self {
            context,
            exchange,
            inboxes,
            reloader,
            refusal: None,
            speaker: None,
            pumps: Vec::new(),
        }
    }

    /// Saves what the jobs have kept, and offers them what other commands have saved. A slow disk
    /// gets one tick at a time, since the workers must still be held to their limits.
    pub fn tick(&mut self) {
        let (started, jobs) = (Instant::now(), self.inboxes.len());
        while started.elapsed() < TICK && (0..jobs).filter(|&job| self.take_post(job)).count() > 0 {
        }
        if let Some(reloader) = &mut self.reloader {
            reloader.tick(self.exchange);
        }
    }

    /// Saves all that a job's worker has left, now that it has ended: also the finds that it had yet
    /// to trim.
    pub fn rescue(&mut self, job: usize) {
        while self.take_post(job) {}
        for (_, input) in std::mem::take(&mut self.inboxes[job].waiting) {
            self.save(&input);
            self.exchange.offer(input);
        }
    }

    /// Every find so far, as it first ran.
    pub fn finds(&self) -> Vec<Vec<u8>> {
        let mut finds = Vec::new();
        for job in 0..self.inboxes.len() {
            let mut cursor = 0;
            while let Some(post) = self.exchange.read(job, &mut cursor) {
                if let Post::Waiting { input, .. } = post {
                    finds.push(input);
                }
            }
        }
        finds
    }

    /// Whether all finds were saved.
    pub fn check(&self) -> Result<()> {
        if let Some(cause) = &self.refusal {
            return Err(format!("{cause}\nThe search found no failure, but its finds are lost. Mend that, or name another corpus folder."));
        }
        if self.exchange.has_lost_posts() {
            return Err("a worker could not hand over its finds\nCheck that the target closes no descriptor that is not its own, and `ulimit -f`.".to_owned());
        }
        Ok(())
    }

    /// Returns false if there is none.
    fn take_post(&mut self, job: usize) -> bool {
        let Inbox { cursor, waiting } = &mut self.inboxes[job];
        match self.exchange.read(job, cursor) {
            Some(Post::Waiting { tag, input }) => waiting.push((tag, input)),
            Some(Post::Dropped { tag }) => waiting.retain(|find| find.0 != tag),
            Some(Post::Kept { tag, input }) => {
                waiting.retain(|find| find.0 != tag);
                self.save(&input);
            }
            Some(Post::Pump { pump }) => self.pumps.push(pump),
            Some(Post::Sample { sample }) => self.context.send(Event::Sampled { sample }),
            Some(Post::Warning { message }) => {
                if *self.speaker.get_or_insert(job) == job {
                    self.context.reporter.warn(&message);
                }
            }
            None => return false,
        }
        true
    }

    /// A disk that refuses is no reason to stop searching, so that is one warning for now.
    fn save(&mut self, input: &[u8]) {
        let Some(folder) = self.context.options.folder_for_finds() else { return };
        let file = folder.join(sha1::hex(input));
        self.reloader.iter_mut().for_each(|reloader| reloader.overlook(&file));
        if let Err(error) = artifacts::write(&file, input) {
            self.refusal.get_or_insert_with(|| {
                let cause = format!("cannot save to {}: {error}", folder.display());
                self.context
                    .reporter
                    .warn(&format!("{cause}; until that is mended, finds last only for this run"));
                cause
            });
        }
    }
}
