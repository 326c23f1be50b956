//! Turns the fuzzer's input into an argument of the type that a parameter asks for.

use super::shape::{Bounds, Shape};
use InputType::{Bytes, Text};

const CURSOR: &str = "std::io::Cursor::new(data)";

/// A type, and the expression that makes one from the input.
const TYPES: &[(&str, InputType, &str)] = &[
    ("&[u8]", Bytes, "data"),
    ("Vec<u8>", Bytes, "data.to_vec()"),
    ("Box<[u8]>", Bytes, "Box::<[u8]>::from(data)"),
    ("Cow<[u8]>", Bytes, "std::borrow::Cow::Borrowed(data)"),
    ("Cursor<&[u8]>", Bytes, CURSOR),
    ("Cursor<Vec<u8>>", Bytes, "std::io::Cursor::new(data.to_vec())"),
    ("&str", Text, "text"),
    ("String", Text, "text.to_owned()"),
    ("Cow<str>", Text, "std::borrow::Cow::Borrowed(text)"),
    ("Chars", Text, "text.chars()"),
];

/// Traits that one value has all of; that value; and one that borrows nothing, if there is one.
const TRAITS: &[(&[&str], InputType, &str, Option<&str>)] = &[
    (&["Read", "BufRead", "Seek"], Bytes, CURSOR, Some("std::io::Cursor::new(data.to_vec())")),
    (
        &["AsRef<[u8]>", "Borrow<[u8]>", "Into<Vec<u8>>", "Into<Cow<[u8]>>"],
        Bytes,
        "data",
        Some("data.to_vec()"),
    ),
    (
        &["AsRef<str>", "Borrow<str>", "Into<String>", "Into<Cow<str>>", "AsRef<[u8]>"],
        Text,
        "text",
        Some("text.to_owned()"),
    ),
    (&["Iterator<char>", "IntoIterator<char>"], Text, "text.chars()", None),
    (&["Iterator<u8>", "IntoIterator<u8>"], Bytes, "data.iter().copied()", None),
];

/// Every value above has these.
const COMMON: &[&str] =
    &["Sized", "?Sized", "Send", "Sync", "Clone", "Unpin", "Debug", "fmt::Debug", "'static"];

/// What a target takes from the fuzzer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputType {
    /// `data: &[u8]`
    Bytes,
    /// `text: &str`
    Text,
}

/// An argument that carries the input.
pub struct Feed {
    pub input: InputType,
    pub value: &'static str,
    /// `&` or `&mut `, if a reference to the value is passed.
    pub borrow: &'static str,
    /// The type parameter that it decides.
    pub decides: Option<String>,
    /// The traits that the value is known to have.
    pub traits: &'static [&'static str],
}

impl Feed {
    /// The argument for a parameter of this type, if the input can be made into one.
    pub fn of(shape: &Shape, bounds: &Bounds) -> Option<Self> {
        let plain = |input, value| Self { input, value, borrow: "", decides: None, traits: &[] };
        let written = shape.to_string();
        if let Some(&(_, input, value)) = TYPES.iter().find(|(name, ..)| *name == written) {
            return Some(plain(input, value));
        }
        match shape {
            _ if written == "&mut [u8]" => {
                Some(Self { borrow: "&mut ", ..plain(Bytes, "data.to_vec()") })
            }
            // These are nearly always where a function writes.
            _ if written == "&mut Vec<u8>" || written == "&mut String" => None,
            Shape::Parameter(name) => {
                Some(Self { decides: Some(name.clone()), ..Self::with_traits(bounds.get(name)?)? })
            }
            Shape::Impl(traits) => Self::with_traits(traits),
            Shape::Shared(inner) | Shape::Mutable(inner) => {
                let feed = match &**inner {
                    Shape::Dyn(traits) => Self::with_traits(traits),
                    inner => Self::of(inner, bounds),
                };
                let borrow = if matches!(shape, Shape::Shared(_)) { "&" } else { "&mut " };
                feed.filter(|feed| feed.borrow.is_empty()).map(|feed| Self { borrow, ..feed })
            }
            _ => None,
        }
    }

    fn with_traits(wanted: &[Shape]) -> Option<Self> {
        let telling: Vec<String> =
            wanted.iter().filter(|one| !is_common(one)).map(Shape::to_string).collect();
        telling.first()?;
        let has_all = |traits: &[&str]| telling.iter().all(|one| traits.contains(&one.as_str()));
        let &(traits, input, borrowed, owned) = TRAITS.iter().find(|row| has_all(row.0))?;
        let value = if wanted.iter().any(|one| one.is("'static")) { owned? } else { borrowed };
        Some(Self { input, value, borrow: "", decides: None, traits })
    }

    /// Whether the input is given as a reader.
    pub fn is_reader(&self) -> bool {
        self.traits.contains(&"Read")
    }
}

/// Whether every value that carries the input has this trait.
pub fn is_common(bound: &Shape) -> bool {
    COMMON.contains(&bound.to_string().as_str())
}
