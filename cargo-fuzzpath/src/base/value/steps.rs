//! The ways to look for the edit that gives one more token, the likeliest first.

use super::attempt::{Attempt, Search, Stopped};
use super::edit::{Edit, Field, WIDTHS};
use super::token::{Group, Token};
use std::ops::ControlFlow::Continue;
use std::ops::Range;

/// How far from its expected place a token's bytes are looked for, when all else has failed.
const FAR: usize = 384;
/// How many bytes get all their values tried, though they showed no influence.
const BLIND: usize = 6;
/// The largest element of a list whose length is at the back.
const LARGEST_ELEMENT: usize = 32;

const STEPS: [fn(&mut Attempt) -> Search; 8] = [
    |attempt| attempt.repeat_habits(),
    |attempt| attempt.sort_fields(),
    |attempt| write_run(attempt, Group::Text),
    end_input,
    change_near,
    |attempt| write_run(attempt, Group::List),
    change_count,
    write_length,
];
/// Each of these takes a thousand decodings or more.
const LAST_RESORTS: [fn(&mut Attempt) -> Search; 2] = [change_far, change_blindly];

/// Gets the attempt past the token that it lacks, and tells whether that worked.
pub fn advance(attempt: &mut Attempt, is_thorough: bool) -> Result<bool, Stopped> {
    let mut steps = STEPS.iter().chain(LAST_RESORTS.iter().filter(|_| is_thorough));
    let ended = steps.try_for_each(|step| step(attempt)).break_value();
    Ok(ended.transpose()?.is_some())
}

/// Where a token's bytes should start. Each token since the last edit may have taken the widest number.
fn window(attempt: &Attempt, token: usize) -> Range<usize> {
    let mark = attempt.mark_before(token);
    let takes_bytes =
        |at: &usize| !matches!(attempt.wanted.token(*at), Some(Token::Entry | Token::Mark(_)));
    mark.at..mark.at + 16 * (mark.next..token).filter(takes_bytes).count() + 24
}

/// How many lengths of zero may be read before that of the group which opens here, the likeliest first.
/// An empty string has one, and an empty list only if it is a slice.
fn empties(attempt: &Attempt, open: usize) -> Vec<usize> {
    let wanted = &*attempt.wanted;
    let count = |group| {
        let is_empty = |at: &usize| {
            wanted.token(*at) == Some(Token::Open(group, "")) && wanted.nodes[*at].end == at + 2
        };
        (attempt.after_length..open).filter(is_empty).count()
    };
    let strings = count(Group::Text);
    (strings..=strings + count(Group::List) + 1).chain((0..strings).rev()).collect()
}

/// Which of those it is, if a length makes the list go on.
fn find_empties(attempt: &mut Attempt, open: usize, size: usize) -> Search<Option<usize>> {
    for empties in empties(attempt, open) {
        let sight = attempt.probe(Edit::Length { empties, size }, window(attempt, open).start)?;
        if sight.is_some_and(|it| it.reached > attempt.sight.reached) {
            return Continue(Some(empties));
        }
    }
    Continue(None)
}

/// Whether nothing but closing brackets follows.
fn is_last(attempt: &Attempt, from: usize) -> bool {
    attempt.wanted.nodes.iter().skip(from).all(|node| node.token == Token::Close)
}

/// Writes a whole string, or a whole slice of bytes.
fn write_run(attempt: &mut Attempt, kind: Group) -> Search {
    let group = attempt.wanted.group(attempt.sight.reached);
    let group = group.filter(|&(open, it)| it == kind && attempt.wanted.bytes(open).is_some());
    let Some((open, _)) = group else { return Continue(()) };
    let all = empties(attempt, open);
    // A string ends at a filler that is no UTF-8, whatever its length.
    let unseen = (!attempt.tape.filler.is_ascii()).then_some(all[0]);
    if let Some(empties) = find_empties(attempt, open, 1)?.or(unseen) {
        window(attempt, open).try_for_each(|at| attempt.offer(Edit::Run { empties }, at))?;
    }
    if kind == Group::Text && is_last(attempt, attempt.wanted.nodes[open].end) {
        for empties in all {
            window(attempt, open).try_for_each(|at| attempt.offer(Edit::Rest { empties }, at))?;
        }
    }
    Continue(())
}

/// Ends a last list that goes on for as long as there are bytes.
fn end_input(attempt: &mut Attempt) -> Search {
    let token = attempt.sight.reached;
    if attempt.sight.surplus > 1 && is_last(attempt, token) {
        for empties in empties(attempt, token) {
            window(attempt, token).try_for_each(|at| attempt.offer(Edit::End { empties }, at))?;
        }
    }
    Continue(())
}

fn change_near(attempt: &mut Attempt) -> Search {
    window(attempt, attempt.sight.reached).try_for_each(|at| change_if_felt(attempt, at, true))
}

/// For a type that reads its parts in another order than it prints them.
fn change_far(attempt: &mut Attempt) -> Search {
    let near = window(attempt, attempt.sight.reached);
    let mut far = (near.start.saturating_sub(FAR)..near.start).chain(near.end..near.end + FAR);
    far.try_for_each(|at| change_if_felt(attempt, at, false))
}

/// For a choice that few values of a byte make, or that shares its byte with earlier ones.
fn change_blindly(attempt: &mut Attempt) -> Search {
    window(attempt, attempt.sight.reached).take(BLIND).try_for_each(|at| choose(attempt, at))
}

/// Tries all that may start at a byte, if that changes the lacking token and none before it.
fn change_if_felt(attempt: &mut Attempt, at: usize, counts_refusals: bool) -> Search {
    for flip in [0xff, 1] {
        let is_felt = match attempt.probe(Edit::Byte(attempt.tape.get(at) ^ flip), at)? {
            Some(sight) if sight.reached < attempt.sight.reached => break,
            Some(sight) => sight.reached > attempt.sight.reached || sight.got != attempt.sight.got,
            None => counts_refusals,
        };
        if is_felt {
            write_number(attempt, at)?;
            return choose(attempt, at);
        }
    }
    Continue(())
}

fn write_number(attempt: &mut Attempt, at: usize) -> Search {
    if attempt.wanted.scalar(attempt.sight.reached).is_none() {
        return Continue(());
    }
    let mut plain = WIDTHS.map(Edit::Plain).into_iter().chain([Edit::F32, Edit::F64]);
    plain.try_for_each(|edit| attempt.offer(edit, at))?;
    let big = (1..=16).map(|width| Field { width, is_big_endian: true });
    for field in big.chain([2, 4, 8].map(|width| Field { width, is_big_endian: false })) {
        let (token, wanted) = (attempt.sight.reached, attempt.wanted.scalar(attempt.sight.reached));
        let mut scalar_for = |count| {
            let sight = attempt.probe(Edit::Count(field, count), at)?;
            let sight = sight.filter(|it| it.reached >= token);
            Continue(sight.and_then(|it| if it.reached > token { wanted } else { it.scalar }))
        };
        if let (Some(zero), Some(one)) = (scalar_for(0)?, scalar_for(1)?) {
            attempt.offer(Edit::Ranged(field, zero, one), at)?;
        }
    }
    Continue(())
}

/// Tries every value of a byte. A derived enum goes by its high bits, and most else by its low ones.
fn choose(attempt: &mut Attempt, at: usize) -> Search {
    let mut is_tried = [false; 256];
    let bytes = (0..=u8::MAX).flat_map(|byte| [byte, byte.reverse_bits()]);
    let mut bytes = bytes.filter(|&it| !std::mem::replace(&mut is_tried[usize::from(it)], true));
    bytes.try_for_each(|byte| attempt.offer(Edit::Byte(byte), at))
}

/// Changes a count that stands before its list.
fn change_count(attempt: &mut Attempt) -> Search {
    let (wanted, token) = (&*attempt.wanted, attempt.sight.reached);
    let lacking =
        wanted.onwards(token).filter(|&it| wanted.token(it) == Some(Token::Entry)).count();
    let more = lacking as isize - attempt.sight.surplus as isize;
    let Some((open, _)) = wanted.group(token).filter(|_| more != 0) else { return Continue(()) };
    for edit in [Edit::Add(1, more), Edit::Add(2, more), Edit::Add(1, more.signum())] {
        window(attempt, open).try_for_each(|at| attempt.offer(edit, at))?;
    }
    Continue(())
}

/// Writes the length of a list that takes it from the back, as with `arbitrary_len`.
fn write_length(attempt: &mut Attempt) -> Search {
    let token = attempt.sight.reached;
    let group = attempt.wanted.group(token).filter(|&(open, _)| open + 1 == token);
    let Some((open, _)) = group else { return Continue(()) };
    let Some(empties) = find_empties(attempt, open, LARGEST_ELEMENT)? else { return Continue(()) };
    let (at, count) = (window(attempt, open).start, attempt.wanted.entries(open).count());
    let end = attempt.wanted.nodes[open].end;
    for size in 1..=LARGEST_ELEMENT {
        let edit = Edit::Length { empties, size };
        // A difference beyond the list shows that it has the right length too.
        if attempt.probe(edit, at)?.is_some_and(|it| it.entries == count || it.reached >= end) {
            attempt.offer(edit, at)?;
        }
    }
    Continue(())
}
