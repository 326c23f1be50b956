//! lexpr 0.2.7
#![no_main]
use libfuzzer_sys::fuzz_target;

fuzz_target!(|text: &str| {
    let _ = lexpr::from_str(text);
});
