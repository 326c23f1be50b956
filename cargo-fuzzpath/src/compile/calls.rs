//! Finds in a binary's machine code which functions name which.

use super::debug_info::{DebugInfo, Function};
use crate::base::sys::Architecture;
use object::{Object, ObjectSection};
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
    let architecture = Architecture::ALL.into_iter().find(|it| it.machine == object.architecture());
    let calls = |Function { addresses, .. }: &Function| {
        let code =
            addresses.start.checked_sub(text_at).and_then(|at| text.get(at..at + addresses.len()));
        let both = architecture.zip(code);
        let references = both.map(|(it, code)| (it.references)(code, addresses.start));
        let references = references.into_iter().flatten();
        references.flat_map(|(from, to)| named(to).into_iter().map(move |it| (from, it))).collect()
    };
    functions.iter().map(calls).collect()
}
