#![no_main]

use libfuzzer_sys::fuzz_target;
use url::Url;

fuzz_target!(|steps: Vec<(u8, &str)>| {
    let mut url = Url::parse("https://example.com/a/b?c#d").unwrap();
    let mut segments = url.path_segments_mut().unwrap();
    for (step, text) in steps {
        match step % 4 {
            0 => segments.push(text),
            1 => segments.pop(),
            2 => segments.pop_if_empty(),
            _ => segments.clear(),
        };
    }
});
