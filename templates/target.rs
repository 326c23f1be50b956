// fuzzpath: confine. With this line it writes only temporary files, and has no network.
#![no_main]

use libfuzzer_sys::fuzz_target;

// The argument can also be a `&str`, or any type with `#[derive(arbitrary::Arbitrary, Debug)]`.
fuzz_target!(|data: &[u8]| {
    // Call the code to test here. A panic, a crash or a hang is a failure.
    let _ = data;
});
