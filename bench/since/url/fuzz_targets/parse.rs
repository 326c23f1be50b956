#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use url::Url;

fuzz_target!(|text: &str| {
    let report = |violation| {
        black_box(violation);
    };
    if let Ok(url) = Url::options().syntax_violation_callback(Some(&report)).parse(text) {
        black_box((url.username(), url.password(), url.host_str(), url.path(), url.query()));
    }
});
