//! The search, which runs inside a worker.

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
mod probe;
pub mod rng;
mod runner;
mod schedule;
mod store;
pub mod t_norm;
pub mod technique;
mod trim;

use crate::events::Event;
use crate::inputs::Listing;
use crate::options::{Options, Strategy};
use crate::sys::target::Target;
use crate::Result;
use std::hash::BuildHasher;

/// The longest input, unless the user, a stored input or the target asks for more.
const USUAL_MAX_LEN: usize = 4096;

/// What a search needs from files, read by the supervisor so that a mistake is a plain error.
pub struct Plan<'a> {
    options: &'a Options,
    pub seed: u64,
    pub stored: Listing,
    words: Vec<Vec<u8>>,
    store: store::Store,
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
        let random_seed = || std::hash::RandomState::new().hash_one(()) % u64::from(u32::MAX) + 1;
        Ok(Self {
            options,
            seed: options.seed.unwrap_or_else(random_seed),
            stored,
            words,
            store: store::Store::new(options.paths.first().map(AsRef::as_ref))?,
        })
    }
}

/// Searches until the runs are used up or the supervisor says stop. A failure ends the process.
pub fn search(target: &mut Target, plan: Plan) {
    crate::sys::heap::prepare_for_search();
    target.only_ascii = plan.options.protocol.only_ascii;
    match plan.options.strategy {
        Strategy::Guided => guided::search(target, plan),
        Strategy::Classic => classic::search(target, plan),
    }
}
