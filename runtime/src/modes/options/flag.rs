//! Reads the value of one `-name=value`.

use super::parallel::MOST_WORKERS;
use crate::base::Result;
use std::ffi::OsStr;
use std::str::FromStr;
use std::time::Duration;

/// A flag as it was written.
pub struct Flag<'a> {
    pub name: &'a str,
    pub value: &'a OsStr,
}

impl Flag<'_> {
    fn as_negative(&self) -> Option<i32> {
        self.value.to_str()?.parse().ok().filter(|&number| number < 0)
    }

    pub fn is_negative(&self) -> bool {
        self.as_negative().is_some()
    }

    /// A negative number wraps around, as in C.
    pub fn unsigned(&self) -> Result<u64> {
        self.as_negative().map_or_else(|| self.whole(), |number| Ok((number as u32).into()))
    }

    /// The value, or an error that says what is `expected`. A negative whole number is zero, since
    /// libFuzzer takes both for no limit.
    pub fn parse<T: FromStr>(&self, expected: &str, is_valid: impl Fn(&T) -> bool) -> Result<T> {
        let text = if self.is_negative() { Some("0") } else { self.value.to_str() };
        let value = text.and_then(|text| text.parse().ok());
        value.filter(is_valid).ok_or_else(|| self.refusal(expected))
    }

    fn refusal(&self, expected: &str) -> String {
        format!("-{0} cannot be {1:?}\nWrite -{0}= followed by {expected}.", self.name, self.value)
    }

    pub fn whole<T: FromStr>(&self) -> Result<T> {
        self.parse("a whole number", |_| true)
    }

    pub fn exit_code(&self) -> Result<u8> {
        self.as_negative()
            .map_or_else(|| self.parse("a number from 0 to 255", |_| true), |code| Ok(code as u8))
    }

    pub fn workers(&self) -> Result<usize> {
        self.parse(&format!("a count of up to {MOST_WORKERS}"), |&count| count <= MOST_WORKERS)
    }

    pub fn is_on(&self) -> Result<bool> {
        self.parse::<u32>("0 or 1", |_| true).map(|number| number != 0 || self.is_negative())
    }

    /// `None` for zero, which means no limit.
    pub fn seconds(&self) -> Result<Option<Duration>> {
        let seconds = self.parse("a number of seconds", |seconds| (0.0..1e10).contains(seconds))?;
        Ok((seconds > 0.0).then(|| Duration::from_secs_f64(seconds)))
    }

    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let choice = choices.iter().find(|(name, _)| self.value == *name);
        let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        choice.map(|&(_, value)| value).ok_or_else(|| self.refusal(&format!("one of {}", names())))
    }
}
