//! Shares time among targets, by how large they are and how lately they found something.

use std::time::Duration;

/// Each turn starts a process and loads a corpus, so a shorter one would be mostly that.
const SHORTEST_FIRST: f64 = 0.1;
const SHORTEST: f64 = 0.5;
const LONGEST: f64 = 30.0;

/// How one target has fared. Times are in seconds.
#[derive(Clone, Default)]
struct Record {
    /// With that of the turns that are under way.
    time: f64,
    /// Since its last find.
    dry: f64,
    edges: u64,
    /// What its last turn took before the search began.
    loading: f64,
    turns: usize,
    is_out: bool,
    /// Its share, if some targets are to have more than others.
    weight: Option<f64>,
}

/// What a turn came to.
pub struct Outcome {
    pub elapsed: Duration,
    /// The part of that in which its twin was being built.
    pub building: Duration,
    pub loading: Duration,
    /// At its start and at its end.
    pub edges: [u64; 2],
    pub has_new_failure: bool,
}

/// The state of all targets.
pub struct Schedule {
    records: Vec<Record>,
    first_turn: f64,
    /// Whether targets that find nothing any more get no further turns.
    ends_by_itself: bool,
}

impl Record {
    /// A target that reaches more code needs longer to show that there is no more.
    fn patience(&self) -> f64 {
        (self.edges as f64 / 150.0).clamp(1.0, 15.0)
    }

    fn is_dry(&self) -> bool {
        self.dry >= self.patience().max((self.time - self.dry) / 2.0)
    }

    /// The one with the least goes next.
    fn pressure(&self) -> f64 {
        let (head_start, weight) =
            self.weight.map_or((0.0, 1.0), |weight| (SHORTEST_FIRST, weight));
        (self.time + head_start) * (1.0 + 4.0 * self.dry / self.patience())
            / (self.edges as f64 + 20.0)
            / weight
    }
}

impl Schedule {
    /// For so many targets, which are first taken in order, and about this much of the processors' time.
    pub fn new(targets: usize, time: Duration, ends_by_itself: bool) -> Self {
        let first_turn = (time.as_secs_f64() / 4.0 / targets as f64).clamp(SHORTEST_FIRST, 1.5);
        Self { records: vec![Record::default(); targets], first_turn, ends_by_itself }
    }

    /// Gives a target a share of up to 1, from now on.
    pub fn weigh(&mut self, at: usize, weight: f64) {
        self.records[at].weight = Some(weight);
    }

    /// The target whose turn it is, how many it has had, and how long it gets.
    pub fn next(&mut self) -> Option<(usize, usize, Duration)> {
        let is_done = |record: &Record| record.is_out || self.ends_by_itself && record.is_dry();
        let waiting = self.records.iter_mut().enumerate().filter(|(_, record)| !is_done(record));
        let (at, record) =
            waiting.min_by(|(_, a), (_, b)| a.pressure().total_cmp(&b.pressure()))?;
        let length = match record.turns {
            0 => self.first_turn,
            _ => (record.time / 2.0).max(10.0 * record.loading).clamp(SHORTEST, LONGEST),
        };
        (record.time, record.turns) = (record.time + length, record.turns + 1);
        Some((at, record.turns - 1, Duration::from_secs_f64(length)))
    }

    /// Takes in a turn that was `given` so long. One with no outcome was the target's last.
    pub fn report(&mut self, at: usize, given: Duration, outcome: Option<Outcome>) {
        let record = &mut self.records[at];
        let Some(Outcome { elapsed, building, loading, edges: [before, after], has_new_failure }) =
            outcome
        else {
            record.is_out = true;
            return;
        };
        let elapsed = elapsed.saturating_sub(building);
        let has_found = after > before.max(record.edges) || has_new_failure;
        record.time += elapsed.saturating_sub(given).as_secs_f64();
        record.dry = if has_found { 0.0 } else { record.dry + elapsed.max(given).as_secs_f64() };
        (record.edges, record.loading) = (after.max(record.edges), loading.as_secs_f64());
    }

    /// How long each target's first turn is.
    pub fn first_turn(&self) -> Duration {
        Duration::from_secs_f64(self.first_turn)
    }

    /// How many targets may yet find something.
    pub fn lively(&self) -> usize {
        self.records.iter().filter(|record| !record.is_out && !record.is_dry()).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_goes_to_the_target_that_finds_and_the_hunt_ends_when_none_does() {
        const WAIT: Duration = Duration::from_secs(40);
        let (mut schedule, mut times, mut edges) =
            (Schedule::new(3, Duration::from_secs(60), true), [0.0; 3], [100; 3]);
        while let Some((at, _, given)) = schedule.next() {
            times[at] += given.as_secs_f64();
            let before = edges[at];
            edges[at] += u64::from(at == 1 && times[at] < 20.0);
            let outcome = Outcome {
                // A wait for a build does not count against a target.
                elapsed: given + WAIT,
                building: WAIT,
                loading: Duration::ZERO,
                edges: [before, edges[at]],
                has_new_failure: false,
            };
            schedule.report(at, given, Some(outcome));
        }
        assert!(times[0] < 2.0 && times[2] < 2.0 && (20.0..60.0).contains(&times[1]), "{times:?}");
        assert_eq!(schedule.lively(), 0);
    }
}
