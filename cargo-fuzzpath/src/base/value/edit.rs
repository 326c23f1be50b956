//! The ways in which a part of a value may be stored.

use super::tape::Tape;
use super::token::Scalar;
use super::tree::Tree;

/// The widths of Rust's integers.
pub const WIDTHS: [usize; 5] = [1, 2, 4, 8, 16];

/// How a count is stored.
#[derive(Clone, Copy)]
pub struct Field {
    pub width: usize,
    pub is_big_endian: bool,
}

impl Field {
    fn bytes(self, count: u128) -> Option<Vec<u8>> {
        let all = count.to_le_bytes();
        let (mut bytes, cut) = (all[..self.width].to_vec(), &all[self.width..]);
        self.is_big_endian.then(|| bytes.reverse());
        cut.iter().all(|&byte| byte == 0).then_some(bytes)
    }
}

/// A change of the tape that may give one token. `empties` counts the lengths of zero that are read
/// before it and were never written.
#[derive(Clone, Copy)]
pub enum Edit {
    /// A choice: a `bool`, a variant, or whether a list goes on.
    Byte(u8),
    /// An integer or a character, little-endian, and at least this wide.
    Plain(usize),
    F32,
    F64,
    /// This count, whatever the token.
    Count(Field, u128),
    /// A count of steps from a start, as `int_in_range` takes. These are what 0 and 1 give.
    Ranged(Field, Scalar, Scalar),
    /// Adds to a big-endian count of this width.
    Add(usize, isize),
    /// The whole string or slice around the token, with its length at the back.
    Run {
        empties: usize,
    },
    /// The same, as all the rest of the input.
    Rest {
        empties: usize,
    },
    /// The length of the list around the token, in elements of this size.
    Length {
        empties: usize,
        size: usize,
    },
    /// The input ends.
    End {
        empties: usize,
    },
}

/// How far an edit has settled things.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// The first token that it leaves open.
    pub next: usize,
    /// The bytes of that token lie here or later, as a rule.
    pub at: usize,
    /// Whether it wrote a length at the back.
    pub has_length: bool,
}

impl Edit {
    /// Makes the change at a place of the tape, for a token of `wanted`, unless it cannot give that.
    pub fn apply(self, tape: &mut Tape, at: usize, wanted: &Tree, token: usize) -> Option<Mark> {
        let scalar = wanted.scalar(token);
        let bytes = match self {
            Self::Byte(byte) => vec![byte],
            Self::Plain(least) => plain(scalar?, least)?,
            Self::F32 => (scalar?.float() as f32).to_le_bytes().into(),
            Self::F64 => scalar?.float().to_le_bytes().into(),
            Self::Count(field, count) => field.bytes(count)?,
            Self::Ranged(field, zero, one) => field.bytes(steps(zero, one, scalar?)?)?,
            Self::Add(width, more) => {
                let old = (at..at + width).fold(0, |sum, at| sum << 8 | u128::from(tape.get(at)));
                Field { width, is_big_endian: true }.bytes(old.checked_add_signed(more as i128)?)?
            }
            Self::Run { empties } | Self::Rest { empties } => {
                let (open, _) = wanted.group(token)?;
                let bytes = wanted.bytes(open)?;
                (0..empties).for_each(|_| tape.push_length(at, 0));
                tape.write(at, &bytes);
                match self {
                    Self::Run { .. } => tape.push_length(at, bytes.len()),
                    _ => tape.end(at + bytes.len()),
                }
                return Some(Mark {
                    next: wanted.nodes[open].end,
                    at: at + bytes.len(),
                    has_length: true,
                });
            }
            Self::Length { empties, size } => {
                let length = wanted.entries(wanted.group(token)?.0).count() * size;
                (0..empties).for_each(|_| tape.push_length(at, 0));
                tape.push_length(at, length);
                tape.room = tape.room.max(2 * length);
                Vec::new()
            }
            Self::End { empties } => {
                (0..empties).for_each(|_| tape.push_length(at, 0));
                tape.end(at);
                return Some(Mark { next: wanted.nodes.len(), at, has_length: false });
            }
        };
        tape.write(at, &bytes);
        Some(Mark { next: token + 1, at, has_length: matches!(self, Self::Length { .. }) })
    }
}

fn plain(scalar: Scalar, least: usize) -> Option<Vec<u8>> {
    let whole = scalar.whole()?;
    let fits = |width: usize| {
        width == 16
            || if whole < 0 { whole >> (8 * width - 1) == -1 } else { whole >> (8 * width) == 0 }
    };
    let width = WIDTHS.into_iter().find(|&width| width >= least && fits(width))?;
    Some(whole.to_le_bytes()[..width].into())
}

/// How many steps such as that from `zero` to `one` lead to `wanted`.
fn steps(zero: Scalar, one: Scalar, wanted: Scalar) -> Option<u128> {
    if let (Some(zero), Some(one), Some(wanted)) = (zero.whole(), one.whole(), wanted.whole()) {
        return Some(wanted.wrapping_sub(zero).checked_div(one.wrapping_sub(zero))? as u128);
    }
    let steps = ((wanted.float() - zero.float()) / (one.float() - zero.float())).round();
    (steps.is_finite() && steps >= 0.0).then_some(steps as u128)
}
