//! Notices a target whose body has not been written yet.

use crate::base::{log, text};
use crate::project::package::Target;
use proc_macro2::{TokenStream, TokenTree};

/// Says so if a target has not been written yet.
pub fn warn(target: Target) {
    let file = target.source();
    if std::fs::read_to_string(file).is_ok_and(|source| is_placeholder(&source)) {
        log::warning(&format!("the body of `{}` is a placeholder, so it reaches none of the crate's code; call that from {}", target.name, text::path(file)));
    }
}

/// Whether a target's body is still empty, as this tool's placeholder and cargo-fuzz's are.
fn is_placeholder(source: &str) -> bool {
    let tokens = Vec::from_iter(source.parse::<TokenStream>().unwrap_or_default());
    tokens.windows(3).any(|call| match call {
        [TokenTree::Ident(name), _, TokenTree::Group(arguments)] if name == "fuzz_target" => {
            let Some(TokenTree::Group(body)) = arguments.stream().into_iter().last() else {
                return false;
            };
            body.delimiter() == proc_macro2::Delimiter::Brace
                && ["", "let_=data;"].contains(&body.stream().to_string().replace(' ', "").as_str())
        }
        _ => false,
    })
}
