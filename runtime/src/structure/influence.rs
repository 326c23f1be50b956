//! Finds which bytes of an input feed each comparison, by changing each in turn.

use super::Tracer;
use crate::executor::Halt;
use crate::input::bytes::goals::Goal;
use crate::sys::trace::{Against, Numbers, Trace};

/// The longest input worth a traced run for each byte.
pub const MAX_LEN: usize = 1024;

/// A byte that feeds a comparison, and how far the gap between its sides moves when the byte goes up by one.
#[derive(Clone, Copy)]
pub struct Feeder {
    pub at: usize,
    pub slope: i64,
}

/// What each byte of one input does.
pub struct Influence {
    /// For each comparison of numbers in its trace, by place.
    pub feeders: Vec<Vec<Feeder>>,
    /// For each byte, how many comparisons it feeds.
    pub reach: Vec<usize>,
    is_low_byte: Vec<bool>,
}

impl Influence {
    /// That of the bytes at some ascending `places`. `trace` is that of `input`.
    pub fn of(
        tracer: &mut dyn Tracer,
        input: &[u8],
        trace: &Trace,
        places: &mut dyn Iterator<Item = usize>,
    ) -> Result<Self, Halt> {
        let mut feeders = vec![Vec::new(); trace.numbers.len()];
        let (mut reach, mut is_low_byte) = (vec![0; input.len()], vec![false; input.len()]);
        let mut changed = input.to_vec();
        for at in places {
            if tracer.is_spent() {
                break;
            }
            changed[at] ^= 1;
            tracer.trace(&changed)?;
            changed[at] ^= 1;
            let mut shift = 0;
            for (index, before) in trace.numbers.iter().enumerate() {
                let near = index.saturating_add_signed(shift);
                let Some((place, after)) = counterpart(tracer.last(), near, before.site) else {
                    continue;
                };
                shift = place as isize - index as isize;
                let moved = signed(gap(after, 0).wrapping_sub(gap(before, 0)) as u64, before.width);
                if moved != 0 {
                    let slope = if input[at] & 1 == 0 { moved } else { moved.wrapping_neg() };
                    feeders[index].push(Feeder { at, slope });
                    reach[at] += 1;
                    is_low_byte[at] |= slope.unsigned_abs() == 1;
                }
            }
        }
        Ok(Self { feeders, reach, is_low_byte })
    }

    /// Whether a byte is the lowest of a number that is compared.
    pub fn is_low_byte(&self, at: usize) -> bool {
        self.is_low_byte[at]
    }

    /// Whether a byte is compared, and never as the lowest of a number.
    pub fn is_high_byte(&self, at: usize) -> bool {
        self.reach[at] > 0 && !self.is_low_byte[at]
    }
}

/// The same comparison in another run, and its place. Repeats are not logged, so it may have moved a little.
pub fn counterpart(trace: &Trace, index: usize, site: u32) -> Option<(usize, &Numbers)> {
    let mut nearby =
        [0, 1, -1, 2, -2].into_iter().filter_map(|shift| index.checked_add_signed(shift));
    nearby.find_map(|at| Some((at, trace.numbers.get(at).filter(|it| it.site == site)?)))
}

fn signed(value: u64, width: u8) -> i64 {
    let unused = 64 - 8 * u32::from(width);
    (value << unused) as i64 >> unused
}

/// How far a comparison is from equality: with its other side if that varies, and else with `want`.
fn gap(numbers: &Numbers, want: u64) -> i64 {
    let other = if let Against::Variable(other) = numbers.against { other } else { want };
    signed(numbers.value.wrapping_sub(other), numbers.width)
}

/// How far a goal is from being met in a run, if that came to it.
pub fn distance(trace: &Trace, site: u32, goal: &Goal) -> Option<i64> {
    let last = || trace.numbers.iter().rfind(|it| it.site == site);
    counterpart(trace, goal.index, site).map(|it| it.1).or_else(last).map(|it| gap(it, goal.want))
}
