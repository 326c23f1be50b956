//! The functions and references that stable Rust can only write in assembly. The architecture spells that.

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
                $crate::sys::platform::assembly!(address of $name),
                address = out(reg) address,
                options(pure, readonly, nostack, preserves_flags),
            );
            function = std::mem::transmute::<usize, Option<$type>>(address);
        }
        function
    }};
}
pub(crate) use optional_function;

/// Defines a C function of so many arguments that passes them on to `$then`, with its return address
/// as one more. With a condition, which is an `AtomicBool`, it otherwise returns or goes on to
/// another C function.
macro_rules! hook {
    ($name:ident($count:tt) => $then:expr) => {
        $crate::sys::platform::hook!(@define $name, $count, $then, "");
    };
    ($name:ident($count:tt) => $then:expr, if $is_on:ident $(, else $other:ident)?) => {
        $crate::sys::platform::hook!(
            @define $name, $count, $then,
            concat!(
                $crate::sys::platform::assembly!(skip if flag), "\n",
                $crate::sys::platform::assembly!(leave $(for $other)?), "\n2:"
            ),
            $is_on
        );
    };
    (@define $name:ident, $count:tt, $then:expr, $first:expr $(, $is_on:ident)?) => {
        #[unsafe(naked)]
        #[no_mangle]
        extern "C" fn $name() {
            std::arch::naked_asm!(
                $first,
                $crate::sys::platform::assembly!(pass on $count),
                then = sym $then,
                $(flag = sym $is_on,)?
            )
        }
    };
}
pub(crate) use hook;

// C that was built for libFuzzer notes its deepest stack in this variable of each thread. At zero, no
// stack is deeper.
std::arch::global_asm!(
    ".pushsection .tbss.__sancov_lowest_stack,\"awT\",%nobits",
    ".globl __sancov_lowest_stack",
    ".type __sancov_lowest_stack,%object",
    ".balign 8",
    "__sancov_lowest_stack: .zero 8",
    ".popsection",
);
