//! Logs the comparisons that no hook sees, by stopping at each for a moment.
//!
//! A breakpoint is taken out when it is hit, so that its instruction can run, and is put back at the
//! next edge. A stop costs as much as a thousand branches, so few runs have any.

use super::platform::{
    faults, find_comparisons, image, write_code, Code, Comparison, Context, Sides, BREAKPOINT,
};
use std::sync::atomic::{
    AtomicBool, AtomicU32, AtomicU64, AtomicU8, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst,
};
use std::sync::OnceLock;

const MOST_LOGGED: usize = 512;
/// How often one instruction is stopped at in a run.
const MOST_STOPS: u8 = 12;

/// A comparison of floats, or of up to 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hidden {
    /// Where in the code. The same in every process of one binary.
    pub site: u32,
    /// The operands' size in bytes. An array may fill only a part of that.
    pub len: u8,
    pub is_float: bool,
    /// With their first bytes lowest.
    pub sides: [[u8; 16]; 2],
}

struct Site {
    comparison: Comparison<Sides>,
    original: Code,
    stops: AtomicU8,
}

impl Site {
    fn write(&self, code: Code) {
        // SAFETY: the code is writable while breakpoints are set, and this is an instruction's start.
        unsafe { write_code(self.comparison.address as *mut Code, code) }
    }
}

/// By address.
static SITES: OnceLock<Vec<Site>> = OnceLock::new();
static ARE_SET: AtomicBool = AtomicBool::new(false);
/// How many threads may be writing to the code.
static WRITERS: AtomicU32 = AtomicU32::new(0);
/// One more than the index of the site that is to be put back, or zero.
static LIFTED: AtomicUsize = AtomicUsize::new(0);
static LOG_LEN: AtomicUsize = AtomicUsize::new(0);
/// A site's index, and the halves of both its values.
static LOG: [[AtomicU64; 5]; MOST_LOGGED] =
    [const { [const { AtomicU64::new(0) }; 5] }; MOST_LOGGED];

/// Reads the binary's code, unless that has been done, and tells how many places it has for breakpoints.
pub(super) fn prepare(gate: usize) -> usize {
    let find_all = || {
        // Code may read its address from the loader's table.
        let slots = image::constants().pointers.iter().filter(|&&it| it == gate);
        let gate = Vec::from_iter(slots.map(|slot| std::ptr::from_ref(slot).addr()).chain([gate]));
        let mut found = Vec::new();
        image::functions().for_each(|function| find_comparisons(function, &gate, &mut found));
        let site = |comparison: Comparison<Sides>| {
            // SAFETY: the address is in the code.
            let original = unsafe { (comparison.address as *const Code).read() };
            Site { comparison, original, stops: AtomicU8::new(0) }
        };
        found.into_iter().map(site).collect()
    };
    SITES.get_or_init(find_all).len()
}

fn sites() -> &'static [Site] {
    SITES.get().map_or(&[], Vec::as_slice)
}

fn make_writable(is_writable: bool) -> bool {
    let ends = sites().first().zip(sites().last());
    ends.is_some_and(|(first, last)| {
        image::protect(
            first.comparison.address..last.comparison.address + size_of::<Code>(),
            is_writable,
        )
    })
}

/// Sets all, unless the target has a handler of its own, or the system forbids changes to code.
pub(super) fn set() {
    LOG_LEN.store(0, Relaxed);
    if faults::catches_breakpoints() && make_writable(true) {
        ARE_SET.store(true, SeqCst);
        for site in sites() {
            site.stops.store(0, Relaxed);
            site.write(BREAKPOINT);
        }
    }
}

/// Takes all out again, and lists what they saw, in order.
pub(super) fn clear(seen: &mut Vec<Hidden>) {
    seen.clear();
    if !ARE_SET.load(Relaxed) {
        return;
    }
    ARE_SET.store(false, SeqCst);
    while WRITERS.load(SeqCst) > 0 {
        std::thread::yield_now();
    }
    LIFTED.store(0, Relaxed);
    sites().iter().for_each(|site| site.write(site.original));
    make_writable(false);
    for entry in LOG.iter().take(LOG_LEN.load(Relaxed)) {
        let [index, halves @ ..] = entry.each_ref().map(|word| word.load(Relaxed));
        let Comparison { address, len, is_float, is_of_variables, .. } =
            sites()[index as usize].comparison;
        // The other side may be an address, or the distance between two, and those differ from process to process.
        if is_of_variables && halves[0].min(halves[2]) < 1 << 16 {
            continue;
        }
        let sides = [0, 2]
            .map(|at| (u128::from(halves[at + 1]) << 64 | u128::from(halves[at])).to_le_bytes());
        seen.push(Hidden { site: (address - image::code().start) as u32, len, is_float, sides });
    }
}

/// Writes to the code, unless the breakpoints are being taken out.
fn while_set(write: impl FnOnce()) {
    WRITERS.fetch_add(1, SeqCst);
    ARE_SET.load(SeqCst).then(write);
    WRITERS.fetch_sub(1, SeqCst);
}

/// Puts back the last breakpoint that was hit.
#[inline(always)]
pub(super) fn put_back() {
    if LIFTED.load(Relaxed) != 0 {
        if let Some(index) = LIFTED.swap(0, Relaxed).checked_sub(1) {
            while_set(|| sites()[index].write(BREAKPOINT));
        }
    }
}

/// Logs the comparison that a thread has stopped at, and lets it go on. False if the breakpoint is not ours.
pub(super) fn pass(context: &mut Context) -> bool {
    let address = context.breakpoint();
    let Ok(index) = sites().binary_search_by_key(&address, |site| site.comparison.address) else {
        return false;
    };
    let (site, at) = (&sites()[index], LOG_LEN.fetch_add(1, Relaxed));
    // SAFETY: the thread is at that instruction.
    let [left, right] = unsafe { site.comparison.values(context.operands(&site.comparison)) };
    let words = [index as u128, left, left >> 64, right, right >> 64];
    LOG.get(at)
        .into_iter()
        .flatten()
        .zip(words)
        .for_each(|(to, from)| to.store(from as u64, Relaxed));
    put_back();
    while_set(|| site.write(site.original));
    // Half of the log is kept for first stops.
    if site.stops.fetch_add(1, Relaxed) < MOST_STOPS && at < MOST_LOGGED / 2 {
        LIFTED.store(index + 1, Relaxed);
    }
    context.step_back();
    true
}
