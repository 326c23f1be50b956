//! A history that no deletion can shrink: each step of a secure handshake needs the one before.
//! Rewinding to the first step finds the plain greeting, which the history never held.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;

const PLAIN: &[&str] = &["greet"];
const SECURE: &[&str] = &["hello", "certificate", "verify", "key_exchange", "finished"];

struct Connection {
    /// The messages that the handshake still needs.
    awaited: &'static [&'static str],
    unsent: u32,
}

fuzz_target!(|t: Timeline| {
    let mut connection: Option<Connection> = None;
    t.run(|| {
        t.step("connect").when(connection.is_none()).run(|| {
            let awaited = if t.any("secure") { SECURE } else { PLAIN };
            connection = Some(Connection { awaited, unsent: 0 });
        });
        let Some(connection) = &mut connection else { return };
        if let [message, rest @ ..] = connection.awaited {
            return t.step(message).run(|| connection.awaited = rest);
        }
        t.step("send").run(|| connection.unsent += 1);
        t.step("flush").run(|| connection.unsent = 0);
        // The fault: closing does not flush.
        t.step("close").run(|| assert_eq!(connection.unsent, 0, "data was lost"));
    });
});
