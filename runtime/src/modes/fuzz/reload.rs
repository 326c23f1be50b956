//! Hands the workers the inputs that other commands add to the corpus folder.

use crate::base::hash::{digest, Seen};
use crate::host::Exchange;
use crate::modes::files::{self, Listing};
use crate::modes::options::Options;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A look at a huge folder is followed by a pause this many times as long.
const PAUSE: u32 = 100;

/// Watches the first corpus folder.
pub struct Reloader {
    folder: PathBuf,
    interval: Duration,
    next_look: Instant,
    /// Hashes of the files' names that the workers know.
    known: Seen,
}

fn name_hash(path: &Path) -> u64 {
    digest(path.file_name().unwrap_or_default().as_encoded_bytes())
}

impl Reloader {
    /// `None` if there is no folder, or under `-reload=0`.
    pub fn new(options: &Options, stored: &Listing) -> Option<Self> {
        let (folder, interval) = (options.paths.first()?.clone(), options.parallel.reload?);
        let known = stored.files.iter().map(|(_, path)| name_hash(path)).collect();
        Some(Self { folder, interval, next_look: Instant::now() + interval, known })
    }

    /// Notes a file that the search has saved itself.
    pub fn overlook(&mut self, file: &Path) {
        self.known.insert(name_hash(file));
    }

    /// Looks for new files, if that is due.
    pub fn tick(&mut self, exchange: &Exchange) {
        let started = Instant::now();
        if started < self.next_look {
            return;
        }
        let entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut fresh: Vec<PathBuf> = entries
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
            .map(|entry| entry.path())
            .collect();
        fresh.retain(|path| self.known.insert(name_hash(path)));
        let took = started.elapsed();
        for path in fresh.iter().filter(|path| path.is_file()) {
            if let Ok(input) = files::read(path) {
                exchange.offer(input);
            }
        }
        self.next_look = Instant::now() + self.interval.max(PAUSE * took);
    }
}
