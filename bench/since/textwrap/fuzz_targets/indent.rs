#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: (&str, &str)| {
    let (prefix, text) = input;
    assert!(textwrap::indent(text, prefix).len() >= text.len());
});
