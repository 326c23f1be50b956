//! The times at which a race counts edges.

/// In tenths of a second. Before this, an engine is mostly still starting.
const EARLIEST: u64 = 3;

/// 0.3, 1, 3, 10 s and so on: enough to draw a curve.
pub fn coarse(duration: f64) -> Vec<f64> {
    ladder(&[10, 30], duration)
}

/// Six to each power of ten: enough to say when a number of edges was reached.
pub fn fine(duration: f64) -> Vec<f64> {
    ladder(&[10, 15, 20, 30, 50, 70], duration)
}

/// Each of `steps` times every power of ten, with the duration and a tenth of it.
fn ladder(steps: &[u64], duration: f64) -> Vec<f64> {
    let tenths =
        (0..8).flat_map(|power| steps.iter().map(move |step| step * 10u64.pow(power) / 10));
    let rungs = tenths.filter(|&tenths| tenths >= EARLIEST).map(|tenths| tenths as f64 / 10.0);
    let mut stops: Vec<f64> = rungs.filter(|&seconds| seconds < duration).collect();
    stops.extend([duration / 10.0, duration]);
    stops.sort_by(f64::total_cmp);
    stops.dedup_by(|a, b| (*a - *b).abs() < 1e-6);
    stops
}

#[test]
fn stops_are_round_and_include_the_end_and_a_tenth_of_it() {
    assert_eq!(coarse(30.0), [0.3, 1.0, 3.0, 10.0, 30.0]);
    assert_eq!(coarse(60.0), [0.3, 1.0, 3.0, 6.0, 10.0, 30.0, 60.0]);
    assert_eq!(fine(4.0), [0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 4.0]);
}
