//! Ways to misuse a timeline. The variable `MISTAKE` picks one.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|t: Timeline| {
    let mistake = std::env::var("MISTAKE").unwrap_or_default();
    let (mut count, mut calls) = (0, 0);
    t.run(|| {
        calls += 1;
        if mistake == "draw" && count == 2 {
            t.range("size", 0..10);
        }
        t.step("count").when(mistake != "idle").run(|| {
            count += 1;
            assert!(mistake != "side_effect" || calls < 2 * count, "the closure did some work");
        });
    });
});
