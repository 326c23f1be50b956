//! Runs files one after another for their coverage, and goes on past those that fail.

use super::cover::Cover;
use crate::cage::{Cage, Ending, Output};
use crate::events::{self, Event};
use crate::failure::{Failure, Kind};
use crate::options::Options;
use crate::sys::counters::{self, Counters, Hit};
use crate::sys::files;
use crate::sys::target::Target;
use crate::{inputs, Result};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

/// A worker logs words: for each file, a count of hits and then the hits, or else this.
const UNREADABLE: u32 = u32::MAX;
/// Added to the count of an empty file.
const EMPTY: u32 = 1 << 31;

/// What became of one file.
pub enum Fate {
    /// The user interrupted before its turn.
    NotRun,
    Unreadable,
    Failed(Box<Failure>),
    /// It stays, or it has a feature that no other file that stays has.
    Needed,
    Needless,
}

/// The fate of each file, and what they cover together.
pub struct Survey {
    pub fates: Vec<Fate>,
    pub cover: Cover,
}

/// Reads an input as the search would.
pub fn read(options: &Options, file: &Path) -> Result<Vec<u8>> {
    let mut input = inputs::read(file)?;
    input.truncate(options.max_len.unwrap_or(usize::MAX));
    Ok(input)
}

/// Surveys `files`, of which the first `fixed` stay in any case.
pub fn run(options: &Options, files: &[PathBuf], fixed: usize) -> Result<Survey> {
    let output = if events::is_connected() { Output::Capture } else { Output::Inherit };
    let mut cage = Cage::new(options.limits(), output)?;
    // The same files must give the same choice, whatever order the target's hash maps have.
    cage.hash_seed = Some(1);
    let mut survey = Survey { fates: Vec::new(), cover: Cover::new(counters::edge_count()) };
    let no_log =
        |error| format!("cannot record coverage: {error}\nCheck the limits (`ulimit -a`).");
    while survey.fates.len() < files.len() {
        let (start, log) = (survey.fates.len(), files::in_memory().map_err(no_log)?);
        let ending = cage.run(
            |target| work(target, options, &files[start..], &mut survey.cover, &log),
            |header, _| {
                let done = start + header.runs.load(Relaxed).saturating_sub(1) as usize;
                Event::Surveying { done, files: files.len() }.send();
            },
        )?;
        survey.take_in(&std::fs::read(files::path_of(&log)).map_err(no_log)?, fixed);
        let (done, was_alone) = (survey.fates.len(), survey.fates.len() == start);
        match ending {
            Ending::Interrupted => break,
            _ if done == files.len() => {}
            // What earlier files left behind may be to blame, so a file fails only if it does so
            // as a worker's first. A hang is not worth a second wait.
            Ending::Failed(failure) if was_alone || failure.kind == Kind::Timeout => {
                survey.fates.push(Fate::Failed(failure))
            }
            Ending::Failed(_) => {}
            Ending::Finished => return Err(no_log(std::io::ErrorKind::WriteZero.into())),
        }
    }
    survey.fates.resize_with(files.len(), || Fate::NotRun);
    for file in survey.cover.needed() {
        survey.fates[file] = Fate::Needed;
    }
    Ok(survey)
}

/// The worker's side. Its copy of the cover spares the log the hits of files with nothing new.
fn work(
    target: &mut Target,
    options: &Options,
    files: &[PathBuf],
    cover: &mut Cover,
    mut log: &File,
) {
    let mut counters = Counters::of_binary();
    let nothing_known = vec![0; counters::edge_count()];
    let mut hits = Vec::with_capacity(nothing_known.len());
    for file in files {
        if target.slot().stop.load(Relaxed) {
            return;
        }
        let mut words = vec![UNREADABLE];
        if let Ok(input) = read(options, file) {
            counters.clear();
            let is_accepted = target.run(&input);
            counters.drain(&nothing_known, &mut hits);
            if !is_accepted || !(input.is_empty() || cover.see(&hits)) {
                hits.clear();
            }
            words[0] = hits.len() as u32 + if input.is_empty() { EMPTY } else { 0 };
            words.extend(hits.iter().map(|hit| hit.edge << 3 | hit.class.trailing_zeros()));
        }
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        if log.write_all(&bytes).is_err() {
            return;
        }
    }
}

impl Survey {
    /// Takes in a worker's log, up to a record that its death cut short.
    fn take_in(&mut self, log: &[u8], fixed: usize) {
        let mut words = log.chunks_exact(4).map(|w| u32::from_le_bytes([w[0], w[1], w[2], w[3]]));
        while let Some(count) = words.next() {
            if count == UNREADABLE {
                self.fates.push(Fate::Unreadable);
                continue;
            }
            let (is_empty, count) = (count & EMPTY != 0, (count & !EMPTY) as usize);
            let hit = |word: u32| Hit { edge: word >> 3, class: 1 << (word & 7) };
            let hits: Vec<Hit> = words.by_ref().take(count).map(hit).collect();
            if hits.len() < count {
                return;
            }
            let offered = Some(self.fates.len()).filter(|&file| file >= fixed);
            match offered {
                _ if is_empty => self.cover.offer_empty(offered, hits),
                Some(file) => self.cover.offer(file, hits),
                None => self.cover.fix(&hits),
            }
            self.fates.push(if offered.is_some() { Fate::Needless } else { Fate::Needed });
        }
    }
}
