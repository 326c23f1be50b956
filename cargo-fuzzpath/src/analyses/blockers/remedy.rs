//! Guesses from a test's text and values what would get the search past it.

use super::tally::{Comparison, Sides};
use crate::project::sources::flow::{says, Test};

/// Words in the names of values that no search can make up.
const SEALS: &str = "crc checksum cksum adler hash digest hmac signature verify";
/// And of those that a caller sets.
const CHOICES: &str = "option options opts config setting settings enable enabled";
/// These compare with their argument.
const TESTS: [&str; 7] =
    ["==", "!=", "starts_with", "ends_with", "strip_prefix", "strip_suffix", "contains"];
/// If most inputs, and at least so many, leave a value alone, they have no say in it.
const MANY: u64 = 8;

/// What would help.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    Seed,
    /// This entry in the dictionary.
    Word(Vec<u8>),
    /// Skipping the test under `cfg(fuzzing)`.
    Bypass,
    /// A target that sets the value.
    Target,
}

impl Remedy {
    /// For a test that so many of all inputs reached.
    pub fn of(test: &Test, comparison: Option<&Comparison>, (reached, all): (u64, u64)) -> Self {
        let words = &test.words;
        let is_common = reached >= MANY && 2 * reached > all;
        // Such as `if self.is_strict`. A call that takes no argument has the same words.
        let is_flag = words.len() > 2
            && words[0] == "if"
            && words.iter().skip(2).step_by(2).all(|it| it == ".");
        let names = |any: &str| {
            let names = words.iter().filter(|it| !it.ends_with('"') && *it != "Option");
            let mut parts = names.flat_map(|it| it.split(|c: char| !c.is_ascii_alphabetic()));
            parts.any(|part| any.split(' ').any(|it| it.eq_ignore_ascii_case(part)))
        };
        let word = words.iter().find_map(|word| match syn::parse_str(word).ok()? {
            syn::Lit::Str(text) => Some(text.value().into_bytes()),
            syn::Lit::ByteStr(bytes) => Some(bytes.value()),
            _ => None,
        });
        let is_tested = |_: &Vec<u8>| test.subject.is_some() || says(words, &TESTS);
        match comparison.map(|it| (&it.nearest, it.varies)) {
            Some((Sides::Texts(sides), [is_first, is_second]))
                if is_first != is_second && !names(SEALS) =>
            {
                Self::Word(sides[usize::from(is_first)].clone())
            }
            Some((Sides::Texts(sides), _))
                if word.as_ref().is_some_and(|it| sides.contains(it)) =>
            {
                Self::Word(word.unwrap_or_default())
            }
            _ if names(SEALS) => Self::Bypass,
            Some((_, [false, false])) if is_common => Self::Target,
            None if is_common && is_flag => Self::Target,
            Some((Sides::Texts(_), [true, true])) => Self::Bypass,
            Some((sides, [true, true])) if sides.gap() > u16::MAX.into() => Self::Bypass,
            _ if names(CHOICES) => Self::Target,
            _ => word.filter(|it| it.len() > 1).filter(is_tested).map_or(Self::Seed, Self::Word),
        }
    }
}
