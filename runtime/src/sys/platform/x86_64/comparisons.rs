//! Finds the instructions that compare what no hook sees, and reads their operands at a breakpoint.
//!
//! LLVM has hooks only for integers of 1, 2, 4 and 8 bytes. It compares floats and arrays of 16 bytes
//! with instructions of their own. Other arrays are put together by shifts or cut to size by masks, and
//! then compared as one integer or two.

use super::instructions::{Instruction, Operand};
use super::Context;

/// The instruction that stops a thread.
pub const BREAKPOINT: u8 = 0xcc;

/// Within so many instructions, an array that is being put together is compared.
const REACH: usize = 12;

/// An instruction that compares two values.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub address: usize,
    /// The operands' size in bytes.
    pub len: u8,
    pub is_float: bool,
    /// Whether it compares two words that may both be addresses.
    pub is_of_variables: bool,
    /// Whether it adds floats, and so compares one with the other's negative.
    is_sum: bool,
    sides: [Operand; 2],
}

/// Adds those of one function, if it reads the variable at `gate` and so has coverage.
pub fn find(function: &[u8], gate: usize, found: &mut Vec<Comparison>) {
    /// The gate is read on entry.
    const LONGEST_PROLOGUE: usize = 64;
    if !may_name(&function[..function.len().min(8 * LONGEST_PROLOGUE)], gate) {
        return;
    }
    let (mut code, mut at, mut has_gate) = (Vec::new(), 0, false);
    while has_gate || code.len() < LONGEST_PROLOGUE {
        let address = function.as_ptr().addr() + at;
        let Some(it) = Instruction::read(&function[at..], address) else { break };
        has_gate |= fixed_address(&it) == Some(gate) || it.constant == gate as i64;
        code.push((address, it));
        at += it.len;
    }
    let (mut reach, mut holder) = (0_usize, None);
    for (index, &(address, it)) in code.iter().enumerate().filter(|_| has_gate) {
        let is_next = |test: fn(&Instruction) -> bool| {
            code[index + 1..].iter().take(6).any(|next| test(&next.1))
        };
        let is_wanted = match it.opcode {
            // `cmp`, and `xor` where an `or` joins it with another.
            0x39 | 0x3b => reach > 0 && !tests_order(&code[index + 1..]),
            // Without optimization it is a `sub`, whose flags are read at once.
            0x29 | 0x2b | 0x2d | 0x81 if is_operation(&it, 5) => {
                reach > 0
                    && code
                        .get(index + 1)
                        .is_some_and(|next| matches!(next.1.opcode, 0x194 | 0x195))
            }
            0x3d | 0x81 if is_operation(&it, 7) => reach > 0 && it.constant > 0xff,
            0x31 | 0x33 | 0x35 | 0x81 | 0x83 if is_operation(&it, 6) => {
                reach > 0 && is_next(|next| matches!(next.opcode, 0x09 | 0x0b))
            }
            // `pcmpeqb` with a test that all bytes are equal, and `pxor` with a `ptest`.
            0x174 => is_next(|next| {
                next.constant == 0xffff && (is_operation(next, 7) || is_operation(next, 5))
            }),
            0x1ef => is_next(|next| next.opcode == 0x217),
            0x12e | 0x12f | 0x1c2 => true,
            // Floats are often compared by their difference.
            0x158 | 0x15c => fixed_address(&it).is_some(),
            _ => false,
        };
        found.extend(is_wanted.then(|| Comparison::of(&it, address, holder)).flatten());
        holder = if matches!(it.opcode, 0xb8..=0xbf) { Some(it.register) } else { holder };
        reach = if prepares_array(&it) { REACH } else { reach.saturating_sub(1) };
    }
}

/// Whether any four bytes could be an address, or the distance to it. This is far faster than decoding.
fn may_name(code: &[u8], address: usize) -> bool {
    let from_start = address.wrapping_sub(code.as_ptr().addr() + 4) as u32;
    code.windows(4).zip(0_u32..).fold(false, |is_met, (bytes, at)| {
        let word = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        // A distance counts from the instruction's end, which may be a constant further on.
        is_met | (word == address as u32) | (from_start.wrapping_sub(at).wrapping_sub(word) <= 4)
    })
}

/// Whether the next use of the flags asks for more than equality. Arrays are not compared so, and the
/// bytes that cannot change the order may be uninitialized, and differ from process to process.
fn tests_order(code: &[(usize, Instruction)]) -> bool {
    let is_conditional = |opcode: &_| matches!(opcode, 0x70..=0x7f | 0x140..=0x14f | 0x180..=0x19f);
    let next = code.iter().take(6).map(|(_, it)| it.opcode).find(is_conditional);
    next.is_some_and(|opcode| !matches!(opcode & 0xf, 4 | 5))
}

fn fixed_address(it: &Instruction) -> Option<usize> {
    let Some(Operand::Memory { base: None, index: None, offset }) = it.operand else { return None };
    Some(offset as usize)
}

/// Whether it is the arithmetic operation of this number, in any of its forms.
fn is_operation(it: &Instruction, number: u8) -> bool {
    match it.opcode {
        0x81 | 0x83 => it.register & 7 == number,
        opcode => opcode >> 3 == u16::from(number),
    }
}

/// Whether it shifts a part into place, masks an odd number of bytes, or loads a constant of an odd width.
fn prepares_array(it: &Instruction) -> bool {
    match it.opcode {
        0xc1 => it.register & 7 == 4 && matches!(it.constant, 16 | 32 | 48),
        0x25 | 0x81 => is_operation(it, 4) && it.constant == 0xff_ffff,
        0xb8..=0xbf => {
            it.is_wide && (it.constant as u64).wrapping_add(1 << 63).wrapping_add(256) > 512
        }
        _ => false,
    }
}

impl Comparison {
    /// `holder` is the register that was last given a constant.
    fn of(it: &Instruction, address: usize, holder: Option<u8>) -> Option<Self> {
        let (first, constant) = (Operand::Register(it.register), Operand::Constant(it.constant));
        let sides = match it.opcode {
            0x2d | 0x35 | 0x3d => [Operand::Register(0), constant],
            0x81 | 0x83 => [it.operand?, constant],
            0x12e | 0x12f => [first, it.operand?],
            _ => [it.source.map_or(first, Operand::Register), it.operand?],
        };
        let (len, is_float) = match (it.opcode, it.prefix) {
            (..0x100, 0) => (if it.is_wide { 8 } else { 4 }, false),
            (0x174 | 0x1ef, 0x66) => (16, false),
            (0x12e | 0x12f, 0) | (0x158 | 0x15c | 0x1c2, 0xf3) => (4, true),
            (0x12e | 0x12f, 0x66) | (0x158 | 0x15c | 0x1c2, 0xf2) => (8, true),
            _ => return None,
        };
        let is_sum = it.opcode == 0x158;
        let is_constant = |side: &Operand| {
            matches!(side, Operand::Constant(_)) || Some(*side) == holder.map(Operand::Register)
        };
        let is_of_variables = len == 8 && !is_float && !sides.iter().any(is_constant);
        (!it.is_unusual && sides[0] != sides[1]).then_some(Self {
            address,
            len,
            is_float,
            is_of_variables,
            is_sum,
            sides,
        })
    }

    /// Its two values, with their first bytes lowest.
    ///
    /// # Safety
    ///
    /// The context must be that of a thread which is about to execute it.
    pub unsafe fn values(&self, context: &Context) -> [u128; 2] {
        let bits = 8 * u32::from(self.len);
        let [left, right] = self.sides.map(|side| {
            let mut bytes = [0; 16];
            match side {
                Operand::Constant(value) => bytes = i128::from(value).to_le_bytes(),
                // SAFETY: the kernel saves all sixteen.
                Operand::Register(number) if self.is_float || self.len == 16 => unsafe {
                    bytes = context.vectors.add(10 + usize::from(number)).read()
                },
                Operand::Register(number) => {
                    bytes = u128::from(context.register(number)).to_le_bytes()
                }
                Operand::Memory { base, index, offset } => {
                    let base = base.map_or(0, |base| context.register(base));
                    let index = index.map_or(0, |(index, shift)| context.register(index) << shift);
                    let from = base.wrapping_add(index).wrapping_add_signed(offset) as *const u8;
                    for (at, byte) in bytes.iter_mut().take(self.len.into()).enumerate() {
                        // SAFETY: the instruction reads the same.
                        *byte = unsafe { from.add(at).read_volatile() };
                    }
                }
            }
            u128::from_le_bytes(bytes) & u128::MAX >> (128 - bits)
        });
        [left, right ^ u128::from(self.is_sum) << (bits - 1)]
    }
}

impl Context {
    fn register(&self, number: u8) -> u64 {
        match number {
            4 => self.stack_pointer as u64,
            8.. => self.general[usize::from(number) - 8],
            _ => self.general[[13, 14, 12, 11, 0, 10, 9, 8][usize::from(number)]],
        }
    }

    /// The address of the breakpoint that has just stopped the thread.
    pub fn breakpoint(&self) -> usize {
        self.instruction_pointer - 1
    }

    /// Has the thread go on from that address.
    pub fn step_back(&mut self) {
        self.instruction_pointer -= 1;
    }
}
