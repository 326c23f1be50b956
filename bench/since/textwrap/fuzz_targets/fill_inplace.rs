#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: (u8, &str)| {
    let (width, text) = input;
    let mut filled = text.to_owned();
    textwrap::fill_inplace(&mut filled, width.into());
    assert_eq!(filled.len(), text.len());
});
