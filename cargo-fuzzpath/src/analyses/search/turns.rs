//! Shares a budget among several targets, which take turns.

use super::participant::{Participant, Searcher};
use crate::analyses::approach::Approach;
use crate::base::interrupt;
use crate::launch::Budget;
use crate::project::revision::Changes;
use anyhow::Result;
use std::time::{Duration, Instant};

/// Time that is left over is handed out again if that gives each target this much.
const SHORTEST_TURN: Duration = Duration::from_secs(1);

/// The parts of a budget that the rounds of an aimed search get. Early ones are short, so that each near target soon has had one.
const ROUNDS: [f64; 4] = [0.1, 0.15, 0.25, 0.5];

/// An aimed turn waits until it is this long, since much of it is the start.
const SHORTEST_AIMED: Duration = Duration::from_millis(300);

/// Gives every target a `turn`, and further ones while some of the time is left.
pub fn take_turns<'a>(
    participants: &mut [Participant<'a>],
    budget: Budget,
    turn: Searcher<'_, 'a>,
) {
    let started = Instant::now();
    let time_left = || budget.time.map(|time| time.saturating_sub(started.elapsed()));
    round(participants, budget, turn);
    while let Some(time) = time_left().filter(|_| budget.runs.is_none()) {
        let takers = participants.iter().filter(|one| one.wants_time).count() as u32;
        if takers == 0 || time / takers < SHORTEST_TURN || interrupt::has_happened() {
            break;
        }
        round(participants, Budget { time: Some(time), runs: None }, turn);
    }
}

/// Gives each target that wants one a turn. What one leaves of its time goes to those after it.
fn round<'a>(participants: &mut [Participant<'a>], budget: Budget, turn: Searcher<'_, 'a>) {
    let takers: Vec<_> = participants.iter_mut().filter(|one| one.wants_time).collect();
    let (started, count) = (Instant::now(), takers.len() as u32);
    for (taker, index) in takers.into_iter().zip(0..).take_while(|_| !interrupt::has_happened()) {
        // No target pays for the minimizing of another's failure.
        let share = |time: Duration| {
            (time.saturating_sub(started.elapsed()) / (count - index)).max(time / count)
        };
        let runs = budget.runs.map(|runs| (runs + u64::from(index)) / u64::from(count));
        taker.take_turn(turn, Budget { time: budget.time.map(share), runs });
    }
}

/// Gives turns first, and mostly, to the targets that come nearest to a change. Each has one by the end.
pub fn take_aimed_turns<'a>(
    participants: &mut [Participant<'a>],
    changes: &Changes,
    budget: Budget,
    turn: Searcher<'_, 'a>,
) -> Result<()> {
    let approaches = Approach::of_all(
        &Vec::from_iter(participants.iter().flat_map(|one| &one.launcher)),
        changes,
    )?;
    participants
        .iter_mut()
        .filter(|one| one.wants_time)
        .zip(approaches)
        .for_each(|(one, it)| one.approach = Some(it));
    let weight = |one: &Participant| one.approach.as_ref().map_or(1.0, Approach::weight);
    let is_alone = participants.iter().filter(|one| one.wants_time).count() == 1;
    let rounds = if is_alone || budget.time.is_none() && budget.runs.is_none() {
        &[1.0][..]
    } else {
        &ROUNDS
    };
    // A share that is too short for a turn is saved up.
    let mut takers = Vec::from_iter(participants.iter_mut().map(|one| (one, 0.0)));
    for (number, part) in (1..).zip(rounds) {
        takers.retain(|(one, _)| one.wants_time);
        takers.sort_by(|a, b| weight(b.0).total_cmp(&weight(a.0)));
        let total: f64 = takers.iter().map(|(one, _)| weight(one)).sum();
        for (taker, share) in takers.iter_mut().take_while(|_| !interrupt::has_happened()) {
            *share += part * weight(taker) / total;
            let (time, runs) = (
                budget.time.map(|it| it.mul_f64(*share)),
                budget.runs.map(|it| (it as f64 * *share).ceil() as u64),
            );
            if time.is_none_or(|it| it >= SHORTEST_AIMED)
                || number == rounds.len() && taker.summary.is_none()
            {
                *share = 0.0;
                taker.take_turn(
                    turn,
                    Budget { time: time.map(|it| it.max(SHORTEST_AIMED / 3)), runs },
                );
            }
        }
    }
    Ok(())
}
