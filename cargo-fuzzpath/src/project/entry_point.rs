//! Tells a fuzz target from a program with a `main`, as far as its source can.

use proc_macro2::{TokenStream, TokenTree};
use std::path::Path;

/// What to do about a program that was meant as a target.
pub const ADVICE: &str = "A target has `#![no_main]` and libfuzzer-sys's `fuzz_target!`. Call the code of an afl or honggfuzz target from one: `cargo fuzzpath add NAME`.";

/// Whether it is a program, such as one that makes seeds or that calls another fuzzer.
pub fn is_ordinary_program(file: &Path) -> bool {
    let words = words_in(file);
    has_main(&words) && !words.iter().any(|word| word == "no_main" || word == "fuzz_target")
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
    let source = std::fs::read_to_string(file).ok().filter(|source| source.contains("fn main"));
    words(source.and_then(|source| source.parse().ok()).unwrap_or_default())
}
