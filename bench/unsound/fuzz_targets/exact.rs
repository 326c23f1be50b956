//! Planted behind a Markdown parser: a terminator is written past a buffer that is exactly full.
#![no_main]
use libfuzzer_sys::fuzz_target;
use pulldown_cmark::{Event, Parser, Tag};
use std::hint::black_box;

fuzz_target!(|text: &str| {
    // Some long texts take the parser seconds.
    if text.len() <= 500 {
        render(&Vec::from_iter(Parser::new(text)));
    }
});

#[inline(never)]
fn render(events: &[Event]) {
    let mut ends = black_box(Vec::<u8>::with_capacity(23));
    for event in events {
        if let Event::Start(Tag::Link { .. }) = event {
            ends.push(1);
        }
    }
    unsafe { ends.as_mut_ptr().add(ends.len()).write_volatile(0) };
}
