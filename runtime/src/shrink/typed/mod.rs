//! Passes for a target that decodes its input, and the order in which they run.
//!
//! The type is unknown. [`probe`] finds out which byte stands for which part of the Debug text,
//! and the passes then edit whole elements, numbers and strings.

mod choices;
mod encoding;
mod layout;
mod leaves;
mod loose;
mod outline;
mod probe;
mod tree;

use super::bytes;
use super::numbers::{self, together, NumberPass};
use super::shrinker::Shrinker;
use super::subject::{with_patience, PassResult, Subject};
use layout::Layout;

/// Probing decodes the input once or twice for each of its bytes, which is too slow above this.
const LONGEST_PROBED: usize = 4096;

/// Up to this length, probing costs less than deleting blindly.
const SHORT: usize = 96;

/// The ways in which a pass can use a layout.
#[derive(Clone, Copy)]
enum Pass {
    /// Moves bytes, so that after a success the layout must be learnt again.
    Shape(fn(&mut Shrinker, &Layout) -> PassResult),
    /// Changes integers where they lie.
    Numbers(NumberPass),
    /// Needs no layout, and may make this many fruitless attempts in a row.
    Bytes(super::subject::Pass, usize),
}

/// A tier runs only when those before it have nothing left to do.
const TIERS: &[&[Pass]] = &[
    &[
        Pass::Shape(tree::delete_elements),
        Pass::Shape(tree::hoist_subtrees),
        Pass::Numbers(numbers::zero_runs),
    ],
    &[
        Pass::Shape(|shrinker, _| encoding::drop_hidden_entries(shrinker)),
        Pass::Shape(tree::clear_subtrees),
        Pass::Shape(choices::delete_between_choices),
        Pass::Numbers(together::lower_equals),
        Pass::Numbers(numbers::lower_each),
        Pass::Shape(leaves::lower_floats_and_chars),
        Pass::Shape(leaves::shrink_texts),
        Pass::Shape(loose::shrink_loose_texts),
    ],
    &[
        Pass::Shape(tree::delete_and_renumber),
        Pass::Numbers(together::lower_all),
        Pass::Numbers(together::swap_values),
        Pass::Numbers(together::move_amounts),
        Pass::Numbers(together::keep_ratios),
        Pass::Shape(tree::sort_siblings),
        Pass::Shape(choices::choose_again),
        Pass::Shape(leaves::shrink_equal_texts),
        Pass::Shape(leaves::join_texts),
    ],
    &[
        Pass::Numbers(numbers::lower_across_gaps),
        Pass::Numbers(together::trade),
        Pass::Numbers(numbers::lower_exhaustively),
        Pass::Shape(tree::delete_pairs),
        Pass::Shape(choices::change_variants),
        Pass::Shape(choices::pick_from_tables),
    ],
    // For encodings that probing does not make sense of.
    &[
        Pass::Shape(|shrinker, _| encoding::tidy(shrinker)),
        Pass::Bytes(bytes::delete::delete_short_spans, 2000),
        Pass::Bytes(bytes::mend::shorten_counted, 1000),
        Pass::Bytes(bytes::lower::lower_bytes, 2000),
    ],
];

/// Runs every pass until none makes the value simpler.
pub fn shrink(shrinker: &mut Shrinker) -> PassResult {
    if shrinker.bytes().len() > LONGEST_PROBED {
        bytes::shrink_roughly(shrinker)?;
    }
    if shrinker.bytes().len() > LONGEST_PROBED {
        bytes::shrink(shrinker)?;
    }
    if shrinker.bytes().len() > LONGEST_PROBED || !shrinker.order_by_value()? {
        return bytes::shrink(shrinker);
    }
    encoding::trim(shrinker)?;
    if shrinker.bytes().len() > SHORT {
        bytes::shrink_roughly(shrinker)?;
    }
    loop {
        to_fixed_point(shrinker)?;
        encoding::tidy(shrinker)?;
        let before = shrinker.value().clone();
        if shrinker.debug_is_partial() {
            bytes::shrink(shrinker)?;
        }
        if *shrinker.value() == before {
            return Ok(());
        }
    }
}

fn to_fixed_point(shrinker: &mut Shrinker) -> PassResult {
    let mut known = None;
    let mut tier = 0;
    while let Some(passes) = TIERS.get(tier) {
        let before = shrinker.value().clone();
        for &pass in *passes {
            match pass {
                Pass::Shape(pass) => {
                    let layout = Layout::refresh(&mut known, shrinker)?;
                    pass(shrinker, layout)?;
                }
                Pass::Numbers(pass) => {
                    let layout = Layout::refresh(&mut known, shrinker)?;
                    pass(shrinker, &layout.integers)?;
                }
                Pass::Bytes(pass, patience) => with_patience(shrinker, patience, pass)?,
            }
        }
        tier = if *shrinker.value() == before { tier + 1 } else { 0 };
    }
    Ok(())
}
