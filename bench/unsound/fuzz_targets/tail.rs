//! Planted behind a Markdown parser: the tail of a link's title is read as a whole word at one length in 64.
#![no_main]
use libfuzzer_sys::fuzz_target;
use pulldown_cmark::{Event, Parser, Tag};
use std::hint::black_box;

fuzz_target!(|text: &str| {
    render(&Vec::from_iter(Parser::new(text)));
});

#[inline(never)]
fn render(events: &[Event]) {
    for event in events {
        if let Event::Start(Tag::Link { title, .. }) = event {
            let padded = black_box(vec![0_u8; (title.len() + 16).next_multiple_of(64)]);
            black_box(unsafe { padded.as_ptr().add(title.len() + 16).read_volatile() });
        }
    }
}
