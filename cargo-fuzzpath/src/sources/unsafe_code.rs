//! Suggests a sanitizer for code that can corrupt memory.

use crate::base::{disk, log, text};
use crate::session::Session;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::fs;

/// Says how to add a sanitizer, if the user's own sources have `unsafe` code and no setting speaks
/// of one. It does so once for each project, until its build folder is cleaned.
pub fn suggest_sanitizer(session: &Session) {
    let said = session
        .binary
        .with_file_name(format!(".unsafe-{}", disk::fingerprint(&session.project.folder)));
    if session.settings.sanitizer.is_some() || said.exists() {
        return;
    }
    let is_unsafe =
        |source: &str| source.contains("unsafe") && source.parse().is_ok_and(has_unsafe);
    let Some((file, _)) = super::of(&session.binary).find(|(_, text)| is_unsafe(text)) else {
        return;
    };
    log::note(format_args!(
        "{}: {} has `unsafe` code, and without a sanitizer most memory errors go unseen.\n  \
         Add `-s address`, or `sanitizer = \"address\"` under [package.metadata.fuzzpath].",
        console::style("note").cyan().bold().for_stderr(),
        text::path(&file.canonicalize().unwrap_or(file))
    ));
    let _ = fs::write(said, "");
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
