//! A fast seeded generator. All of a search's choices come from it, so a seed repeats a search.

/// A generator of the wyrand kind: a counter, mixed by one wide multiplication.
#[derive(Clone)]
pub struct Rng(u64);

impl Rng {
    pub fn new(seed: u64) -> Self {
        // Neighbouring seeds must not give related streams.
        Self(Self(seed).next())
    }

    #[inline]
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0xa076_1d64_78bd_642f);
        let wide = u128::from(self.0) * u128::from(self.0 ^ 0xe703_7ed1_a0b4_28db);
        (wide >> 64) as u64 ^ wide as u64
    }

    pub fn byte(&mut self) -> u8 {
        self.next() as u8
    }

    /// Uniform in `0..bound`, and 0 if that is empty.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next()) * bound as u128) >> 64) as usize
    }

    /// In `0..bound`, with each number of digits about as likely as any other.
    #[inline]
    pub fn skewed(&mut self, bound: usize) -> usize {
        let bits = self.below((usize::BITS - bound.leading_zeros()) as usize) + 1;
        self.below(bound.min(1 << bits))
    }

    #[inline]
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// Uniform in `[0, 1)`.
    pub fn fraction(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1_u64 << 53) as f64
    }

    #[inline]
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// An index, in proportion to the steps between the running totals given.
    pub fn weighted(&mut self, totals: &[f64]) -> usize {
        let point = self.fraction() * totals.last().unwrap_or(&0.0);
        totals.partition_point(|&total| total <= point).min(totals.len().saturating_sub(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weighted_picks_follow_their_weights() {
        let (mut rng, mut counts) = (Rng::new(1), [0_u32; 3]);
        for _ in 0..40_000 {
            counts[rng.weighted(&[1.0, 1.0, 4.0])] += 1;
        }
        assert!(counts[0].abs_diff(10_000) < 400 && counts[1] == 0, "{counts:?}");
    }
}
