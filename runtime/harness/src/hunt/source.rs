//! Where a run's choices come from: a timeline, or the end of a parser's input.
//!
//! ```text
//! input = data | data SEPARATOR choices
//! ```
//!
//! So any file is an input as it is. As in [`crate::shared`], the names keep this out of the coverage.

use super::protocol::{MOST_CHOICES, SEPARATOR};
use crate::format::Tag;
use crate::shared::Choices;
use crate::Timeline;
use std::cell::{Cell, OnceCell};

pub struct Source {
    input: Box<[u8]>,
    data_len: usize,
    /// Where the next choice is in the input.
    next: Cell<usize>,
    timeline: OnceCell<Timeline>,
}

impl Source {
    #[export_name = "__sanitizer_fuzzpath_hunt_source"]
    #[inline(never)]
    pub fn new(input: &[u8]) -> Self {
        let (mut data_len, mut next) = (input.len(), input.len());
        for at in input.len().saturating_sub(MOST_CHOICES)..input.len().saturating_sub(2) {
            if (0..SEPARATOR.len()).all(|index| input[at + index] == SEPARATOR[index]) {
                (data_len, next) = (at, at + SEPARATOR.len());
                break;
            }
        }
        Self { input: input.into(), data_len, next: Cell::new(next), timeline: OnceCell::new() }
    }

    /// Makes the input a timeline, from which all later choices come.
    pub fn as_timeline(&self) -> Option<&Timeline> {
        let timeline = arbitrary::Unstructured::new(&self.input).arbitrary().ok()?;
        Some(self.timeline.get_or_init(|| timeline))
    }

    /// What a parser gets.
    pub fn data(&self) -> &[u8] {
        &self.input[..self.data_len]
    }

    pub fn has_choices(&self) -> bool {
        self.data_len < self.input.len()
    }

    #[inline(always)]
    fn byte(&self) -> u8 {
        self.input.get(self.next.replace(self.next.get() + 1)).copied().unwrap_or(0)
    }

    /// An index below `count`. With no choices left it is 0.
    #[export_name = "__sanitizer_fuzzpath_hunt_index"]
    #[inline(never)]
    pub fn index(&self, name: &str, count: usize) -> usize {
        match self.timeline.get() {
            _ if count < 2 => 0,
            Some(t) => {
                t.0.number(name, Tag::Unsigned, 2, [0, count as i128 - 1], Choices::List) as usize
            }
            None if count <= 128 => usize::from(self.byte() & 0x7f) % count,
            None => (usize::from(self.byte() & 0x7f) | usize::from(self.byte()) << 7) % count,
        }
    }

    /// A number of this width and range, which is mostly small and sometimes extreme.
    #[export_name = "__sanitizer_fuzzpath_hunt_number"]
    #[inline(never)]
    pub fn number(&self, name: &str, width: usize, [low, high]: [i128; 2]) -> i128 {
        let tag = if low < 0 { Tag::Signed } else { Tag::Unsigned };
        if let Some(t) = self.timeline.get() {
            let number = t.0.number(name, tag, width, [low, high], Choices::MostlySmall);
            t.0.show(name, &number);
            return number;
        }
        let number = match self.byte() & 0x7f {
            small @ ..0x68 => i128::from(small % 13),
            0x68..0x70 => self.byte().into(),
            0x70..0x72 => -1 - i128::from(self.byte() % 8),
            0x72..0x74 => high - i128::from(self.byte() % 8),
            0x74 => low,
            _ => (0..width).fold(0, |sum, index| sum | i128::from(self.byte()) << (8 * index)),
        };
        low + (number - low).rem_euclid(high - low + 1)
    }

    /// Some bytes.
    #[export_name = "__sanitizer_fuzzpath_hunt_bytes"]
    #[inline(never)]
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        if let Some(t) = self.timeline.get() {
            let bytes = t.0.bytes(name, ("", (0, None)), |bytes| Some(format!("{bytes:#?}")));
            t.0.show(name, &format_args!("\"{}\"", bytes.escape_ascii()));
            return bytes;
        }
        // With no length before them, a compared string can be put in their place.
        let rest = self.input.get(self.next.get()..).unwrap_or_default();
        let len = rest.iter().position(|&byte| byte == SEPARATOR[1]).unwrap_or(rest.len());
        self.next.set(self.next.get() + len + 1);
        rest[..len].to_vec()
    }

    /// Names the last choice in a printed timeline.
    pub fn show(&self, name: &str, choice: &str) {
        self.timeline.get().inspect(|t| t.0.show(name, &format_args!("{choice}")));
    }
}
