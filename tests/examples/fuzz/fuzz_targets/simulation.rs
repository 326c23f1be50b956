//! A lease on a simulated clock and network. The failure needs a setting, a magic number, a word,
//! a lost message and enough time, and shows only in the final check.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;

const KEY: u32 = 0x5ca1_ab1e;

struct Network(Timeline);

impl Network {
    fn delivers(&self) -> bool {
        !self.0.chance("lost", 0.05)
    }
}

fuzz_target!(|t: Timeline| {
    let (lease, network) = (t.range("lease", 100..1000_u64), Network(t.clone()));
    let (mut now, mut is_admin) = (0, false);
    // When the lease ends, as each side has it.
    let (mut client, mut server) = (0, 0);
    t.run(|| {
        t.step("log_in").run(|| {
            let (key, user) = (t.any::<u32>("key"), t.any::<String>("user"));
            is_admin |= key == KEY && user == "admin";
        });
        t.step("tick").run(|| now += t.range("ms", 1..=80));
        t.step("renew").when(is_admin).run(|| {
            // The fault: the client does not wait for an answer.
            client = now + lease;
            if network.delivers() {
                server = client;
            }
            t.note(format_args!("until {client}"));
        });
    });
    assert!(now < 150 || client <= now || server > now, "the client holds a lease that has ended");
});
