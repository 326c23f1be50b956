//! What the workers of one search have in common: their finds, and the edges that they reached.

use super::board::{Board, Post, Stage};
use super::store::Store;
use crate::sys::counters::{self, Hit};
use crate::sys::shared;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A set of edges that all processes share.
pub struct Edges(&'static [AtomicU64]);

impl Edges {
    fn new() -> io::Result<Self> {
        shared::words(counters::edge_count().div_ceil(64)).map(Self)
    }

    pub fn insert(&self, edge: u32) {
        self.0[edge as usize / 64].fetch_or(1 << (edge % 64), Relaxed);
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|word| u64::from(word.load(Relaxed).count_ones())).sum()
    }
}

/// It is made by the supervisor, and outlives every worker.
pub struct Pool {
    /// One for each worker, and the last for the supervisor.
    boards: Vec<Board>,
    store: Store,
    /// A byte for each edge: the classes of hit count that some saved find was new for.
    saved: &'static [AtomicU64],
    pub reached: Edges,
    /// Edges that differed between runs of one input.
    pub unstable: Edges,
}

impl Pool {
    pub(super) fn new(workers: usize, store: Store) -> io::Result<Self> {
        let mut boards = Vec::new();
        for _ in 0..=workers {
            boards.push(Board::new()?);
        }
        let saved = shared::words(counters::edge_count().div_ceil(8))?;
        Ok(Self { boards, store, saved, reached: Edges::new()?, unstable: Edges::new()? })
    }

    /// Notes that a find with this news is being saved. False if other workers were first with all
    /// of it.
    pub fn claim(&self, news: &[Hit]) -> bool {
        let mut is_first = false;
        for hit in news.iter().filter(|hit| hit.class.is_power_of_two()) {
            let bit = u64::from(hit.class) << (hit.edge % 8 * 8);
            is_first |= self.saved[hit.edge as usize / 8].fetch_or(bit, Relaxed) & bit == 0;
        }
        is_first
    }

    /// Offers the workers an input that is stored already. For the supervisor alone.
    pub fn offer(&self, input: &[u8]) {
        self.boards[self.boards.len() - 1].post(Stage::Kept, 0, input);
    }

    /// Saves the finds that still waited when a worker ended. For the supervisor alone.
    pub fn rescue(&self, worker: usize, cursor: &mut u64) {
        let mut waiting: Vec<Post> = Vec::new();
        while let Some(post) = self.boards[worker].read(cursor) {
            match post.stage {
                Stage::Waiting => waiting.push(post),
                _ => waiting.retain(|earlier| earlier.tag != post.tag),
            }
        }
        for post in waiting {
            self.offer(&post.input);
            self.store.save(&post.input);
        }
    }

    /// Visits each input that was kept since the last call with these cursors.
    pub fn visit_kept(&self, cursors: &mut Vec<u64>, visit: &mut dyn FnMut(&[u8])) {
        cursors.resize(self.boards.len(), 0);
        for (board, cursor) in self.boards.iter().zip(cursors) {
            while let Some(post) = board.read(cursor) {
                if post.stage == Stage::Kept {
                    visit(&post.input);
                }
            }
        }
    }
}

/// One worker's access to the pool.
pub struct Share<'a> {
    pub pool: &'a Pool,
    worker: usize,
    cursors: Vec<u64>,
    /// Its own board is news to it only up to here: an earlier process posted that much.
    inherited: u64,
}

impl<'a> Share<'a> {
    pub fn new(pool: &'a Pool, worker: usize) -> Self {
        let inherited = pool.boards[worker].end();
        Self { pool, worker, cursors: vec![0; pool.boards.len()], inherited }
    }

    /// Takes all that is on its own board now for another process's finds.
    pub fn inherit(&mut self) {
        self.inherited = self.pool.boards[self.worker].end();
    }

    /// Tells the others what became of a find. One that is kept is saved too.
    pub fn post(&self, stage: Stage, tag: u64, input: &[u8]) {
        // The post goes first, so that whoever sees the file knows that it is ours.
        self.pool.boards[self.worker].post(stage, tag, input);
        if stage == Stage::Kept {
            self.pool.store.save(input);
        }
    }

    /// A board with a post that this worker has not seen.
    pub fn board_with_news(&self) -> Option<usize> {
        (0..self.cursors.len()).find(|&board| {
            let is_own = board == self.worker;
            self.cursors[board]
                < if is_own { self.inherited } else { self.pool.boards[board].end() }
        })
    }

    /// Moves past a board's next post, and gives its input if that was kept.
    pub fn take(&mut self, board: usize) -> Option<Vec<u8>> {
        let post = self.pool.boards[board].read(&mut self.cursors[board])?;
        (post.stage == Stage::Kept).then_some(post.input)
    }
}
