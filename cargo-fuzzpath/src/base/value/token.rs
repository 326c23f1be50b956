//! Cuts Debug text into tokens, as `{:?}` or `{:#?}` prints it or as a person types it.
//!
//! A hand-written `Debug` can print anything, so every text has tokens. A mistake shows later, as a
//! token that no decoded value has. Unlike the minimizer's reader, this keeps every name and mark,
//! since two texts with the same tokens are taken for the same value.

const NUMBER_TYPES: [&str; 14] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
    "f64",
];
/// The units of a `Duration`, each with the digits that it has down to nanoseconds.
const TIME_UNITS: [(&str, usize); 5] = [("s", 9), ("ms", 6), ("µs", 3), ("us", 3), ("ns", 0)];

/// The kinds of value that hold others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    List,
    /// A set or a map, whose entries have no order.
    Set,
    Tuple,
    Struct,
    /// A string, with an entry for each character.
    Text,
    /// A `Duration`: its seconds and its nanoseconds.
    Time,
}

/// A number, a character or the like. `1.0` is the whole number 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Whole {
        size: u128,
        is_negative: bool,
    },
    /// The bits of an `f64`.
    Float(u64),
    Char(char),
}

impl Scalar {
    fn of_size(size: u128) -> Self {
        Self::Whole { size, is_negative: false }
    }

    fn of_float(float: f64) -> Self {
        match float.fract() == 0.0 && float.abs() < 2_f64.powi(53) {
            true => {
                Self::Whole { size: float.abs() as u128, is_negative: float.is_sign_negative() }
            }
            false => Self::Float(float.to_bits()),
        }
    }

    /// Its two's complement, unless it is a float.
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Whole { size, is_negative: true } => Some((size as i128).wrapping_neg()),
            Self::Whole { size, .. } => Some(size as i128),
            Self::Char(c) => Some(u32::from(c).into()),
            Self::Float(_) => None,
        }
    }

    /// The nearest float.
    pub fn float(self) -> f64 {
        match self {
            Self::Whole { size, is_negative: true } => -(size as f64),
            Self::Whole { size, .. } => size as f64,
            Self::Char(c) => u32::from(c).into(),
            Self::Float(bits) => f64::from_bits(bits),
        }
    }
}

/// One piece of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// The start of a group, with its name if it has one.
    Open(Group, &'a str),
    /// The start of what stands between two commas of a group.
    Entry,
    Close,
    Scalar(Scalar),
    Word(&'a str),
    Mark(char),
}

/// The tokens of a text, each with its offset there.
pub fn tokens(text: &str) -> Vec<(Token<'_>, usize)> {
    let mut reader = Reader {
        rest: text,
        offset: 0,
        tokens: Vec::new(),
        closers: Vec::new(),
        is_between: false,
    };
    while let Some(next) = reader.skip_blanks() {
        reader.offset = text.len() - reader.rest.len();
        reader.read(next);
    }
    reader.tokens
}

struct Reader<'a> {
    rest: &'a str,
    /// Where the present token starts.
    offset: usize,
    tokens: Vec<(Token<'a>, usize)>,
    /// The brackets that would close the open groups.
    closers: Vec<char>,
    /// Whether the next token starts an entry.
    is_between: bool,
}

impl<'a> Reader<'a> {
    /// Passes over white space and comments. The slashes of a URL start no comment.
    fn skip_blanks(&mut self) -> Option<char> {
        loop {
            let before = self.rest.len();
            // Most of a pretty text is indentation.
            self.rest = self.rest.trim_ascii_start().trim_start();
            let is_apart = self.rest.len() < before || self.is_between || self.tokens.is_empty();
            if !(is_apart && self.rest.starts_with("//")) {
                return self.rest.chars().next();
            }
            self.take_while(|c| c != '\n');
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len()))
    }

    fn skip(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn push(&mut self, token: Token<'a>) {
        if std::mem::take(&mut self.is_between) && token != Token::Close {
            self.tokens.push((Token::Entry, self.offset));
        }
        self.tokens.push((token, self.offset));
    }

    fn push_entry(&mut self, token: Token<'a>) {
        self.is_between = true;
        self.push(token);
    }

    fn open(&mut self, group: Group, name: &'a str, closer: char) {
        self.take(1);
        self.push(Token::Open(group, name));
        self.closers.push(closer);
        self.is_between = true;
    }

    fn read(&mut self, next: char) {
        match next {
            '[' => self.open(Group::List, "", ']'),
            '{' => self.open(Group::Set, "", '}'),
            '(' => self.open(Group::Tuple, "", ')'),
            '"' => self.read_quoted(Group::Text),
            '0'..='9' => self.read_number(false),
            'b' if self.rest.starts_with("b\"") => {
                self.take(1);
                self.read_quoted(Group::List)
            }
            _ if is_in_word(next) => self.read_word(),
            _ => {
                self.take(next.len_utf8());
                self.read_after_mark(next)
            }
        }
    }

    fn read_after_mark(&mut self, mark: char) {
        match mark {
            ',' if !self.closers.is_empty() => self.is_between = true,
            ',' if self.rest.trim_start().is_empty() => {}
            '-' if starts_with_digit(self.rest) => self.read_number(true),
            '-' if self.skip("inf") => self.push(Token::Scalar(Scalar::of_float(-f64::INFINITY))),
            '\'' => {
                let before = self.rest;
                let letter = self.read_letter().filter(|_| self.skip("'"));
                self.rest = if letter.is_some() { self.rest } else { before };
                self.push(letter.map_or(Token::Mark(mark), |it| Token::Scalar(Scalar::Char(it))));
            }
            _ if self.closers.pop_if(|closer| *closer == mark).is_some() => self.push(Token::Close),
            _ => self.push(Token::Mark(mark)),
        }
    }

    fn read_word(&mut self) {
        let word = self.take_while(is_in_word);
        match (word, self.skip_blanks()) {
            (_, Some('(')) => self.open(Group::Tuple, word, ')'),
            (_, Some('{')) => self.open(Group::Struct, word, '}'),
            ("inf", _) => self.push(Token::Scalar(Scalar::of_float(f64::INFINITY))),
            ("NaN", _) => self.push(Token::Scalar(Scalar::of_float(f64::NAN))),
            _ => self.push(Token::Word(word)),
        }
    }

    /// Reads a string, or a byte string as a list.
    fn read_quoted(&mut self, group: Group) {
        self.take(1);
        self.push(Token::Open(group, ""));
        while !self.rest.is_empty() {
            if self.skip("\"") {
                return self.push(Token::Close);
            }
            let is_escaped = self.rest.starts_with("\\x");
            let token = match self.read_letter() {
                Some(letter) if group == Group::Text => Token::Scalar(Scalar::Char(letter)),
                Some(letter) if letter.is_ascii() || is_escaped => {
                    Token::Scalar(Scalar::of_size(letter.into()))
                }
                other => Token::Mark(other.unwrap_or('\\')),
            };
            self.push_entry(token);
        }
    }

    /// One character of a literal, unless it is an escape that Rust lacks.
    fn read_letter(&mut self) -> Option<char> {
        let first = self.rest.chars().next()?;
        self.take(first.len_utf8());
        if first != '\\' {
            return Some(first);
        }
        let digits = if self.skip("u{") {
            Some(self.take_while(|c| c.is_ascii_hexdigit())).filter(|_| self.skip("}"))?
        } else if self.skip("x") {
            self.take(self.rest.get(..2)?.len())
        } else {
            let mut escapes = "nrt0\\'\"".chars().zip("\n\r\t\0\\'\"".chars());
            let (_, letter) = escapes.find(|(name, _)| self.rest.starts_with(*name))?;
            self.take(1);
            return Some(letter);
        };
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }

    fn read_number(&mut self, is_negative: bool) {
        let (start, radixes) = (self.rest, [("0x", 16), ("0o", 8), ("0b", 2)]);
        let radix = radixes.into_iter().find(|it| self.skip(it.0)).map_or(10, |it| it.1);
        let whole = self.read_digits(radix);
        let fraction = (radix == 10).then(|| self.read_fraction()).flatten();
        let exponent = ["e", "e-", "e+", "E", "E-", "E+"].into_iter().find_map(|mark| {
            self.rest = self.rest.strip_prefix(mark).filter(|it| starts_with_digit(it))?;
            Some(mark.to_owned() + &self.read_digits(10))
        });
        let suffix = self.take_while(is_in_word);
        let unit = TIME_UNITS.iter().find(|it| it.0 == suffix && !is_negative && radix == 10);
        let time = unit.filter(|_| exponent.is_none());
        if let Some(nanos) = time.and_then(|it| nanoseconds(&whole, fraction.as_deref(), it.1)) {
            self.push(Token::Open(Group::Time, ""));
            for part in [nanos / 1_000_000_000, nanos % 1_000_000_000] {
                self.push_entry(Token::Scalar(Scalar::of_size(part)));
            }
            return self.push(Token::Close);
        }
        let number = if fraction.is_none() && exponent.is_none() {
            u128::from_str_radix(&whole, radix).ok().map(|size| Scalar::Whole { size, is_negative })
        } else {
            let (fraction, exponent) = (fraction.unwrap_or_default(), exponent.unwrap_or_default());
            let sign = if is_negative { "-" } else { "" };
            format!("{sign}{whole}.{fraction}{exponent}").parse().ok().map(Scalar::of_float)
        };
        match number.filter(|_| suffix.is_empty() || NUMBER_TYPES.contains(&suffix)) {
            Some(number) => self.push(Token::Scalar(number)),
            None => {
                is_negative.then(|| self.push(Token::Mark('-')));
                self.push(Token::Word(&start[..start.len() - self.rest.len()]));
            }
        }
    }

    fn read_digits(&mut self, radix: u32) -> String {
        self.take_while(|c| c.is_digit(radix) || c == '_').replace('_', "")
    }

    /// The digits after a point. The parts of an address such as `10.0.0.1` have none.
    fn read_fraction(&mut self) -> Option<String> {
        let digits = self.rest.strip_prefix('.').filter(|it| starts_with_digit(it))?;
        let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        let goes_on = matches!(self.tokens[..], [.., (Token::Scalar(_), _), (Token::Mark('.'), _)]);
        if goes_on || after.strip_prefix('.').is_some_and(starts_with_digit) {
            return None;
        }
        self.rest = digits;
        Some(self.read_digits(10))
    }
}

fn nanoseconds(whole: &str, fraction: Option<&str>, places: usize) -> Option<u128> {
    let fraction = Some(fraction.unwrap_or_default()).filter(|it| it.len() <= places)?;
    format!("{whole}{fraction:0<places$}").parse().ok()
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}
