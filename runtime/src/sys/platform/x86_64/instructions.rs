//! Splits machine code into instructions, and those into their fields.

/// A register, an address or a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Register(u8),
    /// The sum of a register, another shifted left, and an offset.
    Memory {
        base: Option<u8>,
        index: Option<(u8, u8)>,
        offset: i64,
    },
    Constant(i64),
}

/// The fields of one instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Instruction {
    pub len: usize,
    /// With the number of its table in the high byte: 1 after `0f`, 2 after `0f 38`, 3 after `0f 3a`.
    pub opcode: u16,
    /// `66`, `f2` or `f3`, which may choose the type, or zero.
    pub prefix: u8,
    pub is_wide: bool,
    /// Whether it has a segment, a lock, short addresses or vectors of over 16 bytes.
    pub is_unusual: bool,
    /// A register, or more of the opcode.
    pub register: u8,
    /// The register that is read in place of that one, in the form with three operands.
    pub source: Option<u8>,
    pub operand: Option<Operand>,
    pub constant: i64,
}

struct Reader<'a> {
    code: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.at += 1;
        self.code.get(self.at - 1).copied()
    }

    fn signed(&mut self, len: usize) -> Option<i64> {
        let bytes = self.code.get(self.at..self.at + len)?;
        self.at += len;
        let sign = bytes.last().map_or(0, |&last| i64::from(last as i8) >> 7);
        Some(bytes.iter().rev().fold(sign, |value, &byte| value << 8 | i64::from(byte)))
    }
}

impl Instruction {
    /// The one at the start of `code`, which lies at `address`. `None` if no compiler would emit that.
    pub fn read(code: &[u8], address: usize) -> Option<Self> {
        let (mut it, mut reader) = (Self::default(), Reader { code, at: 0 });
        let extension = it.read_opcode(&mut reader)?;
        it.is_wide = extension & 8 != 0;
        it.register = it.opcode as u8 & 7 | (extension & 1) << 3;
        let (has_operand, mut constant_len) = it.shape()?;
        let is_relative = has_operand && it.read_operand(&mut reader, extension)?;
        if matches!(it.opcode, 0xf6 | 0xf7) && it.register & 7 > 1 {
            constant_len = 0;
        }
        it.constant = reader.signed(constant_len)?;
        it.len = reader.at;
        if let (true, Some(Operand::Memory { offset, .. })) = (is_relative, &mut it.operand) {
            *offset += (address + it.len) as i64;
        }
        Some(it)
    }

    /// Gives the four bits that widen it and extend its registers' numbers.
    fn read_opcode(&mut self, reader: &mut Reader) -> Option<u8> {
        let mut extension = 0;
        loop {
            match reader.byte()? {
                prefix @ (0x66 | 0xf2 | 0xf3) => {
                    self.prefix = if self.prefix == 0x66 { 0x66 } else { prefix }
                }
                0x26 | 0x2e | 0x36 | 0x3e | 0x64 | 0x65 | 0x67 | 0xf0 => self.is_unusual = true,
                rex @ 0x40..=0x4f => extension = rex & 15,
                first @ (0xc4 | 0xc5 | 0x62) => {
                    let second = reader.byte()?;
                    let (table, last) = match first {
                        0xc5 => (1, second & 0x7f),
                        _ => (second & 7, reader.byte()?),
                    };
                    reader.at += usize::from(first == 0x62);
                    self.is_unusual |= first == 0x62 || last & 4 != 0;
                    self.prefix = [0, 0x66, 0xf3, 0xf2][usize::from(last & 3)];
                    self.source = Some(!last >> 3 & 15);
                    self.opcode = u16::from_be_bytes([table, reader.byte()?]);
                    return Some(last >> 4 & 8 | !second >> 5 & if first == 0xc5 { 4 } else { 7 });
                }
                0x0f => {
                    self.opcode = u16::from_be_bytes(match reader.byte()? {
                        0x38 => [2, reader.byte()?],
                        0x3a => [3, reader.byte()?],
                        byte => [1, byte],
                    });
                    return Some(extension);
                }
                byte => {
                    self.opcode = byte.into();
                    return Some(extension);
                }
            }
        }
    }

    /// Whether a byte that names operands follows the opcode, and the length of the constant.
    fn shape(&self) -> Option<(bool, usize)> {
        let word = if self.prefix == 0x66 && !self.is_wide { 2 } else { 4 };
        Some(match self.opcode {
            0..0x40 => *[(true, 0), (true, 0), (true, 0), (true, 0), (false, 1), (false, word)]
                .get(usize::from(self.opcode & 7))?,
            0x50..=0x5f | 0x90..=0x99 | 0x9b..=0x9f | 0xa4..=0xa7 | 0xaa..=0xaf => (false, 0),
            0xc3 | 0xc9 | 0xcc | 0xf4 | 0xf5 | 0xf8..=0xfd => (false, 0),
            0x105 | 0x10b | 0x131 | 0x177 | 0x1a2 | 0x1c8..=0x1cf => (false, 0),
            0x6a | 0x70..=0x7f | 0xa8 | 0xb0..=0xb7 | 0xcd | 0xe0..=0xe3 | 0xeb => (false, 1),
            0xe8 | 0xe9 | 0x180..=0x18f => (false, 4),
            0xb8..=0xbf if self.is_wide => (false, 8),
            0x68 | 0xa9 | 0xb8..=0xbf => (false, word),
            0x6b | 0x80 | 0x83 | 0xc0 | 0xc1 | 0xc6 | 0xf6 | 0x300..=0x3ff => (true, 1),
            0x170..=0x173 | 0x1a4 | 0x1ac | 0x1ba | 0x1c2 | 0x1c4..=0x1c6 => (true, 1),
            0x69 | 0x81 | 0xc7 | 0xf7 => (true, word),
            0x63 | 0x84..=0x8e | 0xd0..=0xd3 | 0xd8..=0xdf | 0xfe | 0xff => (true, 0),
            0x101 | 0x10d | 0x110..=0x11f | 0x128..=0x12f | 0x140..=0x17f | 0x190..=0x19f => {
                (true, 0)
            }
            0x1a3 | 0x1a5 | 0x1ab | 0x1ad..=0x2ff => (true, 0),
            _ => return None,
        })
    }

    /// Tells whether the operand's address counts from the next instruction.
    fn read_operand(&mut self, reader: &mut Reader, extension: u8) -> Option<bool> {
        let extended = |bits: u8, shift: u8| bits & 7 | (extension >> shift & 1) << 3;
        let byte = reader.byte()?;
        self.register = extended(byte >> 3, 2);
        let (mode, mut base, mut index) = (byte >> 6, byte, None);
        if mode == 3 {
            self.operand = Some(Operand::Register(extended(byte, 0)));
            return Some(false);
        }
        if byte & 7 == 4 {
            base = reader.byte()?;
            index = Some((extended(base >> 3, 1), base >> 6)).filter(|index| index.0 != 4);
        }
        let base = Some(extended(base, 0)).filter(|base| mode != 0 || base & 7 != 5);
        let offset =
            reader.signed(if base.is_none() { 4 } else { [0, 1, 4][usize::from(mode)] })?;
        self.operand = Some(Operand::Memory { base, index, offset });
        Some(mode == 0 && byte & 7 == 5)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::platform::image;

    /// One wrong length would have it run over a function's end, or jump between instructions.
    #[test]
    fn every_branch_in_this_program_leads_to_the_start_of_an_instruction() {
        let (mut whole, mut all) = (0, 0);
        for function in image::functions() {
            let (start, mut at) = (function.as_ptr().addr(), 0);
            let (mut starts, mut targets) = (Vec::new(), Vec::new());
            while let Some(it) = Instruction::read(&function[at..], start + at) {
                starts.push(at as i64);
                at += it.len;
                if matches!(it.opcode, 0x70..=0x7f | 0xe9 | 0xeb | 0x180..=0x18f) {
                    targets.push(at as i64 + it.constant);
                }
            }
            targets.retain(|target| (0..at as i64).contains(target));
            assert!(targets.iter().all(|target| starts.binary_search(target).is_ok()), "{start:x}");
            (whole, all) = (whole + usize::from(at == function.len()), all + 1);
        }
        assert!(all > 1000 && whole * 100 > all * 99, "{whole} of {all}");
    }
}
