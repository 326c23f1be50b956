//! Medians, ranges and geometric means.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub low: f64,
    pub median: f64,
    pub high: f64,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let last = values.len().checked_sub(1)?;
        Some(Self {
            low: values[0],
            median: (values[last / 2] + values[last.div_ceil(2)]) / 2.0,
            high: values[last],
        })
    }

    /// The median, then the range if its ends differ as shown.
    pub fn show(self, number: fn(f64) -> String) -> String {
        let [low, median, high] = [self.low, self.median, self.high].map(number);
        if low == high {
            median
        } else {
            format!("{median} ({low}–{high})")
        }
    }
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_odd_number_is_the_middle_value() {
        let spread = Spread::of([9.0, 1.0, 2.0]).unwrap();
        assert_eq!((spread.low, spread.median, spread.high), (1.0, 2.0, 9.0));
    }

    #[test]
    fn the_median_of_an_even_number_lies_between_the_middle_two() {
        assert_eq!(Spread::of([4.0, 1.0, 100.0, 2.0]).unwrap().median, 3.0);
    }

    #[test]
    fn a_ratio_and_its_inverse_cancel_in_the_geometric_mean() {
        assert!((geometric_mean([4.0, 0.25, 8.0]).unwrap() - 2.0).abs() < 1e-12);
    }

    #[test]
    fn no_values_have_no_summary() {
        assert_eq!(Spread::of([]), None);
        assert_eq!(geometric_mean([]), None);
    }
}
