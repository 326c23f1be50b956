//! A comparison that no hook sees.
//!
//! LLVM has hooks only for integers of 1, 2, 4 and 8 bytes. It compares floats and arrays of 16 bytes
//! with instructions of their own. Other arrays are put together by shifts or cut to size by masks, and
//! then compared as one integer or two.

/// An instruction that compares two values, which its architecture finds by their `Sides`.
#[derive(Clone, Copy, Debug)]
pub struct Comparison<Sides> {
    pub address: usize,
    /// The operands' size in bytes.
    pub len: u8,
    pub is_float: bool,
    /// Whether it compares two words that may both be addresses.
    pub is_of_variables: bool,
    /// Whether it adds floats, and so compares one with the other's negative.
    pub is_sum: bool,
    pub sides: Sides,
}

impl<Sides> Comparison<Sides> {
    /// Its two values with their first bytes lowest, given all that its operands hold.
    pub fn values(&self, operands: [u128; 2]) -> [u128; 2] {
        let bits = 8 * u32::from(self.len);
        let [left, right] = operands.map(|whole| whole & u128::MAX >> (128 - bits));
        [left, right ^ u128::from(self.is_sum) << (bits - 1)]
    }
}
