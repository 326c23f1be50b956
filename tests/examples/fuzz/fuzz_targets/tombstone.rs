//! A deep fault: a deleted key comes back at the 18th flush with no `clear` between. That takes 37
//! steps at the least.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use std::collections::BTreeMap;
use systems::merge_tree::Store;

fuzz_target!(|t: Timeline| {
    let (mut store, mut model) = (Store::default(), BTreeMap::new());
    t.run(|| {
        t.step("set").weight(3).run(|| {
            let (key, value) = (t.range("key", 0..16), t.any("value"));
            store.set(key, value);
            model.insert(key, value);
        });
        t.step("get").weight(3).run(|| {
            let key = t.range("key", 0..16);
            assert_eq!(store.get(key), model.get(&key).copied());
        });
        t.step("delete").run(|| {
            let key = t.range("key", 0..16);
            store.delete(key);
            model.remove(&key);
        });
        t.step("flush").weight(2).run(|| store.flush());
        t.step("clear").run(|| {
            store.clear();
            model.clear();
        });
    });
});
