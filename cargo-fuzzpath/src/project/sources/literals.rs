//! A dictionary of the short byte strings in the user's own sources.
//!
//! rustc turns `data == b"GIF89a"` into one comparison of 48-bit integers, and LLVM has hooks only
//! for 8, 16, 32 and 64 bits. The running target thus never shows such a word, but its source does.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;

/// Longer arrays are compared by `memcmp`, which has a hook.
const LONGEST: usize = 16;
/// This keeps a huge workspace from delaying the start.
const MAX_SOURCE_BYTES: usize = 4 << 20;

/// The text of a dictionary, unless these sources have no such words.
pub fn dictionary(sources: impl Iterator<Item = String>) -> Option<String> {
    let (mut words, mut budget) = (BTreeSet::new(), MAX_SOURCE_BYTES);
    for source in sources.filter(|source| source.contains("b\"")) {
        let Some(left) = budget.checked_sub(source.len()) else { continue };
        budget = left;
        collect(source.parse().unwrap_or_default(), &mut words);
    }
    words.first()?;
    let escaped =
        |word: &Vec<u8>| word.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    Some(words.iter().map(|word| format!("\"{}\"\n", escaped(word))).collect())
}

fn collect(tokens: TokenStream, words: &mut BTreeSet<Vec<u8>>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => collect(group.stream(), words),
            TokenTree::Literal(literal) => {
                if let syn::Lit::ByteStr(word) = syn::Lit::new(literal) {
                    words
                        .extend(Some(word.value()).filter(|word| is_hidden_from_hooks(word.len())));
                }
            }
            _ => {}
        }
    }
}

fn is_hidden_from_hooks(len: usize) -> bool {
    (3..=LONGEST).contains(&len) && len != 4 && len != 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_byte_strings_that_no_hook_sees_are_taken() {
        let source = r#"fn f() { m!(x == b"GIF\x389a", b"four", "string"); } // b"comment""#;
        let mut words = BTreeSet::new();
        collect(source.parse().unwrap(), &mut words);
        assert_eq!(Vec::from_iter(words), [b"GIF89a"]);
    }
}
