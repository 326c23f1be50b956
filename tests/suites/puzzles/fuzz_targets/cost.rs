//! A parser that looks for the end of each link from its start, which is quadratic if none has an end.
#![no_main]
use libfuzzer_sys::fuzz_target;

fuzz_target!(|text: &str| {
    let (bytes, mut at, mut links) = (text.as_bytes(), 0, 0);
    while at < bytes.len() {
        if bytes[at..].starts_with(b"[[") {
            if let Some(len) = bytes[at..].iter().position(|byte| matches!(byte, b']' | b'\n')) {
                (at, links) = (at + len, links + 1);
            }
        }
        at += 1;
    }
    std::hint::black_box(links);
});
