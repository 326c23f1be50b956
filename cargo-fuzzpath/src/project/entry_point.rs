//! What kind of program a binary of a fuzz package is, as far as its source tells.

use proc_macro2::{TokenStream, TokenTree};
use std::fs;
use std::path::Path;

/// What to do about a program that was meant as a target.
pub const ADVICE: &str = "A target has `#![no_main]` and libfuzzer-sys's `fuzz_target!`. Call the code of an afl or honggfuzz target from one: `cargo fuzzpath add NAME`.";

/// Whether it is a program, such as one that makes seeds or that calls another fuzzer.
pub fn is_ordinary_program(file: &Path) -> bool {
    let words = words_in(file);
    has_main(&words) && !words.iter().any(|word| word == "no_main" || word == "fuzz_target")
}

/// The names in its `targets!`, if it is one binary for several targets.
pub fn shared_targets(file: &Path) -> Option<Vec<String>> {
    let source = fs::read_to_string(file).ok().filter(|source| source.contains("targets!"))?;
    let tokens = Vec::from_iter(source.parse::<TokenStream>().ok()?);
    let entries = tokens.windows(3).find_map(|call| match call {
        [TokenTree::Ident(name), TokenTree::Punct(_), TokenTree::Group(all)]
            if name == "targets" =>
        {
            Some(Vec::from_iter(all.stream()))
        }
        _ => None,
    })?;
    let name = |pair: &[TokenTree]| match pair {
        [TokenTree::Ident(name), TokenTree::Punct(arrow)] if arrow.as_char() == '=' => {
            Some(name.to_string())
        }
        _ => None,
    };
    Some(entries.windows(2).filter_map(name).collect())
}

/// Whether its source has the comment by which a target that this tool wrote asks to be confined.
pub fn asks_for_confinement(file: &Path) -> bool {
    fs::read_to_string(file).is_ok_and(|source| source.contains("fuzzpath: confine"))
}

/// Whether it defines a `main` under any condition.
pub fn may_have_main(file: &Path) -> bool {
    has_main(&words_in(file))
}

fn has_main(words: &[String]) -> bool {
    words.windows(2).any(|pair| pair == ["fn", "main"])
}

/// The identifiers and keywords, which leaves out comments and strings.
fn words_in(file: &Path) -> Vec<String> {
    fn words(tokens: TokenStream) -> Vec<String> {
        let inside = |token| match token {
            TokenTree::Group(group) => words(group.stream()),
            TokenTree::Ident(word) => vec![word.to_string()],
            _ => Vec::new(),
        };
        tokens.into_iter().flat_map(inside).collect()
    }
    let source = fs::read_to_string(file).ok().filter(|source| source.contains("fn main"));
    words(source.and_then(|source| source.parse().ok()).unwrap_or_default())
}
