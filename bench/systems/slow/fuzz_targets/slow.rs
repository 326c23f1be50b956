//! A store whose steps take a millisecond. Reading a key fails once that has been set `DEPTH` times and then deleted.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use std::time::{Duration, Instant};

fuzz_target!(|t: Timeline| {
    let depth: u32 = std::env::var("DEPTH").unwrap().parse().unwrap();
    let (mut versions, mut is_stale) = ([0; 16], [false; 16]);
    t.run(|| {
        t.step("set").weight(2).run(|| {
            let key = t.range("key", 0..16);
            (versions[key], is_stale[key]) = (versions[key] + 1, false);
            t.note(t.range("value", 0..1000));
        });
        t.step("delete").run(|| {
            let key = t.range("key", 0..16);
            is_stale[key] = std::mem::take(&mut versions[key]) >= depth;
        });
        t.step("get").run(|| assert!(!is_stale[t.range("key", 0..16)], "a deleted key came back"));
        t.invariant(|| {
            let started = Instant::now();
            while started.elapsed() < Duration::from_millis(1) {}
        });
    });
});
