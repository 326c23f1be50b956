//! Checks a `.steps` file by running it, and finds the bytes of the values that lack theirs. The harness reads the rest.

use super::decoder::{Decoder, Translation};
use super::values;
use crate::base::spelling::did_you_mean;
use crate::base::steps::format::{self, TEXT_HEADER};
use crate::base::steps::tokens;
use crate::base::text;
use crate::common::failure::Meaning;
use crate::common::timeline::Problem;
use anyhow::{bail, ensure, Context, Result};
use std::path::Path;

/// The most names that an error lists.
const MOST_NAMES: usize = 24;

/// Whether a target to which some input means this takes a timeline.
pub(super) fn suits(meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Steps { .. })
}

/// A problem in words, from its line's number on.
pub fn wording(Problem { line, message, words, .. }: &Problem) -> String {
    let Some((word, known @ [_, ..])) = words.split_first() else {
        return format!("{line}: {message}");
    };
    let (guess, more) = (
        did_you_mean(word, known.iter().map(String::as_str)),
        if known.len() > MOST_NAMES { ", …" } else { "" },
    );
    format!(
        "{line}: {message}\n{guess}There are: {}{more}",
        known[..known.len().min(MOST_NAMES)].join(", ")
    )
}

/// A file's text as the harness takes it.
pub(super) fn translate(file: &Path, text: &str, decoder: &mut Decoder) -> Result<Translation> {
    let is_blank = |line: &str| line.trim().is_empty() || line.trim().starts_with("//");
    ensure!(
        format::is_text(text.as_bytes()) || !text.lines().all(is_blank),
        "{} is empty\nWrite its steps, or `{TEXT_HEADER}` alone for a timeline with none.",
        text::path(file)
    );
    // A carriage return ends the comment, and leaves the lines their numbers.
    let mut text = if format::is_text(text.as_bytes()) {
        text.to_owned()
    } else {
        format!("{TEXT_HEADER}\r{text}")
    };
    let name = text::path(file);
    loop {
        let played = decoder.play(text.as_bytes()).ok().flatten();
        let timeline = played.with_context(|| {
            format!("the target did not run {name}\nCheck that its set-up works.")
        })?;
        ensure!(timeline.spelt.is_some(), "{name} is a text, and the project's copy of the `fuzzpath` crate is too old to read that\nRun `cargo fuzzpath refresh`.");
        // A later problem may only come of a value that was not matched.
        let mistakes = Vec::from_iter(timeline.problems.iter().filter(|it| it.is_mistake));
        let mut unmatched =
            Vec::from_iter(mistakes.iter().map_while(|it| Some((it.line, it.unmatched?))));
        let before = text.clone();
        unmatched.sort_by_key(|it| it.1 .1);
        for &(line, (describer, (start, end))) in unmatched.iter().rev() {
            let value = with_bytes(
                (file, line as usize),
                text.get(start..end).unwrap_or_default(),
                describer,
                decoder,
            )?;
            text.replace_range(start..end, &value);
        }
        match mistakes.first() {
            None => {
                return Ok(Translation {
                    bytes: text.into(),
                    warnings: timeline.problems.iter().map(wording).collect(),
                })
            }
            Some(first) if text == before && first.words.len() > 1 => {
                bail!("{name}:{}", wording(first))
            }
            Some(first) if text == before => {
                bail!("{name}:{}\nWrite steps as `cargo fuzzpath fmt` prints them.", wording(first))
            }
            Some(_) => {}
        }
    }
}

/// A value with its bytes, in a spelling that the harness knows for theirs, and on as many lines.
fn with_bytes(
    place: (&Path, usize),
    written: &str,
    describer: u64,
    decoder: &mut Decoder,
) -> Result<String> {
    let sign = tokens::spans(written).into_iter().find(|span| &written[span.clone()] == "@");
    let wanted = written[..sign.map_or(written.len(), |it| it.start)].trim_end();
    let describe = &mut |input: &[u8]| decoder.describe(describer, input);
    let bytes =
        values::solve(place, wanted, describe, "Or give its bytes alone, as in `name: @ 01ff`.")?;
    let shown = describe(&bytes).ok().flatten().unwrap_or_default();
    let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    if tokens::are_alike(&shown, wanted) {
        return Ok(format!("{wanted} @ {hex}"));
    }
    let line = Vec::from_iter(shown.lines().map(str::trim)).join(" ");
    Ok(format!("{line} @ {hex}{}", "\n".repeat(wanted.matches('\n').count())))
}
