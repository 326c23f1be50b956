//! Two threads add one to a counter, each by a load and a store. One context switch loses an update.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use shuttle::sync::atomic::{AtomicU32, Ordering::SeqCst};
use shuttle::sync::Arc;
use shuttle::{thread, Config, FailurePersistence, Runner};

fuzz_target!(|t: Timeline| {
    let mut config = Config::new();
    (config.failure_persistence, config.silence_warnings) = (FailurePersistence::None, true);
    Runner::new(t.scheduler(), config).run(|| {
        let counter = Arc::new(AtomicU32::new(0));
        let threads = [(); 2].map(|()| {
            let counter = counter.clone();
            thread::spawn(move || counter.store(counter.load(SeqCst) + 1, SeqCst))
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(counter.load(SeqCst), 2, "an update was lost");
    });
});
