//! AArch64: its machine code and its system calls.

use super::{Architecture, Reference};

pub const ARCHITECTURE: Architecture = Architecture {
    name: "aarch64",
    triple: "aarch64-unknown-linux-gnu",
    machine: object::Architecture::Aarch64,
    references,
};

/// An address is either a distance, or a page in a register and then a place in that.
fn references(code: &[u8], start: usize) -> Vec<Reference> {
    let mut pages = [None; 32];
    let reference = |(&bytes, at): (&[u8; 4], usize)| {
        let word = u32::from_le_bytes(bytes);
        let bits = |first: u32, count: u32| (word >> first & ((1 << count) - 1)) as usize;
        let signed = |value: usize, count: u32| (value << (64 - count)) as isize >> (64 - count);
        let distance = signed(bits(5, 19) << 2 | bits(29, 2), 21);
        let address = match word {
            // `b` and `bl`.
            _ if word & 0x7c00_0000 == 0x1400_0000 => {
                at.wrapping_add_signed(4 * signed(bits(0, 26), 26))
            }
            // `adr`, which a linker may put in the place of the next two.
            _ if word & 0x9f00_0000 == 0x1000_0000 => at.wrapping_add_signed(distance),
            // `adrp`.
            _ if word & 0x9f00_0000 == 0x9000_0000 => {
                pages[bits(0, 5)] = Some((at & !0xfff).wrapping_add_signed(distance << 12));
                return None;
            }
            // `add`.
            _ if word & 0xffc0_0000 == 0x9100_0000 => pages[bits(5, 5)]? + bits(10, 12),
            // `ldr`.
            _ if word & 0xffc0_0000 == 0xf940_0000 => pages[bits(5, 5)]? + 8 * bits(10, 12),
            _ => return None,
        };
        Some((at, address))
    };
    code.as_chunks().0.iter().zip((start..).step_by(4)).filter_map(reference).collect()
}

/// What confinement needs, where this program runs on it.
#[cfg(target_arch = "aarch64")]
pub mod own {
    use libc::c_long;

    /// The harmless calls that not every architecture has, or names so: `renameat`, `sendfile`,
    /// `getrlimit`, `setrlimit` and `fadvise64`.
    pub const OLDER: &[c_long] = &[38, 71, 163, 164, 223];

    /// The calls that open a file, and which of their arguments has the flags.
    pub const OPENERS: &[(c_long, u8)] = &[(libc::SYS_openat, 2)];

    /// What starts a program that is linked dynamically.
    pub const LOADER: &str = "/lib/ld-linux-aarch64.so.1";
}

#[cfg(test)]
mod tests {
    #[test]
    fn calls_and_addresses_are_read_forwards_and_backwards() {
        let code: [u32; 7] = [
            0x97ff_fffe, // bl .-8
            0x1400_0004, // b .+16
            0xf0ff_ffe8, // adrp x8, the page before
            0x9100_4100, // add x0, x8, 16
            0xf940_0d01, // ldr x1, [x8, 24]
            0x9100_43e0, // add x0, sp, 16
            0x1000_0042, // adr x2, .+8
        ];
        let found = super::references(code.map(u32::to_le_bytes).as_flattened(), 0x5010);
        let expected = [
            (0x5010, 0x5008),
            (0x5014, 0x5024),
            (0x501c, 0x4010),
            (0x5020, 0x4018),
            (0x5028, 0x5030),
        ];
        assert_eq!(found, expected);
    }
}
