#![no_main]

use libfuzzer_sys::fuzz_target;

// A panic, a crash or a hang is a failure. An `Err` is not.
fuzz_target!(|data: &[u8]| {
    let _ = std::hint::black_box(pantry::parse(data));
});
