//! Two deadlocks and two waits that never end. Shuttle raises all four from one line.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use shuttle::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use shuttle::sync::{mpsc, Arc, Mutex};
use shuttle::{thread, Config, FailurePersistence, MaxSteps, Runner};

fuzz_target!(|t: Timeline| {
    let mut config = Config::new();
    (config.failure_persistence, config.silence_warnings) = (FailurePersistence::None, true);
    config.max_steps = MaxSteps::FailAfter(500);
    let scenarios = [|| {}, crossed_locks, unanswered, spin_on_flag, spin_on_count];
    let scenario = scenarios[t.range("scenario", 0..scenarios.len())];
    Runner::new(t.scheduler(), config).run(scenario);
});

fn crossed_locks() {
    let locks = Arc::new([Mutex::new(()), Mutex::new(())]);
    let theirs = locks.clone();
    let other = thread::spawn(move || drop((theirs[0].lock(), thread::yield_now(), theirs[1].lock())));
    drop((locks[1].lock(), thread::yield_now(), locks[0].lock()));
    other.join().unwrap();
}

fn unanswered() {
    let (_sender, receiver) = mpsc::channel::<()>();
    thread::spawn(move || receiver.recv()).join().unwrap().unwrap();
}

fn spin_on_flag() {
    let flag = AtomicBool::new(false);
    while !flag.load(SeqCst) {}
}

fn spin_on_count() {
    let count = AtomicU32::new(0);
    while count.load(SeqCst) == 0 {}
}
