//! Makes attempts at a value until one gets through, and shortens its input.

use super::attempt::{Attempt, Decode, Stopped};
use super::mismatch::Mismatch;
use super::steps;
use super::tape::Tape;
use super::token::{Group, Token};
use super::tree::Tree;

/// What stands in the bytes that are yet to be chosen. Each is even, which ends a list. Zeros will not do
/// for an enum whose first variant holds itself, or for a range, whose ends must be in order.
const FILLERS: [u8; 9] = [0, 0xfe, 0x7e, 0x80, 0x40, 0xc0, 0x20, 0x60, 0xa0];
/// The later fillers are only for a type that refuses some inputs.
const USUAL_FILLERS: usize = 3;
/// How often an entry of a set may be moved to its front, for a new attempt.
const MOST_MOVES: usize = 8;

/// Why there are no bytes for a text.
#[derive(Debug)]
pub enum Unsolved {
    Mismatch(Mismatch),
    /// No input at all was seen to decode.
    NothingDecodes,
    /// The decoder stopped answering, with this as the nearest that it had come.
    Stopped(Option<Mismatch>),
}

/// Finds bytes for which `decode` gives the value that this text spells. The same text and decoder
/// give the same bytes.
pub fn solve(text: &str, decode: &mut Decode) -> Result<Vec<u8>, Unsolved> {
    let mut wanted = Tree::parse(text).with_falling_keys();
    let (mut nearest, mut moves, mut was_refused) = (None::<(usize, Mismatch)>, 0, false);
    let mut round = 0;
    while round < if was_refused { FILLERS.len() } else { USUAL_FILLERS } {
        let tape = blank(&wanted, FILLERS[round]);
        let Ok(started) = Attempt::start(&mut wanted, decode, tape) else {
            return Err(Unsolved::Stopped(nearest.map(|it| it.1)));
        };
        let Some(mut attempt) = started else {
            (round, was_refused) = (round + 1, true);
            continue;
        };
        let ended = finish(&mut attempt);
        if attempt.is_done() {
            return Ok(shortest(&mut attempt));
        }
        was_refused |= attempt.was_refused;
        let Attempt { sight, mut names, .. } = attempt;
        if nearest.as_ref().is_none_or(|it| sight.reached > it.0) {
            names.remove(&sight.got);
            let others = Vec::from_iter(names);
            let mismatch = Mismatch::at(text, &wanted, sight.reached, sight.got, others);
            nearest = Some((sight.reached, mismatch));
        }
        if ended.is_err() {
            return Err(Unsolved::Stopped(nearest.map(|it| it.1)));
        }
        match moves < MOST_MOVES && move_to_front(&mut wanted, sight.reached) {
            true => moves += 1,
            false => round += 1,
        }
    }
    Err(nearest.map_or(Unsolved::NothingDecodes, |it| Unsolved::Mismatch(it.1)))
}

/// With over 256 bytes of room, the width of a length does not depend on where it is read.
fn blank(wanted: &Tree, filler: u8) -> Tape {
    let is_run = |token| matches!(token, Token::Open(Group::Text | Group::List, _));
    let runs = wanted.nodes.iter().filter(|node| is_run(node.token)).count();
    match filler {
        // A last string takes all the room, so that makes every decoding slower.
        0 => Tape::blank(filler, 288 + wanted.nodes.len().min(1024), 0),
        _ => Tape::blank(filler, 288 + 8 * wanted.nodes.len().min(4096), 2 * runs + 16),
    }
}

fn finish(attempt: &mut Attempt) -> Result<(), Stopped> {
    while !attempt.is_done() && steps::advance(attempt)? {}
    Ok(())
}

/// An entry that cannot be added to a set may start with the key of an earlier one.
fn move_to_front(wanted: &mut Tree, token: usize) -> bool {
    match (wanted.token(token), wanted.group(token)) {
        (Some(Token::Entry), Some((open, Group::Set))) if token > open + 1 => {
            wanted.move_before(token, open + 1)
        }
        _ => false,
    }
}

/// The input of a finished attempt, with as little room as keeps its value.
fn shortest(attempt: &mut Attempt) -> Vec<u8> {
    let whole = attempt.tape.clone();
    let rooms = std::iter::successors(Some(0), |&room| Some(room + 1 + room / 4));
    for room in rooms.take_while(|&room| room < whole.room) {
        let mut tape = whole.clone();
        (tape.room, tape.zeros) = (room, whole.zeros.min(room));
        if attempt.decode(&tape).is_ok_and(|it| it.is_some_and(|it| it.reached == usize::MAX)) {
            return tape.bytes();
        }
    }
    whole.bytes()
}
