//! The one place where a candidate is judged: simpler first, since that is cheap, then run.

use super::order::{Alphabet, Complexity};
use super::subject::{Interruption, PassResult, Subject};
use super::tracer::Traces;
use super::value::Value;
use super::Oracle;
use crate::base::hash::{digest, fingerprint, Seen};
use crate::structure::{Mending, Seals, Tracer};
use std::cmp::Ordering;

/// Holds the best input, and remembers every candidate so that none is run twice.
pub struct Shrinker<'a> {
    oracle: &'a mut dyn Oracle,
    alphabet: Alphabet,
    /// What passes work on: `best`, or a roomier encoding of the same value.
    current: Vec<u8>,
    best: Vec<u8>,
    /// Present while candidates are ordered by what they decode to.
    decoded: Option<(Value, Complexity)>,
    /// Whether two inputs with the same Debug text were seen to behave differently.
    debug_is_partial: bool,
    /// The checksums that every candidate gets mended.
    seals: Seals,
    /// The offsets that mending has changed, since the length last did.
    mended_places: Vec<usize>,
    tried_unmended: Seen,
    tried_inputs: Seen,
    tried_values: Seen,
    revision: u64,
}

impl<'a> Shrinker<'a> {
    /// A shrinker that orders candidates by their bytes.
    pub fn new(oracle: &'a mut dyn Oracle, input: &[u8], alphabet: Alphabet) -> Self {
        Self {
            oracle,
            alphabet,
            current: input.to_vec(),
            best: input.to_vec(),
            decoded: None,
            debug_is_partial: false,
            seals: Seals::default(),
            mended_places: Vec::new(),
            tried_unmended: Seen::default(),
            tried_inputs: Seen::default(),
            tried_values: Seen::default(),
            revision: 0,
        }
    }

    /// The result.
    pub fn into_best(self) -> Vec<u8> {
        self.best
    }

    /// Changes whenever the current input does.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Looks for checksums in the current input, and tells whether there is a new one.
    pub fn learn_checksums(&mut self) -> PassResult<bool> {
        let has_new = self.seals.survey(&mut Traces::of(self.oracle), &self.current)?;
        if has_new {
            self.tried_unmended.clear();
        }
        Ok(has_new)
    }

    /// Has `work` trace variants, each with its checksums mended.
    pub fn with_tracer<T>(&mut self, work: impl FnOnce(&mut dyn Tracer) -> T) -> T {
        work(&mut Mending::new(&mut Traces::of(self.oracle), &self.seals))
    }

    /// Orders candidates by value from now on, if the current input has a steady Debug text.
    pub fn order_by_value(&mut self) -> PassResult<bool> {
        let input = self.current.clone();
        let (first, second) = (self.decode(&input)?, self.decode(&input)?);
        self.decoded = first.filter(|first| Some(first) == second.as_ref()).map(|value| {
            let complexity = Complexity::of(&value);
            (value, complexity)
        });
        Ok(self.decoded.is_some())
    }

    /// The current value; an empty one while candidates are ordered by their bytes.
    pub fn value(&self) -> &Value {
        static EMPTY: Value = Value { tokens: Vec::new() };
        self.decoded.as_ref().map_or(&EMPTY, |(value, _)| value)
    }

    /// Whether the Debug text leaves out something that the failure depends on.
    pub fn debug_is_partial(&self) -> bool {
        self.debug_is_partial
    }

    /// What `input` decodes to.
    pub fn decode(&mut self, input: &[u8]) -> PassResult<Option<Value>> {
        self.check_stop()?;
        Ok(self.oracle.describe(input).map(|text| Value::parse(&text)))
    }

    /// Whether `input` decodes to the current value.
    pub fn is_same_value(&mut self, input: &[u8]) -> PassResult<bool> {
        Ok(self.decode(input)?.as_ref() == Some(self.value()))
    }

    /// Moves to another encoding of the current value, longer or not, if it still fails.
    pub fn restate(&mut self, input: Vec<u8>) -> PassResult<bool> {
        if input == self.current {
            return Ok(true);
        }
        self.check_stop()?;
        if self.debug_is_partial || (input != self.best && !self.oracle.fails(&input)) {
            self.debug_is_partial = true;
            return Ok(false);
        }
        if self.alphabet.is_simpler(&input, &self.best) {
            self.best.clone_from(&input);
            self.oracle.improved(&input);
        }
        self.current = input;
        self.revision += 1;
        Ok(true)
    }

    /// Like [`Subject::attempt`], but spends no run unless the candidate's value is `intended`.
    pub fn attempt_if(
        &mut self,
        candidate: Vec<u8>,
        intended: &dyn Fn(&Value) -> bool,
    ) -> PassResult<bool> {
        if self.tried_inputs.contains(&digest(&candidate)) {
            return self.check_stop().map(|()| false);
        }
        let Some(value) = self.decode(&candidate)?.filter(intended) else {
            return Ok(false);
        };
        let complexity = Complexity::of(&value);
        let simpler = match self.decoded.as_ref().map(|(_, best)| complexity.cmp(best)) {
            Some(Ordering::Less) => true,
            Some(Ordering::Greater) => false,
            _ if self.debug_is_partial => self.alphabet.is_simpler(&candidate, &self.current),
            // An earlier variant of an enum has a lower tag, whatever the length of its fields.
            _ => value != *self.value() && candidate < self.current,
        };
        let is_worth_a_run =
            simpler && (self.debug_is_partial || self.tried_values.insert(fingerprint(&value)));
        let kept = is_worth_a_run && self.run(candidate);
        if kept {
            self.decoded = Some((value, complexity));
        }
        Ok(kept)
    }

    fn run(&mut self, candidate: Vec<u8>) -> bool {
        let kept = self.tried_inputs.insert(digest(&candidate)) && self.oracle.fails(&candidate);
        if kept {
            self.oracle.improved(&candidate);
            self.best.clone_from(&candidate);
            self.current = candidate;
            self.revision += 1;
        }
        kept
    }

    /// A checksum may lie before what has been lowered, so its bytes are left out of the order.
    fn run_mended(&mut self, candidate: &[u8]) -> PassResult<bool> {
        let mut traces = Traces::of(self.oracle);
        let mut mending = Mending::new(&mut traces, &self.seals);
        mending.trace(candidate)?;
        if mending.has_kept_failure() != Some(true) {
            return Ok(false);
        }
        let mended = mending.input;
        if mended.len() < self.current.len() {
            self.mended_places.clear();
            return Ok(self.run(mended));
        }
        let is_news =
            |at: &usize| mended[*at] != candidate[*at] && !self.mended_places.contains(at);
        let places = Vec::from_iter((0..mended.len()).filter(is_news));
        self.mended_places.extend(places);
        let [new, old] = [&mended, &self.current].map(|bytes| {
            let mut rest = bytes.clone();
            self.mended_places.iter().for_each(|&at| rest[at] = 0);
            rest
        });
        Ok(new < old && self.run(mended))
    }

    fn check_stop(&mut self) -> PassResult {
        if self.oracle.should_stop() {
            return Err(Interruption::Stopped);
        }
        Ok(())
    }
}

impl Subject for Shrinker<'_> {
    fn bytes(&self) -> &[u8] {
        &self.current
    }

    fn attempt(&mut self, candidate: Vec<u8>) -> PassResult<bool> {
        if self.decoded.is_some() {
            return self.attempt_if(candidate, &|_| true);
        }
        self.check_stop()?;
        match self.alphabet.is_simpler(&candidate, &self.current) {
            true if self.seals.are_known() => {
                Ok(self.tried_unmended.insert(digest(&candidate)) && self.run_mended(&candidate)?)
            }
            is_simpler => Ok(is_simpler && self.run(candidate)),
        }
    }

    fn alphabet(&self) -> Alphabet {
        self.alphabet
    }

    fn comparisons(&mut self) -> Vec<(u64, u64)> {
        let (trace, _) = self.oracle.trace(&self.current);
        trace.numbers.iter().filter_map(|numbers| Some(numbers.sides()?.into())).collect()
    }
}
