//! What the targets and the subcommand agree on. Both compile this file.

/// What comes between a parser's data and its choices. Text stays text with this in it.
pub const SEPARATOR: &[u8] = b"\x1e\x1f\x1e";
/// A number above this may be to blame for the time or the memory that a run takes.
pub const LARGE: u128 = 1024;

/// What a script knows an input by.
pub fn mark(input: &[u8]) -> String {
    input
        .iter()
        .fold(1_u64, |sum, &byte| sum.wrapping_mul(263).wrapping_add(byte.into()))
        .to_string()
}
