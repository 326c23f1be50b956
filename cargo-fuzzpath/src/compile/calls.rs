//! Finds in a binary's machine code which functions name which.
//!
//! Nothing is disassembled: bytes that happen to give the exact start of a function are too rare to matter.

use super::debug_info::{DebugInfo, Function};
use object::{Architecture, Object, ObjectSection};
use std::collections::HashMap;

const WORD: usize = 8;
/// A trait object's table starts with the drop, the size and the alignment.
const FIRST_METHOD: usize = 3 * WORD;

/// For each of these functions, the addresses at which it calls another or takes its address, with the other's index.
pub fn among(functions: &[Function], info: &DebugInfo) -> Vec<Vec<(usize, usize)>> {
    let (object, offset) = (&info.object, |address: u64| address.wrapping_sub(info.base) as usize);
    let starts = HashMap::<_, _>::from_iter(functions.iter().map(|it| it.addresses.start).zip(0..));
    let relocations = object.dynamic_relocations().into_iter().flatten();
    let pointers =
        HashMap::<_, _>::from_iter(relocations.filter_map(|(slot, to)| {
            Some((offset(slot), *starts.get(&offset(to.addend() as u64))?))
        }));
    let section = |name| {
        object.section_by_name(name).and_then(|it| Some((offset(it.address()), it.data().ok()?)))
    };
    let ((text_at, text), (slots_at, slots)) =
        (section(".text").unwrap_or_default(), section(".got").unwrap_or_default());
    let named = |address: usize| match starts.get(&address) {
        Some(&function) => vec![function],
        None if (slots_at..slots_at + slots.len()).contains(&address) => {
            Vec::from_iter(pointers.get(&address).copied())
        }
        None => {
            let methods = (address.saturating_add(FIRST_METHOD)..usize::MAX).step_by(WORD);
            methods.map_while(|slot| pointers.get(&slot).copied()).collect()
        }
    };
    let calls = |Function { addresses, .. }: &Function| {
        let code =
            addresses.start.checked_sub(text_at).and_then(|at| text.get(at..at + addresses.len()));
        let mut calls = Vec::new();
        for (at, distance) in distances(object.architecture(), code.unwrap_or_default()) {
            let from = addresses.start + at;
            calls
                .extend(named(from.wrapping_add_signed(distance)).into_iter().map(|it| (from, it)));
        }
        calls
    };
    functions.iter().map(calls).collect()
}

/// Each place in some code that may hold an address, and how far from there that is.
fn distances(architecture: Architecture, code: &[u8]) -> Vec<(usize, isize)> {
    let distance = |(at, bytes): (usize, &[u8])| match *bytes {
        // The operand of a call or a jump, or one that is relative to the instruction pointer.
        [before, a, b, c, d] if before & 0xfe == 0xe8 || before & 0xc7 == 5 => {
            Some((at + 1, i32::from_le_bytes([a, b, c, d]) as isize + 4))
        }
        _ => None,
    };
    match architecture {
        Architecture::X86_64 => code.windows(5).enumerate().filter_map(distance).collect(),
        _ => Vec::new(),
    }
}
