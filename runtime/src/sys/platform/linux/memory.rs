//! Memory that is apart from the heap.

use super::ffi::*;
use std::io;

/// Zeroed memory that costs nothing until it is touched.
pub struct Mapping {
    address: usize,
    len: usize,
    sharing: c_int,
}

impl Mapping {
    /// Memory that this process's later forks share.
    pub fn shared(len: usize) -> io::Result<Self> {
        Self::new(len, MAP_SHARED)
    }

    pub(super) fn private(len: usize) -> io::Result<Self> {
        Self::new(len, MAP_PRIVATE)
    }

    /// Private memory that starts at a multiple of `align`, as `len` must be.
    pub fn private_aligned(len: usize, align: usize) -> io::Result<Self> {
        let wide = Self::private(len.saturating_add(align))?.leak();
        let start = wide.next_multiple_of(align);
        // SAFETY: the three parts are that mapping's, and do not overlap.
        unsafe {
            drop(Self::private_again(wide, start - wide));
            drop(Self::private_again(start + len, wide + align - start));
            Ok(Self::private_again(start, len))
        }
    }

    /// Undoes [`Self::leak`].
    ///
    /// # Safety
    ///
    /// These must be whole pages of a private mapping that nothing else owns.
    pub unsafe fn private_again(address: usize, len: usize) -> Self {
        Self { address, len, sharing: MAP_PRIVATE }
    }

    fn new(len: usize, sharing: c_int) -> io::Result<Self> {
        let flags = sharing | MAP_ANONYMOUS | MAP_NORESERVE;
        // SAFETY: a new anonymous mapping touches no existing memory.
        match unsafe { mmap(0, len, PROT_READ_WRITE, flags, -1, 0) } {
            -1 => Err(io::Error::last_os_error()),
            address => Ok(Self { address: address as usize, len, sharing }),
        }
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.address
    }

    /// Has these shared bytes, and their neighbours, count towards this process's memory no longer.
    /// They stay as they are.
    pub fn let_go(&self, bytes: &[u8]) {
        let (start, end) = (bytes.as_ptr() as usize, bytes.as_ptr_range().end as usize);
        assert!(
            self.sharing == MAP_SHARED && self.address <= start && end <= self.address + self.len
        );
        // SAFETY: the pages are this mapping's, and come back unchanged when they are next touched.
        unsafe { madvise(start / page() * page(), end - start / page() * page(), MADV_DONTNEED) };
    }

    /// Its address, which then holds for as long as the process lives.
    pub fn leak(self) -> usize {
        std::mem::ManuallyDrop::new(self).address
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: whoever uses the address holds this value.
        unsafe { munmap(self.address, self.len) };
    }
}
