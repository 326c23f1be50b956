#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use url::Url;

fuzz_target!(|path: &str| {
    if let Ok(url) = Url::from_file_path(path) {
        black_box(url.to_file_path().ok());
    }
    black_box(Url::from_directory_path(path).ok());
});
