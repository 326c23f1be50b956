//! Finds the bytes of the plainer values of `any`, which so need none written beside them.

use super::tokens;
use crate::interface::Describe;

/// Bytes that decode to a Debug text, if all its numbers have one width and it has no enum of the user's.
pub fn bytes_of(text: &str, describe: Describe) -> Option<Vec<u8>> {
    let words = tokens::of_value(text);
    let forms = [1, 2, 4, 8, 16].into_iter().flat_map(|width| [(width, true), (width, false)]);
    let mut guesses = [Vec::new()]
        .into_iter()
        .chain(forms.map(|(width, has_lists)| encoded(&words, width, has_lists)));
    guesses.find(|bytes| describe(bytes).is_some_and(|it| tokens::are_alike(&it, text)))
}

/// As the `arbitrary` crate reads them. A list has a flag before each item and one at its end, and an array none.
fn encoded(words: &[&str], width: usize, has_lists: bool) -> Vec<u8> {
    let (mut bytes, mut open) = (Vec::new(), Vec::new());
    for (at, &word) in words.iter().enumerate() {
        match word {
            "(" | "[" | "{" => open.push(word),
            ")" | "]" | "}" => bytes.extend((open.pop() == Some("[") && has_lists).then_some(0)),
            "true" | "Some" => bytes.push(1),
            "false" | "None" => bytes.push(0),
            _ => match (tokens::integer(word), tokens::unquoted(word), word.parse::<f64>()) {
                (Some(number), ..) => bytes.extend(&number.to_le_bytes()[..width]),
                (_, Some(text), _) if word.starts_with('"') => bytes.extend(text.bytes()),
                (_, Some(text), _) => {
                    bytes.extend(text.chars().flat_map(|it| u32::from(it).to_le_bytes()))
                }
                (.., Ok(number)) if width == 4 => bytes.extend((number as f32).to_le_bytes()),
                (.., Ok(number)) => bytes.extend(number.to_le_bytes()),
                _ => {}
            },
        }
        let starts_item = ["[", ","].contains(&word)
            && open.last() == Some(&"[")
            && words.get(at + 1) != Some(&"]");
        bytes.extend((starts_item && has_lists).then_some(1));
    }
    bytes
}

/// Whether a value's text says all that its bytes do. That of a user's type may leave out a field, and a NaN has more bits.
pub fn is_enough(text: &str, bytes: &[u8], type_name: &str, describe: Describe) -> bool {
    let is_standard = |path: &str| {
        !path.contains("::") || ["core::", "alloc::", "std::"].iter().any(|it| path.starts_with(it))
    };
    let is_faithful =
        !text.contains("NaN") && type_name.split(|c| "<>()[], ;".contains(c)).all(is_standard);
    let len = |bytes: &[u8]| bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    bytes_of(text, describe)
        .is_some_and(|guess| is_faithful || guess[..len(&guess)] == bytes[..len(bytes)])
}
