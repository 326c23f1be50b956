//! Pages on a disk that may fail.

/// Whether a read succeeds.
pub type Disk<'a> = &'a dyn Fn() -> bool;

#[derive(Default)]
pub struct Pager {
    dirty: usize,
    has_torn_header: bool,
    pub is_corrupt: bool,
}

impl Pager {
    pub fn put(&mut self) {
        self.dirty += 1;
    }

    /// Reads each page twice, and then the header. The fault: an error there leaves that half written.
    pub fn commit(&mut self, read: Disk) {
        let pages = std::mem::take(&mut self.dirty);
        if pages > 0 && (0..2 * pages).all(|_| read()) {
            self.has_torn_header = !read();
        }
    }

    pub fn reopen(&mut self) {
        self.is_corrupt |= self.has_torn_header;
    }
}
