//! A decoded value, read from its Debug text.
//!
//! Hand-written Debug output can be anything, so every text parses, and brackets always balance.

use crate::base::hash::fingerprint;
use crate::base::sorted::sort_by;
use std::ops::Range;

/// The kinds of bracketed group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Group {
    /// Any number of elements, in order.
    List,
    /// A set or a map.
    Set,
    /// A tuple, a struct, an enum's variant, or one entry of a set or map.
    Record,
}

/// One piece of a value. Names are kept as fingerprints, and those of fields are dropped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Token {
    /// The start of a group, with its name.
    Open(Group, u64),
    /// The end of a group.
    Close,
    /// A magnitude, and whether it is negative. Booleans are 0 and 1.
    Int(u128, bool),
    /// The bits of an `f64`.
    Float(u64),
    /// A character literal.
    Char(char),
    /// A string literal.
    Text(String),
    /// A name with no group, such as `None`.
    Word(u64),
}

/// A value as a flat list of tokens, so that no depth of nesting can overflow our stack.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// The tokens, from left to right.
    pub tokens: Vec<Token>,
}

impl Value {
    /// Reads Debug text, pretty or not.
    pub fn parse(text: &str) -> Self {
        let mut parser = Parser { rest: text, tokens: Vec::new(), open: Vec::new() };
        while let Some(next) = parser.skip_space() {
            parser.read(next);
        }
        while !parser.open.is_empty() {
            parser.close();
        }
        Self { tokens: parser.tokens }
    }

    /// The strings, from left to right.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter_map(|token| match token {
            Token::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Whether there is a set or a map, whose entries are not in the order of the input.
    pub fn has_set(&self) -> bool {
        (self.tokens.iter()).any(|token| matches!(token, Token::Open(Group::Set, _)))
    }

    /// The tokens of the node that starts at `start`.
    pub fn node(&self, start: usize) -> Range<usize> {
        let mut depth = 0;
        for (at, token) in self.tokens.iter().enumerate().skip(start) {
            match token {
                Token::Open(..) => depth += 1,
                Token::Close => depth -= 1,
                _ => {}
            }
            if depth <= 0 {
                return start..at + 1;
            }
        }
        start..self.tokens.len()
    }

    /// The nodes directly inside the group that opens at `open`; none if no group does.
    pub fn children(&self, open: usize) -> Vec<Range<usize>> {
        let mut children = Vec::new();
        if matches!(self.tokens.get(open), Some(Token::Open(..))) {
            let mut at = open + 1;
            while self.tokens.get(at).is_some_and(|token| *token != Token::Close) {
                let child = self.node(at);
                at = child.end;
                children.push(child);
            }
        }
        children
    }

    /// Where the group opens that holds the token at `at`, or that this token closes.
    pub fn parent(&self, at: usize) -> usize {
        let mut depth = 0;
        for (before, token) in self.tokens[..at].iter().enumerate().rev() {
            match token {
                Token::Open(..) if depth == 0 => return before,
                Token::Open(..) => depth -= 1,
                Token::Close => depth += 1,
                _ => {}
            }
        }
        0
    }
}

struct Parser<'a> {
    rest: &'a str,
    tokens: Vec<Token>,
    open: Vec<OpenGroup>,
}

struct OpenGroup {
    group: Group,
    /// Where each comma-separated entry starts among the tokens.
    entries: Vec<usize>,
}

impl<'a> Parser<'a> {
    fn skip_space(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn read(&mut self, next: char) {
        let unsigned = self.rest.strip_prefix('-').unwrap_or(self.rest);
        if unsigned.starts_with(|c: char| c.is_ascii_digit()) {
            return self.read_number();
        }
        if self.rest.starts_with("-inf") {
            self.take(4);
            return self.tokens.push(Token::Float(f64::NEG_INFINITY.to_bits()));
        }
        if next.is_alphabetic() || next == '_' {
            return self.read_name();
        }
        self.take(next.len_utf8());
        match next {
            '[' => self.open(Group::List, ""),
            '{' => self.open(Group::Set, ""),
            '(' => self.open(Group::Record, ""),
            ']' | '}' | ')' => self.close(),
            ',' => {
                if let Some(group) = self.open.last_mut() {
                    group.entries.push(self.tokens.len());
                }
            }
            '"' => {
                let text = self.read_quoted('"');
                self.tokens.push(Token::Text(text));
            }
            '\'' => {
                let text = self.read_quoted('\'');
                self.tokens.extend(text.chars().map(Token::Char));
            }
            _ => {}
        }
    }

    fn read_name(&mut self) {
        let name = self.take_while(|c| c.is_alphanumeric() || c == '_');
        let in_set = (self.open.last()).is_some_and(|open| open.group == Group::Set);
        if self.rest.starts_with('(') || self.rest.starts_with(" {") {
            self.skip_space();
            self.take(1);
            self.open(Group::Record, name);
        } else if in_set || !self.rest.starts_with(':') {
            self.tokens.push(match name {
                "false" => Token::Int(0, false),
                "true" => Token::Int(1, false),
                "inf" => Token::Float(f64::INFINITY.to_bits()),
                "NaN" => Token::Float(f64::NAN.to_bits()),
                _ => Token::Word(fingerprint(name)),
            });
        }
    }

    fn read_number(&mut self) {
        let start = self.rest;
        let negative = self.skip_before_digit("-");
        let radix = if self.rest.starts_with("0x") { 16 } else { 10 };
        let digits = if radix == 16 {
            self.take(2);
            self.take_while(|c| c.is_ascii_hexdigit())
        } else {
            self.take_while(|c| c.is_ascii_digit())
        };
        let mut is_float = false;
        for mark in [".", "e", "e-"] {
            if self.skip_before_digit(mark) {
                self.take_while(|c| c.is_ascii_digit());
                is_float = true;
            }
        }
        self.tokens.push(if is_float {
            let text = &start[..start.len() - self.rest.len()];
            Token::Float(text.parse().unwrap_or(f64::NAN).to_bits())
        } else {
            let magnitude = u128::from_str_radix(digits, radix).unwrap_or(u128::MAX);
            Token::Int(magnitude, negative)
        });
    }

    fn skip_before_digit(&mut self, mark: &str) -> bool {
        let after = self.rest.strip_prefix(mark);
        let after = after.filter(|after| after.starts_with(|c: char| c.is_ascii_digit()));
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn read_quoted(&mut self, quote: char) -> String {
        let mut text = String::new();
        let mut chars = self.rest.chars();
        while let Some(next) = chars.next().filter(|&next| next != quote) {
            text.push(match next {
                '\\' => unescape(&mut chars).unwrap_or(char::REPLACEMENT_CHARACTER),
                plain => plain,
            });
        }
        self.rest = chars.as_str();
        text
    }

    fn open(&mut self, group: Group, name: &str) {
        self.tokens.push(Token::Open(group, fingerprint(name)));
        self.open.push(OpenGroup { group, entries: vec![self.tokens.len()] });
    }

    fn close(&mut self) {
        let Some(open) = self.open.pop() else { return };
        if open.group == Group::Set {
            // A hash table prints in a new order each time.
            let starts = open.entries.iter().rev();
            let mut entries: Vec<_> = starts.map(|&at| self.tokens.split_off(at)).collect();
            entries.retain(|entry| !entry.is_empty());
            sort_by(&mut entries, Ord::cmp);
            for mut entry in entries {
                self.tokens.push(Token::Open(Group::Record, 0));
                self.tokens.append(&mut entry);
                self.tokens.push(Token::Close);
            }
        }
        self.tokens.push(Token::Close);
    }
}

fn unescape(chars: &mut std::str::Chars) -> Option<char> {
    let digits: String = match chars.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        '0' => return Some('\0'),
        'x' => chars.take(2).collect(),
        'u' => chars.skip(1).take_while(|&c| c != '}').collect(),
        other => return Some(other),
    };
    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
}
