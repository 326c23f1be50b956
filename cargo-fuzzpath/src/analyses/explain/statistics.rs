//! Rates, their intervals, and the test of whether two differ.

/// How often the failure came back.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rate {
    pub failures: usize,
    pub samples: usize,
}

impl Rate {
    /// The share of the samples that failed.
    pub fn probability(self) -> f64 {
        self.failures as f64 / self.samples.max(1) as f64
    }

    /// Whether every sample failed.
    pub fn is_certain(self) -> bool {
        self.samples > 0 && self.failures == self.samples
    }

    /// Whether all samples agree.
    pub fn is_steady(self) -> bool {
        self.failures == 0 || self.is_certain()
    }

    /// Wilson's 95% interval, which also holds near 0 and 1.
    pub fn interval(self) -> (f64, f64) {
        const Z: f64 = 1.96;
        let (p, n) = (self.probability(), self.samples.max(1) as f64);
        let centre = (p + Z * Z / (2.0 * n)) / (1.0 + Z * Z / n);
        let reach = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt() / (1.0 + Z * Z / n);
        ((centre - reach).clamp(0.0, p), (centre + reach).clamp(p, 1.0))
    }
}

/// Two experiments on the same futures. Only the futures on which they disagree tell them apart,
/// and a step that the failure ignores causes no disagreement at all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contrast {
    /// Futures that failed in the second experiment only.
    rises: usize,
    /// Futures that failed in the first only.
    falls: usize,
    pub samples: usize,
}

impl Contrast {
    /// From whether each future failed in the first experiment, and in the second.
    pub fn of(pairs: impl Iterator<Item = (bool, bool)>) -> Self {
        pairs.fold(Self::default(), |sum, (first, second)| Self {
            rises: sum.rises + usize::from(second && !first),
            falls: sum.falls + usize::from(first && !second),
            samples: sum.samples + 1,
        })
    }

    /// The second rate less the first.
    pub fn difference(self) -> f64 {
        (self.rises as f64 - self.falls as f64) / self.samples.max(1) as f64
    }

    /// How large the difference could be: three standard errors past its estimate.
    pub fn bound(self) -> f64 {
        let error = ((self.rises + self.falls + 1) as f64).sqrt() / self.samples.max(1) as f64;
        self.difference().abs() + 3.0 * error
    }

    /// Whether the disagreements are `odds` times likelier under some bias than under a fair coin.
    ///
    /// If the rates are equal, that ratio is a martingale. So it reaches `odds` with a chance of at
    /// most one in `odds`, however often we look and whenever we stop (Ville's inequality).
    pub fn has_odds(self, odds: f64) -> bool {
        let ln_factorial = |n: usize| (2..=n).map(|k| (k as f64).ln()).sum::<f64>();
        let all = self.rises + self.falls;
        let biased = ln_factorial(self.rises) + ln_factorial(self.falls) - ln_factorial(all + 1);
        biased + all as f64 * std::f64::consts::LN_2 >= odds.ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_the_closed_forms() {
        let interval = |failures, samples| {
            let (low, high) = Rate { failures, samples }.interval();
            [low, high].map(|end| (end * 1000.0).round() as u32)
        };
        assert_eq!(interval(50, 100), [404, 596]);
        assert_eq!((interval(0, 100), interval(100, 100)), ([0, 37], [963, 1000]));
    }

    #[test]
    fn only_lopsided_disagreement_is_evidence() {
        let contrast = |rises, falls| Contrast { rises, falls, samples: 1000 };
        // Six of six give odds of 2^6 / 7.
        assert!(contrast(6, 0).has_odds(9.1) && !contrast(6, 0).has_odds(9.2));
        assert!(!contrast(260, 240).has_odds(1.0) && contrast(100, 300).has_odds(1e9));
    }
}
