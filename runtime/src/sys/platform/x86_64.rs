//! x86-64: its registers, assembly, vectors and machine code.

use super::comparison::Comparison;
use std::arch::naked_asm;
use std::arch::x86_64::*;
use std::ffi::c_int;

pub const O_TMPFILE: c_int = 0o20200000;

/// The start of `ucontext_t`.
#[repr(C)]
pub struct Context {
    _before: [usize; 5],
    /// r8 to r15, rdi, rsi, rbp, rbx, rdx, rax and rcx.
    general: [u64; 15],
    pub stack_pointer: usize,
    instruction_pointer: usize,
    _between: [usize; 6],
    /// The state of the floating-point unit, whose eleventh vector is xmm0.
    vectors: *const [u8; 16],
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

    /// What the operands of a comparison hold.
    ///
    /// # Safety
    ///
    /// The thread must be about to execute it.
    pub unsafe fn operands(&self, it: &Comparison<Sides>) -> [u128; 2] {
        it.sides.0.map(|side| {
            let mut bytes = [0; 16];
            match side {
                Operand::Constant(value) => bytes = i128::from(value).to_le_bytes(),
                // SAFETY: the kernel saves all sixteen.
                Operand::Register(number) if it.is_float || it.len == 16 => unsafe {
                    bytes = self.vectors.add(10 + usize::from(number)).read()
                },
                Operand::Register(number) => {
                    bytes = u128::from(self.register(number)).to_le_bytes()
                }
                Operand::Memory { base, index, offset } => {
                    let base = base.map_or(0, |base| self.register(base));
                    let index = index.map_or(0, |(index, shift)| self.register(index) << shift);
                    let from = base.wrapping_add(index).wrapping_add_signed(offset) as *const u8;
                    for (at, byte) in bytes.iter_mut().take(it.len.into()).enumerate() {
                        // SAFETY: the instruction reads the same.
                        *byte = unsafe { from.add(at).read_volatile() };
                    }
                }
            }
            u128::from_le_bytes(bytes)
        })
    }
}

/// The assembly that `hooks.rs` needs.
macro_rules! assembly {
    (address of $name:literal) => {
        concat!("mov {address}, qword ptr [rip + ", $name, "@GOTPCREL]")
    };
    (skip if flag) => {
        "cmp byte ptr [rip + {flag}], 0; jne 2f"
    };
    (leave) => {
        "ret"
    };
    (leave for $other:ident) => {
        concat!("jmp qword ptr [rip + ", stringify!($other), "@GOTPCREL]")
    };
    (pass on 1) => {
        "mov rsi, [rsp]; jmp {then}"
    };
    (pass on 2) => {
        "mov rdx, [rsp]; jmp {then}"
    };
    (pass on 3) => {
        "mov rcx, [rsp]; jmp {then}"
    };
    (pass on 4) => {
        "mov r8, [rsp]; jmp {then}"
    };
}
pub(crate) use assembly;

/// Calls `entry`, and first writes to `exit` what [`leave_call`] needs.
///
/// # Safety
///
/// `entry` must be safe to call with these arguments.
#[unsafe(naked)]
pub unsafe extern "C" fn call_with_exit(
    data: *const u8,
    len: usize,
    entry: unsafe extern "C" fn(*const u8, usize) -> c_int,
    exit: *mut usize,
) -> c_int {
    naked_asm!(
        "push rbx; push rbp; push r12; push r13; push r14; push r15; push rax",
        "mov [rcx], rsp",
        "call rdx",
        "mov rdi, rsp",
        "mov esi, eax",
        "jmp {0}",
        sym leave_call,
    )
}

/// Returns `code` from the [`call_with_exit`] that gave `exit`.
///
/// # Safety
///
/// That call must be going on in this thread, and no frame below it may have anything left to drop.
#[unsafe(naked)]
pub unsafe extern "C" fn leave_call(exit: usize, code: c_int) -> ! {
    naked_asm!(
        "mov rsp, rdi",
        "pop rax; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx",
        "mov eax, esi",
        "ret",
    )
}

/// Does some work, into which the operations on vectors can be inlined. Requires that they are available.
#[target_feature(enable = "avx2")]
pub unsafe fn with_vectors(work: impl FnOnce()) {
    work()
}

/// Some bytes in a register.
#[derive(Clone, Copy)]
pub struct Vector(__m256i);

impl Vector {
    pub fn is_available() -> bool {
        is_x86_feature_detected!("avx2")
    }

    /// Requires that vectors are available, and that the bytes are readable.
    #[inline(always)]
    pub unsafe fn load(from: *const u8) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Self(_mm256_loadu_si256(from.cast())) }
    }

    /// A table for [`Self::classes`]. Requires that vectors are available.
    #[inline(always)]
    pub unsafe fn table(entries: &[u8; 16]) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Self(_mm256_broadcastsi128_si256(_mm_loadu_si128(entries.as_ptr().cast()))) }
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        // SAFETY: there is a vector, so the processor has them.
        unsafe { Self(_mm256_and_si256(self.0, other.0)) }
    }

    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        // SAFETY: there is a vector, so the processor has them.
        unsafe { Self(_mm256_or_si256(self.0, other.0)) }
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        // SAFETY: there is a vector, so the processor has them.
        unsafe { Self(_mm256_andnot_si256(other.0, self.0)) }
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        // SAFETY: there is a vector, so the processor has them.
        unsafe { _mm256_testz_si256(self.0, self.0) == 1 }
    }

    /// For each byte, the larger of the entries for its low and its high four bits.
    #[inline(always)]
    pub fn classes(self, [of_low, of_high]: [Self; 2]) -> Self {
        // SAFETY: there is a vector, so the processor has them.
        unsafe {
            let half = _mm256_set1_epi8(15);
            let low = _mm256_shuffle_epi8(of_low.0, _mm256_and_si256(self.0, half));
            let high = _mm256_shuffle_epi8(
                of_high.0,
                _mm256_and_si256(_mm256_srli_epi16(self.0, 4), half),
            );
            Self(_mm256_max_epu8(low, high))
        }
    }

    /// A bit for each byte that is not zero.
    #[inline(always)]
    pub fn lanes_in_use(self) -> u32 {
        // SAFETY: there is a vector, so the processor has them.
        unsafe { !_mm256_movemask_epi8(_mm256_cmpeq_epi8(self.0, _mm256_setzero_si256())) as u32 }
    }
}

/// As much of an instruction as a breakpoint replaces.
pub type Code = u8;

/// The instruction that stops a thread.
pub const BREAKPOINT: Code = 0xcc;

/// Requires the start of an instruction, in code that is writable.
pub unsafe fn write_code(at: *mut Code, code: Code) {
    // SAFETY: as the caller promises.
    unsafe { at.write_volatile(code) }
}

/// The operands of a comparison.
#[derive(Clone, Copy, Debug)]
pub struct Sides([Operand; 2]);

/// Adds the comparisons of one function, if it names one of the addresses of the `gate` and so has coverage.
pub fn find_comparisons(function: &[u8], gate: &[usize], found: &mut Vec<Comparison<Sides>>) {
    /// Within so many instructions, an array that is being put together is compared.
    const REACH: usize = 12;
    /// The gate is read on entry.
    const LONGEST_PROLOGUE: usize = 64;
    if !gate.iter().any(|&it| may_name(&function[..function.len().min(8 * LONGEST_PROLOGUE)], it)) {
        return;
    }
    let (mut code, mut at, mut has_gate) = (Vec::new(), 0, false);
    while has_gate || code.len() < LONGEST_PROLOGUE {
        let address = function.as_ptr().addr() + at;
        let Some(it) = Instruction::read(&function[at..], address) else { break };
        has_gate |=
            gate.iter().any(|&gate| fixed_address(&it) == Some(gate) || it.constant == gate as i64);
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
        found.extend(is_wanted.then(|| comparison(&it, address, holder)).flatten());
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

/// `holder` is the register that was last given a constant.
fn comparison(it: &Instruction, address: usize, holder: Option<u8>) -> Option<Comparison<Sides>> {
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
    (!it.is_unusual && sides[0] != sides[1]).then_some(Comparison {
        address,
        len,
        is_float,
        is_of_variables,
        is_sum,
        sides: Sides(sides),
    })
}

/// A register, an address or a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Operand {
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
struct Instruction {
    len: usize,
    /// With the number of its table in the high byte: 1 after `0f`, 2 after `0f 38`, 3 after `0f 3a`.
    opcode: u16,
    /// `66`, `f2` or `f3`, which may choose the type, or zero.
    prefix: u8,
    is_wide: bool,
    /// Whether it has a segment, a lock, short addresses or vectors of over 16 bytes.
    is_unusual: bool,
    /// A register, or more of the opcode.
    register: u8,
    /// The register that is read in place of that one, in the form with three operands.
    source: Option<u8>,
    operand: Option<Operand>,
    constant: i64,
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
    fn read(code: &[u8], address: usize) -> Option<Self> {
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
