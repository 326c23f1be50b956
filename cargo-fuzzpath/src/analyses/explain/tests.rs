//! The sampling and its statistics against simulated targets, over many seeds.

use super::curve::Curve;
use super::history::History;
use super::trials::Trials;
use super::{nearest, sampling};
use crate::common::failure::Input;
use crate::common::oracle::Answer;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A target that is told its input, and a random number for being flaky.
type Fails = fn(&[u8], u64) -> bool;

struct Explained {
    curve: Curve,
    nearest: Option<Vec<u8>>,
    runs: u64,
}

fn explain(input: &[u8], seed: u64, most_runs: u64, fails: Fails) -> Explained {
    let input = Input::from(input.to_vec());
    let history = History::new(&input, seed);
    let (mut trials, mut runs) = (Trials::new(&history), 0);
    let mut ask = |input: &[u8]| {
        runs += 1;
        let mut luck = DefaultHasher::new();
        (seed, runs).hash(&mut luck);
        let answer = if fails(input, luck.finish()) { Answer::SameFailure } else { Answer::Passed };
        (runs <= most_runs).then_some(answer)
    };
    sampling::sample(&mut trials, &mut ask);
    let curve = Curve::of(&trials);
    let nearest = nearest::find(&trials, &curve, 0..0, &mut ask).map(|nearest| nearest.input);
    Explained { curve, nearest, runs }
}

fn two_coins(input: &[u8], _: u64) -> bool {
    input[10] & 1 == 1 && input[37] >= 128
}

#[test]
fn two_coins_read_a_quarter_a_half_and_all_with_every_seed() {
    for seed in 0..50 {
        let Explained { curve, nearest, runs } = explain(&[255; 52], seed, u64::MAX, two_coins);
        assert_eq!(curve.decisive, [10, 37], "seed {seed}");
        for (kept, truth) in [(10, 0.25), (11, 0.5), (37, 0.5), (38, 1.0)] {
            assert!((curve.at(kept).unwrap().probability() - truth).abs() < 0.06, "seed {seed}");
        }
        assert_eq!(curve.inevitable().unwrap().kept, 38);
        assert_eq!(nearest.unwrap(), [&[255; 37][..], &[127], &[255; 14]].concat());
        assert!(runs < 10_000, "seed {seed}: {runs} runs");
    }
}

#[test]
fn noise_names_nothing_false() {
    let flaky: Fails = |input, luck| two_coins(input, luck) && luck % 2 == 0;
    let checksum: Fails = |input, _| input.iter().fold(0, |sum, byte| sum ^ byte) % 4 == 0;
    for seed in 0..5 {
        let Explained { curve, nearest, .. } = explain(&[255; 52], seed, u64::MAX, flaky);
        assert_eq!(curve.decisive, [10, 37], "seed {seed}");
        assert!(curve.inevitable().is_none() && !two_coins(&nearest.unwrap(), 0));
        assert_eq!(explain(&[0; 52], seed, u64::MAX, checksum).curve.decisive, [51]);
        assert_eq!(
            explain(&[0; 52], seed, u64::MAX, |_, luck| luck % 2 == 0).curve.decisive.len(),
            0
        );
    }
}

#[test]
fn a_rare_failure_is_explained_one_decision_at_a_time() {
    let mut input = vec![1; 1000];
    input[700..704].copy_from_slice(b"bad!");
    let fails: Fails = |input, _| input[3] & 1 == 1 && &input[700..704] == b"bad!";
    for seed in 0..5 {
        let Explained { curve, runs, .. } = explain(&input, seed, u64::MAX, fails);
        assert_eq!(curve.decisive, [3, 700, 701, 702, 703], "seed {seed}");
        assert!((curve.alone[&3].probability() - 0.5).abs() < 0.15);
        assert!(curve.decisive.iter().all(|&at| curve.at(at).and(curve.at(at + 1)).is_some()));
        assert!(runs < 6000, "seed {seed}: {runs} runs");
    }
}

#[test]
fn coins_on_both_sides_of_what_the_curve_can_show_are_all_named() {
    let fails: Fails = |input, _| (0..7).all(|coin| input[6 * coin] & 1 == 1);
    for seed in 0..20 {
        let decisive = explain(&[1; 40], seed, u64::MAX, fails).curve.decisive;
        assert_eq!(decisive, [0, 6, 12, 18, 24, 30, 36], "seed {seed}");
    }
}

#[test]
fn a_decision_that_works_against_the_failure_is_not_decisive() {
    let fails: Fails = |input, _| input[0] < 128 || input[5] < 64;
    let curve = explain(&[255, 0, 0, 0, 0, 0, 0], 1, u64::MAX, fails).curve;
    assert_eq!((curve.falls, curve.decisive), (vec![0], vec![5]));
}

#[test]
fn sampling_that_is_cut_short_names_nothing_false_and_soon_finds_the_jumps() {
    for most_runs in [0, 1, 10, 100, 500] {
        let decisive = explain(&[255; 52], 1, most_runs, two_coins).curve.decisive;
        assert!(decisive.iter().all(|at| [10, 37].contains(at)));
    }
    assert_eq!(explain(&[255; 52], 1, 2000, two_coins).curve.decisive, [10, 37]);
}
