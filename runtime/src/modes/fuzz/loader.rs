//! Reads the stored inputs for one worker.

use crate::modes::files::{self, Listing};
use crate::process::feed::Feed;
use std::path::PathBuf;

/// A worker's feed, and how far down the listing it is.
pub struct Loader {
    pub feed: Feed,
    next: usize,
    pub unreadable: Vec<PathBuf>,
}

impl Loader {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self { feed: Feed::new()?, next: 0, unreadable: Vec::new() })
    }

    /// Reads the next few files, if the worker is ready for them.
    pub fn serve(&mut self, stored: &Listing) {
        self.feed.serve(&mut std::iter::from_fn(|| loop {
            let (_, path) = stored.files.get(self.next)?;
            self.next += 1;
            match files::read(path) {
                Ok(input) => return Some(input),
                // A `cmin` beside this search may have removed it.
                Err(_) => self.unreadable.extend(path.exists().then(|| path.clone())),
            }
        }));
    }
}
