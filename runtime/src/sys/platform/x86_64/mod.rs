//! x86-64: layouts, assembly and vectors.

pub mod comparisons;
pub mod escape;
mod instructions;
mod scan;

pub use scan::VectorScan;

use std::ffi::c_int;

pub const PAGE: usize = 4096;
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

/// The function of this name and type, if the binary has one. Stable Rust has no weak linkage,
/// but the assembler does.
macro_rules! optional_function {
    ($name:literal as $type:ty) => {{
        let function: Option<$type>;
        // SAFETY: the table entry is null or the function's address, and the caller states the
        // type that the function's interface documents.
        unsafe {
            let address: usize;
            std::arch::asm!(
                concat!(".weak ", $name),
                concat!("mov {}, qword ptr [rip + ", $name, "@GOTPCREL]"),
                out(reg) address,
                options(pure, readonly, nostack, preserves_flags),
            );
            function = std::mem::transmute::<usize, Option<$type>>(address);
        }
        function
    }};
}
pub(crate) use optional_function;

/// The register of the argument that follows so many others.
macro_rules! argument_after {
    (1) => {
        "rsi"
    };
    (2) => {
        "rdx"
    };
    (3) => {
        "rcx"
    };
    (4) => {
        "r8"
    };
}
pub(crate) use argument_after;

/// Defines a C function of so many arguments that passes them on to `$then`, with its return address
/// as one more. With a condition, which is an `AtomicBool`, it otherwise returns or goes on to
/// another C function.
macro_rules! hook {
    ($name:ident($count:tt) => $then:expr) => {
        $crate::sys::platform::hook!(@define $name, $count, $then, "");
    };
    ($name:ident($count:tt) => $then:expr, if $is_on:ident) => {
        $crate::sys::platform::hook!(@gated $name, $count, $then, $is_on, "ret");
    };
    ($name:ident($count:tt) => $then:expr, if $is_on:ident, else $other:ident) => {
        $crate::sys::platform::hook!(
            @gated $name, $count, $then, $is_on,
            concat!("jmp qword ptr [rip + ", stringify!($other), "@GOTPCREL]")
        );
    };
    (@gated $name:ident, $count:tt, $then:expr, $is_on:ident, $otherwise:expr) => {
        $crate::sys::platform::hook!(
            @define $name, $count, $then,
            concat!("cmp byte ptr [rip + {1}], 0\njne 2f\n", $otherwise, "\n2:"), $is_on
        );
    };
    (@define $name:ident, $count:tt, $then:expr, $first:expr $(, $is_on:ident)?) => {
        #[unsafe(naked)]
        #[no_mangle]
        extern "C" fn $name() {
            std::arch::naked_asm!(
                $first,
                concat!("mov ", $crate::sys::platform::argument_after!($count), ", [rsp]"),
                "jmp {0}",
                sym $then,
                $(sym $is_on,)?
            )
        }
    };
}
pub(crate) use hook;

// C that was built for libFuzzer notes its deepest stack in this variable of each thread. At zero, no
// stack is deeper.
std::arch::global_asm!(
    ".pushsection .tbss.__sancov_lowest_stack,\"awT\",@nobits",
    ".globl __sancov_lowest_stack",
    ".type __sancov_lowest_stack,@object",
    ".balign 8",
    "__sancov_lowest_stack: .zero 8",
    ".popsection",
);
