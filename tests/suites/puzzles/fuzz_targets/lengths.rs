//! Records inside records, each of which must fill its length exactly, and a word at the bottom.
#![no_main]
use libfuzzer_sys::fuzz_target;

/// The contents of the first record with this tag. A record is its length, a tag and its contents.
#[inline(always)]
fn find(mut data: &[u8], tag: u8) -> Option<&[u8]> {
    let mut found = None;
    while let Some((head, rest)) = data.split_first_chunk::<4>() {
        let (contents, rest) = rest.split_at_checked(u16::from_be_bytes([head[0], head[1]]).into())?;
        found = found.or((head[2..] == [tag, !tag]).then_some(contents));
        data = rest;
    }
    found.filter(|_| data.is_empty())
}

fn innermost(data: &[u8]) -> Option<&[u8]> {
    find(find(find(find(find(find(find(data, 1)?, 2)?, 3)?, 4)?, 5)?, 6)?, 7)
}

fuzz_target!(|data: &[u8]| {
    assert!(innermost(data) != Some(b"the very last thing inside"), "solved");
});
