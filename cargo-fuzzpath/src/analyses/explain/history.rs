//! An input as a sequence of decisions in time, and its variants with some of them drawn anew.

use crate::base::steps::format::{self, Layout, StepSpan, Tag};
use crate::common::failure::Input;
use std::ops::Range;

/// A failing input, and the random futures that a seed gives it.
pub struct History {
    /// A timeline is pinned, so that it holds just the steps that ran.
    pub input: Vec<u8>,
    decisions: Decisions,
    seed: u64,
}

enum Decisions {
    /// With the bits that a random byte may have.
    Bytes(u8),
    /// Each with its text.
    Steps(Vec<(StepSpan, String)>),
}

impl History {
    /// The decisions of a decoded input.
    pub fn new(input: &Input, seed: u64) -> Self {
        if let Some(timeline) = input.timeline() {
            let mut layout = Layout::default();
            layout.read(&timeline.pinned);
            let steps = layout.steps.into_iter().zip(timeline.steps.iter().cloned()).collect();
            return Self {
                input: timeline.pinned.clone(),
                decisions: Decisions::Steps(steps),
                seed,
            };
        }
        // A string ends at its first byte that is not UTF-8, which would make every byte matter.
        let is_text = input.debug().is_some_and(|value| value.starts_with('"'));
        let decisions = Decisions::Bytes(if is_text { 0x7f } else { 0xff });
        Self { input: input.bytes.clone(), decisions, seed }
    }

    /// The number of decisions.
    pub fn len(&self) -> usize {
        match &self.decisions {
            Decisions::Bytes(_) => self.input.len(),
            Decisions::Steps(steps) => steps.len(),
        }
    }

    /// Whether the decisions are steps.
    pub fn is_timeline(&self) -> bool {
        matches!(self.decisions, Decisions::Steps(_))
    }

    /// What one decision is called.
    pub fn noun(&self) -> &'static str {
        if self.is_timeline() {
            "step"
        } else {
            "byte"
        }
    }

    /// The number by which people know a decision: a printed program counts from 1.
    pub fn number(&self, at: usize) -> usize {
        at + usize::from(self.is_timeline())
    }

    /// What was decided.
    pub fn describe(&self, at: usize) -> String {
        match &self.decisions {
            Decisions::Bytes(_) => describe_byte(self.input[at]),
            Decisions::Steps(steps) => steps[at].1.clone(),
        }
    }

    /// The input with the decisions in `redrawn` taken from one future. A future has one value for
    /// each decision, so two variants of it differ only where their ranges do.
    pub fn variant(&self, redrawn: Range<usize>, future: usize) -> Vec<u8> {
        let mask = match &self.decisions {
            Decisions::Bytes(mask) => *mask,
            Decisions::Steps(steps) => {
                return self.with_steps(steps, redrawn, future, format::OPEN)
            }
        };
        let (mut input, mut word) = (self.input.clone(), [0; 8]);
        for at in redrawn.clone() {
            if at % 8 == 0 || at == redrawn.start {
                word = self.random(future, at / 8).to_le_bytes();
            }
            input[at] = word[at % 8] & mask;
        }
        input
    }

    /// Inputs with a slight change to one decision: one bit, or a step's arguments.
    pub fn nudges(&self, at: usize) -> Vec<Vec<u8>> {
        const DRAWS: usize = 16;
        let flipped = |bit| {
            let mut input = self.input.clone();
            input[at] ^= 1_u8 << bit;
            input
        };
        match &self.decisions {
            Decisions::Bytes(mask) => (0..mask.count_ones()).map(flipped).collect(),
            Decisions::Steps(steps) if steps[at].0.kind & format::LONE != 0 => Vec::new(),
            Decisions::Steps(steps) => (0..DRAWS)
                .map(|future| self.with_steps(steps, at..at + 1, future, steps[at].0.kind))
                .collect(),
        }
    }

    /// The target draws what these steps leave open when it runs them, by its own weights.
    fn with_steps(
        &self,
        steps: &[(StepSpan, String)],
        redrawn: Range<usize>,
        future: usize,
        kind: u32,
    ) -> Vec<u8> {
        let mut input = format::HEADER.to_vec();
        for (at, (step, _)) in steps.iter().enumerate() {
            if !redrawn.contains(&at) {
                input.extend(&self.input[step.bytes.clone()]);
                continue;
            }
            let seed = self.random(future, at);
            // Later steps find a pool's value by the label of the step that made it. A lone draw's
            // label is a count, and may be another's too.
            let label = if step.kind & format::LONE == 0 { step.label } else { mix(seed) as u32 };
            format::begin_step(&mut input, kind, label);
            format::write_argument(&mut input, Tag::Seed, 0, &seed.to_le_bytes());
            format::end_step(&mut input);
        }
        input
    }

    fn random(&self, future: usize, index: usize) -> u64 {
        mix(mix(mix(self.seed) ^ future as u64) ^ index as u64)
    }
}

/// A byte in hexadecimal, and as a character if it is one.
pub fn describe_byte(byte: u8) -> String {
    match byte {
        b' '..=b'~' => format!("{byte:#04x} '{}'", char::from(byte)),
        _ => format!("{byte:#04x}"),
    }
}

/// One step of SplitMix64.
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
