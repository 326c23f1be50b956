//! The file for a failure that needs earlier inputs: several inputs, to be run in one process.
//!
//! After [`MAGIC`] come entries to the end of the file: a count of repeats and a length, each four
//! bytes with the lowest first, and then so many bytes. The last input is the one that fails.

/// What such a file starts with, in any version.
const FAMILY: &[u8] = b"\0fuzzpath history ";
const MAGIC: &[u8] = b"\0fuzzpath history 1\0";

/// An input, and how often in a row it is run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'a> {
    pub times: u32,
    pub input: &'a [u8],
}

impl<'a> Entry<'a> {
    pub fn once(input: &'a [u8]) -> Self {
        Self { times: 1, input }
    }
}

/// The entries, of which there is at least one, if the bytes are a history that this release can read.
pub fn parse(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    let (mut rest, mut entries) = (bytes.strip_prefix(MAGIC)?, Vec::new());
    while entries.is_empty() || !rest.is_empty() {
        let mut number = || Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?));
        let (times, len) = (number().filter(|&times| times > 0)?, number()?);
        entries.push(Entry { times, input: rest.split_off(..len as usize)? });
    }
    Some(entries)
}

/// Whether the bytes are a history that is cut short, or of a later release.
pub fn is_damaged(bytes: &[u8]) -> bool {
    bytes.starts_with(FAMILY) && parse(bytes).is_none()
}

/// What any file stands for: a history's entries, or else one input.
pub fn entries(bytes: &[u8]) -> Vec<Entry<'_>> {
    parse(bytes).unwrap_or_else(|| vec![Entry::once(bytes)])
}

/// The input that a file's result is that of.
pub fn last(bytes: &[u8]) -> &[u8] {
    parse(bytes).and_then(|mut entries| entries.pop()).map_or(bytes, |entry| entry.input)
}

/// Each run in turn.
pub fn runs<'a, 'b>(entries: &'b [Entry<'a>]) -> impl Iterator<Item = &'a [u8]> + 'b {
    entries.iter().flat_map(|entry| std::iter::repeat_n(entry.input, entry.times as usize))
}

/// How many runs there are.
pub fn count(entries: &[Entry]) -> u64 {
    entries.iter().map(|entry| u64::from(entry.times)).sum()
}

/// Undoes [`entries`].
pub fn encode(entries: &[Entry]) -> Vec<u8> {
    if let [Entry { times: 1, input }] = entries {
        return input.to_vec();
    }
    let mut bytes = MAGIC.to_vec();
    for Entry { times, input } in entries {
        for part in [&times.to_le_bytes(), &(input.len() as u32).to_le_bytes(), *input] {
            bytes.extend_from_slice(part);
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_one_is_these_bytes_and_no_part_of_an_entry_passes_for_a_whole() {
        let stored = b"\0fuzzpath history 1\0\x02\x01\0\0\x01\0\0\0A\x01\0\0\0\0\0\0\0";
        let both = [Entry { times: 258, input: b"A" }, Entry::once(b"")];
        assert_eq!((encode(&both), entries(stored)), (stored.to_vec(), both.to_vec()));
        assert_eq!((count(&both), runs(&both).count(), last(stored)), (259, 259, &b""[..]));
        for len in FAMILY.len()..stored.len() {
            assert_eq!(is_damaged(&stored[..len]), len != MAGIC.len() + 9, "{len}");
        }
        assert_eq!(encode(&entries(b"plain")), b"plain");
    }
}
