//! One try at a value: the tape so far, and the one gate through which every change of it passes.

use super::difference;
use super::edit::{Edit, Mark};
use super::habits::Habits;
use super::mismatch::describe;
use super::tape::Tape;
use super::token::{Scalar, Token};
use super::tree::Tree;
use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

const LEAST_REACH: usize = 64;

/// The decoder will answer no more.
#[derive(Debug)]
pub struct Stopped;

/// Gives the Debug text of what some bytes decode to, if they do.
pub type Decode<'d> = dyn FnMut(&[u8]) -> Result<Option<String>, Stopped> + 'd;

/// The search for an edit breaks off when one has worked, or the decoder has stopped.
pub type Search<T = ()> = ControlFlow<Result<(), Stopped>, T>;

/// How a decoded value compares with the wanted one.
#[derive(Clone, Default)]
pub struct Sight {
    /// The first wanted token that it lacks, or `usize::MAX` if it is the same.
    pub reached: usize,
    /// Words for what it has there.
    pub got: String,
    pub scalar: Option<Scalar>,
    /// How many entries it has from there on, if that is one.
    pub surplus: usize,
    /// How many the list has whose first entry was lacking before.
    pub entries: usize,
}

/// A tape whose value is right up to some token.
pub struct Attempt<'a, 't, 'd> {
    pub wanted: &'a mut Tree<'t>,
    decode: &'a mut Decode<'d>,
    pub tape: Tape,
    pub sight: Sight,
    /// Those of the edits so far. Both of their parts ascend.
    marks: Vec<Mark>,
    habits: Habits,
    /// How many tokens the habits are tried for at once. Wrong ones make a large value for nothing.
    reach: usize,
    /// The first token after the last length that was written.
    pub after_length: usize,
    /// The names that were seen in place of the token that is lacking.
    pub names: BTreeSet<String>,
    /// Whether any input did not decode, while that token was lacking.
    pub was_refused: bool,
}

impl<'a, 't, 'd> Attempt<'a, 't, 'd> {
    /// Starts from a blank tape, made longer if the type needs that. Gives nothing if none decodes.
    pub fn start(
        wanted: &'a mut Tree<'t>,
        decode: &'a mut Decode<'d>,
        mut tape: Tape,
    ) -> Result<Option<Self>, Stopped> {
        const MOST_ROOM: usize = 1 << 18;
        let mut attempt = Self {
            habits: Habits::new(wanted),
            reach: LEAST_REACH,
            wanted,
            decode,
            tape: Tape::default(),
            sight: Sight::default(),
            marks: vec![Mark::default()],
            after_length: 0,
            names: BTreeSet::new(),
            was_refused: false,
        };
        while tape.room <= MOST_ROOM {
            if let Some(sight) = attempt.decode(&tape)? {
                return Ok(Some(Self { tape, sight, ..attempt }));
            }
            tape.room *= 8;
        }
        Ok(None)
    }

    /// Whether its value is the wanted one.
    pub fn is_done(&self) -> bool {
        self.sight.reached == usize::MAX
    }

    /// The last mark that leaves a token open.
    pub fn mark_before(&self, token: usize) -> Mark {
        self.marks[self.marks.partition_point(|mark| mark.next <= token) - 1]
    }

    /// What a tape decodes to, if anything.
    pub fn decode(&mut self, tape: &Tape) -> Result<Option<Sight>, Stopped> {
        let Some(text) = (self.decode)(&tape.bytes())? else {
            self.was_refused = true;
            return Ok(None);
        };
        let got = Tree::parse(&text);
        let Some((reached, at)) = difference::first(self.wanted, &got) else {
            return Ok(Some(Sight { reached: usize::MAX, ..Sight::default() }));
        };
        let surplus = got.onwards(at).filter(|&it| got.token(it) == Some(Token::Entry)).count();
        let is_name =
            matches!(got.token(at), Some(Token::Word(it) | Token::Open(_, it)) if !it.is_empty());
        if is_name && reached == self.sight.reached {
            self.names.insert(describe(&got, at));
        }
        let entries = self.entries_in_list(&got, reached, at);
        let (scalar, got) = (got.scalar(at), describe(&got, at));
        Ok(Some(Sight { reached, got, scalar, surplus, entries }))
    }

    /// Goes out from a difference, in both values, to the list in which the last one lay.
    fn entries_in_list(&self, got: &Tree, ours: usize, theirs: usize) -> usize {
        let mut around = self.wanted.ancestors(ours).zip(got.ancestors(theirs));
        let list = around.find(|(open, _)| open + 1 == self.sight.reached);
        list.map_or(0, |(_, open)| got.entries(open).count())
    }

    /// What an edit would give, without making it.
    pub fn probe(&mut self, edit: Edit, at: usize) -> Search<Option<Sight>> {
        let mut tape = self.tape.clone();
        match edit.apply(&mut tape, at, self.wanted, self.sight.reached) {
            Some(_) => self.look(&tape),
            None => Continue(None),
        }
    }

    /// Makes an edit if it gives all the tokens that it is meant to.
    pub fn offer(&mut self, edit: Edit, at: usize) -> Search {
        let (mut tape, token) = (self.tape.clone(), self.sight.reached);
        let Some(mark) = edit.apply(&mut tape, at, self.wanted, token) else { return Continue(()) };
        let sight = self.look(&tape)?.filter(|it| it.reached >= mark.next.max(token + 1));
        let Some(sight) = sight else { return Continue(()) };
        let first = match (edit, self.wanted.group(token)) {
            (Edit::Run { .. }, Some((open, _))) => open + 1,
            _ => token,
        };
        self.habits.learn(self.mark_before(first), first, at, edit);
        self.take(tape, sight, vec![mark])
    }

    /// Makes as many of the edits that worked for like tokens as work again.
    pub fn repeat_habits(&mut self) -> Search {
        let (last, lacking) = (self.mark_before(self.sight.reached), self.sight.reached);
        let mut end = lacking + self.reach;
        // The second round leaves out what the first wrote in vain.
        for is_first in [true, false] {
            let mut tape = self.tape.clone();
            let marks = self.habits.repeat(&mut tape, self.wanted, last, end);
            let Some(next) = marks.last().map(|it| it.next).filter(|&it| it > lacking) else {
                break;
            };
            let sight = self.look(&tape)?.unwrap_or_default();
            self.reach = LEAST_REACH.max(8 * sight.reached.min(next).saturating_sub(lacking));
            if sight.reached >= next {
                return self.take(tape, sight, marks);
            }
            let right = marks.iter().map(|it| it.next).take_while(|&it| it <= sight.reached).last();
            end = right.unwrap_or_default().max(lacking + 1);
            if is_first && end >= next {
                break;
            }
        }
        Continue(())
    }

    /// Moves the field that the type has next to its place, if the text has that further on.
    pub fn sort_fields(&mut self) -> Search {
        let (wanted, entry) = (&mut *self.wanted, self.sight.reached.saturating_sub(1));
        let is_next =
            |it: &usize| wanted.field(*it).is_some() && describe(wanted, it + 1) == self.sight.got;
        let later = wanted.field(entry).and_then(|_| wanted.onwards(entry).skip(1).find(is_next));
        if !later.is_some_and(|later| wanted.move_before(later, entry)) {
            return Continue(());
        }
        self.habits.follow(self.wanted);
        let tape = self.tape.clone();
        match self.look(&tape)?.filter(|it| it.reached > self.sight.reached) {
            Some(sight) => self.take(tape, sight, Vec::new()),
            None => Continue(()),
        }
    }

    fn look(&mut self, tape: &Tape) -> Search<Option<Sight>> {
        self.decode(tape).map_or(Break(Err(Stopped)), Continue)
    }

    fn take(&mut self, tape: Tape, sight: Sight, marks: Vec<Mark>) -> Search {
        for mark in marks {
            let last = self.marks[self.marks.len() - 1];
            if mark.has_length {
                self.after_length = mark.next;
            }
            if mark.at >= last.at && mark.next >= last.next {
                self.marks.push(mark);
            }
        }
        (self.tape, self.sight) = (tape, sight);
        self.names.clear();
        self.was_refused = false;
        Break(Ok(()))
    }
}
