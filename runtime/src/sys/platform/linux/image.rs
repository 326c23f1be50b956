//! The layout of the running binary.

use super::ffi::{dladdr, dlopen, LoaderInfo, RTLD_PIN};
use std::ops::Range;

extern "C" {
    static __executable_start: u8;
    static etext: u8;
}

/// The addresses from the binary's start to the end of its code.
pub fn code() -> Range<usize> {
    &raw const __executable_start as usize..&raw const etext as usize
}

fn loader_info(address: usize) -> Option<LoaderInfo> {
    let mut info = LoaderInfo::default();
    // SAFETY: the address is only looked up, and the pointer is to a live value.
    (unsafe { dladdr(address, &mut info) } != 0).then_some(info)
}

/// The start of the binary or the shared library that an address lies in.
pub fn file_at(address: usize) -> Option<usize> {
    loader_info(address).map(|info| info.base)
}

/// Keeps the shared library at an address in memory, whoever closes it.
pub fn pin(address: usize) {
    // SAFETY: the loader gave the name, and nothing new is loaded.
    loader_info(address).map(|info| unsafe { dlopen(info.file, RTLD_PIN) });
}

#[repr(C)]
struct ProgramHeader {
    kind: u32,
    flags: u32,
    _offset: usize,
    address: usize,
    _physical_address: usize,
    _file_len: usize,
    len: usize,
    _alignment: usize,
}

/// Where the binary's constant data lies.
pub struct Constants {
    pub read_only: Vec<Range<usize>>,
    /// Those that hold pointers, which the loader has filled in.
    pub pointers: &'static [usize],
}

/// Reads the binary's program headers.
pub fn constants() -> Constants {
    const AT_PHDR: u64 = 3;
    const AT_PHNUM: u64 = 5;
    const PT_LOAD: u32 = 1;
    const PT_PHDR: u32 = 6;
    const PT_GNU_RELRO: u32 = 0x6474_e552;
    const ONLY_READABLE: u32 = 4;
    extern "C" {
        fn getauxval(key: u64) -> usize;
    }
    // SAFETY: the kernel tells every process where its program headers are mapped.
    let headers = unsafe {
        std::slice::from_raw_parts(getauxval(AT_PHDR) as *const ProgramHeader, getauxval(AT_PHNUM))
    };
    let of_kind = |kind| headers.iter().filter(move |header| header.kind == kind);
    let base = of_kind(PT_PHDR).next().map_or(0, |own| headers.as_ptr() as usize - own.address);
    let range = |header: &ProgramHeader| base + header.address..base + header.address + header.len;
    let pointers = of_kind(PT_GNU_RELRO).map(range).find(|range| range.start % 8 == 0).map_or(
        &[][..],
        |range| {
            // SAFETY: this segment is mapped, and constant from before `main`.
            unsafe { std::slice::from_raw_parts(range.start as *const usize, range.len() / 8) }
        },
    );
    let read_only =
        of_kind(PT_LOAD).filter(|header| header.flags == ONLY_READABLE).map(range).collect();
    Constants { read_only, pointers }
}
