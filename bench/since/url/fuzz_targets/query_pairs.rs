#![no_main]

use libfuzzer_sys::fuzz_target;
use url::Url;

fuzz_target!(|pairs: Vec<(&str, &str)>| {
    let mut url = Url::parse("https://example.com/#top").unwrap();
    url.query_pairs_mut().extend_pairs(&pairs);
    assert_eq!(url.query_pairs().count(), pairs.len());
});
