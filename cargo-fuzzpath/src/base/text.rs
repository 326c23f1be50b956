//! Paths and command lines, as they are shown to a person.

use crate::common::escape::{harmless, is_harmful};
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

/// A command line that means the same when it is pasted into any POSIX shell.
pub fn command(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    words.into_iter().map(|word| quoted(word.as_ref())).collect::<Vec<_>>().join(" ")
}

fn quoted(word: &OsStr) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=./".contains(c);
    // A pasted tab would ask for a completion.
    let is_hidden = |c: char| is_harmful(c) || c == '\t';
    let quote = |text: &str| shlex::try_quote(text).map_or_else(|_| text.to_owned(), Into::into);
    match word.to_str() {
        Some(word) if word.starts_with('-') && word.chars().all(is_plain) => {
            return word.to_owned()
        }
        Some(word) if !word.contains(is_hidden) => return quote(word),
        _ => {}
    }
    let printed = |bytes: &[u8]| {
        let octal: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
        format!("\"$(printf '{octal}')\"")
    };
    let mut all = String::new();
    for chunk in word.as_encoded_bytes().utf8_chunks() {
        for piece in chunk.valid().split_inclusive(is_hidden) {
            let (shown, hidden) = piece.split_at(piece.trim_end_matches(is_hidden).len());
            all.extend((!shown.is_empty()).then(|| quote(shown)));
            all.extend((!hidden.is_empty()).then(|| printed(hidden.as_bytes())));
        }
        all.extend((!chunk.invalid().is_empty()).then(|| printed(chunk.invalid())));
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Config::default() })]

        #[test]
        fn a_shell_reads_a_printed_word_back_unchanged(word in "[-=a $'\"\\\\()*~#!;\n\t\x01\x1b\u{202e}é%]{0,12}") {
            let line = command(["printf", "%s", &word]);
            prop_assert!(!line.contains(is_harmful));
            let output = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
            prop_assert_eq!(output.stdout, word.into_bytes());
        }
    }

    #[test]
    fn a_word_that_is_not_text_is_spelt_in_octal() {
        let word: &OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"a b\xff7");
        assert_eq!(command([word]), r#"'a b'"$(printf '\377')"7"#);
    }
}
