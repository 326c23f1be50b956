use super::fuse::callback;

/// An iterator that may claim another length than it has, and may panic.
#[derive(Clone, Debug)]
pub struct Miscounted<T>(std::vec::IntoIter<T>, usize);

impl<T> Miscounted<T> {
    /// One over these items, which tells the truth if there is no claim.
    pub fn new(items: Vec<T>, claim: Option<u8>) -> Self {
        let len = claim.map_or(items.len(), usize::from);
        Self(items.into_iter(), len)
    }
}

impl<T> Iterator for Miscounted<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        callback();
        self.1 = self.1.saturating_sub(1);
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.1, Some(self.1))
    }
}

impl<T> DoubleEndedIterator for Miscounted<T> {
    fn next_back(&mut self) -> Option<T> {
        self.1 = self.1.saturating_sub(1);
        self.0.next_back()
    }
}

impl<T> ExactSizeIterator for Miscounted<T> {}
