//! Judges which function is most worth fuzzing, by its names, its signature and the code behind it.

use super::call::Call;
use super::feed::InputType;
use super::reach::Graph;
use super::words;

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

/// Words in the name of a parameter that says where, not what.
const PLACES: &[&str] = &[
    "path",
    "file",
    "filename",
    "filepath",
    "fname",
    "dir",
    "directory",
    "folder",
    "cmd",
    "command",
    "program",
];

/// The same, but for a function that parses them.
const ADDRESSES: &[&str] = &["url", "uri", "addr", "address", "host", "hostname", "endpoint"];

/// Words in the name of a function that acts on the world.
const DEEDS: &[&str] = &[
    "connect", "delete", "download", "exec", "execute", "fetch", "kill", "mkdir", "save", "send",
    "shell", "spawn", "unlink", "upload",
];

/// How worth fuzzing a call is. Twice the code behind it is worth four points.
pub fn score(call: &Call, graph: &Graph, crate_name: &str) -> f64 {
    let name = words::of(&call.header.name);
    let segments: Vec<&str> = call.paths[0].split("::").collect();
    let owner = segments[1..].iter().rev().nth(1).map(|owner| words::of(owner)).unwrap_or_default();
    let verb = VERBS.iter().find(|(verbs, _)| has_any(&name, verbs)).map_or(0, |&(_, worth)| worth);
    let can_fail =
        call.header.output.as_ref().is_some_and(|one| one.is("Result") || one.is("Option"));
    let is_namesake = owner.len() == 1 && words::of(crate_name).contains(&owner[0]);
    let functions = [&[call.function], &call.followed_by[..]].concat();
    let points = verb
        + 8 * i32::from(can_fail || !call.followed_by.is_empty())
        + 4 * i32::from(owner.is_empty() || is_namesake || has_any(&owner, PARSERS))
        - 20 * i32::from(has_any(&owner, &["error"]))
        - 3 * segments.len() as i32
        - 2 * name.iter().filter(|word| *word != "from").count() as i32
        - call.header.parameters.len() as i32
        - 3 * call.guesses;
    f64::from(points) + 4.0 * (graph.size(&functions).max(1) as f64).log2()
}

/// Whether the input might be taken for a file's name, a command or an address.
pub fn has_effects(call: &Call, graph: &Graph) -> bool {
    let (name, parameter) = (words::of(&call.header.name), words::of(&call.parameter));
    let noun = &parameter[parameter.len().saturating_sub(1)..];
    let says_where =
        has_any(noun, PLACES) || has_any(noun, ADDRESSES) && !has_any(&name, &["parse", "str"]);
    says_where && call.input == InputType::Text
        || has_any(&name, DEEDS)
        || call.followed_by.iter().chain([&call.function]).any(|&id| graph.has_effects(id))
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}
