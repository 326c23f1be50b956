//! A log whose table of segments overflows at 100. Only a segment with a new key counts, and three kinds of step empty the
//! table, so it takes a long history without those.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use std::collections::BTreeSet;

fuzz_target!(|t: Timeline| {
    let (mut keys, mut has_news, mut segments) = (BTreeSet::new(), false, 0);
    t.run(|| {
        t.step("put").weight(2).run(|| has_news |= keys.insert(t.range("key", 0..10_000)));
        t.step("seal").run(|| segments += u32::from(std::mem::take(&mut has_news)));
        t.step("get").run(|| t.note(keys.contains(&t.range("key", 0..10_000))));
        t.step("compact").run(|| segments = segments.min(1));
        t.step("checkpoint").run(|| segments = 0);
        t.step("clear").run(|| {
            keys.clear();
            segments = 0;
        });
        t.invariant(|| assert!(segments < 100, "the table of segments overflowed"));
    });
});
