//! What keeps a recursion or a loop going: a piece of the input that repeats, and what each repeat costs.

use super::super::oracle::TimedOracle;
use super::verdict::{Cause, Form};
use crate::common::branch::Test;
use crate::common::failure::{Failure, Frame, Kind};
use crate::common::oracle::{Answer, Traced};
use crate::common::repeats::{self, unfold, Part};
use crate::common::scaling::{degree, Resource, Scaling};
use std::collections::BTreeMap;

/// Growth that is exponential needs few repeats.
const LEAST_BYTES: usize = 12;
/// So many branches show which loop a run is in.
const MOST_BRANCHES: u64 = 1 << 17;

/// The calls of one round of a recursion, outermost first.
pub fn cycle(failure: &Failure) -> Vec<Frame> {
    let frames = Vec::from_iter(failure.frames.iter().rev());
    let recurs = |frame: &&Frame| failure.identity.places.contains(&frame.function);
    let start = frames.iter().position(recurs).filter(|_| failure.kind() == Kind::StackOverflow);
    let Some(rest) = start.map(|start| &frames[start..]) else { return Vec::new() };
    let len = rest[1..].iter().position(|it| it.function == rest[0].function).unwrap_or(0) + 1;
    let mut cycle = Vec::from_iter(rest[..len].iter().map(|&frame| frame.clone()));
    // The stack is cut off anywhere, and the same cycle is to read the same.
    let first = (0..len).min_by_key(|&at| (&cycle[at].file, cycle[at].line)).unwrap_or(0);
    cycle.rotate_left(first);
    cycle
}

/// Where the comparison lies that a run makes most often, once it is well under way. Samples of a stack can mislead,
/// since the counters that take most of a tight loop's time have no line of their own.
fn busiest(oracle: &mut TimedOracle, input: &[u8]) -> Option<Frame> {
    let (branches, mut counts) =
        (oracle.trace(input, MOST_BRANCHES as usize)?.branches, BTreeMap::new());
    for branch in branches[branches.len() / 2..].iter().filter(|it| it.test != Test::Edge) {
        *counts.entry(branch.site).or_insert(0) += 1;
    }
    let (site, _) = counts.into_iter().max_by_key(|it| it.1)?;
    oracle.locate(vec![site])?.pop()?.into_iter().next().filter(|it| it.line > 0)
}

/// The repetition that a stack overflow or a stopped run needs, if any, and how the cost grows with it.
pub fn repetition(oracle: &mut TimedOracle, failure: &Failure) -> Option<(Cause, Option<Scaling>)> {
    let input = &failure.input.bytes;
    let parts = repeats::fold_from(input, LEAST_BYTES);
    let repeated: usize = parts.iter().filter(|it| it.times > 1).map(Part::size).sum();
    if 2 * repeated > input.len() || input.len() < 1024 {
        return examine(oracle, failure, &parts, true);
    }
    for parts in repeats::regular_forms(input) {
        if oracle.ask(&unfold(&parts))? == Answer::SameFailure {
            return examine(oracle, failure, &parts, false);
        }
    }
    None
}

fn examine(
    oracle: &mut TimedOracle,
    failure: &Failure,
    parts: &[Part],
    is_exact: bool,
) -> Option<(Cause, Option<Scaling>)> {
    let main = parts.iter().filter(|it| it.times > 1).rev().max_by_key(|it| it.size())?;
    // Brackets that open and those that close go together.
    let is_scaled = |part: &Part| part.times > 1 && 2 * part.times > main.times;
    let with = |times: usize| {
        let scaled = |it: &Part| Part {
            times: if is_scaled(it) {
                (it.times + times).saturating_sub(main.times)
            } else {
                it.times
            },
            ..it.clone()
        };
        unfold(&Vec::from_iter(parts.iter().map(scaled)))
    };
    let (mut passing, mut failing) = (Vec::<(usize, Traced)>::new(), main.times);
    for times in (1..).map(|bit| 1 << bit).take_while(|&times| times < main.times) {
        let traced = oracle.trace(&with(times), 1)?;
        if traced.answer != Answer::Passed {
            failing = times;
            break;
        }
        passing.push((times, traced));
    }
    let [(few, first), (mut many, last)] = passing.last_chunk()?.clone();
    let pieces = Vec::from_iter(parts.iter().filter(|it| is_scaled(it)).map(|it| it.piece.clone()));
    let scaling = |resource, amount: fn(&Traced) -> u64| Scaling {
        pieces: pieces.clone(),
        resource,
        from: (few as u64, amount(&first)),
        to: (many as u64, amount(&last)),
    };
    let work = scaling(Resource::Branches, |it| it.total);
    let time = scaling(Resource::Nanoseconds, |it| it.time.as_nanos() as u64);
    let steepness = |it: &Scaling| degree(it.from, it.to);
    let is_in_libraries = time.to.1 > 1_000_000 && steepness(&time) > steepness(&work) + 0.5;
    let scaling =
        Some(if is_in_libraries { time } else { work }).filter(|it| steepness(it) > 0.5)?;
    // Where a run is stopped depends on the limit, and the one in force here is short.
    while !failure.was_stopped() && failing - many > 1 {
        let middle = (many + failing) / 2;
        let Some(answer) = oracle.ask(&with(middle)) else { break };
        *(if answer == Answer::Passed { &mut many } else { &mut failing }) = middle;
    }
    let whole =
        passing.iter().rfind(|it| it.1.total <= MOST_BRANCHES).filter(|_| failure.was_stopped());
    let busiest = whole.and_then(|it| busiest(oracle, &with(it.0)));
    let at: usize = parts.iter().take_while(|&it| !std::ptr::eq(it, main)).map(Part::size).sum();
    let cause = Cause {
        at,
        length: if is_exact { main.size() } else { failure.input.bytes.len() - at },
        field: None,
        form: Form::Repetition { part: main.clone(), is_exact },
        value: main.times.to_string(),
        cures: vec![[many, many].map(|it| it.to_string())],
        is_charted: true,
        passes: true,
        location: cycle(failure).into_iter().next().or(busiest).or(failure.location.clone()),
        last_check: None,
        cured: with(many),
        work: None,
    };
    Some((cause, failure.was_stopped().then_some(scaling)))
}
