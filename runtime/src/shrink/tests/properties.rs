//! What must hold whatever the target does.

use super::{Dice, Model};
use crate::base::hash::fingerprint;
use crate::shrink::order::Complexity;
use crate::shrink::search::{descend, stretch};
use crate::shrink::shrink;
use crate::shrink::value::{Token, Value};
use std::collections::BTreeMap;

fn complexity(text: &str) -> Complexity {
    Complexity::of(&Value::parse(text))
}

#[test]
fn values_are_ordered_by_size_then_numbers_then_text() {
    let ascending = [
        "[]",
        "[0]",
        "[1]",
        "[-1]",
        "[2]",
        "[900]",
        "[1024]",
        "[0.5]",
        "[0.25]",
        "[inf]",
        "[NaN]",
        r#"[0, ""]"#,
        r#"[0, "0"]"#,
        r#"[0, "a"]"#,
        r#"[0, "\0"]"#,
        r#"[0, "00"]"#,
        r#"[1, ""]"#,
        "[Some(0), None]",
    ];
    for pair in ascending.windows(2) {
        assert!(complexity(pair[0]) < complexity(pair[1]), "{pair:?}");
    }
}

#[test]
fn pretty_and_compact_debug_text_are_one_value() {
    let value = (Some(-1.5e-9), BTreeMap::from([("a\"]", ['\''])]), 0..3);
    assert_eq!(Value::parse(&format!("{value:#?}")), Value::parse(&format!("{value:?}")));
}

#[test]
fn any_text_parses_into_balanced_groups() {
    let pieces: Vec<_> = r#"[ ] { } ( ) , : " ' \ \u{ 0x - 1 . e é A inf"#.split(' ').collect();
    for seed in 0..3000 {
        let mut dice = Dice(seed);
        let text: String = (0..20).map(|_| pieces[dice.below(pieces.len())]).collect();
        let mut depth = 0;
        for token in Value::parse(&text).tokens {
            depth += i32::from(matches!(token, Token::Open(..))) - i32::from(token == Token::Close);
            assert!(depth >= 0, "{text}");
        }
        assert_eq!(depth, 0, "{text}");
    }
}

#[test]
fn searches_find_any_threshold() {
    for start in 0..70 {
        for bound in 0..=start {
            assert_eq!(descend(start, &mut |n| Ok(n >= bound)), Ok(bound));
            let bound = bound as usize;
            assert_eq!(stretch(start as usize, &mut |n| Ok(n <= bound)), Ok(bound));
        }
    }
}

type Mixture = (Vec<(String, Option<i16>)>, BTreeMap<u8, char>, f32, Box<[u8]>, String);

#[test]
fn an_erratic_target_ends_with_a_failing_input_that_is_no_less_simple() {
    for seed in 0..6 {
        let mut model = Model::typed(|value: Mixture| fingerprint(&format!("{value:?}")) % 40 == 0);
        let input = model.failing_input(&mut Dice(seed), seed % 2 == 0);
        let result = shrink(&mut model, &input);
        let measure = |input| complexity(&(model.describe)(input).unwrap());
        assert!(result.finished && (model.fails)(&result.input));
        assert!(measure(&result.input) <= measure(&input));
    }
}

#[test]
fn an_erratic_byte_target_never_grows_and_repeats_its_result() {
    for seed in 0..6 {
        let mut model = Model::bytes(|data| data.len() > 5 && fingerprint(data) % 30 == 0);
        let input = model.failing_input(&mut Dice(seed), seed % 2 == 0);
        let result = shrink(&mut model, &input).input;
        assert!((model.fails)(&result) && result.len() <= input.len());
        assert_eq!(shrink(&mut model, &input).input, result);
    }
}

#[test]
fn stopping_keeps_the_best_so_far() {
    let mut model = Model::bytes(|data| data.iter().filter(|&&byte| byte > 250).count() > 5);
    let input = Dice(3).noise(4000);
    model.run_limit = 40;
    let result = shrink(&mut model, &input);
    assert!(!result.finished && model.runs == 40);
    assert!((model.fails)(&result.input) && result.input.len() < input.len());
}

#[test]
fn a_recorded_comparison_saves_runs() {
    const BOUND: u64 = 0x1234_5678_9abc;
    let runs = |fails| {
        let mut model = Model::typed::<u64>(fails);
        assert_eq!(shrink(&mut model, &[0xf7; 8]).input, BOUND.to_le_bytes());
        model.runs
    };
    let (blind, informed) = (runs(|n| n >= BOUND), runs(|n| super::compare(n, BOUND).is_ge()));
    assert!(informed + 20 < blind, "{informed} against {blind}");
}

#[test]
fn any_debug_text_that_was_written_by_hand_is_survived() {
    let words =
        ["", "1", "-7", "[", "]", "(2, ", ")", "{", "}", "A", "[1, 2]", "\"ab\"", "'c'", "0.5"];
    for seed in 0..200 {
        let describe = move |input: &[u8]| {
            let word = |(at, byte): (usize, &u8)| {
                words[(usize::from(*byte) * (1 + seed % 5) + at * (seed % 3)) % words.len()]
            };
            Some(
                input.iter().take(1 + seed % 7).enumerate().map(word).collect::<Vec<_>>().join(" "),
            )
        };
        let fails = move |input: &[u8]| {
            !input.is_empty() && !fingerprint(&describe(input)).is_multiple_of(3)
        };
        let mut model = Model::new(Box::new(describe), Box::new(fails));
        let input = model.failing_input(&mut Dice(seed as u64), false);
        assert!(fails(&shrink(&mut model, &input).input), "seed {seed}");
    }
}
