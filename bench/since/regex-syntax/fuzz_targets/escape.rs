#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|text: &str| {
    assert!(regex_syntax::parse(&regex_syntax::escape(text)).is_ok());
});
