//! The list of a run's branches, in order.
//!
//! The compiler leaves out the edges that others imply, such as the steps of `a && b && c`. So the
//! list holds the comparisons too, which name those steps.

use super::target::Target;
use super::trace::{Detail, Trace};
use super::{ffi, image};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering::Relaxed};

/// The most branches that a list holds.
pub const MAX_BRANCHES: usize = 1 << 22;

struct Branches {
    len: AtomicUsize,
    sites: [AtomicU32; MAX_BRANCHES],
}

static CURRENT: AtomicPtr<Branches> = AtomicPtr::new(std::ptr::null_mut());

/// Adds a site to the list that is being recorded, if one is.
#[inline(always)]
pub(super) fn list(site: u32) {
    // SAFETY: the pointer is null, or to a mapping that is never unmapped.
    if let Some(list) = unsafe { CURRENT.load(Relaxed).as_ref() } {
        if let Some(free) = list.sites.get(list.len.fetch_add(1, Relaxed)) {
            free.store(site, Relaxed);
        }
    }
}

/// Forks share a list, so it holds the path of a run that died too.
pub struct BranchList(&'static Branches);

impl BranchList {
    pub fn new() -> std::io::Result<Self> {
        let address = ffi::map(size_of::<Branches>(), ffi::MAP_SHARED)?;
        // SAFETY: the mapping is never unmapped, and zeros are valid for atomics.
        Ok(Self(unsafe { &*(address as *const Branches) }))
    }

    /// Runs one input and lists its branches.
    pub fn record(&self, target: &mut Target, input: &[u8]) {
        self.0.len.store(0, Relaxed);
        CURRENT.store(std::ptr::from_ref(self.0).cast_mut(), Relaxed);
        Trace::default().record(target, input, Detail::Comparisons);
        CURRENT.store(std::ptr::null_mut(), Relaxed);
    }

    /// A return address for each branch.
    pub fn addresses(&self) -> Vec<usize> {
        let sites = self.0.sites.iter().take(self.0.len.load(Relaxed));
        sites.map(|site| image::code().start + site.load(Relaxed) as usize).collect()
    }
}
