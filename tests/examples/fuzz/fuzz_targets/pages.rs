//! A fault that has to strike the last read of a commit, wherever that is, and shows only after a reopening.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use systems::pager::Pager;

fuzz_target!(|t: Timeline| {
    let mut pager = Pager::default();
    t.run(|| {
        t.step("put").run(|| pager.put());
        t.step("commit").run(|| pager.commit(&|| !t.chance("read_fails", 0.05)));
        t.step("status").run(|| t.note(pager.is_corrupt));
        t.step("reopen").run(|| pager.reopen());
        t.step("scan").run(|| assert!(!pager.is_corrupt, "the header is torn"));
    });
});
