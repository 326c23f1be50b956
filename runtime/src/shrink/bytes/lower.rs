//! Passes that keep the length and make the bytes plainer.

use super::sites;
use crate::base::sorted::sort_by_key;
use crate::shrink::numbers::{self, together, Field};
use crate::shrink::order::Alphabet;
use crate::shrink::search::{descend, stretch};
use crate::shrink::subject::{PassResult, Subject};
use std::ops::Range;

/// The first of each class of characters that parsers tell apart.
const TYPICAL: &[u8] = b"0aA \n";

/// Fills the input with the plainest byte, halving each block that resists.
pub fn fill_blocks(subject: &mut dyn Subject) -> PassResult {
    let whole = 0..subject.bytes().len();
    if !fill(subject, whole.clone())? {
        fill_halves(subject, whole)?;
    }
    Ok(())
}

fn fill(subject: &mut dyn Subject, block: Range<usize>) -> PassResult<bool> {
    let filler = vec![subject.alphabet().byte(0); block.len()];
    Ok(subject.bytes()[block.clone()] == filler || subject.replace(block, &filler)?)
}

fn fill_halves(subject: &mut dyn Subject, block: Range<usize>) -> PassResult {
    if block.len() < 2 {
        return Ok(());
    }
    let is_one_run = subject.bytes()[block.clone()].windows(2).all(|pair| pair[0] == pair[1]);
    let middle = block.start + block.len() / 2;
    let mut resisting = Vec::new();
    for half in [block.start..middle, middle..block.end] {
        if !fill(subject, half.clone())? {
            resisting.push(half);
        }
    }
    // A run of one byte that is needed in both halves is most likely needed throughout.
    if is_one_run && resisting.len() == 2 {
        return Ok(());
    }
    resisting.into_iter().try_for_each(|half| fill_halves(subject, half))
}

/// Makes each byte plainer.
pub fn lower_bytes(subject: &mut dyn Subject) -> PassResult {
    for at in sites(subject.bytes()) {
        lower_as_one(subject, &[at])?;
    }
    Ok(())
}

/// Makes all copies of a byte plainer at once.
pub fn lower_equal_bytes(subject: &mut dyn Subject) -> PassResult {
    let mut places = vec![Vec::new(); 256];
    for (at, &byte) in subject.bytes().iter().enumerate() {
        let rank = subject.alphabet().rank(byte);
        if rank > 0 {
            places[usize::from(rank)].push(at);
        }
    }
    for places in places.iter().filter(|places| places.len() > 1) {
        lower_as_one(subject, places)?;
    }
    Ok(())
}

fn lower_as_one(subject: &mut dyn Subject, places: &[usize]) -> PassResult {
    let alphabet = subject.alphabet();
    let rank = |subject: &dyn Subject| alphabet.rank(subject.bytes()[places[0]]);
    let put = |subject: &mut dyn Subject, byte: u8| {
        let mut candidate = subject.bytes().to_vec();
        places.iter().for_each(|&at| candidate[at] = byte);
        subject.attempt(candidate)
    };
    for &byte in [alphabet.byte(0)].iter().chain(TYPICAL) {
        if alphabet.rank(byte) < rank(subject) {
            put(subject, byte)?;
        }
    }
    descend(rank(subject).into(), &mut |rank| put(subject, alphabet.byte(rank as u8)))?;
    Ok(())
}

/// Tries every plainer byte at every offset.
pub fn lower_exhaustively(subject: &mut dyn Subject) -> PassResult {
    let alphabet = subject.alphabet();
    for at in sites(subject.bytes()) {
        for rank in 0..alphabet.rank(subject.bytes()[at]) {
            if subject.replace(at..at + 1, &[alphabet.byte(rank)])? {
                break;
            }
        }
    }
    Ok(())
}

/// Sorts the whole input, or else moves each byte right, past plainer ones.
pub fn sort_neighbours(subject: &mut dyn Subject) -> PassResult {
    let alphabet = subject.alphabet();
    let mut sorted = subject.bytes().to_vec();
    sort_by_key(&mut sorted, |&byte| alphabet.rank(byte));
    subject.attempt(sorted)?;
    for at in sites(subject.bytes()).into_iter().rev() {
        let before = subject.bytes().to_vec();
        let is_plainer = |&&byte: &&u8| alphabet.rank(byte) < alphabet.rank(before[at]);
        let room = before[at + 1..].iter().take_while(is_plainer).count();
        stretch(room, &mut |distance| {
            let mut candidate = before.clone();
            candidate[at..=at + distance].rotate_left(1);
            subject.attempt(candidate)
        })?;
    }
    Ok(())
}

/// Lowers what may be a wide integer, where a lower first byte needs higher ones after it.
pub fn lower_wide_integers(subject: &mut dyn Subject) -> PassResult {
    for width in [2, 4, 8] {
        let mut fields = byte_fields(subject, width);
        fields.retain(|field| subject.bytes()[field.at] != 0);
        numbers::lower_each(subject, &fields)?;
    }
    Ok(())
}

/// Finds the wide numbers that the target compares, and lowers them as numbers that may be tied to each other.
pub fn lower_compared_integers(subject: &mut dyn Subject) -> PassResult {
    const MOST: usize = 8;
    if subject.alphabet() == Alphabet::Text {
        return Ok(());
    }
    let mut operands = Vec::from_iter(subject.comparisons().into_iter().flat_map(|(a, b)| [a, b]));
    sort_by_key(&mut operands, |&it| it);
    let (bytes, mut fields) = (subject.bytes(), Vec::<Field>::new());
    for (width, is_big_endian) in [8, 4, 2].into_iter().flat_map(|it| [(it, true), (it, false)]) {
        for at in sites(bytes).into_iter().filter(|at| at + width <= bytes.len()) {
            let field = Field::plain(at, width, is_big_endian);
            let value = field.read(bytes) as u64;
            let is_free = fields.iter().all(|it| it.at >= at + width || it.range().end <= at);
            if value > 0xff
                && is_free
                && fields.len() < MOST
                && operands.binary_search(&value).is_ok()
            {
                fields.push(field);
            }
        }
    }
    sort_by_key(&mut fields, |it| it.at);
    if fields.len() > 1 {
        together::keep_ratios(subject, &fields)?;
        together::lower_all(subject, &fields)?;
        together::move_amounts(subject, &fields)?;
    }
    Ok(())
}

/// Treats the bytes as numbers that may depend on each other.
pub fn lower_related_bytes(subject: &mut dyn Subject) -> PassResult {
    let fields = byte_fields(subject, 1);
    together::move_amounts(subject, &fields)?;
    together::trade(subject, &fields)?;
    together::swap_values(subject, &fields)
}

fn byte_fields(subject: &dyn Subject, width: usize) -> Vec<Field> {
    if subject.alphabet() == Alphabet::Text {
        return Vec::new();
    }
    (sites(subject.bytes()).into_iter())
        .filter(|at| at + width <= subject.bytes().len())
        .map(|at| Field::plain(at, width, true))
        .collect()
}
