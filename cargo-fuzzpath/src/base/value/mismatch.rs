//! Names the part of a value that could not be matched.

use super::token::{Group, Scalar, Token};
use super::tree::Tree;

/// The most parts of a path that are shown, and the most characters of a key.
const SHOWN: usize = 24;

/// The first part of a text that no bytes were found for.
#[derive(Debug)]
pub struct Mismatch {
    /// Such as `items[2].count`. It is empty for the whole value.
    pub path: String,
    pub line: usize,
    /// What the text has there.
    pub wanted: String,
    /// What the nearest input has there.
    pub got: String,
    /// The other names that were seen there, such as an enum's variants.
    pub others: Vec<String>,
}

impl Mismatch {
    pub(super) fn at(
        text: &str,
        wanted: &Tree,
        at: usize,
        got: String,
        others: Vec<String>,
    ) -> Self {
        let offset = wanted.nodes.get(at).map_or(text.trim_end().len(), |node| node.offset);
        let line = text[..offset].matches('\n').count() + 1;
        Self { path: path(text, wanted, at), line, wanted: describe(wanted, at), got, others }
    }
}

/// Words for the token at an index.
pub fn describe(tree: &Tree, at: usize) -> String {
    let Some(token) = tree.token(at) else { return "nothing more".to_owned() };
    match (token, tree.group(at).map(|it| it.1)) {
        (Token::Entry, Some(Group::Text)) => "a longer string".to_owned(),
        (Token::Entry, _) => match tree.field(at) {
            Some(name) => format!("the field `{name}`"),
            None => "another element".to_owned(),
        },
        (Token::Close, Some(Group::Text)) => "the end of the string".to_owned(),
        (Token::Close, Some(Group::List)) => "`]`".to_owned(),
        (Token::Close, Some(Group::Tuple)) => "`)`".to_owned(),
        (Token::Close, _) => "`}`".to_owned(),
        (Token::Open(Group::List, _), _) => "a list".to_owned(),
        (Token::Open(Group::Set, _), _) => "a set or a map".to_owned(),
        (Token::Open(Group::Text, _), _) => "a string".to_owned(),
        (Token::Open(Group::Time, _), _) => "a duration".to_owned(),
        (Token::Open(Group::Tuple, ""), _) => "a tuple".to_owned(),
        (Token::Open(Group::Tuple, name), _) => format!("`{name}(..)`"),
        (Token::Open(Group::Struct, name), _) => format!("`{name} {{ .. }}`"),
        (Token::Word(word), _) => format!("`{word}`"),
        (Token::Mark(mark), _) => format!("`{mark}`"),
        (Token::Scalar(Scalar::Char(c)), _) => format!("`{c:?}`"),
        (Token::Scalar(Scalar::Float(bits)), _) => format!("`{:?}`", f64::from_bits(bits)),
        (Token::Scalar(Scalar::Whole { size, is_negative }), _) => {
            format!("`{}{size}`", if is_negative { "-" } else { "" })
        }
    }
}

fn path(text: &str, tree: &Tree, at: usize) -> String {
    let entries = [at].into_iter().chain(tree.ancestors(at));
    let entries = entries.filter(|&it| tree.token(it) == Some(Token::Entry));
    let mut parts = Vec::from_iter(entries.filter_map(|it| step(text, tree, it)).take(SHOWN + 1));
    parts.iter_mut().skip(SHOWN).for_each(|part| *part = "…".to_owned());
    parts.reverse();
    parts.concat().trim_start_matches('.').to_owned()
}

/// What leads from a group to one of its entries. `Some` shares its path with what it holds.
fn step(text: &str, tree: &Tree, entry: usize) -> Option<String> {
    let (open, group) = tree.group(entry)?;
    let index = tree.entries(open).position(|it| it == entry)?;
    Some(match (group, tree.field(entry)) {
        (_, Some(name)) => format!(".{name}"),
        (Group::Time, _) => return None,
        _ if tree.token(open) == Some(Token::Open(Group::Tuple, "Some")) => return None,
        (Group::Tuple | Group::Struct, _) => format!(".{index}"),
        (Group::List | Group::Text, _) => format!("[{index}]"),
        (Group::Set, _) => {
            // Entries may have been moved, so the key ends no later than its line.
            let rest = &text[tree.nodes[entry].offset..];
            let end = rest.find([':', ',', '}', '\n']).unwrap_or(rest.len());
            format!("[{}]", String::from_iter(rest[..end].trim().chars().take(SHOWN)))
        }
    })
}
