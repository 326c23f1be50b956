//! Passes that follow the structure that most text has: lines, tokens, brackets and numerals.

use crate::base::sorted::sort_by_key;
use crate::shrink::search::{descend, stretch};
use crate::shrink::subject::{spliced, PassResult, Subject};
use std::ops::Range;

type Spans = Vec<Range<usize>>;

/// Whether the input is text enough for these passes to be worth their attempts.
fn is_text(bytes: &[u8]) -> bool {
    let printable = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    std::str::from_utf8(bytes).is_ok() && !bytes.contains(&0)
        || bytes.iter().filter(printable).count() * 2 > bytes.len()
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Splits text between every two bytes that do not belong together.
fn split(bytes: &[u8], together: fn(&u8, &u8) -> bool) -> Spans {
    let mut spans = Spans::new();
    if is_text(bytes) {
        let mut at = 0;
        for chunk in bytes.chunk_by(together) {
            spans.push(at..at + chunk.len());
            at += chunk.len();
        }
    }
    spans
}

fn tokens(bytes: &[u8]) -> Spans {
    split(bytes, |&a, &b| is_word(a) && is_word(b) || a == b' ' && b == b' ')
}

/// Deletes runs of lines.
pub fn delete_lines(subject: &mut dyn Subject) -> PassResult {
    let lines = split(subject.bytes(), |&byte, _| byte != b'\n');
    delete_runs(subject, &lines, 1)
}

/// Deletes runs of tokens, also two or more at a time, as in an item with its separator.
pub fn delete_tokens(subject: &mut dyn Subject) -> PassResult {
    for step in 1..=4 {
        let tokens = tokens(subject.bytes());
        delete_runs(subject, &tokens, step)?;
    }
    Ok(())
}

/// Works from the end, so that the spans still to be tried stay where they are.
fn delete_runs(subject: &mut dyn Subject, spans: &[Range<usize>], step: usize) -> PassResult {
    let mut end = spans.len();
    while end >= step {
        let before = subject.bytes().to_vec();
        let deleted = stretch(end / step, &mut |count| {
            let run = spans[end - count * step].start..spans[end - 1].end;
            subject.attempt(spliced(&before, run, &[]))
        })?;
        end -= (deleted * step).max(1);
    }
    Ok(())
}

/// Matching brackets and quotes with what they enclose, outer before inner.
fn bracketed(bytes: &[u8]) -> Spans {
    let mut spans = Spans::new();
    if !is_text(bytes) {
        return spans;
    }
    for (opening, closing) in [(b'(', b')'), (b'[', b']'), (b'{', b'}'), (b'<', b'>'), (b'"', b'"')]
    {
        let mut open = Vec::new();
        for (at, &byte) in bytes.iter().enumerate() {
            if byte == closing && !open.is_empty() {
                spans.extend(open.pop().map(|start| start..at + 1));
            } else if byte == opening {
                open.push(at);
            }
        }
    }
    sort_by_key(&mut spans, |span| span.start);
    spans
}

/// Deletes, empties or unwraps each bracketed span, or replaces it by one inside it.
pub fn reduce_brackets(subject: &mut dyn Subject) -> PassResult {
    let mut spans = bracketed(subject.bytes());
    let mut index = 0;
    while index < spans.len() {
        if reduce_bracket(subject, &spans[index..])? {
            spans = bracketed(subject.bytes());
        } else {
            index += 1;
        }
    }
    Ok(())
}

/// Reduces the first of `spans`.
fn reduce_bracket(subject: &mut dyn Subject, spans: &[Range<usize>]) -> PassResult<bool> {
    const MOST_INNER: usize = 8;
    let before = subject.bytes().to_vec();
    let span = spans[0].clone();
    let inside = span.start + 1..span.end - 1;
    let name = before[..span.start].iter().rev().take_while(|&&byte| is_word(byte));
    let call = span.start - name.count()..span.end;
    let mut edits = vec![
        (span.clone(), &b""[..]),
        (span.start..before.len().min(span.end + 1), b""),
        (span.start.saturating_sub(1)..span.end, b""),
        (inside.clone(), b""),
        (call.clone(), b"0"),
        (0..before.len(), &before[span.clone()]),
    ];
    let inner = spans[1..].iter().take_while(|inner| inner.end < span.end);
    edits.extend(inner.take(MOST_INNER).map(|inner| (span.clone(), &before[inner.clone()])));
    edits.extend([(call, &before[inside.clone()]), (span, &before[inside])]);
    for (range, with) in edits {
        if subject.replace(range, with)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Replaces each word by one character, everywhere at once or else in one place.
pub fn replace_tokens(subject: &mut dyn Subject) -> PassResult {
    let mut spans = tokens(subject.bytes());
    for index in (0..spans.len()).rev() {
        let Some(span) = spans.get(index).filter(|span| span.len() > 1) else {
            continue;
        };
        let before = subject.bytes().to_vec();
        let word = &before[span.clone()];
        for short in [b"0", b"a", b"b", &word[..1]] {
            let pieces = spans.iter().map(|span| &before[span.clone()]);
            let renamed = pieces.flat_map(|piece| if piece == word { short } else { piece });
            if subject.attempt(renamed.copied().collect())?
                || subject.replace(span.clone(), short)?
            {
                spans = tokens(subject.bytes());
                break;
            }
        }
    }
    Ok(())
}

/// Exchanges lines, and tokens, that are one separator apart.
pub fn sort_tokens(subject: &mut dyn Subject) -> PassResult {
    let lines = split(subject.bytes(), |&a, &b| a != b'\n' && b != b'\n');
    swap_spans(subject, lines)?;
    let tokens = tokens(subject.bytes());
    swap_spans(subject, tokens)
}

fn swap_spans(subject: &mut dyn Subject, spans: Spans) -> PassResult {
    for window in spans.windows(3) {
        let (first, second) = (window[0].clone(), window[2].clone());
        let bytes = subject.bytes();
        let whole = first.start..second.end;
        let between = &bytes[first.end..second.start];
        let swapped = [&bytes[second], between, &bytes[first]].concat();
        subject.replace(whole, &swapped)?;
    }
    Ok(())
}

/// Lowers each decimal numeral as a number, so that 1000 can become 999.
pub fn lower_decimals(subject: &mut dyn Subject) -> PassResult {
    let spans = split(subject.bytes(), |a, b| a.is_ascii_digit() && b.is_ascii_digit());
    for span in spans.into_iter().rev() {
        let before = subject.bytes().to_vec();
        if let Ok(number) = String::from_utf8_lossy(&before[span.clone()]).parse() {
            descend(number, &mut |lower| {
                subject.attempt(spliced(&before, span.clone(), lower.to_string().as_bytes()))
            })?;
        }
    }
    Ok(())
}
