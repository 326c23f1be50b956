//! How much to believe in an input that is the k-th in a line of descent.
//!
//! That belief joins k statements by "and", each held to the same degree. A t-norm says what "and"
//! means.

/// A meaning of "and" for degrees of belief.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TNorm {
    Min,
    Product,
    Lukasiewicz,
}

impl TNorm {
    /// The weight of an input with this many ancestors, relative to one with none.
    pub fn weight(self, confidence: f64, ancestors: u32) -> f64 {
        let k = f64::from(ancestors) + 1.0;
        match self {
            TNorm::Min => 1.0,
            TNorm::Product => confidence.powf(k - 1.0),
            TNorm::Lukasiewicz => (k * confidence - (k - 1.0)).max(0.0) / confidence,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_the_joined_degree_over_the_first() {
        let line =
            |t_norm: TNorm| [0, 1, 2, 4].map(|ancestors| t_norm.weight(0.75, ancestors) * 0.75);
        assert_eq!(line(TNorm::Min), [0.75; 4]);
        assert_eq!(line(TNorm::Product), [0.75, 0.5625, 0.421875, 0.2373046875]);
        assert_eq!(line(TNorm::Lukasiewicz), [0.75, 0.5, 0.25, 0.0]);
    }
}
