//! object: ELF, a binary format of offsets and sizes.
#![no_main]
use libfuzzer_sys::fuzz_target;
use object::{Object, ObjectComdat, ObjectSection, ObjectSegment, ObjectSymbol};
use std::hint::black_box;

/// Tables may overlap, so walking them all in full takes quadratic time.
const ROWS: usize = 16;

fuzz_target!(|data: &[u8]| {
    let Ok(file) = object::File::parse(data) else {
        return;
    };
    black_box((file.architecture(), file.kind(), file.entry()));
    for segment in file.segments().take(ROWS) {
        black_box((segment.data().ok(), segment.flags()));
    }
    for section in file.sections().take(ROWS) {
        black_box((section.name().ok(), section.kind()));
        black_box(section.compressed_data().ok());
        for relocation in section.relocations().take(ROWS) {
            black_box(relocation);
        }
    }
    for symbol in file.symbols().chain(file.dynamic_symbols()).take(ROWS) {
        black_box((symbol.name().ok(), symbol.kind()));
        black_box((symbol.scope(), symbol.section()));
    }
    for group in file.comdats().take(ROWS) {
        black_box((group.name().ok(), group.sections().count()));
    }
    black_box((file.imports().ok(), file.exports().ok()));
    black_box((file.build_id().ok(), file.gnu_debuglink().ok()));
});
