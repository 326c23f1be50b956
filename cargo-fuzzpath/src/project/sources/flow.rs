//! Finds the tests in a source file and the code behind each. It reads tokens, and so sees into macros too.

use proc_macro2::TokenTree::{self, Group, Ident, Punct};
use proc_macro2::{Delimiter, LineColumn, Spacing, TokenStream};
use std::ops::Range;

/// Lines and columns, both from 1.
pub type Stretch = Range<(u32, u32)>;

/// Code that decides where a run goes: a condition, a pattern, or a statement that may leave its block.
#[derive(Debug)]
pub struct Test {
    pub code: Stretch,
    /// The value that a pattern is matched with.
    pub subject: Option<Stretch>,
    /// Its names, operators and literals.
    pub words: Vec<String>,
    /// Whether the code gives up unless two things are equal.
    pub demands_equality: bool,
}

/// Code that runs only if a test lets it: a block, an arm, or the rest of a block.
#[derive(Debug)]
pub struct Way {
    /// An index into [`Flow::tests`]. A function's body has none.
    pub test: Option<usize>,
    /// The test, with the blocks that it may leave from.
    pub guard: Stretch,
    pub code: Stretch,
}

/// Those of one file. A way comes before those within it.
#[derive(Debug, Default)]
pub struct Flow {
    pub tests: Vec<Test>,
    pub ways: Vec<Way>,
}

impl Flow {
    /// Text that is not Rust has none.
    pub fn of(source: &str) -> Self {
        let mut flow = Self::default();
        if let Ok(tokens) = source.parse() {
            flow.read_block(tokens, None, None);
        }
        proc_macro2::extra::invalidate_current_thread_spans();
        flow.ways.sort_by_key(|way| (way.code.start, std::cmp::Reverse(way.code.end)));
        flow
    }

    /// The innermost test at a position.
    pub fn test_at(&self, position: (u32, u32)) -> Option<&Test> {
        self.tests.iter().filter(|it| it.code.contains(&position)).max_by_key(|it| it.code.start)
    }

    /// A block of items has no `end` that its statements would run on to.
    fn read_block(
        &mut self,
        tokens: TokenStream,
        end: Option<(u32, u32)>,
        subject: Option<&Stretch>,
    ) {
        let tokens = Vec::from_iter(tokens);
        for statement in statements(&tokens, subject.is_some()) {
            match (arrow_in(statement), subject) {
                (Some(arrow @ 1..), Some(_)) if arrow + 2 < statement.len() => {
                    let (pattern, arm) = (&statement[..arrow], &statement[arrow + 2..]);
                    let test = self.add_test(pattern, subject.cloned(), false);
                    self.ways.push(Way {
                        test: Some(test),
                        guard: stretch(pattern),
                        code: stretch(arm),
                    });
                    self.read_statement(arm, Some(stretch(arm).end));
                }
                _ => self.read_statement(statement, end),
            }
        }
    }

    fn read_statement(&mut self, tokens: &[TokenTree], end: Option<(u32, u32)>) {
        let has = |tokens: &[TokenTree], word: &str| {
            tokens.iter().any(|it| matches!(it, Ident(it) if it == word))
        };
        let first_block = tokens.iter().position(|it| block(it).is_some());
        let head = &tokens[..first_block.unwrap_or(tokens.len())];
        if let Some((body, at)) = tokens.last().and_then(block).filter(|_| has(head, "fn")) {
            self.ways.push(Way { test: None, guard: stretch(tokens), code: at.clone() });
            return self.read_block(body, Some(at.end), None);
        }
        if end.is_none() || ["impl", "mod", "trait", "macro_rules"].iter().any(|it| has(head, it)) {
            return self.read_items(tokens);
        }
        let (first, mut from) = (self.tests.len(), 0);
        if head.len() == tokens.len() {
            let words = words(tokens);
            self.add_test(tokens, None, says(&words, &["==", "ensure_eq"]));
        }
        let mut test = first;
        for (index, token) in tokens.iter().enumerate() {
            let Some((body, at)) = block(token) else {
                if let Group(group) = token {
                    self.read_items(&Vec::from_iter(group.stream()));
                }
                continue;
            };
            let before = &tokens[from..index];
            if !before.is_empty() && !matches!(before, [Ident(word)] if word == "else") {
                let is_negated = is_negated(&words(before));
                let otherwise = if is_negated { Some(token) } else { tokens.get(index + 2) };
                let demands = otherwise.and_then(block).is_some_and(|it| gives_up(it.0));
                test = self.add_test(before, None, demands);
            }
            let subject = has(before, "match").then(|| stretch(before));
            if let Some(it) = self.tests.get(test).filter(|_| subject.is_none()) {
                self.ways.push(Way { test: Some(test), guard: it.code.clone(), code: at.clone() });
            }
            self.read_block(body, Some(at.end), subject.as_ref());
            from = index + 1;
        }
        let (guard, may_leave) =
            (stretch(tokens), says(&words(tokens), &["?", "!", "return", "break", "continue"]));
        if let Some(end) =
            end.filter(|&end| may_leave && guard.end < end && first < self.tests.len())
        {
            self.ways.push(Way { test: Some(first), code: guard.end..end, guard });
        }
    }

    /// Looks among other tokens for the blocks of items, and for the bodies of closures and of macros' rules.
    fn read_items(&mut self, tokens: &[TokenTree]) {
        for (index, token) in tokens.iter().enumerate() {
            let is_code = tokens[..index].iter().any(|it| is(it, '|'))
                || arrow_in(&tokens[index.saturating_sub(2)..index]).is_some();
            match (block(token), token) {
                (Some((body, at)), _) if is_code => {
                    self.ways.push(Way { test: None, guard: at.clone(), code: at.clone() });
                    self.read_block(body, Some(at.end), None)
                }
                (Some((body, _)), _) => self.read_block(body, None, None),
                (_, Group(group)) => self.read_items(&Vec::from_iter(group.stream())),
                _ => {}
            }
        }
    }

    fn add_test(
        &mut self,
        tokens: &[TokenTree],
        subject: Option<Stretch>,
        demands_equality: bool,
    ) -> usize {
        self.tests.push(Test {
            code: stretch(tokens),
            subject,
            words: words(tokens),
            demands_equality,
        });
        self.tests.len() - 1
    }
}

/// Splits a block's tokens into statements, or those of a `match` into arms.
fn statements(tokens: &[TokenTree], are_arms: bool) -> impl Iterator<Item = &[TokenTree]> {
    let mut start = 0;
    (0..tokens.len()).filter_map(move |at| {
        let goes_on = match tokens.get(at + 1) {
            Some(Ident(word)) => word == "else" || word == "in",
            Some(Punct(next)) => ".?;,=|".contains(next.as_char()),
            _ => false,
        };
        let may_end = !are_arms || arrow_in(&tokens[start..at]).is_some();
        let is_last = is(&tokens[at], if are_arms { ',' } else { ';' })
            || block(&tokens[at]).is_some() && !goes_on;
        (may_end && is_last || at + 1 == tokens.len())
            .then(|| &tokens[std::mem::replace(&mut start, at + 1)..=at])
    })
}

fn is(token: &TokenTree, sign: char) -> bool {
    matches!(token, Punct(it) if it.as_char() == sign)
}

fn arrow_in(tokens: &[TokenTree]) -> Option<usize> {
    tokens.windows(2).position(|pair| is(&pair[0], '=') && is(&pair[1], '>'))
}

fn position(at: LineColumn) -> (u32, u32) {
    (at.line as u32, at.column as u32 + 1)
}

fn stretch(tokens: &[TokenTree]) -> Stretch {
    position(tokens[0].span().start())..position(tokens[tokens.len() - 1].span().end())
}

/// A block's tokens, and where they lie. All ways meet at the closing brace, so that is left out.
fn block(token: &TokenTree) -> Option<(TokenStream, Stretch)> {
    let Group(group) = token else { return None };
    (group.delimiter() == Delimiter::Brace).then(|| {
        (group.stream(), position(group.span_open().end())..position(group.span_close().start()))
    })
}

fn words(tokens: &[TokenTree]) -> Vec<String> {
    let (mut all, mut is_joined) = (Vec::<String>::new(), false);
    for token in tokens {
        match (token, all.last_mut()) {
            (Group(group), _) => all.extend(words(&Vec::from_iter(group.stream()))),
            (Punct(sign), Some(last)) if is_joined && sign.as_char() == '=' => last.push('='),
            _ => all.push(token.to_string()),
        }
        is_joined = matches!(token, Punct(it) if it.spacing() == Spacing::Joint);
    }
    all
}

/// Whether any of some words is among these.
pub fn says(words: &[String], any: &[&str]) -> bool {
    words.iter().any(|word| any.contains(&word.as_str()))
}

fn is_negated(words: &[String]) -> bool {
    says(words, &["!="]) || words.windows(2).any(|pair| pair == ["if", "!"])
}

fn gives_up(block: TokenStream) -> bool {
    let tokens = Vec::from_iter(block);
    let last = statements(&tokens, false).last().map(words).unwrap_or_default();
    says(&last, &["return", "break", "continue", "Err", "None", "false", "bail"])
        && !says(&last, &["Ok", "Some", "true"])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each way's test and code, of a source on one line.
    fn ways(source: &str) -> Vec<String> {
        let flow = Flow::of(source);
        let text = |it: &Stretch| source[it.start.1 as usize - 1..it.end.1 as usize - 1].trim();
        let show = |way: &Way| {
            Some(format!("{} → {}", text(&flow.tests[way.test?].code), text(&way.code)))
        };
        flow.ways.iter().filter_map(show).filter(|it| !it.ends_with(' ')).collect()
    }

    #[test]
    fn blocks_arms_and_what_follows_an_exit_lie_behind_their_tests() {
        assert_eq!(
            ways("impl A { fn f() { if a { b } else if c { d } else { e } g(); h()?; i } }"),
            ["if a → b", "else if c → d", "else if c → e", "h()?; → i"]
        );
        assert_eq!(
            ways("fuzz_target!(|data| { let x = match data { A { a } | B => { b } [c, d] if e => return, }; f });"),
            ["A { a } | B → { b }", "[c, d] if e → return,", "let x = match data → f"]
        );
    }

    #[test]
    fn a_test_demands_equality_if_the_code_gives_up_without_it() {
        let demands =
            |code: &str| Flow::of(&format!("fn f() {{ {code} }}")).tests[0].demands_equality;
        let demanding = [
            "if a != b { log(); return Err(c); }",
            "if a == b { c } else { None }",
            "a == b",
            "if !a.starts_with(b) { return }",
        ];
        assert!(demanding.into_iter().all(demands));
        assert!(![
            "if a == b { return Err(c); }",
            "if a != b { return Ok(c); }",
            "if a == b { c }"
        ]
        .into_iter()
        .any(demands));
    }
}
