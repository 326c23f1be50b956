//! Keeps account of the comparisons that no input has satisfied yet.

use crate::base::rng::Rng;
use crate::input::edit::{Edit, Short};
use crate::sys::trace::{Against, Numbers, Trace};

/// A comparison that came out unequal, and what would make it equal.
#[derive(Clone, Copy)]
pub struct Goal {
    /// Its index among the trace's comparisons of numbers.
    pub index: usize,
    pub is_constant: bool,
    pub have: u64,
    pub want: u64,
    pub width: u8,
    /// How often it was attempted before.
    pub attempts: u8,
}

/// Remembers which comparisons have been satisfied or tried in vain, so that effort goes to the
/// others.
pub struct Goals {
    attempts: Vec<u8>,
    attempts_at_site: Vec<u16>,
}

/// After n attempts in vain, the chance of another is about this over n squared.
const PATIENCE: usize = 16;
const PATIENCE_AT_SITE: usize = 256;
const MET: u8 = u8::MAX;

impl Default for Goals {
    fn default() -> Self {
        Self { attempts: vec![0; 1 << 18], attempts_at_site: vec![0; 1 << 14] }
    }
}

fn slot<T>(table: &mut [T], site: u32, value: u64) -> &mut T {
    let hash = (value.wrapping_mul(0xd6e8_feb8_6659_fd93) ^ u64::from(site))
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    &mut table[(hash >> 40) as usize % table.len()]
}

impl Goals {
    /// Counts an attempt at a goal, and returns the earlier ones, unless it is not worth another.
    fn attempt(&mut self, site: u32, want: u64, rng: &mut Rng) -> Option<u8> {
        let attempts = slot(&mut self.attempts, site, want);
        if *attempts == MET || rng.below(usize::from(*attempts).pow(2) + 1) > PATIENCE {
            return None;
        }
        Some(std::mem::replace(attempts, (*attempts + 1).min(MET - 1)))
    }

    /// A site that compares two variables has no end of goals, so it has a budget of its own.
    fn attempt_site(&mut self, site: u32, rng: &mut Rng) -> bool {
        let attempts = slot(&mut self.attempts_at_site, site, 0);
        let is_worth_it = rng.below(usize::from(*attempts).pow(2) + 1) <= PATIENCE_AT_SITE;
        *attempts = attempts.saturating_add(is_worth_it.into());
        is_worth_it
    }

    /// Counts an attempt at a comparison that may be of two variables, unless it is not worth another.
    pub fn attempt_wide(&mut self, site: u32, want: u64, rng: &mut Rng) -> bool {
        self.attempt(site, want, rng).is_some() && self.attempt_site(site, rng)
    }

    /// Counts an attempt that takes many runs, unless it is not worth another.
    pub fn attempt_rarely(&mut self, site: u32, key: u64, rng: &mut Rng) -> bool {
        let attempts = slot(&mut self.attempts, !site, key);
        let is_worth_it = rng.one_in(1 << (3 * u32::from(*attempts)).min(30));
        *attempts = attempts.saturating_add(is_worth_it.into());
        is_worth_it
    }

    /// Lists the goals among a trace's numbers that deserve an attempt, the latest first.
    pub fn choose(&mut self, trace: &Trace, rng: &mut Rng, goals: &mut Vec<Goal>) {
        goals.clear();
        for numbers in &trace.numbers {
            if !matches!(numbers.against, Against::Variable(other) | Against::Constant(other) if other != numbers.value)
            {
                *slot(&mut self.attempts, numbers.site, numbers.value) = MET;
            }
        }
        for (index, &Numbers { site, width, value, against }) in
            trace.numbers.iter().enumerate().rev()
        {
            let is_constant = !matches!(against, Against::Variable(_));
            let mut consider = |goals_so_far: &mut Self, rng: &mut Rng, have: u64, want: u64| {
                if let Some(attempts) = goals_so_far.attempt(site, want, rng) {
                    goals.push(Goal { index, is_constant, have, want, width, attempts });
                }
            };
            match against {
                Against::Constant(want) => consider(self, rng, value, want),
                Against::Cases(cases) => {
                    cases.iter().for_each(|&want| consider(self, rng, value, want))
                }
                Against::Variable(other) if other != value && self.attempt_site(site, rng) => {
                    consider(self, rng, value, other);
                    consider(self, rng, other, value);
                }
                Against::Variable(_) => {}
            }
        }
    }

    /// Lists edits for the comparisons of text that deserve an attempt.
    pub fn text_edits(
        &mut self,
        trace: &Trace,
        input: &[u8],
        rng: &mut Rng,
        edits: &mut Vec<Edit>,
    ) {
        for texts in trace.texts.iter().rev() {
            let [left, right] = texts.sides();
            for (have, want) in [(left, right), (right, left)] {
                let hash =
                    want.iter().fold(0, |hash: u64, &byte| hash.rotate_left(7) ^ u64::from(byte));
                if have != want
                    && occurrences_in_any_case(input, have).next().is_some()
                    && self.attempt(texts.site, hash, rng).is_some()
                {
                    let places = occurrences_in_any_case(input, have).take(4);
                    edits.extend(places.map(|at| Edit::Replace {
                        at,
                        len: have.len(),
                        with: Short::new(want),
                    }));
                }
            }
        }
    }
}

/// Targets often fold case before they compare.
fn occurrences_in_any_case<'a>(
    input: &'a [u8],
    word: &'a [u8],
) -> impl Iterator<Item = usize> + 'a {
    input
        .windows(word.len())
        .enumerate()
        .filter(|(_, window)| window.eq_ignore_ascii_case(word))
        .map(|(at, _)| at)
}
