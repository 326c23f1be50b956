//! Which results count as the same.

use super::results::Seen;
use super::showing::Means;
use std::collections::{BTreeMap, BTreeSet};

/// The digits of an address in a program's memory.
const ADDRESS: usize = 12;

/// The places at which the results of two versions differ, up to where they make other calls.
pub fn differences([earlier, today]: [&[Seen]; 2], same: &[(&str, &str)]) -> Vec<usize> {
    let mut places = Vec::new();
    for at in 0..earlier.len().max(today.len()) {
        let both = [earlier.get(at), today.get(at)];
        match (both, both.map(|it| it.is_some_and(|it| it.site.is_some()))) {
            (_, [true, true]) => break,
            ([Some(a), Some(b)], [false, false]) if (a.call, a.code) == (b.call, b.code) => {
                places.extend((!are_alike(a, b, same)).then_some(at))
            }
            (_, panics) => {
                places.extend(panics.contains(&true).then_some(at));
                break;
            }
        }
    }
    places
}

fn are_alike(earlier: &Seen, today: &Seen, same: &[(&str, &str)]) -> bool {
    let ((means, old), (other_means, new)) = (&earlier.text, &today.text);
    earlier.shape == today.shape
        && (old == new || means != other_means || {
            let old = same.iter().fold(old.clone(), |text, (from, to)| text.replace(from, to));
            let hidden = if *means == Means::Debug { restructured(&old, new) } else { Vec::new() };
            without_addresses(&without(&hidden, &old)) == without_addresses(&without(&hidden, new))
        })
}

fn without_addresses(text: &str) -> Vec<&str> {
    let is_address = |part: &str| part.bytes().take_while(u8::is_ascii_hexdigit).count() == ADDRESS;
    text.split("0x")
        .enumerate()
        .map(|(at, part)| if at > 0 && is_address(part) { &part[ADDRESS..] } else { part })
        .collect()
}

/// The structs that have other fields. Their text then tells how a value is stored, and their methods tell what it is.
fn restructured<'a>(old: &'a str, new: &str) -> Vec<&'a str> {
    let (old, new) = (fields(old), fields(new));
    old.into_iter()
        .filter(|(name, own)| new.get(name).is_some_and(|other| own != other))
        .map(|it| it.0)
        .collect()
}

/// Some Debug text without the fields of these structs.
fn without(structs: &[&str], text: &str) -> String {
    let mut rest = String::new();
    walk(text, |letter, _, open| {
        rest.extend((!open.iter().any(|it| structs.contains(it))).then_some(letter))
    });
    rest
}

/// The names of each struct's fields in some Debug text.
fn fields(text: &str) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    walk(text, |_, field, open| {
        if let Some((field, name)) = field.zip(open.last().filter(|it| !it.is_empty())) {
            all.entry(*name).or_default().insert(field);
        }
    });
    all
}

/// Visits each letter of some Debug text, with the field whose name it ends and the structs that it is in.
fn walk<'a>(text: &'a str, mut visit: impl FnMut(char, Option<&'a str>, &[&'a str])) {
    let mut open = Vec::new();
    let (mut is_quoted, mut is_escaped) = (false, false);
    let word_before = |at: usize| {
        text[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    };
    for (at, letter) in text.char_indices() {
        match letter {
            '"' if !is_escaped => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '{' => open.push(if text[..at].ends_with(' ') { word_before(at - 1) } else { "" }),
            '}' => _ = open.pop(),
            _ => {}
        }
        visit(letter, (!is_quoted && text[at..].starts_with(": ")).then(|| word_before(at)), &open);
        is_escaped = letter == '\\' && !is_escaped;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_texts_alike(old: &str, new: &str) -> bool {
        let seen = |text: &str| Seen {
            call: "",
            code: "",
            shape: "",
            text: (Means::Debug, text.into()),
            site: None,
        };
        are_alike(&seen(old), &seen(new), &[("+earlier", "")])
    }

    #[test]
    fn addresses_and_how_a_value_is_stored_do_not_count() {
        assert!(are_texts_alike("At(0x55d0c0ffee00)", "At(0x55d0c0ffee40)"));
        assert!(are_texts_alike("Ok(Bag { items: [1] })", "Ok(Bag { items: [1], len: 1 })"));
        assert!(are_texts_alike("\"1.0.0+earlier\"", "\"1.0.0\""));
    }

    #[test]
    fn values_count_also_where_they_look_like_fields() {
        assert!(!are_texts_alike("Bag { items: [1] }", "Bag { items: [2] }"));
        assert!(!are_texts_alike("Bag { of: {A: 1} }", "Bag { of: {B: 1} }"));
        assert!(!are_texts_alike("\"Bag { a: 1 }\"", "\"Bag { b: 1 }\""));
        assert!(!are_texts_alike("0x1f", "0x2f"));
        assert!(!are_texts_alike("(Bag { a: 1 }, 5)", "(Bag { a: 1, b: 2 }, 6)"));
    }
}
