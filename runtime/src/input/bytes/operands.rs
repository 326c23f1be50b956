//! Operand replacement: where one side of a comparison occurs in the input, put the other.

use super::goals::Goal;
use crate::base::rng::Rng;
use crate::input::edit::{occurrences, Edit, Short};
use crate::sys::trace::{Against, Trace, MAX_TEXT};

/// A way in which an input can hold a number.
#[derive(Clone, Copy, Debug)]
enum Encoding {
    Little(usize),
    Big(usize),
    Utf8,
    Decimal,
    Hex,
    UpperHex,
}

const ENCODINGS: [Encoding; 13] = {
    use Encoding::*;
    [
        Little(8),
        Big(8),
        Little(4),
        Big(4),
        Little(3),
        Big(3),
        Little(2),
        Big(2),
        Little(1),
        Utf8,
        Decimal,
        Hex,
        UpperHex,
    ]
};

impl Encoding {
    /// `None` if a value of this width, signed or not, does not fit.
    fn encode(self, value: u64, width: u8) -> Option<Short> {
        let unused = 64 - 8 * u32::from(width);
        let (value, signed) = (value << unused >> unused, (value << unused) as i64 >> unused);
        match self {
            Encoding::Little(len) | Encoding::Big(len) => {
                let fits = len == 8 || value >> (8 * len) == 0 || signed >> (8 * len - 1) == -1;
                (len <= width.into() && fits)
                    .then(|| Short::integer(value, len, matches!(self, Encoding::Big(_))))
            }
            Encoding::Utf8 => Some(Short::new(
                char::from_u32(value.try_into().ok()?)?.encode_utf8(&mut [0; 4]).as_bytes(),
            )),
            Encoding::Decimal if width > 1 && signed < 0 && signed > i32::MIN.into() => {
                Some(Short::formatted(format_args!("{signed}")))
            }
            Encoding::Decimal => Some(Short::formatted(format_args!("{value}"))),
            Encoding::Hex => Some(Short::formatted(format_args!("{value:x}"))),
            Encoding::UpperHex => Some(Short::formatted(format_args!("{value:X}"))),
        }
    }

    /// Whether another encoding gives the same edit for these two values.
    fn repeats_another(self, have: u64, want: u64) -> bool {
        match self {
            Encoding::Utf8 => have | want < 0x80,
            Encoding::Hex => have.max(want) < 10,
            Encoding::UpperHex => !(0..16).any(|digit| have >> (4 * digit) & 15 > 9),
            _ => false,
        }
    }
}

/// Lists the edits that might meet a goal.
pub fn number_edits(goal: &Goal, input: &[u8], rng: &mut Rng, edits: &mut Vec<Edit>) {
    let &Goal { have, want, width, .. } = goal;
    let most_places = if goal.attempts == 0 { 16 } else { 3 };
    for encoding in ENCODINGS.into_iter().filter(|encoding| !encoding.repeats_another(have, want)) {
        let Some(old) = encoding.encode(have, width) else { continue };
        let count = occurrences(input, &old).count();
        if count == 0 {
            continue;
        }
        // The comparison may be `<` or `>`, which a neighbour satisfies.
        let beyond = if want > have { want.wrapping_add(1) } else { want.wrapping_sub(1) };
        for at in occurrences(input, &old).filter(|_| rng.below(count) < most_places) {
            let news = [want, beyond].into_iter().filter_map(|new| encoding.encode(new, width));
            edits.extend(news.map(|with| Edit::Replace { at, len: old.len(), with }));
        }
    }
    // `have` may be the length of the input, of what is left of it, or of a word in it.
    let longest = match (goal.is_constant, goal.attempts) {
        (true, 0) if have == input.len() as u64 => 1 << 20,
        (true, 0..4) | (false, 0) => 4096,
        _ => 256,
    };
    if width == 8 && have <= input.len() as u64 && want > have && want <= longest {
        let by = (want - have) as usize;
        edits.extend([by, by + 1].map(|by| Edit::Grow { at: input.len(), by }));
        if by < MAX_TEXT {
            edits.push(Edit::Grow { at: rng.below(input.len()), by });
        }
    }
}

/// One edit for one comparison of the trace, chosen at random.
pub fn random_edit(trace: &Trace, input: &[u8], rng: &mut Rng) -> Option<Edit> {
    let (old, with) = if !trace.texts.is_empty() && rng.one_in(3) {
        let (sides, side) = (rng.pick(&trace.texts)?.sides(), rng.below(2));
        (Short::new(sides[side]), Short::new(sides[1 - side]))
    } else {
        let numbers = rng.pick(&trace.numbers)?;
        let (have, want) = match numbers.against {
            Against::Variable(other) if rng.one_in(2) => (other, numbers.value),
            Against::Variable(other) | Against::Constant(other) => (numbers.value, other),
            Against::Cases(cases) => (numbers.value, *rng.pick(cases)?),
        };
        let want = want.wrapping_add(*rng.pick(&[0, 0, 0, 0, 1, u64::MAX])?);
        let len = (((have | want | 1).ilog2() / 8 + 1).next_power_of_two() << rng.skewed(2))
            .min(numbers.width.into()) as usize;
        let encoding = *rng.pick(&[Encoding::Little(len), Encoding::Big(len)])?;
        (encoding.encode(have, numbers.width)?, encoding.encode(want, numbers.width)?)
    };
    let from = rng.below(input.len());
    let at = occurrences(&input[from..], &old)
        .next()
        .map(|at| from + at)
        .or_else(|| occurrences(input, &old).next())?;
    Some(Edit::Replace { at, len: old.len(), with })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(input: &[u8], have: u64, want: u64, width: u8) -> Vec<Vec<u8>> {
        let (mut rng, mut edits) = (Rng::new(1), Vec::new());
        number_edits(
            &Goal { index: 0, is_constant: true, have, want, width, attempts: 0 },
            input,
            &mut rng,
            &mut edits,
        );
        let apply = |edit: &Edit| {
            let mut input = input.to_vec();
            edit.apply(&mut input, &mut rng, false);
            input
        };
        edits.iter().map(apply).collect()
    }

    #[test]
    fn a_number_is_replaced_in_the_form_that_the_input_holds_it() {
        let cases: [(&[u8], u64, u64, &[u8]); 8] = [
            (b"<\x01\x02\x03\x04>", 0x0403_0201, 0x0a0b_0c0d, b"<\x0d\x0c\x0b\x0a>"),
            (b"<\x01\x02>", 0x0102, 0x0a0b, b"<\x0a\x0b>"),
            (b"<\xfe>", -2_i64 as u64, -9_i64 as u64, b"<\xf7>"),
            (b"<\x05>", 5, 100, b"<\x65>"),
            (b"n=12;", 12, 7_340_912_655, b"n=7340912655;"),
            (b"n=12;", 12, -5_i64 as u64, b"n=-5;"),
            (b"0x1F;", 0x1f, 0xbeef, b"0xBEEF;"),
            (b"<a>", 0x61, 0x20ac, "<€>".as_bytes()),
        ];
        for (input, have, want, expected) in cases {
            assert!(
                results(input, have, want, 8).iter().any(|result| result == expected),
                "{}",
                expected.escape_ascii()
            );
        }
    }

    #[test]
    fn an_input_grows_to_a_length_that_the_target_asks_for() {
        assert!(results(b"abc", 3, 3000, 8)
            .iter()
            .any(|result| result.len() == 3000 && result.starts_with(b"abc")));
    }
}
