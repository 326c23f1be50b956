//! The layout of the running binary.

use super::ffi::{dladdr, dlopen, getauxval, mprotect, page, LoaderInfo, RTLD_PIN};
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

/// The flags and the addresses of each of the binary's segments of one kind.
fn segments(kind: u32) -> impl Iterator<Item = (u32, Range<usize>)> {
    const AT_PHDR: u64 = 3;
    const AT_PHNUM: u64 = 5;
    const PT_PHDR: u32 = 6;
    // SAFETY: the kernel tells every process where its program headers are mapped.
    let headers = unsafe {
        std::slice::from_raw_parts(getauxval(AT_PHDR) as *const ProgramHeader, getauxval(AT_PHNUM))
    };
    let of_kind = |kind| headers.iter().filter(move |header| header.kind == kind);
    let base = of_kind(PT_PHDR).next().map_or(0, |own| headers.as_ptr() as usize - own.address);
    of_kind(kind).map(move |it| (it.flags, base + it.address..base + it.address + it.len))
}

/// The code of each function but the last, in order, by the unwinder's table of their starts.
pub fn functions() -> impl Iterator<Item = &'static [u8]> {
    const PT_GNU_EH_FRAME: u32 = 0x6474_e550;
    /// Version 1, with all numbers in four bytes, and the table's counted from its start.
    const FORMAT: i32 = i32::from_ne_bytes([1, 0x1b, 3, 0x3b]);
    // SAFETY: the segment is mapped and aligned.
    let words = |range: Range<usize>| unsafe {
        std::slice::from_raw_parts(range.start as *const i32, range.len() / 4)
    };
    let table = segments(PT_GNU_EH_FRAME).next().map_or(&[][..], |(_, range)| words(range));
    let entries = match table {
        [FORMAT, _, count, entries @ ..] => entries.get(..2 * *count as usize).unwrap_or_default(),
        _ => &[],
    };
    let start = |entry: i32| table.as_ptr().addr().wrapping_add_signed(entry as isize);
    let ranges = entries.windows(3).step_by(2).map(move |next| start(next[0])..start(next[2]));
    // SAFETY: the range is within the code, and nothing changes that before it has been read.
    ranges
        .filter(|range| code().contains(&range.start) && code().contains(&range.end))
        .map(|range| unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) })
}

/// Allows or forbids writes to some code. Returns false if the system refuses.
pub fn protect(code: Range<usize>, is_writable: bool) -> bool {
    const READ_AND_EXECUTE: i32 = 5;
    let start = code.start / page() * page();
    // SAFETY: the code stays readable and executable.
    unsafe {
        mprotect(start, code.end - start, READ_AND_EXECUTE | i32::from(is_writable) << 1) == 0
    }
}

/// Reads the binary's program headers.
pub fn constants() -> Constants {
    const PT_LOAD: u32 = 1;
    const PT_GNU_RELRO: u32 = 0x6474_e552;
    const ONLY_READABLE: u32 = 4;
    let pointers = segments(PT_GNU_RELRO).map(|it| it.1).find(|range| range.start % 8 == 0).map_or(
        &[][..],
        |range| {
            // SAFETY: this segment is mapped, and constant from before `main`.
            unsafe { std::slice::from_raw_parts(range.start as *const usize, range.len() / 8) }
        },
    );
    let read_only = segments(PT_LOAD).filter(|it| it.0 == ONLY_READABLE).map(|it| it.1).collect();
    Constants { read_only, pointers }
}
