#![no_main]

use libfuzzer_sys::fuzz_target;
use regex_syntax::utf8::Utf8Sequences;

fuzz_target!(|input: (char, char)| {
    let (first, last) = (input.0.min(input.1), input.0.max(input.1));
    let bytes = first.to_string().into_bytes();
    assert_eq!(Utf8Sequences::new(first, last).filter(|it| it.matches(&bytes)).count(), 1);
});
