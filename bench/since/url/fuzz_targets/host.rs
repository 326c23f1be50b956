#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use url::Host;

fuzz_target!(|text: &str| {
    if let Ok(host) = Host::parse(text) {
        black_box(host.to_string());
    }
});
