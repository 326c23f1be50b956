//! Typed challenges. Each asserts the exact simplest value and a budget of runs.

use super::{Dice, Model};
use arbitrary::{Arbitrary, Result, Unstructured};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> usize {
    items.into_iter().collect::<BTreeSet<_>>().len()
}

#[test]
fn a_list_that_is_no_palindrome() {
    Model::typed(|list: Vec<i32>| !list.iter().eq(list.iter().rev())).reaches(&["[0, 1]"], 100);
}

#[test]
fn distinct_numbers_alternate_in_sign() {
    Model::typed(|list: Vec<i64>| distinct(list) >= 3).reaches(&["[0, 1, -1]"], 200);
}

#[derive(Debug)]
struct Counted(Vec<i32>);

impl Arbitrary<'_> for Counted {
    fn arbitrary(u: &mut Unstructured) -> Result<Self> {
        let length = u.int_in_range(1..=100_u8)?;
        let items = (0..length).map(|_| u.int_in_range(-300..=1000));
        items.collect::<Result<_>>().map(Self)
    }
}

#[test]
fn a_count_is_mended_when_elements_go() {
    Model::typed(|list: Counted| list.0.iter().any(|&n| n >= 900))
        .reaches(&["Counted([900])"], 300);
}

#[test]
fn numbers_in_a_range_go_to_zero_and_not_to_its_start() {
    Model::typed(|list: Counted| list.0.len() > 2 && list.0.iter().any(|&n| n < -7))
        .reaches(&["Counted([0, 0, -8])"], 200);
}

#[test]
fn lists_are_joined() {
    Model::typed(|lists: Vec<Vec<u16>>| lists.concat().len() > 10)
        .reaches(&["[[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]]"], 200);
}

#[test]
fn joined_lists_are_sorted() {
    Model::typed(|lists: Vec<Vec<i32>>| distinct(lists.concat()) >= 5)
        .reaches(&["[[0, 1, -1, 2, -2]]"], 500);
}

#[test]
fn an_amount_moves_until_a_sum_wraps() {
    Model::typed(|lists: [Vec<i16>; 5]| {
        let sum = |list: &[i16]| list.iter().fold(0_i16, |sum, &n| sum.wrapping_add(n));
        lists.iter().all(|list| sum(list) < 256) && sum(&lists.concat()) >= 5 * 256
    })
    .reaches(&["[[], [], [], [-1], [-32768]]"], 500);
}

#[test]
fn a_sum_gathers_in_the_fewest_elements() {
    Model::typed(|list: Vec<u8>| list.iter().map(|&n| u32::from(n)).sum::<u32>() >= 600)
        .reaches(&["[90, 255, 255]"], 1000);
}

#[test]
fn an_index_follows_a_deletion() {
    Model::typed(|(list, at): (Vec<i16>, u8)| {
        let chosen = list.get(usize::from(at));
        list.iter().filter(|&n| Some(n) == chosen).count() > 1
    })
    .reaches(&["([0, 0], 0)"], 300);
}

#[test]
fn elements_that_point_at_each_other_are_renumbered() {
    Model::typed(|list: Vec<u8>| {
        let to = |from: usize| usize::from(list[from]);
        (0..list.len()).all(|at| to(at) < list.len())
            && (0..list.len()).any(|at| to(at) != at && to(to(at)) == at)
    })
    .reaches_from(&["[1, 0]"], 200, |model, dice| loop {
        let length = 2 + dice.below(60);
        let input: Vec<u8> = (0..length).flat_map(|_| [1, dice.below(length) as u8]).collect();
        if (model.fails)(&input) {
            return input;
        }
    });
}

fn near_pair(dice: &mut Dice, gap: u64) -> Vec<u8> {
    let first = 100 + dice.below(1 << 50) as u64;
    let second = [first + gap, first - gap][dice.below(2)];
    [first.to_le_bytes(), second.to_le_bytes()].concat()
}

#[test]
fn a_pair_keeps_its_difference() {
    Model::typed(|(a, b): (u64, u64)| a >= 10 && a.abs_diff(b) == 1).reaches_from(
        &["(10, 9)"],
        200,
        |_, dice| near_pair(dice, 1),
    );
    Model::typed(|(a, b): (i64, i64)| a >= 1000 && a.abs_diff(b) == 77).reaches_from(
        &["(1000, 923)"],
        500,
        |_, dice| near_pair(dice, 77),
    );
    Model::typed(|(a, b): (i64, i64)| a >= 10 && a == b).reaches_from(
        &["(10, 10)"],
        100,
        |_, dice| near_pair(dice, 0),
    );
}

#[test]
fn a_product_moves_to_the_last_factor() {
    Model::typed(|(a, b): (u16, u16)| u32::from(a) * u32::from(b) >= 100_000)
        .reaches(&["(2, 50000)"], 800);
}

#[test]
fn integers_of_every_width_reach_their_bounds() {
    Model::typed(|(a, b, c, d): (i8, u128, i64, u16)| {
        a < -5 && b > 1 << 70 && c < -70_000 && d >= 900
    })
    .reaches(&["(-6, 1180591620717411303425, -70001, 900)"], 800);
}

#[test]
fn remainders_and_flags_are_kept() {
    Model::typed(|(a, b): (u32, u32)| a > 1000 && a % 7 == 3 && b & 0x4100 == 0x4100)
        .reaches(&["(1004, 16640)"], 500);
}

#[test]
fn an_ascending_run_starts_at_zero() {
    Model::typed(|list: Vec<u32>| list.windows(4).any(|run| run.windows(2).all(|n| n[0] > n[1])))
        .reaches(&["[3, 2, 1, 0]"], 800);
}

#[derive(Arbitrary, Debug)]
enum Expr {
    Int(i32),
    Add(Box<Expr>, Box<Expr>),
    Div(Box<Expr>, Box<Expr>),
}

impl Expr {
    /// `Err(true)` for a division by a literal zero, and `Err(false)` by a computed one.
    fn eval(&self) -> Result<i32, bool> {
        let (left, right) = match self {
            Self::Int(n) => return Ok(*n),
            Self::Div(_, right) if matches!(**right, Self::Int(0)) => return Err(true),
            Self::Add(left, right) | Self::Div(left, right) => (left.eval(), right.eval()),
        };
        match (self, left, right) {
            (_, Err(true), _) | (_, _, Err(true)) => Err(true),
            (Self::Add(..), ..) => Ok(left?.wrapping_add(right?)),
            (_, _, Ok(0)) => Err(false),
            _ => Ok(left?.wrapping_div(right?)),
        }
    }
}

#[test]
fn a_tree_is_replaced_by_its_subtrees() {
    Model::typed(|expr: Expr| expr.eval() == Err(false))
        .reaches(&["Div(Int(0), Add(Int(0), Int(0)))"], 200);
}

#[derive(Arbitrary, Debug)]
struct Rose(u8, Vec<Rose>);

impl Rose {
    fn any(&self, test: fn(&Self) -> bool) -> bool {
        test(self) || self.1.iter().any(|child| child.any(test))
    }
}

#[test]
fn a_node_is_lifted_out_of_nested_lists() {
    Model::typed(|tree: Rose| tree.any(|node| node.0 > 200 && node.1.len() == 2))
        .reaches(&["Rose(201, [Rose(0, []), Rose(0, [])])"], 500);
}

#[derive(Arbitrary, Debug)]
enum Op {
    Clear,
    Push(u16),
    Pop,
    Fill { value: u64, times: u8 },
}

#[test]
fn steps_change_variant_and_cancel_in_pairs() {
    Model::typed(|ops: Vec<Op>| {
        let mut stack = Vec::new();
        ops.into_iter().any(|op| {
            match op {
                Op::Clear => stack.clear(),
                Op::Push(value) => stack.push(u64::from(value)),
                Op::Fill { value, times } => stack.extend((times > 0).then_some(value)),
                Op::Pop => return stack.pop().is_some_and(|top| top > 9) && !stack.is_empty(),
            }
            false
        })
    })
    .reaches(&["[Push(0), Push(10), Pop]"], 300);
}

#[test]
fn options_and_booleans_are_cleared() {
    Model::typed(|(a, list, b): (Option<u32>, Vec<Option<i8>>, bool)| {
        std::hint::black_box(a);
        b && list.contains(&None) && list.iter().flatten().any(|&n| n < -3)
    })
    .reaches(&["(None, [None, Some(-4)], true)"], 200);
}

#[test]
fn strings_shrink_with_their_lengths() {
    Model::typed(|(_, tags, age): (String, Vec<String>, u32)| {
        age >= 18 && tags.iter().any(|tag| tag.chars().count() >= 3)
    })
    .reaches(&[r#"("", ["000"], 18)"#], 200);
}

#[test]
fn a_last_string_takes_the_rest() {
    Model::typed(|(key, n, rest): (String, u8, String)| {
        key.contains('=') && n > 3 && rest.len() > 1
    })
    .reaches(&[r#"("=", 4, "00")"#], 500);
}

#[test]
fn equal_strings_shrink_together() {
    Model::typed(|(a, b, _): (String, String, u8)| a.len() > 1 && a == b)
        .reaches(&[r#"("00", "00", 0)"#], 1500);
}

#[test]
fn characters_become_plain() {
    Model::typed(|(a, b, c): (char, char, char)| a != b && c.len_utf8() > 2)
        .reaches(&[r"('0', '1', 'ࠀ')"], 300);
}

#[test]
fn maps_lose_entries() {
    Model::typed(|map: BTreeMap<u16, u32>| map.len() > 1 && map.values().any(|&n| n > 500))
        .reaches(&["{0: 0, 1: 501}"], 800);
    Model::typed(|map: BTreeMap<String, i8>| map.iter().any(|(key, &n)| key.len() > 1 && n < 0))
        .reaches(&[r#"{"00": -1}"#], 100);
}

#[test]
fn hash_tables_shrink_although_their_order_varies() {
    Model::typed(|set: HashSet<i32>| set.len() > 1).reaches(&["{0, 1}", "{1, 0}"], 100);
    Model::typed(|map: HashMap<u8, Vec<u8>>| {
        map.iter().any(|(&key, list)| key > 7 && list.len() > 1)
    })
    .reaches(&["{8: [0, 0]}"], 200);
}

#[test]
fn floats_become_round() {
    Model::typed(|(a, b): (f64, f32)| a > 1000.5 && b < 0.0).reaches(&["(1001.0, -1.0)"], 100);
    Model::typed(|list: Vec<f32>| list.iter().any(|n| (0.26..0.9).contains(n)))
        .reaches(&["[0.3]"], 200);
    Model::typed(|(a, _): (f32, f64)| a.is_nan()).reaches(&["(NaN, 0.0)"], 100);
}

struct Hidden(Vec<u8>);

impl Arbitrary<'_> for Hidden {
    fn arbitrary(u: &mut Unstructured) -> Result<Self> {
        Ok(Self(u.bytes(u.len())?.to_vec()))
    }
}

impl std::fmt::Debug for Hidden {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "hidden :) <{}", self.0.len().min(3))
    }
}

#[test]
fn what_debug_leaves_out_shrinks_as_bytes() {
    let mut model = Model::typed(|(n, hidden): (u16, Hidden)| {
        n >= 900 && hidden.0.iter().filter(|&&byte| byte > 200).count() > 3
    });
    let input = model.failing_input(&mut Dice(1), true);
    let result = crate::shrink::shrink(&mut model, &input).input;
    assert_eq!(result, [0x84, 3, 201, 201, 201, 201]);
}

/// Its count comes from the input's end, in bytes.
#[derive(Debug)]
struct Sized(Vec<u32>, bool);

impl Arbitrary<'_> for Sized {
    fn arbitrary(u: &mut Unstructured) -> Result<Self> {
        let count = u.arbitrary_len::<u32>()?;
        Ok(Self((0..count).map(|_| u.arbitrary()).collect::<Result<_>>()?, u.arbitrary()?))
    }
}

#[test]
fn a_count_of_bytes_at_the_end_is_mended_at_either_width() {
    let start = |_: &Model, dice: &mut Dice| {
        let count = [30, 150][dice.below(2)];
        let field = (4 * count as u16).to_be_bytes();
        [&dice.noise(4 * count - 4)[..], &[0xff; 5], &field[usize::from(count < 64)..]].concat()
    };
    Model::typed(|list: Sized| list.1 && list.0.last() == Some(&u32::MAX)).reaches_from(
        &["Sized([4294967295], true)"],
        300,
        start,
    );
}

#[test]
fn a_key_that_needs_a_wide_length_is_shrunk() {
    let start = |_: &Model, dice: &mut Dice| {
        let (mut front, mut lengths) = (Vec::new(), Vec::new());
        for len in [20 + dice.below(9), 300 + dice.below(99)] {
            front.extend(
                [1].into_iter().chain((0..len).map(|_| b'a' + dice.below(26) as u8)).chain([7]),
            );
            lengths.splice(0..0, (len as u16).to_be_bytes());
        }
        [front, vec![0], lengths].concat()
    };
    let simplest = format!("{{{:?}: 0}}", "0".repeat(280));
    let model = Model::typed(|map: HashMap<String, u8>| map.keys().any(|key| key.len() >= 280));
    // Each start takes seconds.
    Model { starts: 1, ..model }.reaches_from(&[&simplest], 3000, start);
}
