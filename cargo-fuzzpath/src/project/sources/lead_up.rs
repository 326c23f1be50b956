//! Finds the statements that a run must have begun in order to get somewhere.

use proc_macro2::TokenTree::{self, Group, Ident, Punct};
use proc_macro2::{Delimiter, LineColumn, TokenStream};

/// A line and a column, both from 1.
type Position = (usize, usize);

fn position(LineColumn { line, column }: LineColumn) -> Position {
    (line, column + 1)
}

/// The starts of the earlier statements of each block around these places, and of the `else if`s that lead to them.
pub fn to(source: &str, goals: &[Position]) -> Vec<Position> {
    let (mut starts, tokens) = (Vec::new(), source.parse::<TokenStream>().unwrap_or_default());
    goals.iter().for_each(|&goal| add(tokens.clone(), false, goal, &mut starts));
    drop(tokens);
    proc_macro2::extra::invalidate_current_thread_spans();
    starts
}

fn add(tokens: TokenStream, is_block: bool, goal: Position, starts: &mut Vec<Position>) {
    let tokens = Vec::from_iter(tokens);
    let is =
        |token: &TokenTree, text: &str| !matches!(token, Group(_)) && token.to_string() == text;
    let has_arms = tokens.windows(2).any(|pair| is(&pair[0], "=") && is(&pair[1], ">"));
    let mut tests = Vec::new();
    for (at, token) in
        tokens.iter().enumerate().take_while(|it| position(it.1.span().start()) <= goal)
    {
        let start = position(token.span().start());
        let is_first = match (tokens[..at].last(), token) {
            (Some(Group(before)), Ident(word)) => {
                before.delimiter() == Delimiter::Brace && word != "else"
            }
            (Some(Punct(before)), _) => before.as_char() == ';',
            (before, _) => before.is_none(),
        };
        if is_first {
            tests.clear();
            starts.extend((is_block && !has_arms).then_some(start));
        }
        tests.extend((is(token, "if") && !has_arms).then_some(start));
        match token {
            Group(group) if goal < position(group.span().end()) => {
                add(group.stream(), group.delimiter() == Delimiter::Brace, goal, starts)
            }
            _ => {}
        }
    }
    starts.extend(tests);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn other_arms_and_later_statements_are_left_out() {
        let source = "fn f() {\n a();\n if b {\n  c();\n } else if d {\n  match e {\n   0 => g(),\n   _ => {\n    h();\n    fail();\n    i();\n }}}\n j();\n}";
        let lines = BTreeSet::from_iter(super::to(source, &[(10, 5)]).into_iter().map(|it| it.0));
        assert_eq!(lines, [2, 3, 5, 6, 9, 10].into());
    }
}
