//! AArch64: its registers, assembly, vectors and machine code.

use super::comparison::Comparison;
use std::arch::aarch64::*;
use std::arch::{asm, naked_asm};
use std::ffi::c_int;

pub const O_TMPFILE: c_int = 0o20040000;

/// The start of `ucontext_t`.
#[repr(C)]
pub struct Context {
    _before: [usize; 23],
    general: [u64; 31],
    pub stack_pointer: usize,
    instruction_pointer: usize,
    /// The flags, and the head of the first record, which is that of the floating-point unit.
    _between: [usize; 4],
    vectors: [u128; 32],
}

impl Context {
    /// The address of the breakpoint that has just stopped the thread.
    pub fn breakpoint(&self) -> usize {
        self.instruction_pointer
    }

    /// Has the thread go on from that address, as it would anyway.
    pub fn step_back(&mut self) {}

    /// What the operands of a comparison hold.
    ///
    /// # Safety
    ///
    /// The thread must be about to execute it.
    pub unsafe fn operands(&self, it: &Comparison<Sides>) -> [u128; 2] {
        it.sides.0.map(|side| match side {
            Operand::Constant(value) => value.into(),
            Operand::Register(number) if it.is_float => self.vectors[number as usize],
            Operand::Register(number) => {
                self.general.get(number as usize).map_or(0, |&it| it.into())
            }
        })
    }
}

/// The assembly that `hooks.rs` needs. Any call may change x16.
macro_rules! assembly {
    (address of $name:literal) => {
        concat!(
            "adrp {address}, :got:",
            $name,
            "; ldr {address}, [{address}, :got_lo12:",
            $name,
            "]"
        )
    };
    (skip if flag) => {
        "adrp x16, {flag}; ldrb w16, [x16, :lo12:{flag}]; cbnz w16, 2f"
    };
    (leave) => {
        "ret"
    };
    (leave for $other:ident) => {
        concat!("b ", stringify!($other))
    };
    (pass on $count:tt) => {
        concat!("mov x", $count, ", x30; b {then}")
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
        "stp x29, x30, [sp, -160]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]",
        "stp x23, x24, [sp, 48]; stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]",
        "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]",
        "mov x29, sp",
        "str x29, [x3]",
        "blr x2",
        "mov w1, w0",
        "mov x0, sp",
        "b {0}",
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
        "mov sp, x0",
        "ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]",
        "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]",
        "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]; ldp x29, x30, [sp], 160",
        "mov w0, w1",
        "ret",
    )
}

/// Does some work, into which the operations on vectors can be inlined. Requires that they are available.
#[inline]
pub unsafe fn with_vectors(work: impl FnOnce()) {
    work()
}

/// Some bytes in a register.
#[derive(Clone, Copy)]
pub struct Vector(uint8x16_t);

impl Vector {
    pub fn is_available() -> bool {
        cfg!(target_feature = "neon")
    }

    /// Requires that vectors are available, and that the bytes are readable.
    #[inline(always)]
    pub unsafe fn load(from: *const u8) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Self(vld1q_u8(from)) }
    }

    /// A table for [`Self::classes`]. Requires that vectors are available.
    #[inline(always)]
    pub unsafe fn table(entries: &[u8; 16]) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Self::load(entries.as_ptr()) }
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        // SAFETY: there is a vector, so the processor has them.
        unsafe { Self(vandq_u8(self.0, other.0)) }
    }

    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        // SAFETY: there is a vector, so the processor has them.
        unsafe { Self(vorrq_u8(self.0, other.0)) }
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        // SAFETY: there is a vector, so the processor has them.
        unsafe { Self(vbicq_u8(self.0, other.0)) }
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        // SAFETY: there is a vector, so the processor has them.
        unsafe { vgetq_lane_u64(vreinterpretq_u64_u8(vpmaxq_u8(self.0, self.0)), 0) == 0 }
    }

    /// For each byte, the larger of the entries for its low and its high four bits.
    #[inline(always)]
    pub fn classes(self, [of_low, of_high]: [Self; 2]) -> Self {
        // SAFETY: there is a vector, so the processor has them.
        unsafe {
            let low = vqtbl1q_u8(of_low.0, vandq_u8(self.0, vdupq_n_u8(15)));
            Self(vmaxq_u8(low, vqtbl1q_u8(of_high.0, vshrq_n_u8(self.0, 4))))
        }
    }

    /// A bit for each byte that is not zero.
    #[inline(always)]
    pub fn lanes_in_use(self) -> u32 {
        // SAFETY: there is a vector, so the processor has them.
        unsafe {
            let places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let bits = vandq_u8(vtstq_u8(self.0, self.0), places);
            u32::from(vaddv_u8(vget_low_u8(bits))) | u32::from(vaddv_u8(vget_high_u8(bits))) << 8
        }
    }
}

/// As much of an instruction as a breakpoint replaces.
pub type Code = u32;

/// The instruction that stops a thread.
pub const BREAKPOINT: Code = 0xd420_0000;

/// Requires the start of an instruction, in code that is writable.
pub unsafe fn write_code(at: *mut Code, code: Code) {
    // SAFETY: as the caller promises. The processor would go on with the instruction in its cache.
    unsafe {
        at.write_volatile(code);
        asm!("dc cvau, {0}; dsb ish; ic ivau, {0}; dsb ish; isb", in(reg) at, options(nostack, preserves_flags));
    }
}

/// The operands of a comparison.
#[derive(Clone, Copy, Debug)]
pub struct Sides([Operand; 2]);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operand {
    Register(u32),
    Constant(u32),
}

/// Adds the comparisons of one function, if it names one of the addresses of the `gate` and so has coverage.
pub fn find_comparisons(function: &[u8], gate: &[usize], found: &mut Vec<Comparison<Sides>>) {
    /// Within so many instructions, an array that is being put together is compared.
    const REACH: usize = 12;
    let (start, words) = (function.as_ptr().addr(), function.as_chunks().0.iter());
    let code = Vec::from_iter(words.map(|&bytes| Instruction(u32::from_le_bytes(bytes))));
    if !names_any(&code, start, gate) {
        return;
    }
    // The registers that were last given a constant: a bit for each general one, and then for each vector.
    let (mut reach, mut constants) = (0_usize, 0_u64);
    // The register from which the last instruction took a constant.
    let mut reduced = ZERO;
    for (index, &it) in code.iter().enumerate() {
        let next = &code[index + 1..code.len().min(index + 7)];
        let has_constant = |first: u32| {
            [it.left(), it.right()].iter().any(|number| constants >> (first + number) & 1 == 1)
        };
        let is_float = it.is(FCMP) || it.is(FCCMP) || it.is(FSUM) || it.is(FABD);
        let is_wanted = match () {
            // Floats are often compared by their difference.
            () if it.is(FSUM) || it.is(FABD) => has_constant(32),
            () if is_float => true,
            // An array of two words has its second compared on the condition that the first was equal.
            () if it.is(CCMP_IF_EQUAL) => true,
            // A constant of three bytes takes two instructions, the first of which loses the other side.
            () if it.is(SUB_CONSTANT) => reach > 0 && it.low_part(next).is_some(),
            () if it.is(SUBS) || it.is(CMP_CONSTANT) && it.left() != reduced => {
                next.iter().find_map(|it| it.tests_equality()) == Some(true)
                    && (reach > 0 || next.iter().any(|it| it.is(CCMP_IF_EQUAL)))
            }
            () if it.is(EOR) => reach > 0 && next.iter().any(|it| it.is(ORR) && it.left() != ZERO),
            () => false,
        };
        let right = match () {
            // `fcmp` has a form that compares with zero.
            () if it.is(FCMP) && it.0 & 8 != 0 => Operand::Constant(0),
            () if it.is(SUB_CONSTANT) || it.is(CMP_CONSTANT) => {
                Operand::Constant(it.constant() + it.low_part(next).unwrap_or(0))
            }
            () => Operand::Register(it.right()),
        };
        reduced = if it.is(SUB_CONSTANT) { it.target() } else { ZERO };
        let sides = [Operand::Register(it.left()), right];
        if is_wanted && sides[0] != sides[1] {
            let len = 4 << it.bits(if is_float { 22 } else { 31 }, 1);
            found.push(Comparison {
                address: start + 4 * index,
                len,
                is_float,
                is_of_variables: len == 8
                    && !is_float
                    && !has_constant(0)
                    && matches!(right, Operand::Register(_)),
                is_sum: it.is(FSUM) && it.bits(12, 1) == 0,
                sides: Sides(sides),
            });
        }
        let is_from_constant = it.is(FMOV_FROM_GENERAL) && constants >> it.left() & 1 == 1;
        let is_from_page = it.is(LOAD_FLOAT)
            && code[..index]
                .iter()
                .rev()
                .take(REACH)
                .any(|page| page.is(ADRP) && page.target() == it.left());
        if it.is(MOVE_WIDE) || it.is(MOVE_MASK) {
            constants |= 1 << it.target();
        } else if it.is(FMOV_CONSTANT) || is_from_constant || is_from_page {
            constants |= 1 << (32 + it.target());
        } else if it.is(LOAD) {
            constants &= !(1 << (32 * it.bits(26, 1) + it.target()));
        }
        reach = if it.prepares_array() { REACH } else { reach.saturating_sub(1) };
    }
}

/// Whether the code at `start` begins by naming one of some addresses, with its page and then its place in that.
fn names_any(code: &[Instruction], start: usize, addresses: &[usize]) -> bool {
    const LONGEST_PROLOGUE: usize = 96;
    let mut pages = [0; 32];
    code.iter().take(LONGEST_PROLOGUE).zip((start..).step_by(4)).any(|(it, at)| {
        if it.is(ADRP) {
            let distance = ((it.bits(5, 19) << 13 | it.bits(29, 2) << 11) as i32 as isize) << 1;
            pages[it.target() as usize] = (at & !0xfff).wrapping_add_signed(distance);
        }
        let offset = (it.bits(10, 12) as usize) << if it.is(ADD) { 0 } else { 3 };
        (it.is(ADD) || it.is(LOAD_WORD))
            && addresses.contains(&(pages[it.left() as usize] + offset))
    })
}

/// A kind of instruction: which of its bits are fixed, and their values.
type Form = (u32, u32);

const ADRP: Form = (0x9f00_0000, 0x9000_0000);
const ADD: Form = (0xffc0_0000, 0x9100_0000);
const LOAD: Form = (0x3a40_0000, 0x3840_0000);
const LOAD_WORD: Form = (0xffc0_0000, 0xf940_0000);
const LOAD_FLOAT: Form = (0xbfc0_0000, 0xbd40_0000);
const MOVE_WIDE: Form = (0x1f80_0000, 0x1280_0000);
const MOVE_MASK: Form = (0x7f80_03e0, 0x3200_03e0);
const FMOV_CONSTANT: Form = (0xffa0_1fe0, 0x1e20_1000);
const FMOV_FROM_GENERAL: Form = (0x7fbf_fc00, 0x1e27_0000);
/// `cmp` is this too.
const SUBS: Form = (0x7fe0_fc00, 0x6b00_0000);
const CMP_CONSTANT: Form = (0x7f80_001f, 0x7100_001f);
const SUB_CONSTANT: Form = (0x7fc0_0000, 0x5140_0000);
const CCMP_IF_EQUAL: Form = (0x7fe0_fc10, 0x7a40_0000);
const EOR: Form = (0x7fe0_fc00, 0x4a00_0000);
const ORR: Form = (0x7fe0_0000, 0x2a00_0000);
const FCMP: Form = (0xffa0_fc07, 0x1e20_2000);
const FCCMP: Form = (0xffa0_0c00, 0x1e20_0400);
/// `fadd` and `fsub`.
const FSUM: Form = (0xffa0_ec00, 0x1e20_2800);
const FABD: Form = (0xffa0_fc00, 0x7ea0_d400);

/// The register that is always zero.
const ZERO: u32 = 31;

#[derive(Clone, Copy)]
struct Instruction(u32);

impl Instruction {
    fn is(self, (fixed, values): Form) -> bool {
        self.0 & fixed == values
    }

    fn bits(self, first: u32, count: u32) -> u32 {
        self.0 >> first & ((1 << count) - 1)
    }

    fn target(self) -> u32 {
        self.bits(0, 5)
    }

    fn left(self) -> u32 {
        self.bits(5, 5)
    }

    fn right(self) -> u32 {
        self.bits(16, 5)
    }

    /// The operand of a subtraction or a comparison that has a constant.
    fn constant(self) -> u32 {
        self.bits(10, 12) << (12 * self.bits(22, 1))
    }

    /// If it subtracts the high part of a constant, the rest, with which the `next` one compares.
    fn low_part(self, next: &[Self]) -> Option<u32> {
        let is_rest = |it: &&Self| it.is(CMP_CONSTANT) && it.left() == self.target();
        next.first().filter(|it| self.is(SUB_CONSTANT) && is_rest(it)).map(|it| it.constant())
    }

    /// If it reads the flags, whether it asks for no more than equality. Arrays are compared only so.
    fn tests_equality(self) -> Option<bool> {
        const BRANCH: Form = (0xff00_0010, 0x5400_0000);
        const CHOICE_OR_CCMP: Form = (0x1f20_0000, 0x1a00_0000);
        let first = if self.is(BRANCH) { 0 } else { 12 };
        (self.is(BRANCH) || self.is(CHOICE_OR_CCMP)).then(|| self.bits(first, 4) < 2)
    }

    /// Whether it shifts a part into place, masks an odd number of bytes, or loads a constant of an odd width.
    fn prepares_array(self) -> bool {
        const INSERT: Form = (0x7f80_0000, 0x3300_0000);
        const LOW_BITS: Form = (0x7fbf_0000, 0x1200_0000);
        const HIGH_CONSTANT: Form = (0xffc0_0000, 0xf2c0_0000);
        let shift = self.bits(10, 6);
        self.is(ORR) && matches!(shift, 16 | 32 | 48)
            || self.is(INSERT) && matches!(self.bits(16, 6), 16 | 32 | 48)
            || self.is(LOW_BITS) && matches!(shift + 1, 24 | 40 | 48 | 56)
            || self.is(HIGH_CONSTANT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static GATE: u64 = 0;

    #[unsafe(naked)]
    extern "C" fn sample() {
        naked_asm!(
            "adrp x8, {0}; ldr x8, [x8, :lo12:{0}]",
            "cmp x0, x1; b.eq 2f; fsub d0, d0, d1; 2: nop; nop; nop; nop",
            "fcmp s2, 0.0; fmov d3, 2.0; fadd d0, d0, d3",
            "cmp x4, x5; ccmp x6, x7, 0, eq",
            "orr w1, w1, w2, lsl 16; cmp w1, w9; b.lo 3f; 3: cmp w1, w10; cset w0, ne",
            "sub w2, w1, 0x601, lsl 12; cmp w2, 0xf5a; cset w0, ne",
            sym GATE,
        )
    }

    #[test]
    fn floats_and_arrays_are_found_in_a_function_that_reads_the_gate_and_plain_integers_are_not() {
        // SAFETY: it has so many instructions.
        let function = unsafe { std::slice::from_raw_parts(sample as *const u8, 4 * 22) };
        let mut found = Vec::new();
        find_comparisons(function, &[(&raw const GATE).addr() + 8], &mut found);
        assert!(found.is_empty());
        find_comparisons(function, &[(&raw const GATE).addr()], &mut found);
        let found =
            Vec::from_iter(found.iter().map(|it| (it.len, it.is_float, it.is_sum, it.sides.0)));
        let registers = |left, right| [left, right].map(Operand::Register);
        let expected = [
            (4, true, false, [Operand::Register(2), Operand::Constant(0)]),
            (8, true, true, registers(0, 3)),
            (8, false, false, registers(4, 5)),
            (8, false, false, registers(6, 7)),
            (4, false, false, registers(1, 10)),
            (4, false, false, [Operand::Register(1), Operand::Constant(0x601f5a)]),
        ];
        assert_eq!(found, expected);
    }
}
