//! The minimizer: from a failing input to the simplest one that fails the same way.
//!
//! Passes propose candidates, and the [`shrinker`] keeps those that are simpler and still fail.
//! Nothing here knows how a target is run or decoded; that is behind [`Oracle`].

mod bytes;
pub mod history;
mod numbers;
mod order;
mod search;
mod shrinker;
mod subject;
#[cfg(test)]
mod tests;
pub mod timeline;
mod tracer;
mod typed;
mod value;

use crate::sys::trace::Trace;
use order::Alphabet;
use shrinker::Shrinker;
use subject::PassResult;
use value::{Token, Value};

/// What the minimizer needs from the program under test.
pub trait Oracle {
    /// Runs `input`, and tells whether it gives the failure being minimized.
    fn fails(&mut self, input: &[u8]) -> bool;

    /// The Debug text of what `input` decodes to, if it decodes. The target's body does not run.
    fn describe(&mut self, input: &[u8]) -> Option<String>;

    /// Runs `input` if it can be traced, and gives its comparisons and whether it gives that failure.
    fn trace(&mut self, input: &[u8]) -> (Trace, bool);

    /// Receives each new best input.
    fn improved(&mut self, input: &[u8]);

    /// Whether to give up now and keep the best so far.
    fn should_stop(&mut self) -> bool;
}

/// The outcome of [`shrink`].
#[derive(Debug)]
pub struct Shrunk {
    /// The simplest failing input found.
    pub input: Vec<u8>,
    /// False when the oracle asked to stop while passes were still to be tried.
    pub finished: bool,
}

/// Minimizes `input`, which is known to fail.
pub fn shrink(oracle: &mut dyn Oracle, input: &[u8]) -> Shrunk {
    let alphabet = plain_alphabet(oracle);
    let mut shrinker = Shrinker::new(oracle, input, alphabet.unwrap_or(Alphabet::Binary));
    let outcome: PassResult = match alphabet {
        Some(_) => bytes::shrink_plain(&mut shrinker),
        None => typed::shrink(&mut shrinker),
    };
    Shrunk { finished: outcome.is_ok(), input: shrinker.into_best() }
}

/// Recognises a target that takes its input as it is, as bytes or as text.
fn plain_alphabet(oracle: &mut dyn Oracle) -> Option<Alphabet> {
    const SAMPLE: &str = "any text";
    let value = Value::parse(&oracle.describe(SAMPLE.as_bytes())?);
    if value.tokens == [Token::Text(SAMPLE.into())] {
        Some(Alphabet::Text)
    } else if value == Value::parse(&format!("{:?}", SAMPLE.as_bytes())) {
        Some(Alphabet::Binary)
    } else {
        None
    }
}
