//! Planted behind a Markdown parser: a pointer is kept, its buffer is replaced twice, and then it is read.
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
    let (mut newer, mut older, mut kept) = (Box::new(0_u8), Box::new(0_u8), None);
    for event in events {
        match event {
            Event::Start(Tag::Heading { .. }) => kept = Some(&raw const *newer),
            Event::Code(_) => older = std::mem::replace(&mut newer, black_box(Box::new(1))),
            Event::Start(Tag::Emphasis) => {
                black_box(kept.map(|kept| unsafe { kept.read_volatile() }));
            }
            _ => {}
        }
    }
    black_box(older);
}
