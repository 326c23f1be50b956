//! Takes about as long as its variables say, and may panic on about one input in a hundred.
#![no_main]
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use std::sync::LazyLock;

fn variable(name: &str) -> u64 {
    std::env::var(name).map_or(0, |value| value.parse().unwrap())
}

/// How much arithmetic a run does.
static ROUNDS: LazyLock<u64> = LazyLock::new(|| variable("ROUNDS"));
/// Whether it parses Markdown too, which gives the search a real corpus to carry.
static PARSES: LazyLock<bool> = LazyLock::new(|| variable("PARSES") != 0);
static PANICS: LazyLock<bool> = LazyLock::new(|| variable("PANICS") != 0);

fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fuzz_target!(|data: &[u8]| {
    let hash = data.iter().fold(1, |hash, &byte| mix(hash, byte.into()));
    // A long body keeps the loop's own edges from being most of a run.
    let round = |hash, round| (0..32).fold(hash, |hash, _| mix(hash, round));
    black_box((0..*ROUNDS).fold(hash, round));
    if *PARSES {
        black_box(pulldown_cmark::Parser::new(&String::from_utf8_lossy(data)).count());
    }
    // The shortest inputs come up so often that one of them would upset the share.
    assert!(!*PANICS || data.len() < 3 || (hash >> 32) % 80 != 0, "tripped");
});
