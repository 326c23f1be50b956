//! A read that changes hidden state. Slicing guesses that it can go, and a run shows otherwise.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use std::collections::BTreeMap;
use systems::cache::Store;

fuzz_target!(|t: Timeline| {
    let (mut store, mut model) = (Store::default(), BTreeMap::new());
    t.run(|| {
        t.step("set").run(|| {
            let (key, value) = (t.range("key", 0..16), t.any("value"));
            t.writes(key);
            store.set(key, value);
            model.insert(key, value);
        });
        t.step("get").run(|| {
            let key = t.range("key", 0..16);
            t.reads(key);
            assert_eq!(store.get(key), model.get(&key).copied());
        });
        t.step("delete").run(|| {
            let key = t.range("key", 0..16);
            t.writes(key);
            store.delete(key);
            model.remove(&key);
        });
    });
});
