//! A sender whose window grows with each acknowledgement on the lane that it expects, and falls with any other. The
//! window overflows at 64, and no branch tells 33 from 63. With `BLIND` set, the search is not told of it.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use std::sync::LazyLock;

static IS_BLIND: LazyLock<bool> = LazyLock::new(|| std::env::var_os("BLIND").is_some());

fuzz_target!(|t: Timeline| {
    let (mut window, mut sequence) = (0_u32, 1_u32);
    t.run(|| {
        t.step("acknowledge").weight(4).run(|| {
            let is_expected = t.range("lane", 0..4) == sequence >> 30;
            window = if is_expected { window + 1 } else { window / 2 };
            sequence = sequence.wrapping_mul(0x9e37_79b9).wrapping_add(window);
            t.sometimes("the window collapses", window == 0);
        });
        t.step("time_out").run(|| window = 0);
        t.invariant(|| {
            if !*IS_BLIND {
                t.maximize("window", window);
            }
            assert!(window < 64, "the window overflowed");
        });
    });
});
