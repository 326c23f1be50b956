//! The search, which runs inside a worker.

mod board;
mod checksums;
mod classic;
mod corpus;
mod dictionary;
pub mod dictionary_file;
mod forecast;
mod goals;
mod guided;
mod mutate;
mod operands;
mod path_tier;
pub mod pool;
mod probe;
pub mod relay;
pub mod rng;
mod runner;
mod schedule;
mod store;
pub mod t_norm;
pub mod technique;
mod trim;

use crate::events::Event;
use crate::hash::fingerprint;
use crate::inputs::Listing;
use crate::options::{Options, Strategy};
use crate::sys::target::Target;
use crate::timeline::{format::HEADER, Program};
use crate::Result;
use pool::{Pool, Share};
use relay::Relay;
use runner::Runner;
use std::time::SystemTime;

/// The longest input, unless the user, a stored input or the target asks for more.
const USUAL_MAX_LEN: usize = 4096;

/// What a search needs from files, read by the supervisor so that a mistake is a plain error.
pub struct Plan<'a> {
    options: &'a Options,
    pub seed: u64,
    pub stored: Listing,
    words: Vec<Vec<u8>>,
    only_ascii: bool,
    pub pool: Pool,
}

impl<'a> Plan<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let mut words = Vec::new();
        for file in &options.dictionaries {
            let of_file = dictionary_file::read(file)?;
            if of_file.is_empty() {
                Event::Warning(&format!("the dictionary {} has no words", file.display())).send();
            }
            words.extend(of_file);
        }
        let stored = match options.strategy {
            Strategy::Guided => Listing::of(&options.paths),
            Strategy::Classic => Listing::default(),
        };
        Event::Planned { words: words.len(), stored: &stored.files }.send();
        let folder = options.paths.first().filter(|_| options.saves_finds);
        let store = store::Store::new(folder.map(AsRef::as_ref))?;
        let random_seed =
            || fingerprint(&(SystemTime::now(), std::process::id())) % u64::from(u32::MAX) + 1;
        Ok(Self {
            options,
            seed: options.seed.unwrap_or_else(random_seed),
            stored,
            words,
            only_ascii: is_only_ascii(options)?,
            pool: Pool::new(options.parallel.lanes(), store).map_err(crate::cage::cannot_start)?,
        })
    }
}

/// A stored timeline that was made ASCII would lose its header, and no longer run.
fn is_only_ascii(options: &Options) -> Result<bool> {
    if options.protocol.only_ascii && Program::of(HEADER, options.limits())?.is_some() {
        Event::Warning("ignoring -only_ascii, since this target's timelines are not text").send();
        return Ok(false);
    }
    Ok(options.protocol.only_ascii)
}

/// One worker's part of a search.
#[derive(Clone, Copy)]
pub struct Job {
    pub index: usize,
    pub seed: u64,
    pub runs: Option<u64>,
    /// Whether its runs of the stored inputs are the ones that count.
    pub is_first: bool,
}

/// Searches until the runs are used up or the supervisor says stop. A failure ends the process,
/// unless there is a relay.
pub fn search(target: &mut Target, plan: &Plan, job: Job, relay: Option<Relay>) {
    crate::sys::heap::prepare_for_search();
    target.only_ascii = plan.only_ascii;
    let runner = Runner::new(target, Share::new(&plan.pool, job.index), relay);
    match plan.options.strategy {
        Strategy::Guided => guided::search(runner, plan, job),
        Strategy::Classic => classic::search(runner, plan, job),
    }
}
