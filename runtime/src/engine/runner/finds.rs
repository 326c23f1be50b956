//! What becomes of an input that shows something new: it waits, and is then saved or given up.

use super::super::board::Stage;
use super::super::relay::Relay;
use super::Runner;
use crate::hash::digest;
use crate::sys::counters::Hit;

/// An input that showed something new, and waits to join the corpus.
#[derive(Default)]
pub struct Find {
    pub input: Vec<u8>,
    pub news: Vec<Hit>,
    /// The edges of `news` that were never taken before, rather than taken a new number of times.
    pub new_edges: Vec<u32>,
    pub is_accepted: bool,
    pub ancestors: u32,
    /// Names it on the board, however it is trimmed.
    tag: u64,
}

impl Find {
    pub fn has_new_edge(&self) -> bool {
        !self.new_edges.is_empty()
    }
}

/// Where the inputs that are being run come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Search,
    Disk,
    /// Another process, which has saved and counted them.
    Elsewhere,
}

impl Runner<'_, '_> {
    /// Makes a find of an input whose hits in `news` are new.
    #[cold]
    pub(in crate::engine) fn keep(&mut self, input: &[u8], is_accepted: bool) {
        let known = if is_accepted { &mut self.known } else { &mut self.known_rejected };
        let mut new_edges = Vec::new();
        for hit in &self.news {
            new_edges.extend((known[hit.edge as usize] == 0).then_some(hit.edge));
            known[hit.edge as usize] |= hit.class;
        }
        let (input, news) = (self.target.as_run(input), self.news.clone());
        let (tag, ancestors) = (digest(&input), self.ancestors);
        let find = Find { input, news, new_edges, is_accepted, ancestors, tag };
        if is_accepted {
            self.edges += find.new_edges.len();
            self.features += self.news.len();
            self.gauges().features.set(self.features);
        }
        if is_accepted && find.has_new_edge() {
            self.forecast.record(self.runs());
            self.edge_finds += 1;
            self.gauges().edge_finds.set(self.edge_finds);
            // If this process dies before the find is saved, the supervisor saves it.
            self.post(Stage::Waiting, &find);
            find.new_edges.iter().for_each(|&edge| self.share.pool.reached.insert(edge));
        }
        self.finds.push_back(find);
    }

    /// Saves a find and shares it, unless the target rejected it or another worker has its like.
    pub fn save(&mut self, find: &Find) {
        self.saved += usize::from(find.is_accepted);
        let is_first = find.is_accepted && self.share.pool.claim(&find.news);
        if is_first || find.has_new_edge() {
            self.post(Stage::Kept, find);
        }
    }

    /// Gives up a find.
    pub fn discard(&self, find: &Find) {
        if find.has_new_edge() {
            self.post(Stage::Dropped, find);
        }
    }

    fn post(&self, stage: Stage, find: &Find) {
        if find.is_accepted && self.source == Source::Search && !self.is_following() {
            self.share.post(stage, find.tag, &find.input);
        }
    }

    /// Whether a leg of the relay has taken these steps already, with all their effects outside.
    pub fn is_following(&self) -> bool {
        self.relay.as_ref().is_some_and(Relay::is_following)
    }

    /// The next input that another process has found.
    pub fn import(&mut self) -> Option<Vec<u8>> {
        loop {
            let board = self.board_with_news()?;
            if let Some(input) = self.share.take(board) {
                return Some(input);
            }
        }
    }
}
