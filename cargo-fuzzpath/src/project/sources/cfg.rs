//! Tells the code that no target is built with.

use crate::base::sys::Architecture;
use proc_macro2::{Group, TokenTree};

/// Options that no build of a target has.
const NEVER_SET: [&str; 6] = ["test", "doc", "doctest", "miri", "kani", "windows"];

/// Whether an attribute keeps its item out of a target, as `test` and `tokio::test` do.
pub fn leaves_out(attribute: &Group, on: &Architecture) -> bool {
    let tokens = Vec::from_iter(attribute.stream());
    match &tokens[..] {
        [TokenTree::Ident(name), TokenTree::Group(condition)] if name == "cfg" => {
            holds(&Vec::from_iter(condition.stream()), on) == Some(false)
        }
        [.., TokenTree::Ident(name)] | [.., TokenTree::Ident(name), TokenTree::Group(_)] => {
            name == "test" || name == "bench"
        }
        _ => false,
    }
}

/// The value of a condition of `cfg`, unless it depends on the build.
fn holds(condition: &[TokenTree], on: &Architecture) -> Option<bool> {
    let [TokenTree::Ident(name), rest @ ..] = condition else { return None };
    let name = name.to_string();
    match rest {
        [] if NEVER_SET.contains(&&*name) => Some(false),
        [TokenTree::Group(list)] => {
            let list = Vec::from_iter(list.stream());
            let parts = list.split(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ','));
            let values =
                Vec::from_iter(parts.filter(|part| !part.is_empty()).map(|it| holds(it, on)));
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
        _ => {
            let value = rest.last().map(ToString::to_string);
            on.has_cfg(&name, value.as_deref().map(|it| it.trim_matches('"')))
        }
    }
}
