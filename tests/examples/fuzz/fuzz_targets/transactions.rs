//! A commit that draws a fault for each write, and entries that expire. There are two faults.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|t: Timeline| {
    let (mut now, mut pending, mut deadlines) = (0, Vec::new(), Vec::new());
    t.run(|| {
        t.step("put").run(|| pending.push(t.range("ttl", 1..=100_u8)));
        t.step("commit").run(|| {
            for (written, ttl) in pending.drain(..).enumerate() {
                if t.chance("disk_fault", 0.02) {
                    return assert_eq!(written, 0, "a failed commit kept some writes");
                }
                deadlines.push(now + u32::from(ttl));
            }
        });
        t.step("tick").run(|| now += u32::from(t.range("ms", 1..=100_u8)));
        t.invariant(|| assert!(now < 150 || !deadlines.contains(&now), "an entry expired late"));
    });
});
