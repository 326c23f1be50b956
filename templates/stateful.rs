// fuzzpath: confine. With this line it writes only temporary files, and has no network.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use std::collections::VecDeque;

// This tests `VecDeque` against a model, a plain `Vec`. Put your own system in its place.
fuzz_target!(|t: Timeline| {
    // A pool holds results that later steps use. Here, each queue beside its model.
    let mut queues = t.pool::<(VecDeque<u32>, Vec<u32>)>("queue");

    // List the kinds of step, and nothing else. The timeline decides which one runs when.
    t.run(|| {
        t.step("new").when(queues.len() < 4).run(|| {
            queues.put((VecDeque::new(), Vec::new()));
        });
        t.step("push").weight(3).needs(&queues).run(|| {
            let (queue, model) = queues.write();
            let item = t.any("item");
            queue.push_back(item);
            model.push(item);
        });
        t.step("get").needs(&queues).run(|| {
            let (queue, model) = queues.read();
            let index = t.range("index", 0..8);
            assert_eq!(queue.get(index), model.get(index));
        });
        t.step("drop").needs(&queues).run(|| {
            queues.take();
        });
        // This is checked after every step.
        t.invariant(|| {
            for (queue, model) in queues.iter() {
                assert_eq!(queue.len(), model.len());
            }
        });
    });

    // The final check.
    for (queue, model) in queues.iter() {
        assert_eq!(queue, model);
    }
});
