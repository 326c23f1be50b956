//! Chooses how often to repeat a piece next, from what fewer repeats took.
//!
//! No step is taken that would pass a limit if the cost were linear, unless it has been seen not to be.

use crate::common::scaling::{degree, Resource, Sample};

/// A lower power of the repeats may be that of sorting, or of a full cache.
const SUPERLINEAR: f64 = 1.5;
/// One step with this power is proof enough.
const STEEP: f64 = 4.0;
/// A failure is aimed so far past its limit that it comes every time.
const OVERSHOOT: f64 = 3.0;
/// An amount of so many times its floor leaves no doubt of how it grows.
const AMPLE: u64 = 128;

/// One resource, and what it came to at each step.
pub struct Gauge {
    pub resource: Resource,
    limit: u64,
    /// Less than this is mostly noise.
    floor: u64,
    pub samples: Vec<Sample>,
}

impl Gauge {
    pub fn new(resource: Resource, limit: u64) -> Self {
        Self { resource, limit, floor: 1 << 20, samples: Vec::new() }
    }

    fn last(&self) -> Sample {
        self.samples.last().copied().unwrap_or((1, 0))
    }

    /// The last two samples, if they show a growth that is faster than linear.
    pub fn rise(&self) -> Option<[Sample; 2]> {
        let &[from, to] = self.samples.last_chunk()?;
        (to.1 >= self.floor && degree(from, to) >= SUPERLINEAR).then_some([from, to])
    }

    /// The power by which it grows, if the last two steps agree that this is not linear.
    fn degree(&self) -> Option<f64> {
        let steep = self.rise().map(|[from, to]| degree(from, to)).filter(|&it| it >= STEEP);
        if steep.is_some() && self.last().1 >= AMPLE * self.floor {
            return steep;
        }
        let &[first, second, third] = self.samples.last_chunk()?;
        let least = degree(first, second).min(degree(second, third));
        (first.1 >= self.floor && least >= SUPERLINEAR).then(|| degree(first, third))
    }

    /// What it would come to with so many repeats, as a share of the limit.
    fn foresee(&self, times: u64, degree: f64) -> f64 {
        let (known_times, amount) = self.last();
        amount as f64 * (times as f64 / known_times as f64).powf(degree) / self.limit as f64
    }
}

/// Why to go on while nothing is seen to grow too fast.
#[derive(Clone, Copy)]
pub enum Hope {
    /// The stack deepens, so only the input's limit ends the climb.
    Depth,
    /// Up to so many repeats, or until the amounts are ample.
    Cost { until: u64 },
}

/// Whether a linear cost would stay well within all limits at so many repeats.
pub fn is_safe(gauges: &[Gauge], times: u64) -> bool {
    gauges.iter().all(|gauge| gauge.foresee(times, 1.0) < 0.25)
}

/// The repeats for the next run, of at most `most`, unless there is no point in one.
pub fn next(gauges: &[Gauge], hope: Hope, most: u64) -> Option<u64> {
    let times = gauges.first()?.last().0;
    let twice = Some((2 * times).min(most)).filter(|&it| it > times)?;
    let mut rising = gauges.iter().filter_map(|gauge| Some((gauge, gauge.degree()?)));
    if let Some((gauge, degree)) =
        rising.clone().find(|(gauge, degree)| gauge.foresee(most, *degree) > 1.2)
    {
        let factor = (OVERSHOOT / gauge.foresee(times, 1.0)).powf(1.0 / degree);
        let aim = ((times as f64 * factor) as u64).clamp(twice, most);
        if is_safe(gauges, aim) {
            return Some(aim);
        }
        // The limit that will be passed anyway needs no guard, and a busy machine upsets the clock.
        return gauges
            .iter()
            .filter(|it| it.resource != gauge.resource)
            .all(|it| it.degree().is_some() || it.foresee(twice, 1.0) < 0.5)
            .then_some(twice);
    }
    let is_ample = |gauge: &Gauge| gauge.last().1 >= AMPLE * gauge.floor;
    let has_hope = match hope {
        Hope::Depth => true,
        Hope::Cost { until } => {
            let is_settled =
                rising.next().is_some_and(|(gauge, _)| gauge.last().1 >= AMPLE / 4 * gauge.floor);
            let may_rise = gauges.iter().any(|gauge| gauge.rise().is_some());
            !is_settled && (may_rise || times < until && !gauges.iter().any(is_ample))
        }
    };
    (has_hope && gauges.iter().all(|gauge| gauge.foresee(twice, 1.0) < 0.5)).then_some(twice)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    const LIMIT: f64 = 1e10;

    /// Whether the limit is passed, and the time spent before. Each run takes up to a third longer.
    fn climb(cost: impl Fn(f64) -> f64, hope: Hope, seed: u64) -> (bool, f64) {
        let mut gauges = [Gauge::new(Resource::Nanoseconds, LIMIT as u64)];
        let (mut times, mut spent, mut rng) = (Some(16), 0.0, Rng::new(seed));
        while let Some(now) = times {
            let took = cost(now as f64) * (1.0 + rng.fraction() / 3.0);
            if took > LIMIT {
                return (true, spent);
            }
            spent += took;
            gauges[0].samples.push((now, took as u64));
            times = next(&gauges, hope, 1 << 20);
        }
        (false, spent)
    }

    #[test]
    fn a_linear_cost_never_passes_the_limit_however_steep() {
        for seed in 0..300 {
            let slope = 1.06_f64.powi(seed as i32);
            for hope in [Hope::Depth, Hope::Cost { until: u64::MAX }] {
                assert!(!climb(|n| 1e5 + slope * n, hope, seed).0, "{slope}");
                assert!(!climb(|n| slope * n * n.log2() / 4.0, hope, seed).0, "{slope}");
            }
        }
    }

    #[test]
    fn a_clock_that_others_upset_does_not_end_the_climb_of_the_processors_time() {
        let gauges = [[2, 8, 32], [2, 90, 160]].map(|milliseconds| Gauge {
            samples: [100, 200, 400]
                .into_iter()
                .zip(milliseconds.map(|it| it * 1_000_000))
                .collect(),
            ..Gauge::new(Resource::Nanoseconds, 500_000_000)
        });
        assert_eq!(next(&gauges, Hope::Cost { until: u64::MAX }, 1 << 20), Some(800));
    }

    #[test]
    fn a_faster_growth_passes_it_after_little_work_unless_no_input_is_long_enough() {
        let hope = Hope::Cost { until: 1 << 16 };
        for seed in 0..100 {
            for cost in [|n| 50.0 * n + 0.05 * n * n, |n| n * n * n, f64::exp2] {
                let (has_failed, spent) = climb(cost, hope, seed);
                assert!(has_failed && spent < LIMIT, "{seed}: {spent}");
            }
            assert!(!climb(|n| 0.002 * n * n, hope, seed).0);
        }
    }
}
