//! Names the parts of a value, from its `{:#?}` or from a step's text.

use crate::base::steps::format;

/// Each part of a value from left to right, with its path and its own text. That of a list is its length.
pub struct Outline(Vec<(String, String)>);

/// A part whose children are being read.
struct Open {
    index: usize,
    /// Such as `[`, `Some(` or `Item {`.
    opener: String,
    children: usize,
}

impl Outline {
    pub fn of(debug: &str) -> Self {
        let (mut parts, mut open) = (Vec::<(String, String)>::new(), Vec::<Open>::new());
        for line in debug.lines() {
            let text = line.trim().trim_end_matches(',');
            if text.starts_with([']', ')', '}']) {
                let list = open.pop().filter(|it| it.opener == "[" || it.opener == "{");
                list.into_iter()
                    .for_each(|it| parts[it.index].1 = format!("of length {}", it.children));
                continue;
            }
            let (path, text) = match open.last_mut() {
                Some(parent) => parent.child(&parts[parent.index].0, text),
                None => (String::new(), text),
            };
            if text.ends_with(['[', '(', '{']) {
                open.push(Open { index: parts.len(), opener: text.to_owned(), children: 0 });
            }
            let rest = [("(", "…)"), ("{", " … }")].into_iter().find(|it| text.ends_with(it.0));
            parts.push((path, text.to_owned() + rest.map_or("", |it| it.1)));
        }
        Self(parts)
    }

    /// The path of the first part that another value has otherwise.
    pub fn first_change(&self, other: &Self) -> Option<&str> {
        self.0.iter().zip(&other.0).find(|(own, other)| own != other).map(|(own, _)| own.0.as_str())
    }

    /// The text at a path. `Some` shares its path with what it holds, which counts.
    pub fn at(&self, path: &str) -> Option<&str> {
        self.0.iter().rfind(|it| it.0 == path).map(|it| it.1.as_str())
    }
}

impl Open {
    /// The path of the next child, and its text without any name.
    fn child<'a>(&mut self, path: &str, text: &'a str) -> (String, &'a str) {
        let (index, dot) = (self.children, if path.is_empty() { "" } else { "." });
        self.children += 1;
        match (self.opener.as_str(), text.split_once(": ")) {
            ("Some(", _) => (path.to_owned(), text),
            ("{", Some((key, value))) => (format!("{path}[{key}]"), value),
            ("[" | "{", _) => (format!("{path}[{index}]"), text),
            (opener, Some((name, value))) if opener.ends_with('{') => {
                (format!("{path}{dot}{name}"), value)
            }
            _ => (format!("{path}{dot}{index}"), text),
        }
    }
}

/// The name and the value of a step's argument, given the hash of its name.
pub fn argument(step: &str, hash: u16) -> Option<(&str, &str)> {
    let (mut depth, mut is_quoted, mut is_escaped, mut start) = (0, false, false, 0);
    for (at, letter) in step.char_indices().chain([(step.len(), ',')]) {
        let is_end = !is_quoted && (letter == ',' && depth <= 1 || letter == ')' && depth == 1);
        if let Some((name, value)) = step[start..at].split_once(": ").filter(|_| is_end) {
            if format::hash(name.trim()) as u16 == hash {
                return Some((name.trim(), value));
            }
        }
        match letter {
            '"' if !is_escaped => is_quoted = !is_quoted,
            '(' | '[' | '{' if !is_quoted => depth += 1,
            ')' | ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        is_escaped = letter == '\\' && !is_escaped;
        if is_end || !is_quoted && letter == '(' && depth == 1 {
            start = step.len().min(at + 1);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[derive(Debug)]
    #[allow(dead_code, reason = "only its text is read")]
    struct Order {
        items: Vec<(u8, Option<u16>)>,
        notes: BTreeMap<u8, &'static str>,
    }

    #[test]
    fn a_change_is_named_by_its_path() {
        let outline = |items: &[_], note| {
            Outline::of(&format!(
                "{:#?}",
                Order { items: items.to_vec(), notes: [(7, note)].into() }
            ))
        };
        let old = outline(&[(1, Some(2))], "a: {");
        for (new, path, text) in [
            (outline(&[(1, Some(3))], "a: {"), "items[0].1", "3"),
            (outline(&[(1, None)], "a: {"), "items[0].1", "None"),
            (outline(&[(1, Some(2)); 2], "a: {"), "items", "of length 2"),
            (outline(&[(1, Some(2))], "b {"), "notes[7]", "\"b {\""),
        ] {
            assert_eq!((old.first_change(&new), new.at(path)), (Some(path), Some(text)));
        }
        assert_eq!(old.first_change(&old), None);
    }

    #[test]
    fn an_argument_is_found_past_brackets_and_quotes() {
        let step = r#"put(key: "a\", b: (", pair: (1, 2), b: [3]) -> v1"#;
        let value = |name| argument(step, format::hash(name) as u16).map(|it| it.1);
        assert_eq!([value("pair"), value("b"), value("c")], [Some("(1, 2)"), Some("[3]"), None]);
    }
}
