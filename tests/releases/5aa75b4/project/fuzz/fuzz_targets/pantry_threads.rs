//! Two threads each take the last jar, if they see one.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use shuttle::sync::atomic::{AtomicI32, Ordering::SeqCst};
use shuttle::sync::Arc;
use shuttle::{thread, Config, FailurePersistence, Runner};

fuzz_target!(|t: Timeline| {
    let mut config = Config::new();
    config.failure_persistence = FailurePersistence::None;
    config.silence_warnings = true;
    Runner::new(t.scheduler(), config).run(|| {
        let jars = Arc::new(AtomicI32::new(1));
        let take = |jars: Arc<AtomicI32>| {
            thread::spawn(move || jars.load(SeqCst) > 0 && jars.fetch_sub(1, SeqCst) > 0)
        };
        for thread in [take(jars.clone()), take(jars.clone())] {
            thread.join().unwrap();
        }
        assert_eq!(jars.load(SeqCst), 0, "one jar was taken twice");
    });
});
