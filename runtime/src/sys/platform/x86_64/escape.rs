//! A call that can be left from deep inside, as with `longjmp`.

use std::arch::naked_asm;
use std::ffi::c_int;

/// The target's entry point.
pub type Entry = unsafe extern "C" fn(*const u8, usize) -> c_int;

/// Calls `entry`, and first writes to `exit` what [`leave`] needs.
///
/// # Safety
///
/// `entry` must be safe to call with these arguments.
#[unsafe(naked)]
pub unsafe extern "C" fn call(
    data: *const u8,
    len: usize,
    entry: Entry,
    exit: *mut usize,
) -> c_int {
    naked_asm!(
        "push rbx; push rbp; push r12; push r13; push r14; push r15; push rax",
        "mov [rcx], rsp",
        "call rdx",
        "mov rdi, rsp",
        "mov esi, eax",
        "jmp {0}",
        sym leave,
    )
}

/// Returns `code` from the [`call`] that gave `exit`.
///
/// # Safety
///
/// That call must be going on in this thread, and no frame below it may have anything left to drop.
#[unsafe(naked)]
pub unsafe extern "C" fn leave(exit: usize, code: c_int) -> ! {
    naked_asm!(
        "mov rsp, rdi",
        "pop rax; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx",
        "mov eax, esi",
        "ret",
    )
}
