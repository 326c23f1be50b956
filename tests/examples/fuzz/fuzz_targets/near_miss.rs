//! Two large offsets that must lie close together, so that neither can be lowered far alone.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|t: Timeline| {
    let mut last = 0;
    t.run(|| {
        t.step("seek").run(|| {
            let to = t.range("to", 0..u64::MAX);
            assert!(last <= 1000 || !(2..=9).contains(&to.wrapping_sub(last)), "a short seek");
            last = to;
        });
    });
});
