//! Puts text on the terminal. Whatever came from a user or a target stays text.

use console::style;
use serde_json::json;
use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;

/// Whether a character could take over a terminal or reorder its lines.
pub fn is_harmful(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t'
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the harmful characters.
pub fn harmless(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_harmful(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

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

/// Prints a line of the result, unless that is in JSON. A reader that has left, as `head` does, is
/// no error.
pub fn result(line: impl std::fmt::Display) {
    if !crate::output::json::is_on() {
        let _ = writeln!(std::io::stdout(), "{line}");
    }
}

/// Prints a line of progress.
pub fn note(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub fn warning(message: &str) {
    note(format_args!("{}: {}", style("warning").yellow().bold().for_stderr(), harmless(message)));
}

/// Prints an error's causes on one line. The later lines of each, which say what to do, follow.
pub fn error(error: &anyhow::Error) {
    let messages: Vec<String> =
        error.chain().map(|cause| harmless(cause.to_string().trim_end())).collect();
    let (causes, steps): (Vec<&str>, Vec<&str>) =
        messages.iter().map(|text| text.split_once('\n').unwrap_or((text, ""))).unzip();
    note(format_args!("{}: {}", style("error").red().bold().for_stderr(), causes.join(": ")));
    steps
        .iter()
        .rev()
        .flat_map(|step| step.lines())
        .for_each(|line| note(format_args!("  {line}")));
    let help: Vec<&str> = steps.into_iter().rev().filter(|step| !step.is_empty()).collect();
    crate::output::json::result(
        "error",
        json!({"message": causes.join(": "), "help": help.join("\n")}),
    );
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
