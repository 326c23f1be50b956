use super::fuse::callback;

/// A reader that may once claim more than it has written, and may panic.
#[derive(Clone, Debug)]
pub struct Overstating {
    bytes: std::io::Cursor<Vec<u8>>,
    reads_left: u8,
    excess: u8,
}

impl Overstating {
    /// Its `nth` read claims the whole buffer, and so many bytes more.
    pub fn new(bytes: Vec<u8>, nth: u8, excess: u8) -> Self {
        Self { bytes: std::io::Cursor::new(bytes), reads_left: nth, excess }
    }
}

impl std::io::Read for Overstating {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        callback();
        let (written, is_due) = (self.bytes.read(buffer)?, self.reads_left == 1);
        self.reads_left = self.reads_left.saturating_sub(1);
        Ok(if is_due { buffer.len() + usize::from(self.excess) } else { written })
    }
}

impl std::io::BufRead for Overstating {
    fn fill_buf(&mut self) -> std::io::Result<&[u8]> {
        self.bytes.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.bytes.consume(amount)
    }
}

impl std::io::Seek for Overstating {
    fn seek(&mut self, to: std::io::SeekFrom) -> std::io::Result<u64> {
        self.bytes.seek(to)
    }
}
