//! What the targets and the subcommand agree on. Both compile this file.

/// What comes between a parser's data and its choices. Text stays text with this in it.
pub const SEPARATOR: &[u8] = b"\x1e\x1f\x1e";
/// How far from the end a separator counts.
pub const MOST_CHOICES: usize = 512;
/// A number above this may be to blame for the time or the memory that a run takes.
pub const LARGE: u128 = 1024;

/// A comparison numbers this many ways for each edge.
#[allow(dead_code, reason = "only a comparison has them")]
pub const WAYS: usize = 2;

/// The file that lists the ways which a comparison's versions take when they agree, after the count of all edges.
#[allow(dead_code, reason = "only a comparison has one")]
pub const AGREED: &str = "agreed";

/// How the message of a difference starts.
#[allow(dead_code, reason = "only a comparison has one")]
pub const DIFFERENCE: &str = "difference in ";

/// What a script knows an input by.
pub fn mark(input: &[u8]) -> String {
    input
        .iter()
        .fold(1_u64, |sum, &byte| sum.wrapping_mul(263).wrapping_add(byte.into()))
        .to_string()
}
