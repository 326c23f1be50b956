//! Reads the statements of a text. What their names and values mean is known only once they run.

use super::tokens;
use super::Problem;
use crate::format::{MAX_STEPS, MAX_VALUE, TEXT_HEADER, TEXT_START};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The most tokens in one statement.
const MOST_TOKENS: usize = 16 * MAX_VALUE;
/// The deepest brackets.
const MOST_DEPTH: usize = 256;

/// A step.
#[derive(Default)]
pub struct Call {
    pub line: usize,
    pub name: String,
    pub results: Vec<String>,
    pub arguments: Vec<Given>,
}

/// The value for one draw.
#[derive(Clone, Default)]
pub struct Given {
    pub line: usize,
    /// It is empty for a pool's value.
    pub name: String,
    /// Which draw of that name it is for, from 1.
    pub number: u32,
    pub text: String,
    /// What follows `@`.
    pub exact: Option<String>,
    /// Where both lie.
    pub span: Range<usize>,
}

/// All that a text holds.
#[derive(Default)]
pub struct Program {
    pub calls: Vec<Call>,
    /// Those outside any step.
    pub draws: Vec<Given>,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    at: usize,
    line: usize,
}

/// For each name, the number of its last draw.
type Numbers = BTreeMap<String, u32>;

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    program: Program,
    numbers: Numbers,
    variables: BTreeSet<String>,
}

/// The name under which the switches away from a thread are drawn.
pub fn switch_from(thread: impl std::fmt::Display) -> String {
    format!("switch from thread {thread}")
}

/// Reads a text, up to its first mistake.
pub fn read(text: &str) -> Result<Program, Problem> {
    let mut reader = Reader { text, ..Reader::default() };
    let (mut statement, mut open, mut line) = (Vec::new(), Vec::<Token>::new(), 1);
    for span in tokens::spans(text) {
        let token = Token { at: span.start, text: &text[span], line };
        line += usize::from(token.text == "\n");
        let is_comment = token.text.starts_with("//");
        let wrong = |message: &str| Err(Problem::mistake(token.line, message.to_owned()));
        match token.text {
            comment if comment.starts_with(TEXT_START) && comment.trim_end() != TEXT_HEADER => {
                return wrong(&format!(
                    "this is version {} of the text, and this release reads version 1",
                    comment[TEXT_START.len()..].trim()
                ))
            }
            end if is_comment || ["\n", "\r", ";"].contains(&end) => {
                if open.is_empty() {
                    reader.statement(&std::mem::take(&mut statement), end)?;
                }
                continue;
            }
            "\"" => return wrong("a string does not end in its line"),
            _ if statement.len() >= MOST_TOKENS || open.len() >= MOST_DEPTH => {
                return wrong("this step is too long, or too deeply nested")
            }
            "(" | "[" | "{" => open.push(token),
            ")" | "]" | "}" => {
                let pair = open.pop().map_or("", |it| it.text).to_owned() + token.text;
                if !["()", "[]", "{}"].contains(&&pair[..]) {
                    return wrong(&format!("this `{}` closes nothing", token.text));
                }
            }
            _ => {}
        }
        statement.push(token);
    }
    if let Some(Token { text, line, .. }) = open.first() {
        return Err(Problem::mistake(*line, format!("this `{text}` is never closed")));
    }
    reader.statement(&statement, "").map(|()| reader.program)
}

/// The parts between the tokens with this text that are in no bracket.
fn split<'t, 'a>(tokens: &'t [Token<'a>], sign: &str) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0;
    let is_cut = |token: &Token| {
        depth += i32::from(["(", "[", "{"].contains(&token.text))
            - i32::from([")", "]", "}"].contains(&token.text));
        depth == 0 && token.text == sign
    };
    tokens.split(is_cut).collect()
}

/// What comes before the first such token, and what after.
fn cut<'t, 'a>(tokens: &'t [Token<'a>], sign: &str) -> Option<(&'t [Token<'a>], &'t [Token<'a>])> {
    let before = split(tokens, sign)[0];
    Some((before, tokens.get(before.len() + 1..)?))
}

/// The name and the arguments, if it has the form of a call.
fn call_in<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(&'t [Token<'a>], Vec<&'t [Token<'a>]>)> {
    let (name, rest) = tokens.split_at(tokens.iter().position(|it| it.text == "(")?);
    let [inside, []] = split(rest, ")")[..] else { return None };
    Some((name, split(&inside[1..], ",").into_iter().filter(|it| !it.is_empty()).collect()))
}

impl Reader<'_> {
    /// Takes in a statement that ends with a comment, or with something else.
    fn statement(&mut self, tokens: &[Token], end: &str) -> Result<(), Problem> {
        let Some(&first) = tokens.first() else { return Ok(()) };
        let digits = first
            .text
            .find(|c: char| !c.is_ascii_digit())
            .filter(|&at| at > 0 && first.text[at..].starts_with('.'));
        let len = digits.map_or(0, |digits| digits + 1);
        let mut tokens =
            [&[Token { text: &first.text[len..], at: first.at + len, ..first }], &tokens[1..]]
                .concat();
        tokens.retain(|it| !it.text.is_empty());
        // A report has this heading, and numbers a draw in a comment.
        if tokens.is_empty() || self.source(&tokens).starts_with("Timeline, ") {
            return Ok(());
        }
        let number = end
            .strip_prefix("// draw ")
            .and_then(|rest| rest.split(';').next()?.trim().parse().ok())
            .filter(|&number| number > 0);
        let (results, right) = cut(&tokens, "=").unwrap_or((&[], &tokens));
        let draw = match self.switch(right) {
            Some(switch) => Some(switch),
            None if results.is_empty() || results[0].text == "(" || self.is_step(right) => None,
            None => Some(self.given(first.line, results, right)),
        };
        match draw {
            Some(draw) => self.program.draws.push(numbered(draw?, number, &mut self.numbers)),
            None => self.call(first.line, results, right)?,
        }
        match self.program.calls.len() + self.program.draws.len() {
            ..=MAX_STEPS => Ok(()),
            _ => Err(Problem::mistake(
                first.line,
                format!("this is over the limit of {MAX_STEPS} steps"),
            )),
        }
    }

    /// Tells `file1 = open(mode)` from `mode = Some(1)`.
    fn is_step(&self, tokens: &[Token]) -> bool {
        let Some(([name, ..], arguments)) = call_in(tokens) else { return false };
        let is_argument =
            |it: &&[Token]| cut(it, ":").is_some() || self.variables.contains(&self.name(it));
        !name.text.starts_with(char::is_uppercase) || arguments.first().is_none_or(is_argument)
    }

    fn call(&mut self, line: usize, results: &[Token], tokens: &[Token]) -> Result<(), Problem> {
        let (name, arguments) = call_in(tokens).unwrap_or((tokens, Vec::new()));
        if name.is_empty() || name.iter().any(|it| it.text == "(") {
            return Err(Problem::mistake(
                line,
                "this is no step, such as `put(key: 1)`".to_owned(),
            ));
        }
        let results = call_in(results).map_or(vec![results], |it| it.1);
        let results =
            Vec::from_iter(results.iter().filter(|it| !it.is_empty()).map(|it| self.name(it)));
        let (mut call, mut numbers) =
            (Call { line, name: self.name(name), results, arguments: Vec::new() }, Numbers::new());
        for argument in arguments {
            let (name, value) = cut(argument, ":").unwrap_or((&[], argument));
            let given = self
                .switch(argument)
                .unwrap_or_else(|| self.given(argument[0].line, name, value))?;
            call.arguments.push(numbered(given, None, &mut numbers));
        }
        self.variables.extend(call.results.iter().cloned());
        self.program.calls.push(call);
        Ok(())
    }

    /// A context switch, as the value of a draw.
    fn switch(&self, tokens: &[Token]) -> Option<Result<Given, Problem>> {
        let (name, arguments) =
            call_in(tokens).filter(|it| it.0.first().is_some_and(|it| it.text == "switch"))?;
        let words = Vec::from_iter(arguments.concat().iter().map(|it| it.text));
        let ["from", ":", "thread", from, "to", ":", "thread", _] = words[..] else { return None };
        Some(
            self.given(name[0].line, name, &arguments.last()?[3..])
                .map(|given| Given { name: switch_from(from), ..given }),
        )
    }

    fn given(&self, line: usize, name: &[Token], value: &[Token]) -> Result<Given, Problem> {
        let wrong =
            |message: &str| Problem::mistake(line, format!("`{}` {message}", self.source(name)));
        let (first, last) = value.first().zip(value.last()).ok_or_else(|| wrong("has no value"))?;
        let (plain, number) = match cut(name, "#") {
            Some((plain, number)) => (
                plain,
                self.source(number)
                    .parse()
                    .ok()
                    .filter(|&it| it > 0)
                    .ok_or_else(|| wrong("needs a number from 1 after its `#`"))?,
            ),
            None => (name, 0),
        };
        let (text, exact) = cut(value, "@")
            .map_or((value, None), |(text, exact)| (text, Some(self.source(exact).to_owned())));
        Ok(Given {
            line,
            name: self.name(plain),
            number,
            text: self.source(text).to_owned(),
            exact,
            span: first.at..last.at + last.text.len(),
        })
    }

    fn source(&self, tokens: &[Token]) -> &str {
        tokens
            .first()
            .zip(tokens.last())
            .map_or("", |(first, last)| &self.text[first.at..last.at + last.text.len()])
    }

    fn name(&self, tokens: &[Token]) -> String {
        tokens::unquoted(self.source(tokens)).unwrap_or_else(|| self.source(tokens).to_owned())
    }
}

/// A value that names no draw is for the one after the last of its name.
fn numbered(given: Given, number: Option<u32>, numbers: &mut Numbers) -> Given {
    let last = numbers.entry(given.name.clone()).or_default();
    *last = Some(given.number).filter(|&it| it > 0).or(number).unwrap_or(last.saturating_add(1));
    Given { number: *last, ..given }
}
