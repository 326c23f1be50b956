//! A part of an input that may be to blame, as a number that can be changed.

use super::course::Slopes;
use crate::base::steps::format::{self, Tag};
use std::ops::Range;

/// How a part's number is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Binary {
        is_big_endian: bool,
    },
    Decimal,
    /// A character of several bytes.
    Letter,
    /// The input's length, which zeros are added to.
    End,
    /// The value of a step's argument, which is stored with its length.
    Argument {
        is_signed: bool,
    },
    /// A whole step, which is there or not.
    Step,
}

/// What people know a part by.
#[derive(Clone, Debug, PartialEq)]
pub enum Name {
    /// Its offsets.
    Bytes,
    /// Its path in a typed value.
    Field(String),
    /// Its step, and the hash of the name of its argument.
    Step(usize, Option<u16>),
}

/// Some bytes, and what is known of how the target reads them.
#[derive(Clone, Debug)]
pub struct Part {
    pub bytes: Range<usize>,
    pub shape: Shape,
    pub name: Name,
    /// What adding one to it does.
    pub slopes: Slopes,
}

impl Part {
    pub fn new(bytes: Range<usize>, shape: Shape) -> Self {
        Self { bytes, shape, name: Name::Bytes, slopes: Vec::new() }
    }

    pub fn byte(at: usize) -> Self {
        Self::new(at..at + 1, Shape::Binary { is_big_endian: false })
    }

    /// Its value in the input that it was found in.
    pub fn read(&self, input: &[u8]) -> i128 {
        let bytes = &input[self.bytes.clone()];
        let push = |sum: i128, &byte: &u8| sum << 8 | i128::from(byte);
        match self.shape {
            Shape::Binary { is_big_endian: true } => bytes.iter().fold(0, push),
            Shape::Binary { .. } => bytes.iter().rev().fold(0, push),
            Shape::Decimal => String::from_utf8_lossy(bytes).parse().unwrap_or(i128::MAX),
            Shape::Letter => {
                String::from_utf8_lossy(bytes).chars().next().map_or(0, |it| u32::from(it).into())
            }
            Shape::End => self.bytes.start as i128,
            Shape::Argument { is_signed } => {
                format::number(if is_signed { Tag::Signed } else { Tag::Unsigned }, bytes)
            }
            Shape::Step => 1,
        }
    }

    /// The least and the greatest value that it can have.
    pub fn bounds(&self) -> (i128, i128) {
        const MOST_ADDED: i128 = 1 << 16;
        match self.shape {
            Shape::Binary { .. } => (0, (1 << (8 * self.bytes.len())) - 1),
            Shape::Decimal => (0, 10_i128.pow(self.bytes.len().clamp(20, 37) as u32)),
            Shape::Letter => (0, u32::from(char::MAX).into()),
            Shape::End => (self.bytes.start as i128, self.bytes.start as i128 + MOST_ADDED),
            Shape::Argument { is_signed: true } => (i64::MIN.into(), i64::MAX.into()),
            Shape::Argument { .. } => (0, u64::MAX.into()),
            Shape::Step => (0, 1),
        }
    }

    /// The input with another value here.
    pub fn with(&self, input: &[u8], value: i128) -> Vec<u8> {
        let (Range { mut start, end }, little) = (self.bytes.clone(), value.to_le_bytes());
        let written: Vec<u8> = match self.shape {
            Shape::Binary { is_big_endian: true } => {
                little[..end - start].iter().rev().copied().collect()
            }
            Shape::Binary { .. } => little[..end - start].to_vec(),
            Shape::Decimal => value.to_string().into(),
            Shape::Letter => char::from_u32(value as u32).unwrap_or('\u{d7ff}').to_string().into(),
            Shape::End => vec![0; value as usize - start],
            Shape::Argument { .. } => {
                start -= size_of::<u16>();
                [&8_u16.to_le_bytes(), &little[..8]].concat()
            }
            Shape::Step => input[start..end].repeat(value as usize),
        };
        [&input[..start], &written, &input[end..]].concat()
    }
}
