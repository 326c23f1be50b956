//! Planted behind a Markdown parser: the padding of a code span is read one byte too far, at one length in 64.
#![no_main]
use libfuzzer_sys::fuzz_target;
use pulldown_cmark::{Event, Parser};
use std::hint::black_box;

fuzz_target!(|text: &str| {
    // Some long texts take the parser seconds.
    if text.len() <= 500 {
        render(&Vec::from_iter(Parser::new(text)));
    }
});

#[inline(never)]
fn render(events: &[Event]) {
    for event in events {
        if let Event::Code(code) = event {
            let padded = black_box(vec![0_u8; (code.len() + 16).next_multiple_of(64)]);
            black_box(unsafe { padded.as_ptr().add(code.len() + 16).read_volatile() });
        }
    }
}
