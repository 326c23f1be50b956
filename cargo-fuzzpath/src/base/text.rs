//! Paths and command lines, as they are shown to a person.

use crate::common::escape::harmless;
use std::ffi::OsStr;
use std::path::Path;

/// A path relative to the working directory, if it lies within that.
pub fn relative(path: &Path) -> &Path {
    let within = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    // One that starts with a dash would be taken for an option.
    within
        .filter(|path| {
            path.as_os_str().as_encoded_bytes().first().is_some_and(|&first| first != b'-')
        })
        .unwrap_or(path)
}

/// A path to show to a person.
pub fn path(path: &Path) -> String {
    harmless(&relative(path).to_string_lossy()).replace('\n', "\\n")
}

/// A command line that means the same when it is pasted into a shell.
pub fn command(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quoted = |word: &OsStr| match word.to_str().filter(|word| harmless(word) == *word) {
        Some(word)
            if word.contains('=')
                && word.starts_with('-')
                && !word.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_=./".contains(c)) =>
        {
            word.to_owned()
        }
        Some(word) => shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into),
        None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    };
    words.into_iter().map(|word| quoted(word.as_ref())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Config::default() })]

        #[test]
        fn a_shell_reads_a_printed_word_back_unchanged(word in "[-=a $'\"\\\\()*~#!;\n\x1bé]{0,12}") {
            let line = command(["printf", "%s", &word]);
            prop_assert!(!line.contains('\x1b'));
            let output = std::process::Command::new("bash").args(["-c", &line]).output().unwrap();
            prop_assert_eq!(output.stdout, word.into_bytes());
        }
    }
}
