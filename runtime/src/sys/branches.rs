//! The list of a run's branches, in order.
//!
//! The compiler leaves out the edges that others imply, such as the steps of `a && b && c`. So the
//! list holds the comparisons too, which name those steps.

use super::platform::{image, Mapping};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering::Relaxed};

/// The most branches that a list holds.
pub const MAX_BRANCHES: usize = 1 << 22;

struct Branches {
    len: AtomicUsize,
    sites: [AtomicU32; MAX_BRANCHES],
}

static CURRENT: AtomicPtr<Branches> = AtomicPtr::new(std::ptr::null_mut());

/// Whether a list is being recorded.
pub(super) fn is_listing() -> bool {
    !CURRENT.load(Relaxed).is_null()
}

/// Adds a site to the list that is being recorded, if one is.
#[inline(always)]
pub(super) fn list(site: u32) {
    // SAFETY: the pointer is null, or to a mapping that withdraws it before it is unmapped.
    if let Some(list) = unsafe { CURRENT.load(Relaxed).as_ref() } {
        if let Some(free) = list.sites.get(list.len.fetch_add(1, Relaxed)) {
            free.store(site, Relaxed);
        }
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

    /// Starts a new list of what this process's traced runs pass.
    pub fn listen(&self) {
        self.branches().len.store(0, Relaxed);
        CURRENT.store(self.0.address() as *mut Branches, Relaxed);
    }

    /// A return address for each branch.
    pub fn addresses(&self) -> Vec<usize> {
        let Branches { len, sites } = self.branches();
        let sites = sites.iter().take(len.load(Relaxed));
        sites.map(|site| image::code().start + site.load(Relaxed) as usize).collect()
    }
}

impl Drop for BranchList {
    fn drop(&mut self) {
        let own = self.0.address() as *mut Branches;
        let _ = CURRENT.compare_exchange(own, std::ptr::null_mut(), Relaxed, Relaxed);
    }
}
