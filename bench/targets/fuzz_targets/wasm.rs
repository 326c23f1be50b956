//! wasmparser: WebAssembly, a binary format of nested lengths, and the types of its code.
#![no_main]
use libfuzzer_sys::fuzz_target;

fuzz_target!(|data: &[u8]| {
    std::hint::black_box(wasmparser::Validator::new().validate_all(data).is_ok());
});
