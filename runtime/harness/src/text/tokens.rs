//! The words, literals and signs of a text, and the values that they spell. The subcommand compiles this file too.

use std::ops::Range;

/// Where each token of a text lies. A comment is one, and so is the end of a line.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut at) = (Vec::new(), 0);
    let is_in_word = |c: char| c.is_alphanumeric() || "_.+-".contains(c);
    // After a string that does not end within its line, no later one does.
    let mut is_unclosed = false;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let len = match first {
            '/' if rest.starts_with("//") => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '"' if is_unclosed => 0,
            '"' => literal_len(rest, rest.len()),
            '\'' => literal_len(
                rest,
                if rest[1..].starts_with('\\') { "'\\u{10ffff}'".len() } else { 3 },
            ),
            _ => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
        };
        is_unclosed = first != '\n' && (is_unclosed || first == '"' && len == 0);
        let len = len.max(first.len_utf8());
        if "\n\r".contains(first) || !first.is_whitespace() && first != '\u{feff}' {
            spans.push(at..at + len);
        }
        at += len;
    }
    spans
}

/// The length of the literal that a text starts with, or zero if that does not end within its line and so many letters.
fn literal_len(text: &str, most: usize) -> usize {
    let mut letters = text.char_indices().take(most).take_while(|it| it.1 != '\n');
    let quote = letters.next().map(|it| it.1);
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            _ if Some(letter) == quote => return at + 1,
            _ => {}
        }
    }
    0
}

/// The tokens of a value.
pub fn of_value(text: &str) -> Vec<&str> {
    let all = spans(text).into_iter().map(|span| &text[span]);
    all.filter(|token| !token.starts_with(['\n', '\r']) && !token.starts_with("//")).collect()
}

/// The text within a literal.
pub fn unquoted(literal: &str) -> Option<String> {
    let quote = literal.chars().next().filter(|it| "\"'".contains(*it))?;
    let (mut letters, mut text) = (literal[1..].strip_suffix(quote)?.chars(), String::new());
    while let Some(letter) = letters.next() {
        text.push(match if letter == '\\' { letters.next() } else { None } {
            None => letter,
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('0') => '\0',
            Some('u') => {
                let digits =
                    String::from_iter(letters.by_ref().skip(1).take_while(|&it| it != '}'));
                char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
            }
            Some(other) => Some(other).filter(|it| "\\\"'".contains(*it))?,
        });
    }
    Some(text)
}

/// The integer that a word spells, as in Rust.
pub fn integer(word: &str) -> Option<i128> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let digits =
        Some(digits).filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))?.replace('_', "");
    let (digits, radix) =
        digits.strip_prefix("0x").map_or((&digits[..], 10), |digits| (digits, 16));
    i128::from_str_radix(digits, radix).ok()?.checked_mul(sign)
}

/// Whether two Debug texts are of one value. Their layout does not count, nor the order between braces.
pub fn are_alike(first: &str, second: &str) -> bool {
    first == second || canonical(first) == canonical(second)
}

fn canonical(text: &str) -> Vec<Vec<String>> {
    // The entries so far of each bracket that is open.
    let mut open = vec![vec![String::new()]];
    for token in of_value(text) {
        let word = match token {
            "(" | "[" | "{" => {
                open.push(vec![String::new()]);
                continue;
            }
            "," => {
                open.last_mut().into_iter().for_each(|entries| entries.push(String::new()));
                continue;
            }
            ")" | "]" | "}" if open.len() > 1 => {
                let mut entries = open.pop().unwrap_or_default();
                entries.retain(|entry| !entry.is_empty());
                if token == "}" {
                    entries.sort();
                }
                format!("({}{token}", entries.join(","))
            }
            _ => integer(token)
                .map(|it| it.to_string())
                .or(unquoted(token).map(|it| format!("{it:?}")))
                .unwrap_or(token.to_owned()),
        };
        if let Some(entry) = open.last_mut().and_then(|entries| entries.last_mut()) {
            entry.extend([&word, " "]);
        }
    }
    open
}
