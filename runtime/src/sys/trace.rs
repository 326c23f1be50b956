//! The gated hooks: a run's exact path and its comparisons, recorded on demand.
//!
//! The target's threads share the logs, so they are atomics. Nothing here takes a lock or calls
//! `memcmp`, and a race can lose an entry but no more.

use super::branches::{is_listing, list};
use super::breakpoints::{self, Hidden};
use super::platform::{hook, image};
use super::target::{LiveTarget, Return};
use crate::common::branch::{Branch, Test};
use std::cell::Cell;
use std::sync::atomic::{
    AtomicBool, AtomicU32, AtomicU64, AtomicU8, AtomicUsize, Ordering::Relaxed,
};

/// The most bytes kept of each side of a text comparison.
pub const MAX_TEXT: usize = 48;

const MAX_NUMBERS: usize = 2048;
const MAX_TEXTS: usize = 256;
/// A loop's counter must not crowd out every other comparison.
const MAX_PER_SITE: u32 = 24;

/// How much of a run to record, besides the hash and length of its path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tracing {
    PathOnly,
    Depth,
    Comparisons,
    /// Both, and the comparisons that no hook sees.
    Everything,
}

/// A comparison of integers.
#[derive(Clone, Copy, Debug)]
pub struct Numbers {
    /// Where in the code. The same in every process of one binary.
    pub site: u32,
    /// The operands' size in bytes.
    pub width: u8,
    pub value: u64,
    pub against: Against,
}

impl Numbers {
    /// Its value and what that is compared with, unless it is a `match`.
    pub fn sides(&self) -> Option<[u64; 2]> {
        let (Against::Constant(other) | Against::Variable(other)) = self.against else {
            return None;
        };
        Some([self.value, other])
    }
}

/// The other side of a comparison of integers.
#[derive(Clone, Copy, Debug)]
pub enum Against {
    Constant(u64),
    Variable(u64),
    /// The arms of a `match`, ascending.
    Cases(&'static [u64]),
}

/// A comparison of byte strings.
#[derive(Clone, Copy, Debug)]
pub struct Texts {
    pub site: u32,
    pub addresses: [usize; 2],
    lens: [u8; 2],
    bytes: [[u8; MAX_TEXT]; 2],
}

impl Texts {
    pub fn sides(&self) -> [&[u8]; 2] {
        [0, 1].map(|side| &self.bytes[side][..usize::from(self.lens[side])])
    }
}

/// What the last recorded run did. Comparisons are in order of first occurrence, without repeats.
#[derive(Clone, Default)]
pub struct Trace {
    /// A hash of the ordered branches.
    pub path: u64,
    /// How many branches.
    pub steps: u64,
    /// The most bytes of stack that one thread used, if that was traced.
    pub depth: u64,
    pub numbers: Vec<Numbers>,
    pub texts: Vec<Texts>,
    pub hidden: Vec<Hidden>,
}

impl Trace {
    /// Runs one input with the gate open.
    pub fn record(&mut self, target: &mut LiveTarget, input: &[u8], tracing: Tracing) -> Return {
        clear_logs();
        let gate = |is_open: bool| {
            LOG_COMPARISONS.store(
                is_open && matches!(tracing, Tracing::Comparisons | Tracing::Everything),
                Relaxed,
            );
            __sancov_should_track.store(is_open.into(), Relaxed);
        };
        STACK_TOP.set(0);
        let is_detailed = match tracing {
            Tracing::PathOnly => false,
            Tracing::Comparisons => is_listing(),
            Tracing::Depth | Tracing::Everything => true,
        };
        IS_DETAILED.store(is_detailed, Relaxed);
        let slot = target.slot();
        if tracing == Tracing::Everything
            && !slot.shuns_breakpoints.load(Relaxed)
            && count_hidden_sites() > 0
        {
            slot.has_breakpoints.store(true, Relaxed);
            breakpoints::set();
        }
        let returned = target.run_between(input, || gate(true), || gate(false));
        breakpoints::clear(&mut self.hidden);
        slot.has_breakpoints.store(false, Relaxed);
        self.read_logs();
        returned
    }

    /// That of a run whose branches were listed, however it ended. It has no `match` and no text.
    pub fn of_branches(branches: &[Branch]) -> Self {
        /// The minimizer reads one input closely, where a search glances at many.
        const SHARE: u32 = 4 * MAX_PER_SITE;
        clear_logs();
        for &Branch { site, test, width, sides } in branches {
            match test {
                Test::Edge => step(site as usize),
                Test::Constant | Test::Variable => {
                    keep_numbers((site, SHARE), width, test == Test::Constant, sides, 0)
                }
                Test::Match | Test::Texts => {}
            }
        }
        let mut trace = Self::default();
        trace.read_logs();
        trace
    }

    fn read_logs(&mut self) {
        [self.path, self.steps, self.depth] = [&PATH, &STEPS, &DEPTH].map(|it| it.load(Relaxed));
        self.numbers.clear();
        self.numbers.extend(NUMBERS.iter().take(NUMBER_LEN.load(Relaxed)).map(NumberEntry::read));
        self.texts.clear();
        self.texts.extend(TEXTS.iter().take(TEXT_LEN.load(Relaxed)).map(TextEntry::read));
    }
}

fn clear_logs() {
    for count in [&PATH, &STEPS, &DEPTH] {
        count.store(0, Relaxed);
    }
    for len in [&NUMBER_LEN, &TEXT_LEN] {
        len.store(0, Relaxed);
    }
    EPOCH.store(EPOCH.load(Relaxed).wrapping_add(1), Relaxed);
}

/// How many comparisons of the binary no hook sees. The first call reads all its code, for later forks too.
pub fn count_hidden_sites() -> usize {
    breakpoints::prepare(__sancov_should_track.as_ptr().addr())
}

/// Instrumented code calls the guard and compare hooks only while this is not zero.
#[no_mangle]
#[allow(non_upper_case_globals)]
static __sancov_should_track: AtomicU64 = AtomicU64::new(0);

pub(super) static LOG_COMPARISONS: AtomicBool = AtomicBool::new(false);

/// Whether an edge is more than a step of the path.
static IS_DETAILED: AtomicBool = AtomicBool::new(false);
static FIRST_GUARD: AtomicUsize = AtomicUsize::new(0);
static PATH: AtomicU64 = AtomicU64::new(0);
static STEPS: AtomicU64 = AtomicU64::new(0);
static DEPTH: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The highest place on this thread's stack at which it has taken an edge.
    static STACK_TOP: Cell<usize> = const { Cell::new(0) };
}

#[no_mangle]
extern "C" fn __sanitizer_cov_trace_pc_guard_init(start: usize, _end: usize) {
    if !super::modules::is_list_closed() {
        FIRST_GUARD.store(start, Relaxed);
    }
}

hook!(__sanitizer_cov_trace_pc_guard(1) => on_edge);

extern "C" fn on_edge(guard: usize, caller: usize) {
    step(guard.wrapping_sub(FIRST_GUARD.load(Relaxed)));
    if IS_DETAILED.load(Relaxed) {
        on_detailed_edge(caller);
    }
}

#[inline(always)]
fn step(edge: usize) {
    PATH.store(mix(PATH.load(Relaxed), edge as u64 + 1), Relaxed);
    STEPS.store(STEPS.load(Relaxed) + 1, Relaxed);
}

#[inline(never)]
fn on_detailed_edge(caller: usize) {
    if is_listing() {
        list(Branch { site: site_of(caller), test: Test::Edge, width: 1, sides: [0; 2] });
    }
    let here = (&raw const caller).addr();
    STACK_TOP.set(STACK_TOP.get().max(here));
    DEPTH.store(DEPTH.load(Relaxed).max((STACK_TOP.get() - here) as u64), Relaxed);
    breakpoints::put_back();
}

#[inline(always)]
fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Stamps the two tables below, so that they need no clearing between runs.
static EPOCH: AtomicU32 = AtomicU32::new(0);
static SEEN: [AtomicU32; 8192] = [const { AtomicU32::new(0) }; 8192];
static SITE_COUNTS: [AtomicU32; 4096] = [const { AtomicU32::new(0) }; 4096];

/// The next free entry of a log, unless this comparison is a repeat or its site has had its share.
#[inline(always)]
fn reserve<'a, T>(
    log: &'a [T],
    len: &AtomicUsize,
    site: u32,
    operands: u64,
    share: u32,
) -> Option<&'a T> {
    let epoch = EPOCH.load(Relaxed);
    let site_hash = mix(0, site.into());
    let site_count = &SITE_COUNTS[(site_hash >> 52) as usize];
    let count = site_count.load(Relaxed);
    let count = if count >> 8 == epoch & 0xff_ffff { count } else { epoch << 8 };
    if count & 0xff >= share {
        return None;
    }
    let hash = mix(site_hash, operands);
    let (seen, stamp) = (&SEEN[(hash >> 51) as usize], (hash >> 19) as u32 ^ epoch);
    if seen.load(Relaxed) == stamp {
        return None;
    }
    seen.store(stamp, Relaxed);
    site_count.store(count + 1, Relaxed);
    let at = len.load(Relaxed);
    len.store(at + 1, Relaxed);
    log.get(at)
}

fn site_of(return_address: usize) -> u32 {
    return_address.wrapping_sub(image::code().start) as u32
}

/// The return address that a site stands for.
pub fn address_of(site: u32) -> usize {
    image::code().start + site as usize
}

struct NumberEntry {
    site: AtomicU32,
    width: AtomicU8,
    is_constant: AtomicBool,
    value: AtomicU64,
    other: AtomicU64,
    /// Zero, or a table of the compiler's: the number of cases, their width in bits, the cases.
    table: AtomicUsize,
}

impl NumberEntry {
    fn read(&self) -> Numbers {
        let other = self.other.load(Relaxed);
        let against = if let Some(cases) = cases_at(self.table.load(Relaxed)) {
            Against::Cases(cases)
        } else if self.is_constant.load(Relaxed) {
            Against::Constant(other)
        } else {
            Against::Variable(other)
        };
        Numbers {
            site: self.site.load(Relaxed),
            width: self.width.load(Relaxed),
            value: self.value.load(Relaxed),
            against,
        }
    }
}

static NUMBER_LEN: AtomicUsize = AtomicUsize::new(0);
// SAFETY: zeros are valid for atomics.
static NUMBERS: [NumberEntry; MAX_NUMBERS] = unsafe { std::mem::zeroed() };

/// Addresses change from process to process, and runs must repeat by seed. So does the distance
/// between two, which the debug checks in `std` compare with a size before each copy.
#[inline(always)]
fn may_be_address(number: u64, against: u64) -> bool {
    let smallest = if against < 1 << 16 { 1 << 16 } else { 0x5000_0000_0000 };
    (smallest..0x8000_0000_0000).contains(&number)
}

#[inline(always)]
fn log_numbers(
    caller: usize,
    width: u8,
    is_constant: bool,
    [value, other]: [u64; 2],
    table: usize,
) {
    let site = site_of(caller);
    if is_listing() {
        return list_numbers(site, width, is_constant, [value, other], table);
    }
    if width == 8
        && table == 0
        && (may_be_address(value, other) || !is_constant && may_be_address(other, value))
    {
        return;
    }
    keep_numbers((site, MAX_PER_SITE), width, is_constant, [value, other], table);
}

#[cold]
fn list_numbers(site: u32, width: u8, is_constant: bool, [value, other]: [u64; 2], table: usize) {
    let (test, other) = match cases_at(table) {
        Some(cases) => (Test::Match, cases.binary_search(&value).map_or(0, |at| at as u64 + 1)),
        None if is_constant => (Test::Constant, other),
        None => (Test::Variable, other),
    };
    list(Branch { site, test, width, sides: [value, other] });
}

/// The cases in a table of the compiler's, unless its address is zero.
fn cases_at(table: usize) -> Option<&'static [u64]> {
    let table = table as *const u64;
    // SAFETY: only the addresses of the compiler's static tables are passed.
    (!table.is_null()).then(|| unsafe { std::slice::from_raw_parts(table.add(2), *table as usize) })
}

#[inline(always)]
fn keep_numbers(
    (site, share): (u32, u32),
    width: u8,
    is_constant: bool,
    [value, other]: [u64; 2],
    table: usize,
) {
    if let Some(entry) = reserve(&NUMBERS, &NUMBER_LEN, site, mix(mix(0, value), other), share) {
        entry.site.store(site, Relaxed);
        entry.width.store(width, Relaxed);
        entry.is_constant.store(is_constant, Relaxed);
        entry.value.store(value, Relaxed);
        entry.other.store(other, Relaxed);
        entry.table.store(table, Relaxed);
    }
}

struct TextEntry {
    site: AtomicU32,
    lens: [AtomicU8; 2],
    addresses: [AtomicUsize; 2],
    bytes: [[AtomicU8; MAX_TEXT]; 2],
}

impl TextEntry {
    fn read(&self) -> Texts {
        Texts {
            site: self.site.load(Relaxed),
            addresses: self.addresses.each_ref().map(|address| address.load(Relaxed)),
            lens: self.lens.each_ref().map(|len| len.load(Relaxed)),
            bytes: self.bytes.each_ref().map(|side| side.each_ref().map(|byte| byte.load(Relaxed))),
        }
    }
}

static TEXT_LEN: AtomicUsize = AtomicUsize::new(0);
// SAFETY: zeros are valid for atomics.
static TEXTS: [TextEntry; MAX_TEXTS] = unsafe { std::mem::zeroed() };

extern "C" fn on_numbers<const WIDTH: u8, const IS_CONSTANT: bool>(
    other: u64,
    value: u64,
    caller: usize,
) {
    // Above a narrow argument, the register holds anything.
    let mask = u64::MAX >> (64 - 8 * WIDTH);
    log_numbers(caller, WIDTH, IS_CONSTANT, [value & mask, other & mask], 0);
}

unsafe extern "C" fn on_match(value: u64, table: *const u64, caller: usize) {
    // SAFETY: the table's second word is the width in bits.
    let width = unsafe { *table.add(1) }.div_ceil(8).next_power_of_two();
    log_numbers(caller, width as u8, true, [value, 0], table as usize);
}

/// Logs a comparison of byte strings.
pub(super) fn log_texts(caller: usize, sides: [&[u8]; 2]) {
    if sides.iter().any(|side| side.is_empty()) {
        return;
    }
    if is_listing() {
        let sides = sides.map(|side| {
            side.iter().take(4 * MAX_TEXT).fold(0, |hash, &byte| mix(hash, u64::from(byte) + 1))
        });
        return list(Branch { site: site_of(caller), test: Test::Texts, width: 8, sides });
    }
    let (site, sides) = (site_of(caller), sides.map(|side| &side[..side.len().min(MAX_TEXT)]));
    let hash = sides.iter().copied().flatten().fold(0, |hash, &byte| mix(hash, byte.into()));
    if let Some(entry) = reserve(&TEXTS, &TEXT_LEN, site, hash, 4 * MAX_PER_SITE) {
        entry.site.store(site, Relaxed);
        for (index, side) in sides.into_iter().enumerate() {
            entry.lens[index].store(side.len() as u8, Relaxed);
            entry.addresses[index].store(side.as_ptr() as usize, Relaxed);
            entry.bytes[index].iter().zip(side).for_each(|(to, &from)| to.store(from, Relaxed));
        }
    }
}

hook!(__sanitizer_cov_trace_cmp1(2) => on_numbers::<1, false>, if LOG_COMPARISONS);
hook!(__sanitizer_cov_trace_cmp2(2) => on_numbers::<2, false>, if LOG_COMPARISONS);
hook!(__sanitizer_cov_trace_cmp4(2) => on_numbers::<4, false>, if LOG_COMPARISONS);
hook!(__sanitizer_cov_trace_cmp8(2) => on_numbers::<8, false>, if LOG_COMPARISONS);
hook!(__sanitizer_cov_trace_const_cmp1(2) => on_numbers::<1, true>, if LOG_COMPARISONS);
hook!(__sanitizer_cov_trace_const_cmp2(2) => on_numbers::<2, true>, if LOG_COMPARISONS);
hook!(__sanitizer_cov_trace_const_cmp4(2) => on_numbers::<4, true>, if LOG_COMPARISONS);
hook!(__sanitizer_cov_trace_const_cmp8(2) => on_numbers::<8, true>, if LOG_COMPARISONS);
hook!(__sanitizer_cov_trace_switch(2) => on_match, if LOG_COMPARISONS);
