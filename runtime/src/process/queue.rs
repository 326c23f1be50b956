//! A list of messages in memory, which one process adds to and any number read.

use crate::common::wire;
use crate::sys::platform::MemoryFile;
use crate::sys::shared::Words;
use std::io;
use std::sync::atomic::Ordering;

const HEAD: u64 = size_of::<u64>() as u64;

/// It is a file, so that it counts towards no worker's memory.
pub struct Queue {
    file: MemoryFile,
    /// The end of the last whole message. A writer that is killed leaves the rest to be overwritten.
    /// The second word is set once a message has been lost.
    end: Words,
}

impl Queue {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: MemoryFile::new()?, end: Words::new(2)? })
    }

    /// The cursor of a reader that has seen all.
    pub fn end(&self) -> u64 {
        self.end[0].load(Ordering::Acquire)
    }

    pub fn push(&self, message: &[u8]) {
        let bytes = wire::framed(message);
        if self.file.write_at(&bytes, self.end()).is_ok() {
            self.end[0].fetch_add(bytes.len() as u64, Ordering::Release);
        } else {
            self.end[1].store(1, Ordering::Relaxed);
        }
    }

    /// Whether any message could not be added.
    pub fn has_lost_some(&self) -> bool {
        self.end[1].load(Ordering::Relaxed) != 0
    }

    /// The message at `cursor`, which moves on to the next.
    pub fn read(&self, cursor: &mut u64) -> Option<Vec<u8>> {
        let left = self.end().checked_sub(*cursor)?.checked_sub(HEAD)?;
        // After an error, the caller must not be left asking for the same message for ever.
        let at = std::mem::replace(cursor, u64::MAX);
        let len = wire::decode(&self.file.read_at(HEAD, at)?).filter(|&len| len <= left)?;
        let message = self.file.read_at(len, at + HEAD)?;
        *cursor = at + HEAD + len;
        Some(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_message_is_never_read_and_is_overwritten_by_the_next() {
        let (queue, mut cursor) = (Queue::new().unwrap(), 0);
        queue.push(b"first");
        queue.file.write_at(&[0xff; 40], queue.end()).unwrap();
        assert_eq!(queue.read(&mut cursor).unwrap(), b"first");
        assert!(queue.read(&mut cursor).is_none());
        queue.push(b"");
        assert_eq!(queue.read(&mut cursor).unwrap(), b"");
    }
}
