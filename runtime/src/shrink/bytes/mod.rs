//! Passes that see only bytes, and the order in which they run.

pub mod delete;
pub mod lower;
pub mod mend;
mod records;
mod repetition;
mod shake;
mod text;

use super::order::Alphabet;
use super::shrinker::Shrinker;
use super::subject::{with_patience, Pass, PassResult, Subject};

/// A pass, and how many fruitless attempts in a row it may make on a short input.
type Entry = (Pass, usize);

const UNLIMITED: usize = usize::MAX;

/// Cheap and fruitful first. A tier runs only when those before it have nothing left to do.
const TIERS: &[&[Entry]] = &[
    &[
        (delete::truncate, UNLIMITED),
        (text::delete_lines, 64),
        (delete::delete_blocks, 128),
        (delete::fold_blocks, 32),
    ],
    &[
        (text::delete_lines, 2000),
        (text::reduce_brackets, 2000),
        (text::delete_tokens, 2000),
        (lower::fill_blocks, UNLIMITED),
        (delete::delete_blocks, UNLIMITED),
    ],
    &[
        (mend::shorten_counted, 3000),
        (delete::delete_short_spans, 8000),
        (text::replace_tokens, 2000),
    ],
    // Before bytes are lowered, which can turn a count or an offset into one that pins the length.
    &[(mend::repoint_offsets, 500), (mend::delete_counted_records, 3000)],
    &[
        (lower::lower_compared_integers, 500),
        (lower::lower_bytes, UNLIMITED),
        (lower::lower_equal_bytes, 2000),
        (text::lower_decimals, 2000),
        (lower::sort_neighbours, 2000),
        (text::sort_tokens, 2000),
    ],
    &[
        (delete::delete_long_spans, 2000),
        (delete::delete_two_bytes, 1000),
        (delete::merge_neighbours, 2000),
        (lower::lower_wide_integers, 1000),
        (lower::lower_related_bytes, 2000),
        (lower::lower_exhaustively, 1000),
    ],
    &[(shake::shake, UNLIMITED)],
];

/// The tiers that are worth running on each text inside a typed value.
const TEXT_TIERS: usize = TIERS.len() - 1;

/// Shrinks an input that the target takes as it is, with the help of all that can be learnt of its format.
pub fn shrink_plain(shrinker: &mut Shrinker) -> PassResult {
    if repetition::shrink(shrinker)? {
        return Ok(());
    }
    shrink_roughly(shrinker)?;
    shrink_structure(shrinker)?;
    if repetition::shrink(shrinker)? {
        return Ok(());
    }
    loop {
        let before = shrinker.revision();
        shrink(shrinker)?;
        if shrinker.revision() == before || !shrink_structure(shrinker)? {
            return Ok(());
        }
    }
}

/// Learns checksums and lengths, and tells whether that opened a way.
fn shrink_structure(shrinker: &mut Shrinker) -> PassResult<bool> {
    if shrinker.alphabet() == Alphabet::Text {
        return Ok(false);
    }
    let has_new_checksum = shrinker.learn_checksums()?;
    if has_new_checksum {
        shrink_roughly(shrinker)?;
    }
    Ok(records::shrink(shrinker)? || has_new_checksum)
}

/// Runs every pass until none makes progress.
pub fn shrink(subject: &mut dyn Subject) -> PassResult {
    to_fixed_point(subject, TIERS)
}

/// Runs every pass but the random one until none makes progress.
pub fn shrink_part(subject: &mut dyn Subject) -> PassResult {
    to_fixed_point(subject, &TIERS[..TEXT_TIERS])
}

/// Cuts a long input down with few attempts.
pub fn shrink_roughly(subject: &mut dyn Subject) -> PassResult {
    to_fixed_point(subject, &TIERS[..1])
}

fn to_fixed_point(subject: &mut dyn Subject, tiers: &[&[Entry]]) -> PassResult {
    let mut tier = 0;
    while let Some(passes) = tiers.get(tier) {
        let before = subject.bytes().to_vec();
        for &(pass, patience) in *passes {
            let patience = scaled(patience, subject.bytes().len());
            with_patience(subject, patience, pass)?;
        }
        tier = if subject.bytes() == before { tier + 1 } else { 0 };
    }
    Ok(())
}

/// An attempt costs in proportion to the input's length, so a long input gets fewer.
fn scaled(patience: usize, length: usize) -> usize {
    const SHORT: usize = 16 << 10;
    (patience / (1 + length / SHORT)).max(patience.min(64))
}

/// The offsets worth an attempt: all but those deep inside a run of one byte.
fn sites(bytes: &[u8]) -> Vec<usize> {
    const EDGE: usize = 16;
    let mut sites = Vec::new();
    let mut start = 0;
    for run in bytes.chunk_by(|a, b| a == b) {
        let end = start + run.len();
        let head_end = end.min(start + EDGE);
        sites.extend(start..head_end);
        sites.extend(end.saturating_sub(EDGE).max(head_end)..end);
        start = end;
    }
    sites
}
