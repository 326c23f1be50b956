#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use url::Url;

fuzz_target!(|text: &str| {
    let Ok(url) = Url::parse(text) else { return };
    let origin = url.origin();
    black_box((origin.ascii_serialization(), origin.unicode_serialization()));
});
