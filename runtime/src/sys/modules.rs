//! The parts of the program that have counters: the binary, and shared libraries. Each has a range of
//! the edges' numbers.
//!
//! A library that the target opens later gets its range from some spare numbers. Those are handed
//! out in shared memory, so that an edge has one number in all workers.

use super::platform::image;
use super::shared::Words;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::OnceLock;

const MOST_MODULES: usize = 64;
/// Tables by edge are that much longer, in pages that are never touched.
const SPARE_EDGES: usize = 1 << 20;

/// The counters of the states that a target calls news, and how many of those one name may have.
const SIGNALS: usize = 1 << 15;
const SIGNALS_PER_NAME: u64 = 1 << 12;

/// The address and the count of its counters, and the number of its first edge.
static MODULES: [[AtomicUsize; 3]; MOST_MODULES] =
    [const { [const { AtomicUsize::new(0) }; 3] }; MOST_MODULES];
static COUNT: AtomicUsize = AtomicUsize::new(0);
/// How many edges were there at the start.
static EARLY_EDGES: AtomicUsize = AtomicUsize::new(0);
/// For each late module in turn, its count of edges above its place within a page.
static LATE: OnceLock<Option<Words>> = OnceLock::new();

/// The counters of one module.
#[derive(Clone, Default)]
pub(super) struct Module {
    pub address: usize,
    pub edges: Range<usize>,
}

/// Whether this process has more than one.
#[inline(always)]
pub(super) fn are_several() -> bool {
    COUNT.load(Relaxed) > 1
}

/// Those of this process.
pub(super) fn all() -> impl Iterator<Item = Module> {
    MODULES.iter().take(COUNT.load(SeqCst)).map(|module| {
        let [address, len, first] =
            [module[0].load(Relaxed), module[1].load(Relaxed), module[2].load(Relaxed)];
        Module { address, edges: first..first + len }
    })
}

/// Any module that comes after this call is a late one.
pub(super) fn close_the_list() {
    LATE.get_or_init(|| Words::new(MOST_MODULES).ok());
}

pub(super) fn is_list_closed() -> bool {
    LATE.get().is_some()
}

fn late_sizes() -> impl Iterator<Item = usize> {
    LATE.get()
        .into_iter()
        .flatten()
        .flat_map(|late| late.iter())
        .map(|key| key.load(SeqCst) as usize >> 12)
}

/// The number of edges in the modules that any worker has had so far.
pub fn edge_count() -> usize {
    EARLY_EDGES.load(Relaxed) + late_sizes().sum::<usize>()
}

/// A number above that of any edge, now or later.
pub fn edge_limit() -> usize {
    EARLY_EDGES.load(Relaxed) + SPARE_EDGES
}

/// The numbers that stand for a target's states and for no code. They come between the early edges and the late ones.
pub fn signals() -> Range<usize> {
    EARLY_EDGES.load(Relaxed)..EARLY_EDGES.load(Relaxed) + SIGNALS
}

/// Has a run take the edge that stands for a value under a name. Only a target that does so pays for their scan.
pub(super) fn signal(name: u32, value: u64) {
    static COUNTERS: [AtomicU8; SIGNALS] = [const { AtomicU8::new(0) }; SIGNALS];
    static IS_LISTED: AtomicBool = AtomicBool::new(false);
    if !IS_LISTED.load(Relaxed) && !IS_LISTED.swap(true, Relaxed) {
        list([COUNTERS.as_ptr() as usize, SIGNALS, signals().start]);
    }
    COUNTERS[(name as usize + (value % SIGNALS_PER_NAME) as usize) % SIGNALS].store(1, Relaxed);
}

fn list(module: [usize; 3]) {
    let count = COUNT.load(Relaxed);
    if let Some(free) = MODULES.get(count) {
        free.iter().zip(module).for_each(|(to, from)| to.store(from, Relaxed));
        COUNT.store(count + 1, SeqCst);
    }
}

/// Whether an address is in a file that has counters.
pub fn is_instrumented(address: usize) -> bool {
    let file = || image::file_at(address);
    image::code().contains(&address)
        || are_several()
            && file().is_some_and(|file| all().any(|it| image::file_at(it.address) == Some(file)))
}

/// The number of a late module's first edge, unless there is no room.
fn place_late(late: &Words, address: usize, len: usize) -> Option<usize> {
    let (key, mut first) = ((len << 12 | (address & 0xfff)) as u64, signals().end);
    for entry in late.iter() {
        let there = entry.compare_exchange(0, key, SeqCst, SeqCst).err().unwrap_or(key);
        if there == key && all().all(|other| other.edges.start != first) {
            return (first + len <= edge_limit()).then_some(first);
        }
        first += there as usize >> 12;
    }
    None
}

/// The loader calls constructors one at a time.
#[no_mangle]
extern "C" fn __sanitizer_cov_8bit_counters_init(start: usize, end: usize) {
    let (len, count) = (end - start, COUNT.load(Relaxed));
    if len == 0 || count == MOST_MODULES || all().any(|module| module.address == start) {
        return;
    }
    let first = match LATE.get() {
        None => Some(EARLY_EDGES.fetch_add(len, Relaxed)),
        Some(late) => late
            .as_ref()
            .and_then(|late| place_late(late, start, len))
            .inspect(|_| image::pin(start)),
    };
    if let Some(first) = first {
        list([start, len, first]);
    }
}

/// Defines callbacks that a user's own flags or C code may ask for, and that tell us nothing.
macro_rules! ignore {
    ($($name:ident)*) => {$(
        #[no_mangle]
        extern "C" fn $name() {}
    )*};
}
ignore!(__sanitizer_cov_trace_pc_indir __sanitizer_cov_trace_div4 __sanitizer_cov_trace_div8 __sanitizer_cov_trace_gep);
