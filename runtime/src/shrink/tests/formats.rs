//! Challenges on formats: lengths inside lengths, checksums and long repetitions.

use super::{compare, Dice, Model};
use crate::input::field::Field;
use crate::shrink::shrink;

/// How a record is written: a tag, a length and a tag, of which either tag may be empty, and then its contents.
#[derive(Clone, Copy, Debug)]
struct Framing {
    tags: [usize; 2],
    width: usize,
    is_big_endian: bool,
    counts_header: bool,
}

impl Framing {
    fn header(&self) -> usize {
        self.tags[0] + self.width + self.tags[1]
    }

    fn field(&self) -> Field {
        Field { at: self.tags[0], len: self.width, is_big_endian: self.is_big_endian }
    }

    fn record(&self, tag: u8, contents: &[u8]) -> Vec<u8> {
        let mut record = [&vec![tag; self.header()], contents].concat();
        let counted = contents.len() + if self.counts_header { self.header() } else { 0 };
        self.field().write(&mut record, counted as u64);
        record
    }

    /// The contents of the first record with a tag, if all records are whole.
    fn find<'a>(&self, mut data: &'a [u8], tag: u8) -> Option<&'a [u8]> {
        let mut found = None;
        while !data.is_empty() {
            let header = data.get(..self.header())?;
            let end = self.field().read(header)
                + if self.counts_header { 0 } else { header.len() as u64 };
            compare(end, data.len()).is_le().then_some(())?;
            let (contents, mut tags) = (data.get(header.len()..end as usize)?, header.to_vec());
            tags.drain(self.field().range());
            found = found.or(tags.iter().all(|&it| it == tag).then_some(contents));
            data = &data[end as usize..];
        }
        found
    }
}

#[test]
fn records_inside_records_lose_all_but_their_headers_in_any_framing() {
    const ROUTE: &[u8] = b"abcde";
    let (dice, mut misses) = (&mut Dice(1), Vec::new());
    for (tags, width) in
        [([0, 4], 4), ([4, 0], 4), ([1, 0], 2), ([1, 0], 3), ([0, 1], 2), ([2, 0], 8), ([0, 2], 4)]
    {
        for (is_big_endian, counts_header) in
            [(true, true), (true, false), (false, true), (false, false)]
        {
            let framing = Framing { tags, width, is_big_endian, counts_header };
            let mut filler = || {
                let length = dice.below(100);
                framing.record(b'A' + dice.below(26) as u8, &dice.noise(length))
            };
            let wrap = |inner: Vec<u8>, &tag: &u8| {
                framing.record(tag, &[filler(), inner, filler()].concat())
            };
            let input = ROUTE.iter().rev().fold(b"\xfe\xfd".to_vec(), wrap);
            let mut model = Model::bytes(move |data| {
                let last = ROUTE.iter().try_fold(data, |data, &tag| framing.find(data, tag));
                last.is_some_and(|it| it.windows(2).any(|pair| pair == b"\xfe\xfd"))
            });
            let result = shrink(&mut model, &input).input;
            if result.len() != ROUTE.len() * framing.header() + 2 || model.runs > 10_000 {
                misses.push(format!(
                    "{framing:?}: {} in {} runs",
                    result.escape_ascii(),
                    model.runs
                ));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

fn crc(bytes: &[u8]) -> u32 {
    let step = |sum: u32, _| sum >> 1 ^ if sum & 1 == 1 { 0xedb8_8320 } else { 0 };
    !bytes.iter().fold(!0, |sum, &byte| (0..8).fold(sum ^ u32::from(byte), step))
}

#[test]
fn a_stored_checksum_is_mended_also_before_what_it_covers() {
    let mut model = Model::bytes(|data| {
        let Some((&stored, body)) = data.split_first_chunk() else { return false };
        compare(u32::from_le_bytes(stored), crc(body)).is_eq()
            && body.len() > 4
            && body.contains(&b'!')
    });
    let body = [Dice(1).noise(3000), b"!".to_vec()].concat();
    let result = shrink(&mut model, &[&crc(&body).to_le_bytes(), &body[..]].concat()).input;
    assert_eq!((result.len(), result[4..].iter().filter(|&&it| it != 0).count()), (9, 1));
    assert!(model.runs < 5000, "{} runs", model.runs);
}

#[test]
fn a_sum_is_mended_through_a_word_that_the_failure_can_spare() {
    let sum = |data: &[u8]| {
        data.chunks(2).fold(0_u16, |sum, it| {
            sum.wrapping_add(u16::from_be_bytes([it[0], *it.get(1).unwrap_or(&0)]))
        })
    };
    let mut model = Model::bytes(move |data| {
        compare(sum(data), 0xffff).is_eq()
            && data.len() >= 12
            && data.starts_with(b"PK")
            && data.ends_with(b"bad!")
    });
    let mut input = [b"PK\0\0", &Dice(2).noise(400)[..], b"bad!"].concat();
    let check = !sum(&input);
    input[2..4].copy_from_slice(&check.to_be_bytes());
    assert_eq!(shrink(&mut model, &input).input.len(), 12);
    assert!(model.runs < 8000, "{} runs", model.runs);
}

#[test]
fn an_irregular_nesting_becomes_a_piece_and_a_count_in_few_runs() {
    let depth = |data: &[u8]| {
        let step = |depth: &mut usize, byte: &u8| {
            *depth = match byte {
                b'(' => *depth + 1,
                b')' => depth.checked_sub(1)?,
                b'x' | b' ' => *depth,
                _ => return None,
            };
            Some(*depth)
        };
        data.strip_prefix(b"let ").and_then(|rest| rest.iter().scan(0, step).max())
    };
    let (mut model, mut dice) = (Model::bytes(move |data| depth(data) >= Some(5000)), Dice(3));
    let pieces = (0..6000).flat_map(|_| ["(", "(x ", "(()", "((x) x "][dice.below(4)].bytes());
    let result = shrink(&mut model, &Vec::from_iter("let ".bytes().chain(pieces))).input;
    assert_eq!(result, [&b"let "[..], &[b'('; 5000]].concat());
    assert!(model.runs < 2500, "{} runs", model.runs);
}

#[test]
fn numbers_in_plain_bytes_that_are_tied_move_together() {
    let mut model = Model::bytes(|data| {
        let Some(data) = data.first_chunk::<12>() else { return false };
        let [a, b, c] = [0, 4, 8].map(|at| Field { at, len: 4, is_big_endian: true }.read(data));
        compare(a, 1000_u64).is_gt() && compare(b, a + 7).is_eq() && compare(c, 2 * a).is_eq()
    });
    let input = [0x3456_789a_u32, 0x3456_78a1, 0x68ac_f134].map(u32::to_be_bytes).concat();
    assert_eq!(
        shrink(&mut model, &input).input,
        [1001_u32, 1008, 2002].map(u32::to_be_bytes).concat()
    );
    assert!(model.runs < 5000, "{} runs", model.runs);
}

#[test]
fn numbers_that_are_tied_move_together() {
    let near = |(a, b): (i64, i64)| a.min(b) > 1000 && (2..=9).contains(&a.abs_diff(b));
    let start =
        |_: &Model, _: &mut Dice| [(1_i64 << 61) + 5, 1 << 61].map(i64::to_le_bytes).concat();
    Model::typed(near).reaches_from(&["(1001, 1003)"], 2000, start);

    let chain = |(a, b, c): (u64, u64, u64)| {
        a > 70 && b.wrapping_sub(a) < 5 && (3..9).contains(&c.wrapping_sub(b))
    };
    let start = |_: &Model, _: &mut Dice| {
        [1_u64 << 50, (1 << 50) + 2, (1 << 50) + 9].map(u64::to_le_bytes).concat()
    };
    Model::typed(chain).reaches_from(&["(71, 71, 74)"], 2000, start);

    let ratio = |(a, b): (u64, u64)| a > 100 && a < 1 << 60 && b == 3 * a + 7;
    let start = |_: &Model, _: &mut Dice| {
        [123_456_789_012_u64, 370_370_367_043].map(u64::to_le_bytes).concat()
    };
    Model::typed(ratio).reaches_from(&["(101, 310)"], 2000, start);
}
