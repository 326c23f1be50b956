//! How a timeline is stored. The harness and cargo-fuzzpath's runtime both compile this file.
//!
//! ```text
//! timeline = "FPTL" version:u8 step*
//! step     = kind:u32 label:u32 argument* 0:u8
//! argument = tag:u8 name:u16 length:u16 byte*
//! ```
//!
//! Numbers are little-endian. Bytes without the header are open steps, 16 bytes of seed each, unless they start as a
//! [text](is_text) does.

use std::ops::Range;

/// How a timeline of this version starts.
pub const HEADER: &[u8; 5] = b"FPTL\x01";
/// How the first line of a timeline that is written as text starts. Its version follows.
pub const TEXT_START: &str = "// fuzzpath steps ";
/// That line in this version.
pub const TEXT_HEADER: &str = "// fuzzpath steps 1";
/// The extension of a file that is a text with or without that line.
pub const TEXT_EXTENSION: &str = "steps";
/// Steps after this many are not read.
pub const MAX_STEPS: usize = 4096;
/// The longest value of an argument.
pub const MAX_VALUE: usize = u16::MAX as usize;
/// The bytes in each step of an input that has no header.
pub const BARE_STEP: usize = 16;
/// The bytes before a step's arguments, and before an argument's value.
pub const STEP_HEAD: usize = 8;
pub const ARGUMENT_HEAD: usize = 5;

/// The kind of a step whose kind is drawn when it runs.
pub const OPEN: u32 = 0;
/// Set in the kind of a draw made outside any step. Its label counts the earlier draws of its name.
pub const LONE: u32 = 1 << 31;

/// The name of a seed that skews a step's chances. Steps that share one leave out the same kinds.
pub const MOOD: u16 = 1;

/// What an argument's bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Unsigned = 1,
    Signed,
    /// Input for `Arbitrary`.
    Bytes,
    /// A pool's value: how many the step had made before it (`u32`), then that step's label.
    Reference,
    /// The randomness for whatever the step does not store.
    Seed,
}

impl Tag {
    /// Any other byte ends a step.
    #[inline(always)]
    pub fn of(byte: u8) -> Option<Self> {
        let tags = [Self::Unsigned, Self::Signed, Self::Bytes, Self::Reference, Self::Seed];
        tags.get(usize::from(byte).wrapping_sub(1)).copied()
    }
}

/// FNV-1a, cut to 31 bits and never [`OPEN`]. An argument's name is the low 16 bits.
#[inline(always)]
pub fn hash(name: &str) -> u32 {
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    (name.bytes().fold(0x811c_9dc5, mix) & !LONE).max(1)
}

/// The number in the first eight bytes of a value.
#[inline(always)]
pub fn number(tag: Tag, value: &[u8]) -> i128 {
    let value = &value[..value.len().min(8)];
    let is_negative = tag == Tag::Signed && value.last().is_some_and(|&byte| byte >= 0x80);
    value.iter().rev().fold(-i128::from(is_negative), |sum, &byte| sum << 8 | i128::from(byte))
}

/// The version that `bytes` declare, if it is not the one that this file reads.
#[inline(always)]
pub fn foreign_version(bytes: &[u8]) -> Option<u8> {
    match *bytes {
        [b'F', b'P', b'T', b'L', version, ..] if version != HEADER[4] => Some(version),
        _ => None,
    }
}

/// Whether some bytes are a timeline that is written as text: only comments and blank lines come before its header.
#[inline(always)]
pub fn is_text(bytes: &[u8]) -> bool {
    let ([0xef, 0xbb, 0xbf, rest @ ..] | rest) = bytes;
    let (mut rest, mut is_in_comment) = (rest, false);
    loop {
        is_in_comment = match rest {
            [b'\n' | b'\r', ..] => false,
            [b'/', b'/', ..] if !is_in_comment && rest.starts_with(TEXT_START.as_bytes()) => {
                return true
            }
            [b'/', b'/', ..] => true,
            [byte, ..] if is_in_comment || matches!(byte, b' ' | b'\t') => is_in_comment,
            _ => return false,
        };
        rest = &rest[1..];
    }
}

/// A name as a text has it: in quotes, unless it is a plain word.
pub fn quoted(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    if is_plain {
        name.to_owned()
    } else {
        format!("{name:?}")
    }
}

/// Where a step lies.
#[derive(Clone)]
pub struct StepSpan {
    pub kind: u32,
    pub label: u32,
    pub bytes: Range<usize>,
    /// Indices into [`Layout::arguments`].
    pub arguments: Range<usize>,
}

/// Where an argument's value lies.
#[derive(Clone)]
pub struct ArgumentSpan {
    pub tag: Tag,
    pub name: u16,
    pub value: Range<usize>,
}

/// The parts of a stored timeline.
#[derive(Default)]
pub struct Layout {
    pub steps: Vec<StepSpan>,
    pub arguments: Vec<ArgumentSpan>,
}

impl Layout {
    /// Reads any bytes. A text, and those of a foreign version, have no steps.
    #[inline(always)]
    pub fn read(&mut self, bytes: &[u8]) {
        self.steps.clear();
        self.arguments.clear();
        if let [b'F', b'P', b'T', b'L', 1, ..] = bytes {
            self.read_steps(bytes);
        } else if foreign_version(bytes).is_none() && !is_text(bytes) {
            for index in 0..bytes.len().div_ceil(BARE_STEP).min(MAX_STEPS) {
                let seed = index * BARE_STEP..bytes.len().min((index + 1) * BARE_STEP);
                let (label, arguments) = (index as u32 + 1, index..index + 1);
                self.steps.push(StepSpan { kind: OPEN, label, bytes: seed.clone(), arguments });
                self.arguments.push(ArgumentSpan { tag: Tag::Seed, name: 0, value: seed });
            }
        }
    }

    #[inline(always)]
    fn read_steps(&mut self, bytes: &[u8]) {
        let mut at = HEADER.len();
        while let Some(&[a, b, c, d, e, f, g, h]) = bytes[at..].first_chunk() {
            if self.steps.len() == MAX_STEPS {
                return;
            }
            let (start, first) = (at, self.arguments.len());
            at += STEP_HEAD;
            while let Some(&[tag, i, j, k, l]) = bytes[at..].first_chunk() {
                let Some(tag) = Tag::of(tag) else { break };
                let from = at + ARGUMENT_HEAD;
                at = bytes.len().min(from + usize::from(u16::from_le_bytes([k, l])));
                let name = u16::from_le_bytes([i, j]);
                self.arguments.push(ArgumentSpan { tag, name, value: from..at });
            }
            at = bytes.len().min(at + 1);
            self.steps.push(StepSpan {
                kind: u32::from_le_bytes([a, b, c, d]),
                label: u32::from_le_bytes([e, f, g, h]),
                bytes: start..at,
                arguments: first..self.arguments.len(),
            });
        }
    }
}

/// Appends a step's kind and label. Its arguments follow, and then [`end_step`].
pub fn begin_step(out: &mut Vec<u8>, kind: u32, label: u32) {
    out.extend_from_slice(&kind.to_le_bytes());
    out.extend_from_slice(&label.to_le_bytes());
}

/// Appends an argument.
pub fn write_argument(out: &mut Vec<u8>, tag: Tag, name: u16, value: &[u8]) {
    let value = &value[..value.len().min(MAX_VALUE)];
    let ([a, b], [c, d]) = (name.to_le_bytes(), (value.len() as u16).to_le_bytes());
    out.extend_from_slice(&[tag as u8, a, b, c, d]);
    out.extend_from_slice(value);
}

/// Appends the end of a step.
pub fn end_step(out: &mut Vec<u8>) {
    out.push(0);
}
