//! Typed challenges whose encodings are hard to probe.

use super::Model;
use arbitrary::{Arbitrary, Result, Unstructured};
use std::collections::{BTreeSet, VecDeque};
use std::num::NonZeroU32;
use std::time::Duration;

#[derive(Arbitrary, Debug)]
struct Heap {
    key: i8,
    left: Option<Box<Heap>>,
    right: Option<Box<Heap>>,
}

impl Heap {
    fn is_disordered(&self) -> bool {
        let mut children = self.left.iter().chain(&self.right);
        children.any(|child| child.key < self.key || child.is_disordered())
    }
}

#[test]
fn a_tree_of_options_keeps_one_edge() {
    let simplest =
        "Heap { key: 0, left: None, right: Some(Heap { key: -1, left: None, right: None }) }";
    Model::typed(|heap: Heap| heap.is_disordered()).reaches(&[simplest], 100);
}

#[derive(Debug)]
struct Word(String);

impl Arbitrary<'_> for Word {
    fn arbitrary(u: &mut Unstructured) -> Result<Self> {
        let letters =
            (0..u.int_in_range(0..=12)?).map(|_| u.choose(&['z', 'b', 'a', '_']).copied());
        letters.collect::<Result<_>>().map(Self)
    }
}

#[test]
fn a_word_drawn_letter_by_letter_becomes_short_and_plain() {
    Model::typed(|words: Vec<Word>| {
        words.iter().any(|word| word.0.len() > 2 && word.0.ends_with('_'))
    })
    .reaches(&[r#"[Word("aa_")]"#], 200);
}

#[derive(Debug)]
struct Grid(Vec<Vec<u8>>);

impl Arbitrary<'_> for Grid {
    fn arbitrary(u: &mut Unstructured) -> Result<Self> {
        let (rows, columns) = (u.int_in_range(1..=6)?, u.int_in_range(1..=6)?);
        let row = |_| (0..columns).map(|_| u.int_in_range(0..=99)).collect();
        (0..rows).map(row).collect::<Result<_>>().map(Self)
    }
}

#[test]
fn a_grid_loses_rows_and_columns() {
    Model::typed(|grid: Grid| grid.0.concat().contains(&77)).reaches(&["Grid([[77]])"], 300);
}

#[derive(Debug)]
struct Scaled(u32, u32);

impl Arbitrary<'_> for Scaled {
    fn arbitrary(u: &mut Unstructured) -> Result<Self> {
        Ok(Self(u.int_in_range(1..=5000)? * 10, *u.choose(&[4096, 8, 512, 64])?))
    }
}

#[test]
fn numbers_that_are_computed_or_looked_up_are_lowered() {
    Model::typed(|Scaled(a, b)| a > 12_345 && b > 8).reaches(&["Scaled(12350, 64)"], 300);
}

#[test]
fn a_slice_with_its_length_at_the_end_is_shortened() {
    #[derive(Debug)]
    struct Slice(Vec<u8>);
    impl Arbitrary<'_> for Slice {
        fn arbitrary(u: &mut Unstructured) -> Result<Self> {
            u.arbitrary().map(|bytes: &[u8]| Self(bytes.to_vec()))
        }
    }
    Model::typed(|(slice, n): (Slice, u16)| slice.0.iter().any(|&byte| byte > 200) && n > 300)
        .reaches(&["(Slice([201]), 301)"], 2000);
}

#[test]
fn types_of_the_standard_library_shrink() {
    Model::typed(|(n, time): (NonZeroU32, Duration)| n.get() > 70 && time.as_secs() > 59)
        .reaches(&["(71, 60s)"], 500);
    Model::typed(|queue: VecDeque<Result<u8, i64>>| {
        queue.iter().any(|item| item.is_err_and(|n| n < -9))
    })
    .reaches(&["[Err(-10)]"], 100);
    Model::typed(|array: [u32; 12]| array.iter().filter(|&&n| n > 1000).count() > 1)
        .reaches(&["[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1001, 1001]"], 500);
}

#[test]
fn two_collections_shrink_in_step() {
    Model::typed(|(a, b): (Vec<u8>, Vec<i16>)| a.len() == b.len() && b.iter().any(|&n| n > 5))
        .reaches(&["([0], [6])"], 100);
    Model::typed(|(a, b): (BTreeSet<u8>, Vec<u8>)| b.iter().any(|n| *n > 3 && a.contains(n)))
        .reaches(&["({4}, [4])"], 100);
}

#[test]
fn a_graph_keeps_one_cycle() {
    Model::typed(|edges: Vec<(u8, u8)>| {
        edges.iter().any(|&(a, b)| a != b && edges.contains(&(b, a)))
    })
    .reaches(&["[(0, 1), (1, 0)]"], 300);
}

#[test]
fn strings_are_joined_and_sorted() {
    Model::typed(|words: Vec<String>| words.concat().len() > 4).reaches(&[r#"["00000"]"#], 200);
    Model::typed(|words: Vec<String>| words.iter().collect::<BTreeSet<_>>().len() > 2)
        .reaches(&[r#"["", "0", "1"]"#], 100);
}

#[test]
fn three_numbers_keep_their_relation() {
    Model::typed(|(a, b, c): (u8, u8, u8)| a > 2 && b > 2 && a.checked_add(b) == Some(c))
        .reaches(&["(3, 3, 6)"], 200);
    Model::typed(|(a, b): (i32, i32)| a.checked_add(b).is_none())
        .reaches(&["(1, 2147483647)"], 500);
}

#[test]
fn a_long_list_that_is_needed_is_zeroed() {
    let simplest = format!("{:?}", [0; 100]);
    Model::typed(|list: Vec<u16>| list.len() >= 100).reaches_from(&[&simplest], 800, |_, dice| {
        dice.noise(3000).iter().map(|byte| byte | 1).collect()
    });
}
