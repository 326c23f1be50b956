//! The list of a run's branches, in order.

use super::platform::Mapping;
use crate::common::branch::Branch;
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The most branches that a list holds.
pub const MAX_BRANCHES: usize = 1 << 22;

struct Branches {
    /// It counts on past `most`.
    len: AtomicUsize,
    most: AtomicUsize,
    entries: [[AtomicU64; 3]; MAX_BRANCHES],
}

static CURRENT: AtomicPtr<Branches> = AtomicPtr::new(std::ptr::null_mut());

/// Whether a list is being recorded.
#[inline(always)]
pub(super) fn is_listing() -> bool {
    !CURRENT.load(Relaxed).is_null()
}

/// How many branches that list has had.
pub(super) fn listed() -> u64 {
    // SAFETY: as in `list`.
    unsafe { CURRENT.load(Relaxed).as_ref() }.map_or(0, |list| list.len.load(Relaxed) as u64)
}

/// Adds to the list that is being recorded, if one is.
#[inline(never)]
pub(super) fn list(branch: Branch) {
    // SAFETY: the pointer is null, or to a mapping that withdraws it before it is unmapped.
    let Some(list) = (unsafe { CURRENT.load(Relaxed).as_ref() }) else { return };
    let at = list.len.fetch_add(1, Relaxed);
    if let Some(free) = list.entries.get(at).filter(|_| at < list.most.load(Relaxed)) {
        free.iter().zip(branch.to_words()).for_each(|(to, from)| to.store(from, Relaxed));
    }
}

/// Forks share a list, so it holds the path of a run that died too.
pub struct BranchList(Mapping);

impl BranchList {
    pub fn new() -> std::io::Result<Self> {
        Mapping::shared(size_of::<Branches>()).map(Self)
    }

    fn branches(&self) -> &Branches {
        // SAFETY: the mapping lives as long as `self`, and any bytes are valid for atomics.
        unsafe { &*(self.0.address() as *const Branches) }
    }

    /// Starts a new list of the first so many branches that this process's traced runs pass.
    pub fn listen(&self, most: usize) {
        self.branches().len.store(0, Relaxed);
        self.branches().most.store(most, Relaxed);
        CURRENT.store(self.0.address() as *mut Branches, Relaxed);
    }

    /// Those that were listed, and how many there were in all.
    pub fn read(&self) -> (Vec<Branch>, u64) {
        let Branches { len, most, entries } = self.branches();
        let listed = entries.iter().take(len.load(Relaxed).min(most.load(Relaxed)));
        let read = |entry: &[AtomicU64; 3]| {
            Branch::from_words(entry.each_ref().map(|it| it.load(Relaxed)))
        };
        (listed.map(read).collect(), len.load(Relaxed) as u64)
    }
}

impl Drop for BranchList {
    fn drop(&mut self) {
        let own = self.0.address() as *mut Branches;
        let _ = CURRENT.compare_exchange(own, std::ptr::null_mut(), Relaxed, Relaxed);
    }
}
