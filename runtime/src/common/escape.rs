//! Escapes text from a user or a target, for a terminal or a dictionary.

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

/// A word in the syntax that every reader of dictionaries knows. It can stand between backticks too.
pub fn dictionary_word(word: &[u8]) -> String {
    let mut out = String::from('"');
    for &byte in word {
        match byte {
            b' '..=b'~' if !b"\"\\`".contains(&byte) => out.push(byte.into()),
            _ => out += &format!("\\x{byte:02x}"),
        }
    }
    out + "\""
}
