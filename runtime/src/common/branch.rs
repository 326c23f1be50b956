//! One entry in the list of what a traced run passed.

use super::wire::{wire, Wire};

/// What the code did at a [`Branch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// It took an edge.
    Edge,
    /// It compared a number with a constant, which is the second side.
    Constant,
    Variable,
    /// It chose an arm. The second side is the arm's place from 1, or 0 for the default.
    Match,
    /// It compared two strings, whose hashes are the sides.
    Texts,
}

/// An edge or a comparison. The compiler leaves out the edges that others imply, such as the steps of
/// `a && b && c`, and the comparisons name those steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    /// A return address, from the start of the binary.
    pub site: u32,
    pub test: Test,
    /// The size in bytes of a number that is compared.
    pub width: u8,
    pub sides: [u64; 2],
}

impl Branch {
    #[inline(always)]
    pub fn to_words(self) -> [u64; 3] {
        let head = u64::from(self.site) | (self.test as u64) << 32 | u64::from(self.width) << 40;
        [head, self.sides[0], self.sides[1]]
    }

    /// Any words give one, since a target that corrupts memory can write to the list.
    pub fn from_words([head, value, other]: [u64; 3]) -> Self {
        let tests = [Test::Edge, Test::Constant, Test::Variable, Test::Match, Test::Texts];
        let test = tests[usize::from((head >> 32) as u8) % tests.len()];
        let width = ((head >> 40) as u8).clamp(1, 8);
        Self { site: head as u32, test, width, sides: [value, other] }
    }
}

impl Wire for Branch {
    fn write(&self, out: &mut Vec<u8>) {
        self.to_words().iter().for_each(|word| word.write(out));
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        Some(Self::from_words([u64::read(rest)?, u64::read(rest)?, u64::read(rest)?]))
    }
}

/// A comparison of two strings, with the start of each.
#[derive(Debug, PartialEq)]
pub struct ComparedTexts {
    pub site: u32,
    pub first: Vec<u8>,
    pub second: Vec<u8>,
}
wire!(struct ComparedTexts { site, first, second });
