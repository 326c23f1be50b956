//! Operand replacement for floats, and for arrays that are compared as one number.

use crate::input::edit::Short;
use crate::sys::breakpoints::Hidden;

/// Pairs of what an input may hold for one side of a comparison, and what it would hold for the other.
pub fn replacements(comparison: &Hidden, side: usize) -> Vec<[Short; 2]> {
    let sides = [comparison.sides[side], comparison.sides[1 - side]];
    let mut pairs = Vec::new();
    match (comparison.is_float, comparison.len) {
        (false, _) => arrays(sides, &mut pairs),
        (true, 4) => floats(
            sides.map(|it| f32::from_bits(u128::from_le_bytes(it) as u32).into()),
            true,
            &mut pairs,
        ),
        (true, _) => floats(
            sides.map(|it| f64::from_bits(u128::from_le_bytes(it) as u64)),
            false,
            &mut pairs,
        ),
    }
    pairs.retain(|[old, new]| **old != **new);
    pairs
}

/// Adds a pair as it is, and with its bytes reversed.
fn in_both_orders(pair: [&[u8]; 2], pairs: &mut Vec<[Short; 2]>) {
    pairs.push(pair.map(Short::new));
    pairs.push(pair.map(|it| Short::new(&Vec::from_iter(it.iter().rev().copied()))));
}

fn arrays(sides: [[u8; 16]; 2], pairs: &mut Vec<[Short; 2]>) {
    let len = sides
        .iter()
        .filter_map(|side| side.iter().rposition(|&byte| byte != 0))
        .max()
        .map_or(0, |last| last + 1);
    // Smaller numbers are counts, which the usual mutations reach.
    if len < 2 {
        return;
    }
    in_both_orders([&sides[0][..len], &sides[1][..len]], pairs);
    for element in [2, 4, 8].into_iter().filter(|&element| len > element) {
        let swapped = |mut side: [u8; 16]| {
            side.chunks_mut(element).for_each(<[u8]>::reverse);
            Short::new(&side[..len.next_multiple_of(element)])
        };
        pairs.push(sides.map(swapped));
    }
}

fn floats([have, want]: [f64; 2], is_single: bool, pairs: &mut Vec<[Short; 2]>) {
    // The comparison may be `<` or `>`, which a neighbour satisfies.
    let near = [want, if want > have { want.next_up() } else { want.next_down() }];
    let single = want as f32;
    let near_singles = [single, if want > have { single.next_up() } else { single.next_down() }];
    for (double, single) in near.into_iter().zip(near_singles) {
        if f64::from(have as f32) == have || have.is_nan() {
            in_both_orders([&(have as f32).to_le_bytes(), &single.to_le_bytes()], pairs);
        }
        in_both_orders([&have.to_le_bytes(), &double.to_le_bytes()], pairs);
        pairs.push(match is_single {
            true => [have as f32, single].map(|it| Short::formatted(format_args!("{it}"))),
            false => [have, double].map(|it| Short::formatted(format_args!("{it}"))),
        });
    }
    // It may have been read as an integer.
    if have.fract() == 0.0 {
        for want in [want, (want + (want - have).signum()).round()] {
            let pair = [have, want].map(|it| it as i64);
            let len = [2, 4]
                .into_iter()
                .find(|len| pair.iter().all(|it| matches!(it >> (8 * len), 0 | -1)))
                .unwrap_or(8);
            let [old, new] = pair.map(i64::to_le_bytes);
            in_both_orders([&old[..len], &new[..len]], pairs);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offers(len: u8, is_float: bool, sides: [u128; 2], old: &[u8], new: &[u8]) -> bool {
        let comparison = Hidden { site: 0, len, is_float, sides: sides.map(u128::to_le_bytes) };
        replacements(&comparison, 0).iter().any(|pair| (&*pair[0], &*pair[1]) == (old, new))
    }

    #[test]
    fn a_value_is_replaced_in_each_form_that_an_input_may_hold_it_in() {
        assert!(offers(4, false, [0x01_0203, 0x0a_0b0c], b"\x03\x02\x01", b"\x0c\x0b\x0a"));
        assert!(offers(
            8,
            false,
            [0x0102_0304_0506, 7],
            b"\x05\x06\x03\x04\x01\x02",
            b"\0\x07\0\0\0\0"
        ));
        let floats = [12.0_f64, 300.0].map(|it| it.to_bits().into());
        assert!(
            offers(8, true, floats, b"12", b"300")
                && offers(8, true, floats, b"\0\x0c", b"\x01\x2d")
        );
        assert!(offers(8, true, floats, &12_f32.to_be_bytes(), &300_f32.next_up().to_be_bytes()));
    }
}
