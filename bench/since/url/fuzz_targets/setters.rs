#![no_main]

use libfuzzer_sys::fuzz_target;
use url::{quirks, Url};

fuzz_target!(|steps: Vec<(u8, &str)>| {
    let mut url = Url::parse("https://example.com/a?b#c").unwrap();
    for (step, text) in steps {
        match step % 6 {
            0 => _ = url.set_username(text),
            1 => _ = url.set_password(Some(text)),
            2 => _ = quirks::set_port(&mut url, text),
            3 => url.set_path(text),
            4 => url.set_query(Some(text)),
            _ => url.set_fragment(Some(text)),
        }
    }
});
