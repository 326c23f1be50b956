//! The randomness of an open step.

/// The first bytes of a seed as they are, and then a generator that all of it starts.
///
/// A fuzzer that knows nothing of steps can thus still write a compared number into an argument.
#[derive(Clone, Copy)]
pub struct Entropy {
    literal: u128,
    literal_len: usize,
    state: u64,
}

impl Entropy {
    #[inline(always)]
    pub fn new(seed: &[u8]) -> Self {
        let first = &seed[..seed.len().min(size_of::<u128>())];
        let mix = |state: u64, &byte: &u8| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self {
            literal: first.iter().rev().fold(0, |sum, &byte| sum << 8 | u128::from(byte)),
            literal_len: first.len(),
            state: seed.iter().fold(0xcbf2_9ce4_8422_2325, mix),
        }
    }

    /// A number of one to eight bytes.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> u64 {
        let bits = if self.literal_len >= len {
            let bits = self.literal as u64;
            self.literal >>= 8 * len;
            self.literal_len -= len;
            bits
        } else {
            self.generate()
        };
        bits & u64::MAX >> (64 - 8 * len)
    }

    /// Uniform in `0..bound`, for a bound of at most 2^64.
    #[inline(always)]
    pub fn below(&mut self, bound: u128) -> u64 {
        ((u128::from(self.take(8)) * bound) >> 64) as u64
    }

    /// A number that is mostly small, and sometimes near a power of two or the greatest.
    #[inline(always)]
    pub fn mostly_small(&mut self, greatest: i128) -> i128 {
        let (form, bits) = (self.generate() % 32, i128::from(self.generate()));
        match form {
            0..20 => bits % 8,
            20..25 => bits % 70,
            25 => bits % 1000,
            26 | 27 => {
                (1 << (bits % i128::from(greatest.max(2).ilog2() + 1))) - 1 + (bits >> 8) % 3
            }
            28 => greatest - bits % 4,
            29 => greatest + 1 + bits % 4,
            30 => -1 - bits % 8,
            _ => bits,
        }
    }

    /// True with this probability, and false for a seed of zeros.
    #[inline(always)]
    pub fn chance(&mut self, probability: f64) -> bool {
        (!self.take(8) >> 11) as f64 / ((1_u64 << 53) as f64) < probability
    }

    /// SplitMix64.
    #[inline(always)]
    pub fn generate(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }
}

/// What a mood multiplies the weight of a kind of step by. Moods leave out a quarter to three quarters of the kinds.
#[inline(always)]
pub fn favour(mood: u64, kind: u32) -> u64 {
    let bits =
        Entropy { literal: 0, literal_len: 0, state: mood ^ u64::from(kind) << 32 }.generate();
    let left_out = [1, 2, 2, 3][mood as usize % 4];
    u64::from(bits % 4 >= left_out) << [0, 0, 1, 3][bits as usize / 4 % 4]
}
