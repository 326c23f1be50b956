//! The passes against targets that run in this process, from seeded random failing inputs.

mod encodings;
mod formats;
mod plain;
mod properties;
mod typed;

use super::{shrink, Oracle};
use crate::base::hash::fingerprint;
use crate::sys::trace::{Against, Numbers, Trace};
use arbitrary::{Arbitrary, Unstructured};
use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt::Debug;

/// How many failing inputs each challenge starts from, unless `SHRINK_STARTS` asks for more.
const STARTS: u64 = 4;

type Describe = Box<dyn Fn(&[u8]) -> Option<String>>;
type Fails = Box<dyn Fn(&[u8]) -> bool>;

thread_local! {
    static COMPARED: RefCell<Vec<(Numbers, Ordering)>> = RefCell::default();
}

/// Compares two numbers as instrumented code does.
#[track_caller]
fn compare(value: impl TryInto<u64>, other: impl TryInto<u64>) -> Ordering {
    let (value, other) = (value.try_into().unwrap_or(0), other.try_into().unwrap_or(0));
    let site = std::panic::Location::caller().line();
    let numbers = Numbers { site, width: 8, value, against: Against::Variable(other) };
    COMPARED.with_borrow_mut(|all| all.push((numbers, value.cmp(&other))));
    value.cmp(&other)
}

fn trace_of(compared: &[(Numbers, Ordering)]) -> Trace {
    let path = Vec::from_iter(compared.iter().map(|(numbers, order)| (numbers.site, *order)));
    let numbers = compared.iter().map(|it| it.0).collect();
    Trace { path: fingerprint(&path), numbers, ..Trace::default() }
}

/// A target that counts what the minimizer asks of it.
struct Model {
    describe: Describe,
    fails: Fails,
    runs: usize,
    decodes: usize,
    run_limit: usize,
    starts: u64,
}

impl Model {
    fn new(describe: Describe, fails: Fails) -> Self {
        Self { describe, fails, runs: 0, decodes: 0, run_limit: usize::MAX, starts: STARTS }
    }

    /// Decodes as `fuzz_target!` does.
    fn typed<T: for<'a> Arbitrary<'a> + Debug + 'static>(fails: fn(T) -> bool) -> Self {
        fn decode<T: for<'a> Arbitrary<'a>>(input: &[u8]) -> Option<T> {
            let is_enough = input.len() >= T::size_hint(0).0;
            is_enough.then(|| T::arbitrary_take_rest(Unstructured::new(input)).ok())?
        }
        Self::new(
            Box::new(|input| decode::<T>(input).map(|value| format!("{value:?}"))),
            Box::new(move |input| decode(input).is_some_and(fails)),
        )
    }

    fn bytes(fails: impl Fn(&[u8]) -> bool + 'static) -> Self {
        Self::new(Box::new(|input| Some(format!("{input:?}"))), Box::new(fails))
    }

    /// A failing input: short and full of small bytes as a fuzzer's are, or long and random.
    fn failing_input(&self, dice: &mut Dice, is_long: bool) -> Vec<u8> {
        for attempt in 0..3_000_000 {
            let length = if is_long { 300 + dice.below(700) } else { dice.below(64) };
            let (sparse, odd) = (dice.below(4) == 0 || attempt > 1000, dice.below(2) as u8);
            let mut input: Vec<u8> = Vec::new();
            for at in 0..length {
                input.push(match dice.below(if sparse && at < 64 { 6 } else { 1 }) {
                    0 => dice.below(256) as u8 | odd,
                    1 => dice.below(8) as u8,
                    2 => [0, 0, 1, 0xff][dice.below(4)],
                    3 => 0x20 + dice.below(0x5f) as u8,
                    _ => input.get(at.wrapping_sub(1 + attempt % 9)).copied().unwrap_or(1),
                });
            }
            if (self.fails)(&input) {
                return input;
            }
        }
        panic!("no failing input was found");
    }

    /// Asserts that every start shrinks to one of `simplest`, as Debug shows it, within `runs`.
    #[track_caller]
    fn reaches(self, simplest: &[&str], runs: usize) {
        self.reaches_from(simplest, runs, |model, dice| {
            let is_long = dice.below(2) == 0;
            model.failing_input(dice, is_long)
        });
    }

    #[track_caller]
    fn reaches_from(
        mut self,
        simplest: &[&str],
        runs: usize,
        start: fn(&Self, &mut Dice) -> Vec<u8>,
    ) {
        let starts =
            std::env::var("SHRINK_STARTS").map_or(self.starts, |text| text.parse().unwrap());
        let mut misses = Vec::new();
        for seed in 0..starts {
            let input = start(&self, &mut Dice(seed));
            assert!((self.fails)(&input), "seed {seed} does not fail");
            (self.runs, self.decodes) = (0, 0);
            let result = shrink(&mut self, &input).input;
            let shown = (self.describe)(&result).unwrap();
            if !simplest.contains(&shown.as_str()) || self.runs > runs {
                misses.push(format!("seed {seed}: {shown} in {} runs", self.runs));
            }
        }
        assert!(misses.is_empty(), "{misses:#?}");
    }
}

impl Oracle for Model {
    fn fails(&mut self, input: &[u8]) -> bool {
        self.runs += 1;
        (self.fails)(input)
    }

    fn describe(&mut self, input: &[u8]) -> Option<String> {
        self.decodes += 1;
        (self.describe)(input)
    }

    fn trace(&mut self, input: &[u8]) -> (Trace, bool) {
        self.runs += 1;
        COMPARED.take();
        let fails = (self.fails)(input);
        (trace_of(&COMPARED.take()), fails)
    }

    fn improved(&mut self, input: &[u8]) {
        assert!((self.fails)(input), "an input that passes was kept");
    }

    fn should_stop(&mut self) -> bool {
        assert!(self.decodes < 5_000_000, "the passes do not end");
        self.runs >= self.run_limit
    }
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 29) >> 8) as usize % limit
    }

    fn noise(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.below(256) as u8).collect()
    }
}
