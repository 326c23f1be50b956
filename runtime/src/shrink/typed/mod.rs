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
use super::gate::Gate;
use super::numbers::{self, together, NumberPass};
use super::subject::{with_patience, Outcome, Subject};
use layout::Layout;

/// Probing decodes the input once or twice for each of its bytes, which is too slow above this.
const LONGEST_PROBED: usize = 4096;

/// Up to this length, probing costs less than deleting blindly.
const SHORT: usize = 96;

/// The ways in which a pass can use a layout.
#[derive(Clone, Copy)]
enum Pass {
    /// Moves bytes, so that after a success the layout must be learnt again.
    Shape(fn(&mut Gate, &Layout) -> Outcome),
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
        Pass::Shape(|gate, _| encoding::drop_hidden_entries(gate)),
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
        Pass::Shape(|gate, _| encoding::tidy(gate)),
        Pass::Bytes(bytes::delete::delete_short_spans, 2000),
        Pass::Bytes(bytes::mend::shorten_counted, 1000),
        Pass::Bytes(bytes::lower::lower_bytes, 2000),
    ],
];

/// Runs every pass until none makes the value simpler.
pub fn shrink(gate: &mut Gate) -> Outcome {
    if gate.bytes().len() > LONGEST_PROBED {
        bytes::shrink_roughly(gate)?;
    }
    if gate.bytes().len() > LONGEST_PROBED {
        bytes::shrink(gate)?;
    }
    if gate.bytes().len() > LONGEST_PROBED || !gate.order_by_value()? {
        return bytes::shrink(gate);
    }
    encoding::trim(gate)?;
    if gate.bytes().len() > SHORT {
        bytes::shrink_roughly(gate)?;
    }
    loop {
        to_fixed_point(gate)?;
        encoding::tidy(gate)?;
        let before = gate.value().clone();
        if gate.debug_is_partial() {
            bytes::shrink(gate)?;
        }
        if *gate.value() == before {
            return Ok(());
        }
    }
}

fn to_fixed_point(gate: &mut Gate) -> Outcome {
    let mut known = None;
    let mut tier = 0;
    while let Some(passes) = TIERS.get(tier) {
        let before = gate.value().clone();
        for &pass in *passes {
            match pass {
                Pass::Shape(pass) => {
                    let layout = Layout::refresh(&mut known, gate)?;
                    pass(gate, layout)?;
                }
                Pass::Numbers(pass) => {
                    let layout = Layout::refresh(&mut known, gate)?;
                    pass(gate, &layout.integers)?;
                }
                Pass::Bytes(pass, patience) => with_patience(gate, patience, pass)?,
            }
        }
        tier = if *gate.value() == before { tier + 1 } else { 0 };
    }
    Ok(())
}
