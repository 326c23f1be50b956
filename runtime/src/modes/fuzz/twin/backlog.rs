//! The inputs that wait for the twin, in the order of their promise.

use crate::base::hash::{digest, Seen};
use crate::base::rng::Rng;
use crate::common::history;
use crate::executor::Lines;
use crate::host::{Capabilities, Post};
use crate::input::ascii::make_ascii;
use crate::input::resize::resize;
use crate::input::steps::format::HEADER;
use crate::modes::files;
use crate::modes::fuzz::plan::Plan;
use crate::process::ring::Ring;

/// One input in so many is a sample, however many others wait.
const SAMPLING: usize = 8;
/// A batch takes no more inputs once it has this size.
const ENOUGH_BYTES: usize = 4 << 20;

/// All that a search has for its twin. The corpus is *owed*: no search passes until that has been run.
pub struct Backlog<'a> {
    plan: &'a Plan,
    /// What a failure has left of a batch, last first.
    rest: Vec<Vec<u8>>,
    /// How far the stored files and each outbox have been read.
    stored: usize,
    cursors: Vec<u64>,
    /// A find is posted both before and after it is trimmed.
    finds: Seen,
    novel: u64,
    taken: usize,
    rng: Rng,
    /// Whether the last batch had anything but samples.
    pub has_news: bool,
}

impl<'a> Backlog<'a> {
    /// With the stored inputs, unless an earlier search has passed them on.
    pub fn new(plan: &'a Plan, has_stored: bool) -> Self {
        Self {
            plan,
            rest: Vec::new(),
            stored: if has_stored { 0 } else { usize::MAX },
            cursors: vec![0; plan.sieve.lines.len() + 1],
            finds: Seen::default(),
            novel: 0,
            taken: 0,
            rng: Rng::new(plan.seed),
            has_news: true,
        }
    }

    /// Takes up to so many: those that are owed, and then others if `is_generous`.
    pub fn take(&mut self, most: usize, is_generous: bool) -> Vec<Vec<u8>> {
        let (mut inputs, mut bytes) = (Vec::new(), 0);
        self.has_news = false;
        while inputs.len() < most && bytes < ENOUGH_BYTES {
            self.taken += 1;
            let is_samples_turn = is_generous && self.taken.is_multiple_of(SAMPLING);
            let next = is_samples_turn.then(|| self.sample()).flatten().or_else(|| {
                let news = self.owed().or_else(|| is_generous.then(|| self.novel())?);
                self.has_news |= news.is_some();
                news.or_else(|| is_generous.then(|| self.sample())?)
            });
            let Some(input) = next else { break };
            bytes += input.len();
            inputs.push(input);
        }
        inputs
    }

    /// Has these come first.
    pub fn put_back(&mut self, inputs: Vec<Vec<u8>>) {
        self.rest.extend(inputs.into_iter().rev());
    }

    fn owed(&mut self) -> Option<Vec<u8>> {
        self.rest.pop().or_else(|| self.find()).or_else(|| self.stored())
    }

    fn stored(&mut self) -> Option<Vec<u8>> {
        loop {
            let (_, file) = self.plan.stored.files.get(self.stored)?;
            self.stored += 1;
            // The search tells of a file that cannot be read.
            match files::read(file) {
                Ok(file) if history::parse(&file).is_some() => return Some(file),
                Ok(input) => return Some(self.within_limits(input)),
                Err(_) => {}
            }
        }
    }

    fn find(&mut self) -> Option<Vec<u8>> {
        for (outbox, cursor) in self.cursors.iter_mut().enumerate() {
            while let Some(post) = self.plan.exchange.read(outbox, cursor) {
                match post {
                    Post::Waiting { input, .. } | Post::Kept { input, .. }
                        if self.finds.insert(digest(&input)) =>
                    {
                        return Some(self.within_limits(input))
                    }
                    _ => {}
                }
            }
        }
        None
    }

    fn novel(&mut self) -> Option<Vec<u8>> {
        let input = self.pop(|lines| &lines.novel)?;
        self.novel += 1;
        self.plan.sieve.age(self.novel);
        Some(input)
    }

    /// Half of them get another length, since the search has no reason to try lengths that change no path.
    fn sample(&mut self) -> Option<Vec<u8>> {
        let mut input = self.pop(|lines| &lines.samples)?;
        let Capabilities { has_harness, has_mutator, .. } = Capabilities::of_binary();
        let is_structured = has_mutator || has_harness && input.starts_with(HEADER);
        if !is_structured && self.rng.one_in(2) {
            resize(&mut input, self.plan.tuning.hard_max_len(), &mut self.rng);
        }
        Some(input)
    }

    fn pop(&mut self, ring: fn(&Lines) -> &Ring) -> Option<Vec<u8>> {
        let lines = &self.plan.sieve.lines;
        let (before, after) = lines.split_at(self.rng.below(lines.len()));
        after.iter().chain(before).find_map(|it| ring(it).pop())
    }

    /// As the search would give it to the target.
    fn within_limits(&self, mut input: Vec<u8>) -> Vec<u8> {
        input.truncate(self.plan.tuning.max_len.unwrap_or(usize::MAX));
        if self.plan.tuning.only_ascii {
            make_ascii(&mut input);
        }
        input
    }
}
