//! Finds the bytes of a `.value` file.

use super::decoder::{Decoder, Translation};
use crate::base::units::show_duration;
use crate::base::value::{self, Decode, Mismatch, Stopped, Unsolved};
use crate::base::{interrupt, text};
use crate::common::failure::Meaning;
use anyhow::{anyhow, Result};
use std::path::Path;
use std::time::{Duration, Instant};

/// How long one value may take. That is for a huge one, or a decoder that hangs.
const PATIENCE: Duration = Duration::from_secs(30);
/// The most names that an error lists.
const MOST_NAMES: usize = 24;

/// Whether a target to which some input means this takes a typed value.
pub(super) fn suits(meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Typed { .. } | Meaning::Undecodable)
}

/// Bytes that decode to the value which a file's text spells.
pub(super) fn translate(file: &Path, text: &str, decoder: &mut Decoder) -> Result<Translation> {
    let advice = "If the file holds bytes, give it a name that does not end in `.value`.";
    Ok(Translation {
        bytes: solve((file, 1), text, &mut |input| decoder.describe(0, input), advice)?,
        warnings: Vec::new(),
    })
}

/// Bytes that `describe` shows as a text, which starts on this line of a file.
pub(super) fn solve(
    (file, first_line): (&Path, usize),
    text: &str,
    describe: &mut Decode,
    advice: &str,
) -> Result<Vec<u8>> {
    let (name, started) = (text::path(file), Instant::now());
    let text = &("\n".repeat(first_line - 1) + text);
    let solved = value::solve(text, &mut |input| {
        if started.elapsed() > PATIENCE || interrupt::has_happened() {
            return Err(Stopped);
        }
        describe(input)
    });
    let limit = show_duration(PATIENCE.as_secs_f64());
    solved.map_err(|unsolved| match unsolved {
        Unsolved::Mismatch(mismatch) => anyhow!(
            "{}\nWrite the value as `cargo fuzzpath fmt` prints one. {advice}",
            explain(&name, &mismatch)
        ),
        Unsolved::Stopped(Some(Mismatch { line, .. })) if started.elapsed() > PATIENCE => anyhow!(
            "{name}:{line}: cannot match the value beyond this line within {limit}\nCheck what it has there, or try a smaller value."
        ),
        Unsolved::Stopped(_) | Unsolved::NothingDecodes => anyhow!(
            "cannot find the bytes of {name}: the target decodes none of the inputs that were tried\nCheck that its set-up and its `Arbitrary` work, with `cargo fuzzpath run --sample 5` and without this file."
        ),
    })
}

fn explain(name: &str, Mismatch { path, line, wanted, got, others }: &Mismatch) -> String {
    let part = if path.is_empty() { "the value".to_owned() } else { format!("`{path}`") };
    let mut words = format!("{name}:{line}: cannot match {part}: the text has {wanted}, and the nearest input has {got}");
    if !others.is_empty() {
        let more = if others.len() > MOST_NAMES { ", …" } else { "" };
        let names = others[..others.len().min(MOST_NAMES)].join(", ");
        words += &format!("\nOther inputs have these there: {names}{more}");
    }
    words
}
