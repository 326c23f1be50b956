//! Two fair coins among 50 steps that do not matter. Two heads fail, but only after the last step.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;

const FLIPS: [u32; 2] = [12, 37];
const STEPS: u32 = 52;

fuzz_target!(|t: Timeline| {
    let (mut time, mut heads) = (0, 0);
    t.run(|| {
        let is_flip = FLIPS.contains(&time);
        t.step("flip").when(is_flip).run(|| heads += u32::from(t.any::<bool>("heads")));
        t.step("walk").when(!is_flip).run(|| _ = t.range("metres", 0..100));
        t.step("rest").when(!is_flip).run(|| ());
        t.invariant(|| {
            time += 1;
            assert!(time < STEPS || heads < 2, "two heads");
        });
    });
});
