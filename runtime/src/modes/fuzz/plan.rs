//! What a search needs from files. The supervisor reads it first, so that a mistake is a plain error.

use crate::base::hash::fingerprint;
use crate::base::sorted::sort_by_key;
use crate::base::Result;
use crate::common::events::Event;
use crate::common::failure::Meaning;
use crate::common::wire;
use crate::executor::{self, Sieve};
use crate::host::{Capabilities, Exchange};
use crate::input::steps::format::HEADER;
use crate::modes::context::Context;
use crate::modes::dictionary_file;
use crate::modes::files::{self, Listing};
use crate::process::cannot_start;
use crate::search::{Strategy, Task, Tuning};
use crate::sys::watch::{self, Watch};
use std::time::SystemTime;

/// What all jobs of a search start from.
pub struct Plan {
    pub seed: u64,
    pub stored: Listing,
    pub exchange: Exchange,
    pub sieve: Sieve,
    pub tuning: Tuning,
    words: Vec<Vec<u8>>,
    aim: Vec<u8>,
    memory_limit: Option<u64>,
}

impl Plan {
    pub fn new(context: &Context) -> Result<Self> {
        let (options, mut words) = (&context.options, Vec::new());
        for file in &options.dictionaries {
            let of_file = dictionary_file::read(file)?;
            if of_file.is_empty() {
                context.reporter.warn(&format!("the dictionary {} has no words", file.display()));
            }
            words.extend(of_file);
        }
        let stored = match options.tuning.strategy {
            Strategy::Guided => Listing::of(&options.paths),
            Strategy::Classic => Listing::default(),
        };
        let sizes = stored.files.iter().map(|(size, _)| *size).collect();
        context.send(Event::Planned { words: words.len() as u64, sizes });
        if let Some(max_len) = options.tuning.max_len {
            if let cut @ 1.. =
                stored.files.iter().filter(|(size, _)| *size > max_len as u64).count()
            {
                context.reporter.note(&format!(
                    "The limit on length cuts {cut} of the stored inputs to {max_len} bytes."
                ));
            }
        }
        if let Some(folder) = options.folder_for_finds() {
            std::fs::read_dir(folder).map_err(|error| {
                format!("cannot open {}: {error}\nCheck its permissions.", folder.display())
            })?;
        }
        let jobs = options.parallel.jobs_in_a_search();
        let random_seed =
            || fingerprint(&(SystemTime::now(), std::process::id())) % u64::from(u32::MAX) + 1;
        Ok(Self {
            seed: options.seed.unwrap_or_else(random_seed),
            stored,
            tuning: Tuning { only_ascii: is_only_ascii(context)?, ..options.tuning },
            words,
            aim: aim(context)?,
            memory_limit: options.limits().memory,
            exchange: Exchange::new(jobs).map_err(cannot_start)?,
            // Even an idle one, or the target's memory would lie elsewhere under `-s none`.
            sieve: Sieve::new(watch(context)?, jobs).map_err(cannot_start)?,
        })
    }

    /// The task of one worker.
    pub fn task(&self, seed: u64, runs: Option<u64>, is_first: bool) -> Task<'_> {
        let Self { tuning, ref words, ref aim, memory_limit, .. } = *self;
        Task {
            tuning,
            target: Capabilities::of_binary(),
            words,
            aim,
            memory_limit,
            seed,
            runs,
            is_first,
        }
    }
}

/// The counters that decide what the twin gets. There are none unless the subcommand has found `unsafe` code.
fn watch(context: &Context) -> Result<Watch> {
    let Some(file) = &context.options.safe_code else { return Ok(Watch::default()) };
    let bounds: Vec<usize> = wire::decode(&files::read(file)?).unwrap_or_default();
    Ok(Watch::outside(&Vec::from_iter(bounds.as_chunks().0.iter().map(|&[start, end]| start..end))))
}

/// The nearness of each edge. A stretch of code belongs to the edges that start in it, and to the last before it.
fn aim(context: &Context) -> Result<Vec<u8>> {
    let Some(file) = &context.options.aim else { return Ok(Vec::new()) };
    let (stretches, offsets): (Vec<usize>, _) =
        (wire::decode(&files::read(file)?).unwrap_or_default(), watch::block_offsets());
    let (mut edges, mut nearness) = (Vec::from_iter(0..offsets.len()), vec![0; offsets.len()]);
    sort_by_key(&mut edges, |&edge| offsets[edge]);
    let up_to = |address: usize| edges.partition_point(|&edge| offsets[edge] as usize <= address);
    for &[start, end, own] in stretches.as_chunks().0 {
        for &edge in &edges[up_to(start).saturating_sub(1)..up_to(end - 1)] {
            nearness[edge] = nearness[edge].max(own as u8);
        }
    }
    Ok(nearness)
}

/// A stored timeline that was made ASCII would lose its header, and no longer run.
fn is_only_ascii(context: &Context) -> Result<bool> {
    let options = &context.options;
    if options.tuning.only_ascii
        && Capabilities::of_binary().has_harness
        && matches!(executor::meaning(HEADER, options.limits())?, Meaning::Steps { .. })
    {
        context.reporter.warn("ignoring -only_ascii, since this target's timelines are not text");
        return Ok(false);
    }
    Ok(options.tuning.only_ascii)
}
