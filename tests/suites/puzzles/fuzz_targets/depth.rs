//! A recursion that no input of 4 KiB takes deep enough, and that needs a piece of several bytes.
#![no_main]
use libfuzzer_sys::fuzz_target;

fn value(text: &[u8]) -> Option<(usize, &[u8])> {
    let Some(inner) = text.strip_prefix(b"some(") else { return Some((0, text)) };
    let (depth, rest) = std::hint::black_box(value(inner))?;
    Some((depth + 1, rest.strip_prefix(b")")?))
}

fuzz_target!(|data: &[u8]| {
    std::hint::black_box(value(data));
});
