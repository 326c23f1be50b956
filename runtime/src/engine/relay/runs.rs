//! A run in a relay: a leg makes it and writes it down, and the keeper reads it back.

use super::super::runner::{Runner, Stopped};
use super::{finish, Flag, Relay, Role};
use crate::hash::digest;
use crate::sys::counters::Hit;
use crate::sys::tape::{Entry, LONGEST_NOTE};
use crate::sys::target::Target;
use crate::sys::trace::{Detail, Trace};

/// The bits of an answer.
const IS_ACCEPTED: u64 = 1;
const HAS_WANTED: u64 = 2;

/// What the search wants to know about an input, besides its news.
#[derive(Clone, Copy, Default)]
pub struct Question<'a> {
    pub detail: Option<Detail>,
    /// Whether to list all its hits.
    pub is_survey: bool,
    /// Hits that it must have, as in [`Runner::has_hits`].
    pub wanted: &'a [Hit],
}

impl Runner<'_, '_> {
    /// Returns whether the input is accepted and has the wanted hits. One that fails counts as
    /// rejected, and as having done nothing.
    #[inline(never)]
    pub(in crate::engine) fn run_in_relay(
        &mut self,
        input: &[u8],
        question: Question,
    ) -> Result<bool, Stopped> {
        let kind = question.detail.map_or(0, |detail| 1 + detail as u64);
        let key = digest(input) ^ (kind << 1 | u64::from(question.is_survey));
        let answer = loop {
            if let Some(answer) = self.recall(input, key, question) {
                break answer;
            }
            self.check_budget()?;
            match &mut self.relay {
                Some(relay) if relay.role == Role::Keeper => {
                    if !relay.hand_over(self.target) {
                        self.relay = None;
                    }
                    // A set-up that has just run belongs to no input.
                    self.counters.clear();
                }
                Some(relay) if relay.link.tape.is_full() => {
                    relay.link.set(Flag::IsTapeFull, true);
                    finish(self.target);
                }
                _ => break self.find_out(input, key, question),
            }
        };
        let is_accepted = answer & IS_ACCEPTED != 0;
        if question.is_survey {
            std::mem::swap(&mut self.news, &mut self.last_hits);
            self.judge_survey(input, is_accepted);
        } else if !self.news.is_empty() && (is_accepted || self.edges == 0) {
            self.keep(input, is_accepted);
        }
        Ok(answer == IS_ACCEPTED | HAS_WANTED)
    }

    /// Makes the run, and leaves the hits that matter in `news`.
    fn find_out(&mut self, input: &[u8], key: u64, question: Question) -> u64 {
        let is_accepted = self.execute(input, question.detail);
        let has_wanted = self.has_counted(question.wanted);
        let known = match is_accepted {
            _ if question.is_survey => &self.nothing_known,
            true => &self.known,
            false => &self.known_rejected,
        };
        if question.is_survey || is_accepted || self.edges == 0 {
            self.counters.drain(known, &mut self.news);
        } else {
            self.counters.clear();
            self.news.clear();
        }
        let answer = u64::from(is_accepted) * IS_ACCEPTED + u64::from(has_wanted) * HAS_WANTED;
        if let Some(relay) = &self.relay {
            let trace = question.detail.map(|_| &self.last_trace);
            relay.link.tape.push(Entry { key, answer, cost: self.last_cost }, &self.news, trace);
        }
        answer
    }

    /// Does what [`Self::find_out`] did, if a leg has made this run already.
    fn recall(&mut self, input: &[u8], key: u64, question: Question) -> Option<u64> {
        let relay = self.relay.as_mut()?;
        let Role::Follower { ends_in_failure } = relay.role else { return None };
        let trace = question.detail.map(|_| &mut self.last_trace);
        let Some(entry) = relay.link.tape.pop(key, &mut self.news, trace) else {
            relay.role = Role::Keeper;
            if relay.link.tape.has_more() {
                // The leg went another way, as when a stored input has vanished. Where
                // we are is as good a place to go on from, and its finds are on the board.
                self.share.inherit();
                return None;
            }
            if question.detail.is_some() {
                self.last_trace = Trace::default();
            }
            self.news.clear();
            return ends_in_failure.then_some(0);
        };
        self.last_cost = entry.cost;
        // What a target sets up on first use shows as new edges. Running those inputs here, which
        // are known to pass, spares every later leg that work.
        let has_new_edge = || self.news.iter().any(|hit| self.known[hit.edge as usize] == 0);
        if !relay.is_cold && entry.answer & IS_ACCEPTED != 0 && has_new_edge() {
            relay.may_have_threads = true;
            self.execute_again(input, None);
            self.counters.clear();
        }
        Some(entry.answer)
    }

    /// Which board has a post to look at. That depends on timing, so it goes on the tape too.
    pub(in crate::engine) fn board_with_news(&mut self) -> Option<usize> {
        let share = &self.share;
        let Some(relay) = &mut self.relay else { return share.board_with_news() };
        let is_full = relay.link.tape.is_full();
        let board = || share.board_with_news().filter(|_| !is_full);
        let note = relay.note(&|| board().map(|board| board.to_le_bytes().into()))?;
        note.try_into().ok().map(usize::from_le_bytes)
    }

    /// Has the target's own code change a mutant. That may use any randomness, so the result goes on
    /// the tape too.
    pub fn mutate_by(
        &mut self,
        mutant: &mut Vec<u8>,
        change: &mut dyn FnMut(&Target, &mut Vec<u8>),
    ) {
        let Some(relay) = &mut self.relay else { return change(self.target, mutant) };
        if !relay.is_following() {
            change(self.target, mutant);
        }
        if let Some(made) = relay.note(&|| Some(mutant.clone())) {
            *mutant = made;
        }
    }

    /// What the last run left behind apart from its coverage. The search must learn such things
    /// through this, since a keeper takes the same steps without the run.
    pub fn observe(&mut self, look: &dyn Fn() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        match &mut self.relay {
            // The run failed.
            Some(relay) if relay.role == Role::Keeper => None,
            Some(relay) => relay.note(look),
            None => look(),
        }
    }
}

impl Relay<'_> {
    /// Gives what `look` gives, or else what it gave the leg.
    fn note(&mut self, look: &dyn Fn() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        self.askings += 1;
        if self.is_following() {
            return self.link.tape.pop_note(self.askings);
        }
        let note = look().filter(|note| note.len() <= LONGEST_NOTE)?;
        if self.role == Role::Leg {
            self.link.tape.push_note(self.askings, &note);
        }
        Some(note)
    }
}
