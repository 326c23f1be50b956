//! The solver against the real `arbitrary` crate.
#![allow(dead_code, reason = "the types' fields are only printed")]

use super::difference;
use super::tree::Tree;
use super::{solve, Mismatch, Stopped, Unsolved};
use arbitrary::{Arbitrary, Result, Unstructured};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::time::Duration;

type Decoder = fn(&[u8]) -> Option<String>;

/// Decodes as `fuzz_target!` does.
macro_rules! decoder {
    ($type:ty) => {
        (|bytes| {
            let is_enough = bytes.len() >= <$type>::size_hint(0).0;
            let value = is_enough.then(|| <$type>::arbitrary_take_rest(Unstructured::new(bytes)));
            Some(format!("{:?}", value?.ok()?))
        }) as Decoder
    };
}

#[derive(Arbitrary, Debug, PartialEq, Eq, Hash)]
enum Colour {
    Red,
    Green,
    Blue,
}

#[derive(Arbitrary, Debug)]
enum Command<'a> {
    Stop,
    Move { x: i16, y: i64 },
    Say(&'a str, Option<char>),
    Send(&'a [u8], Colour),
    Wait(Duration),
    Scale(f32, f64),
}

#[derive(Arbitrary, Debug)]
struct Order {
    id: u32,
    note: String,
    items: Vec<(u8, Option<u16>)>,
    is_urgent: bool,
}

#[derive(Arbitrary, Debug)]
enum LeafFirst {
    Leaf(u8),
    Pair(Box<Self>, Box<Self>),
    Name(String),
}

#[derive(Arbitrary, Debug)]
enum LeafLast {
    Not(Box<Self>),
    Both(Box<Self>, Box<Self>),
    Name(String),
    Leaf(i32),
}

#[derive(Debug)]
struct ByHand {
    year: i32,
    tens: u32,
    share: f64,
    unit: &'static str,
    is_rare: bool,
    name: String,
    counted: Vec<u16>,
    measured: Vec<u32>,
    rest: Vec<u16>,
}

impl Arbitrary<'_> for ByHand {
    fn arbitrary(u: &mut Unstructured) -> Result<Self> {
        let (tens, year) = (u.int_in_range(1..=500)? * 10, u.int_in_range(-4000..=70_000)?);
        let share = f64::from(u.int_in_range(0..=100_u8)?) / 100.0;
        let (unit, is_rare) = (*u.choose(&["kg", "lb", "stone"])?, !u.ratio(9, 10)?);
        let name = (0..u.int_in_range(1..=8)?).map(|_| u.choose(&['x', 'a', '_']).copied());
        let name = name.collect::<Result<_>>()?;
        let counted = (0..u.int_in_range(0..=20)?).map(|_| u.int_in_range(5..=1000));
        let counted = counted.collect::<Result<_>>()?;
        let measured = (0..u.arbitrary_len::<u32>()?).map(|_| u.arbitrary());
        let (measured, mut rest) = (measured.collect::<Result<_>>()?, Vec::new());
        while !u.is_empty() {
            rest.push(u.arbitrary()?);
        }
        Ok(Self { year, tens, share, unit, is_rare, name, counted, measured, rest })
    }
}

/// The bytes for a text, and how many decodings they took.
fn solved(text: &str, decode: Decoder) -> (Result<Vec<u8>, Unsolved>, usize) {
    let mut count = 0;
    let bytes = solve(text, &mut |bytes| {
        count += 1;
        Ok(decode(bytes))
    });
    (bytes, count)
}

fn is_same(a: &str, b: &str) -> bool {
    difference::first(&Tree::parse(a), &Tree::parse(b)).is_none()
}

/// Random inputs, with many small bytes and letters so that strings and lists have some length.
fn random_values(decode: Decoder) -> impl Iterator<Item = String> {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let inputs = std::iter::repeat_with(move || {
        let (len, style) = (rng.next_u32() % (8 << (rng.next_u32() % 7)), rng.next_u32() % 4);
        let byte = |random: u32| match (style, random >> 8 & 7) {
            (0, _) | (_, 0) => random as u8,
            (1, _) => random as u8 % 3,
            (2, _) => random as u8 | 1,
            _ => random as u8 & 0x7f | 1,
        };
        Vec::from_iter((0..len).map(|_| byte(rng.next_u32())))
    });
    let cases = std::env::var("PROPTEST_CASES").map_or(8, |it| it.parse().unwrap());
    inputs.filter_map(move |bytes| decode(&bytes)).take(cases)
}

macro_rules! round_trips {
    ($($name:ident: $type:ty,)*) => {$(
        #[test]
        fn $name() {
            let decode = decoder!($type);
            for text in random_values(decode) {
                let bytes = solved(&text, decode).0.unwrap_or_else(|it| panic!("{text}\n{it:?}"));
                let got = decode(&bytes).unwrap();
                // Only a hash table may print another text.
                assert!(got == text || stringify!($type).contains("Hash") && is_same(&got, &text));
            }
        }
    )*};
}

round_trips! {
    numbers_come_back: (u8, i8, u16, i32, u64, i128, u128, usize, f32, f64, char, bool),
    structs_come_back: Order,
    enums_come_back: Vec<Command>,
    an_enum_that_takes_the_rest_comes_back: Command,
    strings_come_back: (Vec<String>, Option<&str>, [String; 2]),
    slices_come_back: (&[u8], Vec<u8>, &[u8], String, &[u8]),
    arrays_come_back: ([[u16; 3]; 4], [Vec<i8>; 3]),
    nested_lists_come_back: VecDeque<Vec<Option<Result<u32, Box<str>>>>>,
    trees_come_back: LeafFirst,
    trees_that_zeros_never_end_come_back: (u8, Option<LeafLast>),
    ordered_maps_come_back: (BTreeMap<i8, String>, BTreeSet<(bool, u8)>),
    hash_maps_come_back: (HashMap<String, HashSet<u8>>, HashMap<Colour, u8>),
    ranges_and_addresses_come_back: (std::ops::Range<u16>, std::net::Ipv4Addr),
    types_decoded_by_hand_come_back: ByHand,
}

#[test]
fn what_people_type_means_the_same() {
    let plain = r#"Order { id: 1000, note: "a\"é", items: [(1, Some(255))], is_urgent: true }"#;
    let decode = decoder!(Order);
    for typed in [
        "Order{id:1_000,note:\"a\\\"\\u{e9}\",items:[(1,Some (0xff),),],is_urgent:true,},\n",
        "// Mine.\nOrder\n{\n\tis_urgent : true, // Why not?\n\tid: 1e3, items: [(1u8, Some(255))],\n\tnote: \"\\x61\\\"é\"\n}",
    ] {
        assert_eq!(decode(&solved(typed, decode).0.unwrap()).unwrap(), plain);
    }
    let decode = decoder!((f32, Duration, &[u8]));
    let bytes = solved(r#"(3, 1500us, b"a\xff")"#, decode).0.unwrap();
    assert_eq!(decode(&bytes).unwrap(), "(3.0, 1.5ms, [97, 255])");
}

#[test]
fn the_part_that_cannot_be_matched_is_named() {
    let order = |rest: &str| format!("Order {{\nid: 1,\nnote: \"\",\n{rest}");
    for (text, decode, expected) in [
        (order("items: [(1, None),\n(256, None)]"), decoder!(Order), "items[1].0 5 `256` `0`"),
        (order("items: [] }"), decoder!(Order), " 4 `}` the field `is_urgent`"),
        (order("items: [], is_urgent: true\n"), decoder!(Order), " 4 nothing more `}`"),
        ("[1 2]".into(), decoder!(Vec<u8>), "[0] 1 `2` `]`"),
        ("(-1, 2)".into(), decoder!((u128, u8)), "0 1 `-1` `0`"),
        ("{7: Pink}".into(), decoder!(BTreeMap<u8, Colour>), "[7] 1 `Pink` `Red``Blue``Green`"),
        (String::new(), decoder!(bool), " 1 nothing more `false``true`"),
    ] {
        let Err(Unsolved::Mismatch(it)) = solved(&text, decode).0 else { panic!("{text}") };
        let Mismatch { path, line, wanted, got, others } = it;
        assert_eq!(format!("{path} {line} {wanted} {got}{}", others.concat()), expected);
    }
}

#[test]
fn a_long_list_takes_few_decodings_and_no_spare_bytes() {
    let text = format!("{:?}", Vec::from_iter((0..2000_u32).map(|it| (it * 40_000, it % 3 == 0))));
    let (bytes, decodings) = solved(&text, decoder!(Vec<(u32, bool)>));
    assert!(bytes.unwrap().len() <= 2000 * 6 && decodings < 200, "{decodings}");
}

#[test]
fn a_mistake_is_named_soon_also_in_a_type_that_refuses_some_inputs() {
    for text in ["(1, Some(Not(Lead(2))), 3)", "(1, Some(Not(Leaf(2))), -3)"] {
        let (bytes, decodings) = solved(text, decoder!((u8, Option<LeafLast>, u64)));
        assert!(matches!(bytes, Err(Unsolved::Mismatch(_))) && decodings < 12_000, "{decodings}");
    }
}

#[test]
fn a_decoder_that_stops_or_refuses_all_is_no_mismatch() {
    assert!(matches!(solve("1", &mut |_| Err(Stopped)), Err(Unsolved::Stopped(None))));
    assert!(matches!(solve("1", &mut |_| Ok(None)), Err(Unsolved::NothingDecodes)));
}
