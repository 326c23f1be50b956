#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use textwrap::word_splitters::split_words;
use textwrap::{WordSeparator, WordSplitter};

fuzz_target!(|input: (bool, &str)| {
    let (is_ascii, text) = input;
    let separator =
        if is_ascii { WordSeparator::AsciiSpace } else { WordSeparator::UnicodeBreakProperties };
    black_box(split_words(separator.find_words(text), &WordSplitter::HyphenSplitter).count());
});
