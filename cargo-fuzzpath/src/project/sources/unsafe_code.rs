//! Notices code that can corrupt memory.

use crate::base::sys::SUPPORTED_CFG;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// Options that no build of a target has.
const NEVER_SET: [&str; 6] = ["test", "doc", "doctest", "miri", "kani", "windows"];

/// Whether a source file has `unsafe` code that a target is built with.
pub fn is_in(source: &str) -> bool {
    source.contains("unsafe") && source.parse().is_ok_and(has_unsafe)
}

/// Comments, strings and attributes such as `#[unsafe(no_mangle)]` do not count.
fn has_unsafe(tokens: TokenStream) -> bool {
    use TokenTree::{Group, Ident, Punct};
    let tokens = Vec::from_iter(tokens);
    let mut rest = &tokens[..];
    loop {
        rest = match rest {
            [] => return false,
            [Punct(hash), Punct(_), Group(it), ..] if hash.as_char() == '#' && leaves_out(it) => {
                return false
            }
            [Punct(hash), Group(it), item @ ..] if hash.as_char() == '#' && leaves_out(it) => {
                item.iter().position(ends_item).map_or(&[], |end| &item[end + 1..])
            }
            [Group(group), ..] if has_unsafe(group.stream()) => return true,
            [Ident(_), Group(next), ..] if next.delimiter() == Delimiter::Parenthesis => &rest[1..],
            [Ident(word), ..] if word == "unsafe" => return true,
            [_, rest @ ..] => rest,
        }
    }
}

fn ends_item(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(body) => body.delimiter() == Delimiter::Brace,
        TokenTree::Punct(mark) => mark.as_char() == ';',
        _ => false,
    }
}

/// Whether an attribute keeps its item out of a target, as `test` and `tokio::test` do.
fn leaves_out(attribute: &Group) -> bool {
    let tokens = Vec::from_iter(attribute.stream());
    match &tokens[..] {
        [TokenTree::Ident(name), TokenTree::Group(condition)] if name == "cfg" => {
            holds(&Vec::from_iter(condition.stream())) == Some(false)
        }
        [.., TokenTree::Ident(name)] | [.., TokenTree::Ident(name), TokenTree::Group(_)] => {
            name == "test" || name == "bench"
        }
        _ => false,
    }
}

/// The value of a condition of `cfg`, unless it depends on the build.
fn holds(condition: &[TokenTree]) -> Option<bool> {
    let [TokenTree::Ident(name), rest @ ..] = condition else { return None };
    let name = name.to_string();
    match rest {
        [] if NEVER_SET.contains(&&*name) => Some(false),
        [TokenTree::Group(list)] => {
            let list = Vec::from_iter(list.stream());
            let parts = list.split(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ','));
            let values = Vec::from_iter(parts.filter(|part| !part.is_empty()).map(holds));
            let unless = |decisive| match values.contains(&Some(decisive)) {
                true => Some(decisive),
                false => (!values.contains(&None)).then_some(!decisive),
            };
            match &*name {
                "not" => unless(false).map(|value| !value),
                "all" => unless(false),
                "any" => unless(true),
                _ => None,
            }
        }
        // The user's flags may add features of the processor.
        _ if name == "target_feature" => None,
        _ => {
            let (_, set) = SUPPORTED_CFG.iter().find(|(known, _)| *known == name)?;
            Some(rest.last().is_none_or(|value| value.to_string().trim_matches('"') == *set))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_keyword_in_code_counts() {
        let safe = r#"#![forbid(unsafe_code)] /// unsafe
            #[unsafe(no_mangle)] fn f() { "unsafe {}"; } // unsafe {}"#;
        assert!(!is_in(safe));
        for code in ["fn f() { m!(unsafe { g() }) }", "unsafe impl Sync for T {}"] {
            assert!(is_in(code), "{code}");
        }
    }

    #[test]
    fn only_code_that_is_built_counts() {
        for (before, is_built) in [
            ("#[test]", false),
            ("#[tokio::test(start_paused = true)]", false),
            ("#[cfg(test)] #[inline]", false),
            ("#![cfg(test)] fn other() {}", false),
            ("#[cfg(all(feature = \"a\", any(test, miri),))]", false),
            ("#[cfg(target_os = \"macos\")]", false),
            ("#[cfg(not(unix))]", false),
            ("#[cfg(not(test))]", true),
            ("#[cfg(any(test, fuzzing))]", true),
            ("#[cfg(target_feature = \"avx2\")]", true),
            ("#[cfg_attr(test, inline)]", true),
            ("#[cfg(test)] mod tests;", true),
            ("#[test] fn other() {}", true),
        ] {
            let code = format!("{before} fn f<A, B>() {{ unsafe {{ g() }} }}");
            assert_eq!(is_in(&code), is_built, "{code}");
        }
    }
}
