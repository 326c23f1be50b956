//! Looks for a few bytes in a file that may be too large for memory.

use std::io::{self, BufRead, Read};

const CHUNK: u64 = 1 << 20;

/// Whether this text is among the bytes. It reads little further than where that is.
pub fn holds(mut bytes: impl Read, text: &str) -> io::Result<bool> {
    let Some((&first, others)) = text.as_bytes().split_first() else { return Ok(true) };
    let mut window = Vec::new();
    while bytes.by_ref().take(CHUNK).read_to_end(&mut window)? > 0 {
        let mut rest = &window[..];
        while rest.skip_until(first)? > 0 {
            if rest.starts_with(others) {
                return Ok(true);
            }
        }
        window.drain(..window.len().saturating_sub(others.len()));
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_found_across_the_end_of_a_chunk() {
        for start in CHUNK - 5..=CHUNK {
            let bytes = || io::repeat(0).take(start).chain(&b"wword"[..]);
            assert!(holds(bytes(), "word").unwrap() && !holds(bytes(), "words").unwrap());
        }
    }
}
