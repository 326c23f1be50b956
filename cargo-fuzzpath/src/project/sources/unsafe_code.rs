//! Notices code that can corrupt memory.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Whether a source file has `unsafe` code.
pub fn is_in(source: &str) -> bool {
    source.contains("unsafe") && source.parse().is_ok_and(has_unsafe)
}

/// Comments, strings and attributes such as `#[unsafe(no_mangle)]` do not count.
fn has_unsafe(tokens: TokenStream) -> bool {
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_unsafe = match (token, tokens.peek()) {
            (TokenTree::Group(group), _) => has_unsafe(group.stream()),
            (_, Some(TokenTree::Group(next))) if next.delimiter() == Delimiter::Parenthesis => {
                false
            }
            (TokenTree::Ident(word), _) => word == "unsafe",
            _ => false,
        };
        if is_unsafe {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_keyword_in_code_counts() {
        let safe = r#"#![forbid(unsafe_code)] /// unsafe
            #[unsafe(no_mangle)] fn f() { "unsafe {}"; } // unsafe {}"#;
        assert!(!has_unsafe(safe.parse().unwrap()));
        for code in ["fn f() { m!(unsafe { g() }) }", "unsafe impl Sync for T {}"] {
            assert!(has_unsafe(code.parse().unwrap()), "{code}");
        }
    }
}
