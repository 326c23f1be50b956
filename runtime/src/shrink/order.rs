//! The order of simplicity.

use super::value::{Token, Value};
use std::cmp::Ordering;

/// Which bytes are plainer than which.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alphabet {
    /// Lower is plainer.
    Binary,
    /// Digits, small letters, capitals, space and punctuation, controls, then the rest.
    Text,
}

/// Every byte, plainest text first.
const TEXT_BYTES: [u8; 256] = {
    let classes = [
        (b'0', b'9'),
        (b'a', b'z'),
        (b'A', b'Z'),
        (b' ', b'/'),
        (b':', b'@'),
        (b'[', b'`'),
        (b'{', b'~'),
        (b'\n', b'\n'),
        (b'\t', b'\t'),
        (0, 8),
        (11, 31),
        (127, 255),
    ];
    let mut bytes = [0; 256];
    let (mut class, mut rank) = (0, 0);
    while class < classes.len() {
        let mut byte = classes[class].0 as usize;
        while byte <= classes[class].1 as usize {
            bytes[rank] = byte as u8;
            rank += 1;
            byte += 1;
        }
        class += 1;
    }
    bytes
};

const TEXT_RANKS: [u8; 256] = {
    let mut ranks = [0; 256];
    let mut rank = 0;
    while rank < 256 {
        ranks[TEXT_BYTES[rank] as usize] = rank as u8;
        rank += 1;
    }
    ranks
};

impl Alphabet {
    /// How many bytes are plainer than `byte`.
    pub fn rank(self, byte: u8) -> u8 {
        match self {
            Self::Binary => byte,
            Self::Text => TEXT_RANKS[usize::from(byte)],
        }
    }

    /// The byte of the given rank.
    pub fn byte(self, rank: u8) -> u8 {
        match self {
            Self::Binary => rank,
            Self::Text => TEXT_BYTES[usize::from(rank)],
        }
    }

    /// Whether `a` is shorter than `b`, or as long and plainer from the left.
    pub fn is_simpler(self, a: &[u8], b: &[u8]) -> bool {
        match a.len().cmp(&b.len()) {
            Ordering::Equal => (a.iter().zip(b))
                .find(|(a, b)| a != b)
                .is_some_and(|(&a, &b)| self.rank(a) < self.rank(b)),
            unequal => unequal.is_lt(),
        }
    }
}

/// How simple a decoded value is. Lower is simpler, and the fields count in this order.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Complexity {
    elements: usize,
    numbers: Vec<NumberRank>,
    text_length: usize,
    texts: Vec<(usize, Vec<u8>)>,
    /// Among values with the same contents, this puts what is empty first.
    shape: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct NumberRank {
    /// Without this, the simplest positive float would be 5e-324.
    decimals: u32,
    magnitude: u128,
    negative: bool,
}

impl Complexity {
    /// Measures `value`.
    pub fn of(value: &Value) -> Self {
        let mut complexity = Self::default();
        for token in &value.tokens {
            complexity.elements += usize::from(*token != Token::Close);
            complexity.shape.push(match token {
                Token::Close => 0,
                Token::Word(_) => 1,
                Token::Open(..) => 3,
                _ => 2,
            });
            match *token {
                Token::Int(magnitude, negative) => {
                    complexity.numbers.push(NumberRank { decimals: 0, magnitude, negative })
                }
                Token::Float(bits) => complexity.numbers.push(float_rank(f64::from_bits(bits))),
                Token::Char(c) => complexity.add_text(c.encode_utf8(&mut [0; 4])),
                Token::Text(ref text) => complexity.add_text(text),
                Token::Open(..) | Token::Close | Token::Word(_) => {}
            }
        }
        complexity
    }

    fn add_text(&mut self, text: &str) {
        self.text_length += text.len();
        let ranks = text.bytes().map(|byte| Alphabet::Text.rank(byte));
        self.texts.push((text.len(), ranks.collect()));
    }
}

fn float_rank(float: f64) -> NumberRank {
    const HUGE: u128 = 1 << 127;
    let size = float.abs();
    let decimals = if float.is_finite() { decimals(float) } else { u32::MAX };
    let magnitude = if decimals == 0 && size < HUGE as f64 {
        size as u128
    } else {
        HUGE + u128::from(size.to_bits())
    };
    NumberRank { decimals, magnitude, negative: float.is_sign_negative() }
}

/// How many digits `float` needs after the point.
pub fn decimals(float: f64) -> u32 {
    let text = float.to_string();
    text.split_once('.').map_or(0, |(_, tail)| tail.len() as u32)
}
