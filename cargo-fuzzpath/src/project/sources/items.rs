//! Splits a source file into its functions, macros and other items, by its tokens alone.

use super::cfg::leaves_out;
use crate::base::sys::Architecture;
use proc_macro2::TokenTree::{self, Group, Ident, Punct};
use proc_macro2::{Delimiter, TokenStream};
use std::collections::HashSet;
use std::ops::RangeInclusive;

/// Something that holds no other item, or only in a body.
#[derive(Default)]
pub struct Item {
    /// That of a function, a constant, a static or a macro. A macro's ends in `!`.
    pub name: String,
    pub lines: Option<RangeInclusive<u32>>,
    pub is_unsafe: bool,
    /// The names in it, in the same form.
    pub mentions: HashSet<String>,
}

/// What a target may be built with of one file.
#[derive(Default)]
pub struct Items {
    pub all: Vec<Item>,
    /// The names in its `use` and `extern crate` items, which are not among the others.
    pub imports: HashSet<String>,
}

impl Items {
    /// Text that is not Rust is one item, with no lines of its own.
    pub fn of(source: &str, on: &Architecture) -> Self {
        let mut items = Self::default();
        match source.parse() {
            Ok(tokens) => items.add(tokens, on),
            Err(_) => {
                items.all.push(Item { is_unsafe: source.contains("unsafe"), ..Item::default() })
            }
        }
        proc_macro2::extra::invalidate_current_thread_spans();
        items
    }

    /// Those of a file that may hold anything.
    pub fn unknown() -> Self {
        Self { all: vec![Item { is_unsafe: true, ..Item::default() }], ..Self::default() }
    }

    /// Whether any is `unsafe`, or has an `unsafe` block.
    pub fn has_unsafe(&self) -> bool {
        self.all.iter().any(|item| item.is_unsafe)
    }

    /// Whether the file has this name anywhere.
    pub fn names(&self, name: &str) -> bool {
        self.imports.contains(name) || self.all.iter().any(|item| item.mentions.contains(name))
    }

    fn add(&mut self, tokens: TokenStream, on: &Architecture) {
        for tokens in built(tokens, on).split_inclusive(ends_item) {
            let keyword =
                |word: &str| tokens.iter().position(|it| matches!(it, Ident(it) if it == word));
            let holder = ["impl", "mod", "trait", "extern"].into_iter().filter_map(keyword).min();
            let named = ["fn", "macro_rules"].into_iter().find_map(keyword);
            let is_holder = holder
                .is_some_and(|at| named.is_none_or(|it| it > at && keyword("extern") != Some(at)));
            let mut item = Item::default();
            match tokens {
                [.., Group(body)] if is_holder => self.add(body.stream(), on),
                _ if named.is_none() && (keyword("use").is_some() || is_holder) => {
                    item.read(tokens, on);
                    self.imports.extend(item.mentions);
                }
                [first, .., last] => {
                    item.read(tokens, on);
                    let at = named.or_else(|| ["const", "static"].into_iter().find_map(keyword));
                    let name = tokens
                        .iter()
                        .skip(at.map_or(usize::MAX, |at| at + 1))
                        .find(|it| matches!(it, Ident(it) if it != "mut"));
                    item.name = name.map(ToString::to_string).unwrap_or_default();
                    item.name.extend(keyword("macro_rules").map(|_| '!'));
                    // A foreign function that is declared safe is called with no `unsafe` block.
                    item.is_unsafe |= keyword("safe").is_some_and(|at| named == Some(at + 1));
                    item.lines =
                        Some(first.span().start().line as u32..=last.span().end().line as u32);
                    self.all.push(item);
                }
                _ => {}
            }
        }
    }
}

impl Item {
    fn read(&mut self, tokens: &[TokenTree], on: &Architecture) {
        for (at, token) in tokens.iter().enumerate() {
            match (token, &tokens[at + 1..]) {
                (Group(group), _) => self.read(&built(group.stream(), on), on),
                // As in `#[unsafe(no_mangle)]`.
                (Ident(word), [Group(next), ..])
                    if word == "unsafe" && next.delimiter() == Delimiter::Parenthesis => {}
                (Ident(word), _) if word == "unsafe" => self.is_unsafe = true,
                (Ident(name), [Punct(mark), Group(_), ..]) if mark.as_char() == '!' => {
                    _ = self.mentions.insert(format!("{name}!"))
                }
                (Ident(name), _) => _ = self.mentions.insert(name.to_string()),
                _ => {}
            }
        }
    }
}

/// The tokens without those that an attribute leaves out.
fn built(tokens: TokenStream, on: &Architecture) -> Vec<TokenTree> {
    let (mut tokens, mut kept) = (tokens.into_iter(), Vec::new());
    while let Some(token) = tokens.next() {
        match (&kept[..], &token) {
            ([.., Punct(hash), Punct(_)], Group(it))
                if hash.as_char() == '#' && leaves_out(it, on) =>
            {
                return Vec::new()
            }
            ([.., Punct(hash)], Group(it)) if hash.as_char() == '#' && leaves_out(it, on) => {
                kept.pop();
                // A field or an arm ends sooner than an item does.
                let mut is_item = false;
                tokens.by_ref().find(|it| {
                    is_item |= matches!(it, Ident(word) if ["fn", "impl", "struct", "enum", "trait", "type"].iter().any(|it| word == it));
                    ends_item(it) || !is_item && matches!(it, Punct(mark) if mark.as_char() == ',')
                });
            }
            _ => kept.push(token),
        }
    }
    kept
}

fn ends_item(token: &TokenTree) -> bool {
    match token {
        Group(body) => body.delimiter() == Delimiter::Brace,
        Punct(mark) => mark.as_char() == ';',
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_in(source: &str) -> bool {
        Items::of(source, Architecture::ALL[0]).has_unsafe()
    }

    #[test]
    fn items_are_found_inside_modules_and_implementations() {
        let source = "use a::{b, c};\nmod m {\nunsafe impl T for U {\nfn f() -> impl X {\ng!() }\n}\n}\n\
            macro_rules! g { () => { unsafe {} } }\nunsafe extern \"C\" { safe fn h(); }\nextern \"C\" fn i() {}\nstatic mut J: u8 = 0;";
        let items = Items::of(source, Architecture::ALL[0]);
        let found = items.all.iter().map(|it| (&*it.name, it.lines.clone().unwrap(), it.is_unsafe));
        let expected = [
            ("f", 4..=5, false),
            ("g!", 8..=8, true),
            ("h", 9..=9, true),
            ("i", 10..=10, false),
            ("J", 11..=11, false),
        ];
        assert_eq!(Vec::from_iter(found), expected);
        assert!(items.names("a") && items.all[0].mentions.contains("g!"));
    }

    #[test]
    fn only_the_keyword_in_code_counts() {
        let safe = r#"#![forbid(unsafe_code)] /// unsafe
            #[unsafe(no_mangle)] fn f() { "unsafe {}"; } // unsafe {}"#;
        assert!(!is_in(safe));
        for code in [
            "fn f() { m!(unsafe { g() }) }",
            "fn f() { match a { #[cfg(test)] 1 => 2, _ => unsafe { g() } } }",
        ] {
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
            ("#[cfg(target_arch = \"aarch64\")]", false),
            ("#[cfg(target_arch = \"x86_64\")]", true),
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
