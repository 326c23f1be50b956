//! A list of inputs in memory, which one process adds to and all of a search's processes read.

use crate::sys::{files, shared};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};

const HEAD: usize = 17;

/// What became of an input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// It has a new edge, and is yet to be trimmed and saved.
    Waiting,
    /// It is in the corpus folder, or on its way there.
    Kept,
    Dropped,
}

/// One item of a board.
pub struct Post {
    pub stage: Stage,
    /// The same for all posts about one find.
    pub tag: u64,
    pub input: Vec<u8>,
}

/// It is a file, so that it counts towards no worker's memory.
pub struct Board {
    file: File,
    /// The end of the last whole post. A writer that is killed leaves the rest to be overwritten.
    end: &'static AtomicU64,
}

impl Board {
    pub fn new() -> io::Result<Self> {
        let appending = files::in_memory()?;
        let file = File::options().read(true).write(true).open(files::path_of(&appending))?;
        Ok(Self { file, end: &shared::words(1)?[0] })
    }

    pub fn end(&self) -> u64 {
        self.end.load(Ordering::Acquire)
    }

    pub fn post(&self, stage: Stage, tag: u64, input: &[u8]) {
        let len = input.len() as u64;
        let bytes = [&[stage as u8][..], &tag.to_le_bytes(), &len.to_le_bytes(), input].concat();
        if self.file.write_all_at(&bytes, self.end()).is_ok() {
            self.end.fetch_add(bytes.len() as u64, Ordering::Release);
        }
    }

    /// The post at `cursor`, which moves on to the next.
    pub fn read(&self, cursor: &mut u64) -> Option<Post> {
        if *cursor >= self.end() {
            return None;
        }
        // After an error, the caller must not be left asking for the same post for ever.
        let at = std::mem::replace(cursor, u64::MAX);
        let mut head = [0; HEAD];
        self.file.read_exact_at(&mut head, at).ok()?;
        let word = |at: usize| head[at..at + 8].try_into().map_or(0, u64::from_le_bytes);
        let mut input = vec![0; word(9) as usize];
        self.file.read_exact_at(&mut input, at + HEAD as u64).ok()?;
        *cursor = at + (HEAD + input.len()) as u64;
        let stage = *[Stage::Waiting, Stage::Kept, Stage::Dropped].get(usize::from(head[0]))?;
        Some(Post { stage, tag: word(1), input })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_post_is_never_read_and_is_overwritten_by_the_next() {
        let (board, mut cursor) = (Board::new().unwrap(), 0);
        board.post(Stage::Waiting, 7, b"first");
        board.file.write_all_at(&[0xff; 40], board.end()).unwrap();
        assert_eq!(board.read(&mut cursor).unwrap().input, b"first");
        assert!(board.read(&mut cursor).is_none());
        board.post(Stage::Dropped, 7, b"");
        let post = board.read(&mut cursor).unwrap();
        assert_eq!((post.stage, post.tag, post.input.len()), (Stage::Dropped, 7, 0));
    }
}
