//! Planted behind a Markdown parser: there is room for the marks of any three kinds of part, and four can come.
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
    let mut kinds = [false; 4];
    for event in events {
        match event {
            Event::Start(Tag::Heading { .. }) => *black_box(&mut kinds[0]) = true,
            Event::Start(Tag::Emphasis) => *black_box(&mut kinds[1]) = true,
            Event::Code(_) => *black_box(&mut kinds[2]) = true,
            Event::Start(Tag::BlockQuote(_)) => *black_box(&mut kinds[3]) = true,
            _ => {}
        }
    }
    let mut marks = black_box(vec![0_u8; 3]);
    let count = kinds.into_iter().map(usize::from).sum::<usize>();
    unsafe { marks.as_mut_ptr().write_bytes(b'*', count) };
    black_box(marks);
}
