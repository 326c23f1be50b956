//! Reads the stored inputs for one worker.

use crate::common::history;
use crate::modes::files::{self, Listing};
use crate::process::feed::Feed;
use std::path::PathBuf;

/// A worker's feed, and how far down the listing it is.
pub struct Loader {
    pub feed: Feed,
    next: usize,
    /// What is left of a file that holds a history, last first.
    rest: Vec<Vec<u8>>,
    pub unreadable: Vec<PathBuf>,
}

impl Loader {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self { feed: Feed::new()?, next: 0, rest: Vec::new(), unreadable: Vec::new() })
    }

    /// Reads the next few files, if the worker is ready for them.
    pub fn serve(&mut self, stored: &Listing) {
        self.feed.serve(&mut std::iter::from_fn(|| loop {
            if let Some(input) = self.rest.pop() {
                return Some(input);
            }
            let (_, path) = stored.files.get(self.next)?;
            self.next += 1;
            match files::read(path) {
                Ok(file) => match history::parse(&file) {
                    Some(entries) => {
                        self.rest.extend(entries.iter().rev().map(|entry| entry.input.to_vec()))
                    }
                    None => return Some(file),
                },
                // A `cmin` beside this search may have removed it.
                Err(_) => self.unreadable.extend((!files::is_gone(path)).then(|| path.clone())),
            }
        }));
    }
}
