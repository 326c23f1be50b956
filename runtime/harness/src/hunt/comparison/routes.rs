//! Where runs go. A difference is known by an edge that it takes, and that no run takes in which the versions agree.

use super::super::ledger::{append, Ledger};
use super::super::protocol::AGREED;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

extern "C" {
    // The linker puts these around the fuzzer's counters.
    static __start___sancov_cntrs: u8;
    static __stop___sancov_cntrs: u8;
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

/// Adds the edges of this run, in which the versions have agreed, to the file beside the ledger.
pub fn chart(ledger: &Ledger) {
    static CHARTED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    let (now, mut charted) =
        (Counters::now(), CHARTED.lock().unwrap_or_else(PoisonError::into_inner));
    let edges = Counters(vec![0; now.0.len()])
        .edges_until(&now)
        .into_iter()
        .filter(|&edge| charted.insert(edge));
    append(&ledger.beside(AGREED), &spelt([now.0.len()].into_iter().chain(edges)));
}

/// The first of these edges that is the difference's own, or `None` if the package has no list for this binary.
pub fn own_edge(route: &BTreeSet<usize>) -> Option<Option<usize>> {
    static EDGES: OnceLock<Option<BTreeSet<usize>>> = OnceLock::new();
    let read = || {
        let text = std::fs::read_to_string(
            Path::new(&std::env::var_os("CARGO_MANIFEST_DIR")?).join(AGREED),
        )
        .ok()?;
        let mut numbers = text.split_whitespace().map_while(|it| it.parse().ok());
        (numbers.next()? == Counters::now().0.len()).then(|| numbers.collect())
    };
    Some(route.difference(EDGES.get_or_init(read).as_ref()?).next().copied())
}

/// Some numbers as one line.
pub fn spelt(numbers: impl IntoIterator<Item = usize>) -> String {
    Vec::from_iter(numbers.into_iter().map(|it| it.to_string())).join(" ")
}
