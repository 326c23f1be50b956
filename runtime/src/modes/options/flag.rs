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
    /// The value, or an error that says what is `expected`.
    pub fn parse<T: FromStr>(&self, expected: &str, is_valid: impl Fn(&T) -> bool) -> Result<T> {
        let value = self.value.to_str().and_then(|text| text.parse().ok());
        value.filter(is_valid).ok_or_else(|| self.refusal(expected))
    }

    fn refusal(&self, expected: &str) -> String {
        format!("-{0} cannot be {1:?}\nWrite -{0}= followed by {expected}.", self.name, self.value)
    }

    pub fn whole<T: FromStr>(&self) -> Result<T> {
        self.parse("a whole number", |_| true)
    }

    pub fn exit_code(&self) -> Result<u8> {
        self.parse("a number from 0 to 255", |_| true)
    }

    pub fn workers(&self) -> Result<usize> {
        self.parse(&format!("a count of up to {MOST_WORKERS}"), |&count| count <= MOST_WORKERS)
    }

    pub fn is_on(&self) -> Result<bool> {
        self.parse::<u32>("0 or 1", |_| true).map(|number| number != 0)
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
