//! Makes attempts at a value until one gets through, and shortens its input.

use super::attempt::{Attempt, Decode, Sight, Stopped};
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
    let wanted = Tree::parse(text).with_falling_keys();
    let mut solver = Solver { text, wanted, decode, nearest: None, moves: 0 };
    let found = solver.find();
    let mismatch = solver.nearest.map(|it| it.mismatch);
    match found {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => Err(mismatch.map_or(Unsolved::NothingDecodes, Unsolved::Mismatch)),
        Err(Stopped) => Err(Unsolved::Stopped(mismatch)),
    }
}

struct Solver<'a, 'd> {
    text: &'a str,
    wanted: Tree<'a>,
    decode: &'a mut Decode<'d>,
    nearest: Option<DeadEnd>,
    moves: usize,
}

/// Where an attempt ended.
struct DeadEnd {
    reached: usize,
    filler: u8,
    /// Whether inputs failed to decode there, which another filler may cure.
    was_refused: bool,
    mismatch: Mismatch,
}

impl Solver<'_, '_> {
    /// Only the filler that gets furthest is worth the last resorts. A mistake in the text costs them all.
    fn find(&mut self) -> Result<Option<Vec<u8>>, Stopped> {
        for (round, filler) in FILLERS.into_iter().enumerate() {
            if round >= USUAL_FILLERS && self.nearest.as_ref().is_some_and(|it| !it.was_refused) {
                break;
            }
            if let Some(bytes) = self.attempt(filler, false)? {
                return Ok(Some(bytes));
            }
        }
        self.nearest.as_ref().map(|it| it.filler).map_or(Ok(None), |it| self.attempt(it, true))
    }

    fn attempt(&mut self, filler: u8, is_thorough: bool) -> Result<Option<Vec<u8>>, Stopped> {
        let tape = blank(&self.wanted, filler);
        let Some(mut attempt) = Attempt::start(&mut self.wanted, self.decode, tape)? else {
            return Ok(None);
        };
        let ended = finish(&mut attempt, is_thorough);
        if attempt.is_done() {
            return Ok(Some(shortest(&mut attempt)));
        }
        let Attempt { sight: Sight { reached, got, .. }, mut names, was_refused, .. } = attempt;
        if self.nearest.as_ref().is_none_or(|it| reached > it.reached) {
            names.remove(&got);
            let mismatch =
                Mismatch::at(self.text, &self.wanted, reached, got, Vec::from_iter(names));
            self.nearest = Some(DeadEnd { reached, filler, was_refused, mismatch });
        }
        ended?;
        if self.moves < MOST_MOVES && move_to_front(&mut self.wanted, reached) {
            self.moves += 1;
            return self.attempt(filler, is_thorough);
        }
        Ok(None)
    }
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

fn finish(attempt: &mut Attempt, is_thorough: bool) -> Result<(), Stopped> {
    while !attempt.is_done() && steps::advance(attempt, is_thorough)? {}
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
