//! Which functions parse, and which of them most likely reads the crate's whole format.

use crate::project::api::{standard, words, Api, Function, Ty};

/// Words in the name of a function that parses.
const PARSING: &[&str] = &[
    "parse",
    "decode",
    "deserialize",
    "decompress",
    "uncompress",
    "inflate",
    "unmarshal",
    "unpack",
    "unescape",
    "demangle",
    "lex",
    "tokenize",
    "compile",
    "load",
    "read",
    "feed",
    "fuzz",
    "eval",
    "evaluate",
];
/// Words in a function's name, and what the first that it has is worth.
const VERBS: &[(&[&str], i32)] = &[
    (&["unchecked", "unwrap", "expect", "panic", "assert", "static", "must"], -40),
    (&["is", "set", "add", "push", "insert", "get", "has", "contains", "eq", "custom"], -20),
    (&["write", "encode", "escape", "serialize", "compress", "format", "print", "to"], -10),
    (&["fuzz", "parse", "decode", "deserialize", "decompress", "inflate", "unmarshal"], 16),
    (&["str", "slice", "bytes", "reader", "read", "load", "lex", "tokenize", "compile"], 12),
    (&["new", "from", "eval", "evaluate", "unescape", "demangle", "render", "validate"], 6),
];
/// Words in the name of a type or module whose job is to parse.
const PARSERS: &[&str] =
    &["parser", "reader", "decoder", "lexer", "tokenizer", "loader", "document", "value"];
/// What a parameter that takes a document tends to be called.
const DOCUMENTS: &[&str] =
    &["input", "data", "bytes", "src", "source", "text", "reader", "haystack", "buf", "s"];
/// Words in the name of one that says where, not what.
const PLACES: &[&str] =
    &["path", "file", "filename", "dir", "directory", "folder", "cmd", "command", "program"];

/// How a function takes a document.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    Text,
    Bytes,
    Reader,
    File,
}

/// That of a type as a function declares it.
pub fn medium(function: &Function, ty: &Ty) -> Option<Medium> {
    let of_item = |item: &Ty| match &*item.core().head {
        "u8" => Some(Medium::Bytes),
        "char" => Some(Medium::Text),
        _ => None,
    };
    let of_bound = |bound: &Ty| match (standard::trait_name(bound), &bound.args[..]) {
        ("Read" | "BufRead", _) => Some(Medium::Reader),
        ("Buf", _) => Some(Medium::Bytes),
        ("AsRef" | "Into" | "Borrow", [to]) if to != ty => medium(function, to),
        ("Iterator" | "IntoIterator", _) => {
            bound.constraint("Item").filter(|it| !it.is_ref()).and_then(of_item)
        }
        _ => None,
    };
    match ty.std() {
        ("&mut", [to]) if matches!(to.std().0, "[]" | "Vec" | "String" | "str") => None,
        ("&" | "&mut" | "Box" | "Cow", [to]) => medium(function, to),
        ("str" | "String", _) => Some(Medium::Text),
        ("[]" | "Vec", [item]) if !item.is_ref() => of_item(item),
        ("Cursor" | "BufReader", _) => Some(Medium::Reader),
        ("Path" | "PathBuf" | "File", _) => Some(Medium::File),
        _ => function.generics.of(ty).find_map(of_bound),
    }
}

/// The parameter that takes a document, if the function parses one.
pub fn input_of(api: &Api, function: &Function) -> Option<(usize, Medium)> {
    let inputs = function.inputs.iter().enumerate();
    let inputs =
        inputs.filter_map(|(index, (name, ty))| Some((index, name, medium(function, ty)?)));
    let (index, _, medium) = inputs.min_by_key(|(_, name, medium)| {
        (*medium == Medium::File, !DOCUMENTS.contains(&name.as_str()))
    })?;
    let output = api.normal(&function.output);
    let is_lazy = api.borrows(&output) && function.std_trait() != "From"
        || api.is(&output, "std::iter::Iterator");
    let parses = medium == Medium::Reader
        || is_named_so(function)
        || (!function.has_receiver() || index == 0)
            && (can_fail(function) || is_lazy || api.public(&output).is_none());
    parses.then_some((index, medium))
}

/// Whether its name says that it parses.
pub fn is_named_so(function: &Function) -> bool {
    words::has_any(&function.name, PARSING)
}

/// Whether it has a way to refuse an input, other than a panic.
pub fn can_fail(function: &Function) -> bool {
    *function.output.success() != function.output
}

/// How worth fuzzing a parser is, by its names and its signature.
pub fn score(api: &Api, function: &Function, (input, medium): (usize, Medium)) -> i32 {
    let segments = Vec::from_iter(function.paths[0].split("::"));
    let owner = segments[1..].iter().rev().nth(1).copied().unwrap_or_default();
    let verb =
        VERBS.iter().find(|(verbs, _)| words::has_any(&function.name, verbs)).map_or(0, |it| it.1);
    let is_namesake =
        matches!(&words::of(owner)[..], [only] if words::of(&api.name).contains(only));
    let says_where =
        medium == Medium::File || words::has_any(&words::noun(&function.inputs[input].0), PLACES);
    verb + 8 * i32::from(can_fail(function))
        + 4 * i32::from(owner.is_empty() || is_namesake || words::has_any(owner, PARSERS))
        - 20 * i32::from(words::has_any(owner, &["error"]) || function.is_deprecated)
        - 30 * i32::from(says_where)
        - 3 * segments.len() as i32
        - 2 * words::of(&function.name).iter().filter(|word| *word != "from").count() as i32
        - 3 * function.inputs.len() as i32
}
