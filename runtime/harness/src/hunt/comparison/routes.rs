//! Where runs go. A difference is known by a way that it takes, and that no run takes in which the versions agree.

use super::super::ledger::{append, Ledger};
use super::super::protocol::{AGREED, WAYS};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

extern "C" {
    // The linker puts these around the fuzzer's counters.
    static __start___sancov_cntrs: u8;
    static __stop___sancov_cntrs: u8;
}

/// The ways that some statements have taken.
pub type Route = BTreeSet<usize>;

/// An edge, and whether its statement then refused its arguments. New code may well be run by inputs that both
/// versions refuse in the end.
pub fn way(edge: usize, is_refusal: bool) -> usize {
    WAYS * edge + usize::from(is_refusal)
}

/// How often each edge has been taken in this run.
pub struct Counters(Vec<u8>);

impl Counters {
    pub fn now() -> Self {
        let (start, stop) = (&raw const __start___sancov_cntrs, &raw const __stop___sancov_cntrs);
        let mut counts = vec![0; stop as usize - start as usize];
        // SAFETY: the counters are one section of bytes, and no reference to them is made.
        unsafe { start.copy_to_nonoverlapping(counts.as_mut_ptr(), counts.len()) };
        Self(counts)
    }

    /// The edges that were taken between these and some later ones.
    #[export_name = "__sanitizer_fuzzpath_hunt_edges"]
    #[inline(never)]
    pub fn edges_until(&self, later: &Self) -> Vec<usize> {
        let mut edges = Vec::new();
        for (number, (own, later)) in
            self.0.chunks(64).zip(later.0.chunks(64)).enumerate().filter(|(_, it)| it.0 != it.1)
        {
            edges.extend(
                (0..own.len()).filter(|&at| own[at] != later[at]).map(|at| 64 * number + at),
            );
        }
        edges
    }
}

/// Adds the route of a run in which the versions have agreed to the file beside the ledger.
pub fn chart(ledger: &Ledger, route: impl Iterator<Item = usize>) {
    static CHARTED: Mutex<Route> = Mutex::new(Route::new());
    let mut charted = CHARTED.lock().unwrap_or_else(PoisonError::into_inner);
    let (is_first, new) =
        (charted.is_empty(), Vec::from_iter(route.filter(|&way| charted.insert(way))));
    if is_first || !new.is_empty() {
        append(&ledger.beside(AGREED), &spelt([Counters::now().0.len()].into_iter().chain(new)));
    }
}

/// The first way of a route that is the difference's own, or `None` if the package has no list for this binary.
pub fn own_way(route: &Route) -> Option<Option<usize>> {
    static AGREED_WAYS: OnceLock<Option<Route>> = OnceLock::new();
    let read = || {
        let text = std::fs::read_to_string(
            Path::new(&std::env::var_os("CARGO_MANIFEST_DIR")?).join(AGREED),
        )
        .ok()?;
        let mut numbers = text.split_whitespace().map_while(|it| it.parse().ok());
        (numbers.next()? == Counters::now().0.len()).then(|| numbers.collect())
    };
    Some(route.difference(AGREED_WAYS.get_or_init(read).as_ref()?).next().copied())
}

/// Some numbers as one line.
pub fn spelt(numbers: impl IntoIterator<Item = usize>) -> String {
    Vec::from_iter(numbers.into_iter().map(|it| it.to_string())).join(" ")
}
