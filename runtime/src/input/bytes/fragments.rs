//! Changes that cut text where its syntax does: at words, brackets and delimiters.

use super::Draft;
use crate::base::rng::Rng;
use crate::input::edit::replace;
use std::ops::Range;

const PAIRS: [[u8; 2]; 6] = [*b"()", *b"[]", *b"{}", *b"<>", *b"\"\"", *b"''"];
const DELIMITERS: &[u8] = b"\n ,;:./&|=";

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// A word, or one byte of anything else.
fn some_token(text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
    let at = rng.below(text.len());
    if !is_in_word(*text.get(at)?) {
        return Some(at..at + 1);
    }
    let start =
        text[..at].iter().rposition(|&byte| !is_in_word(byte)).map_or(0, |before| before + 1);
    Some(start..at + text[at..].iter().take_while(|&&byte| is_in_word(byte)).count())
}

/// A pair of brackets and all between them. One that is never closed runs to the end.
fn some_span(text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
    let from = rng.below(text.len());
    let opening = |at: usize| PAIRS.iter().find(|pair| pair[0] == text[at]).map(|&pair| (at, pair));
    let (start, [open, close]) = (from..text.len()).chain(0..from).take(64).find_map(opening)?;
    let mut depth = 1;
    let len = text[start + 1..].iter().position(|&byte| {
        depth += if byte == close { -1 } else { i32::from(byte == open) };
        depth == 0
    });
    Some(start..len.map_or(text.len(), |len| start + len + 2))
}

/// A token, a span, or all of the text.
fn some_fragment(text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
    match rng.below(4) {
        0 => Some(0..text.len()),
        1 => some_token(text, rng),
        _ => some_span(text, rng).or_else(|| some_token(text, rng)),
    }
}

/// Puts a word of the dictionary or of another input in a token's place, or after it.
pub fn replace_token(draft: &mut Draft) -> Option<()> {
    let token = some_token(draft.input, draft.rng).unwrap_or(0..0);
    let word = match draft.dictionary.word(draft.rng) {
        Some(word) if draft.rng.one_in(2) => word,
        _ => draft.other().and_then(|other| Some(&other[some_token(other, draft.rng)?]))?,
    };
    if draft.rng.one_in(2) {
        replace(draft.input, token, word);
    } else {
        let at = if draft.rng.one_in(2) { token.end } else { draft.input.len() };
        replace(draft.input, at..at, word);
        replace(draft.input, at..at, b" ");
    }
    Some(())
}

/// Puts a fragment of another input in the place of a fragment, or inside its brackets.
pub fn replace_span(draft: &mut Draft) -> Option<()> {
    let other = draft.other()?;
    let fragment = &other[some_fragment(other, draft.rng)?];
    let range = match some_span(draft.input, draft.rng) {
        Some(span) if span.len() >= 2 && draft.rng.one_in(3) => span.start + 1..span.end - 1,
        Some(span) if draft.rng.one_in(2) => span,
        _ => some_token(draft.input, draft.rng)?,
    };
    replace(draft.input, range, fragment);
    Some(())
}

/// Puts brackets around a fragment, or puts the whole input inside another's fragment.
pub fn wrap_span(draft: &mut Draft) -> Option<()> {
    let range = some_fragment(draft.input, draft.rng)?;
    let (before, after) = if draft.rng.one_in(2) {
        draft.rng.pick(&PAIRS)?.split_at(1)
    } else {
        let other = draft.other()?;
        let hole = some_token(other, draft.rng)?;
        (&other[..hole.start], &other[hole.end..])
    };
    replace(draft.input, range.end..range.end, after);
    replace(draft.input, range.start..range.start, before);
    Some(())
}

/// Takes what lies between two like delimiters of another input, and adds it at such a delimiter
/// or at the end.
pub fn insert_item(draft: &mut Draft) -> Option<()> {
    let other = draft.other()?;
    let from = draft.rng.below(other.len());
    let delimiter = *other[from..]
        .iter()
        .chain(&*draft.input)
        .take(64)
        .find(|byte| DELIMITERS.contains(byte))?;
    let start =
        other[..from].iter().rposition(|&byte| byte == delimiter).map_or(0, |before| before + 1);
    let mut item = other[start..].split(|&byte| byte == delimiter).next()?;
    if draft.rng.one_in(2) {
        item = &other[start..];
    }
    let from = draft.gap();
    let at = draft.input[from..]
        .iter()
        .position(|&byte| byte == delimiter)
        .map_or(draft.input.len(), |at| from + at);
    replace(draft.input, at..at, item);
    replace(draft.input, at..at, &[delimiter]);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn all_picks(text: &str, pick: fn(&[u8], &mut Rng) -> Option<Range<usize>>) -> Vec<&str> {
        let mut rng = Rng::new(1);
        let picks: BTreeSet<_> =
            (0..500).map(|_| &text[pick(text.as_bytes(), &mut rng).unwrap()]).collect();
        picks.into_iter().collect()
    }

    #[test]
    fn spans_are_balanced_and_tokens_are_whole() {
        assert_eq!(all_picks("f((a), [b]) {c", some_span), ["((a), [b])", "(a)", "[b]", "{c"]);
        assert_eq!(all_picks("let é_1=2", some_token), [" ", "2", "=", "let", "é_1"]);
    }
}
