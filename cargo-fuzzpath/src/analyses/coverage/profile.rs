//! Joins the counters that LLVM's profiler wrote to the map of the sources that is in the binary.

use super::files::Function;
use super::lines::Position;
use super::stacks::Stacks;
use crate::compile::Binary;
use crate::project::Project;
use anyhow::{ensure, Context, Result};
use llvm_profparser::coverage_mapping::read_object_file;
use llvm_profparser::instrumentation_profile::types::NamedInstrProfRecord;
use llvm_profparser::{
    Counter, CounterMappingRegion, CounterType, ExprKind, Expression, RegionKind,
};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// What was counted in one file.
#[derive(Default)]
pub struct FileCounts {
    /// How often each stretch of code ran, by its start and its end.
    pub regions: BTreeMap<(Position, Position), u64>,
    pub functions: BTreeMap<Position, Function>,
}

const UNREADABLE: &str = "cannot read the coverage data\nThe compiler may be newer than this tool; update cargo-fuzzpath.";

/// The newest version of raw profiles that llvm_profparser knows. It would misread a later one.
const NEWEST: u32 = 11;

/// The counters of each function, by the hashes of its name and of its code.
type Counters = HashMap<(u64, u64), Vec<u64>>;

/// The folders of the profiles of some runs.
pub struct Profiles<'a> {
    /// There is none if no run passed.
    pub passed: Option<&'a Path>,
    /// That of the runs that failed, which ended with these stacks.
    pub failed: Option<&'a Path>,
    pub stacks: &'a Stacks,
}

/// The counts of the files that are wanted, by their canonical paths.
pub fn read(
    project: &Project,
    binary: &Binary,
    profiles: Profiles,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<BTreeMap<PathBuf, FileCounts>> {
    let read =
        |folder: Option<&Path>| folder.map(counters_in).transpose().map(Option::unwrap_or_default);
    let ((version, passed), (other_version, failed)) =
        (read(profiles.passed)?, read(profiles.failed)?);
    let map = read_object_file(binary.path(), version.max(other_version)).context(UNREADABLE)?;
    // The binary names the folder in which it was built, but the project may have moved since.
    let resolve = |file: &PathBuf| project.workspace_root.join(file).canonicalize().ok();
    let wanted = |file| resolve(file).filter(|file| is_wanted(file));
    let paths: HashMap<u64, Vec<Option<PathBuf>>> =
        map.cov_map.iter().map(|(&id, files)| (id, files.iter().map(wanted).collect())).collect();

    let mut files: BTreeMap<PathBuf, FileCounts> = BTreeMap::new();
    for function in &map.cov_fun {
        let header = &function.header;
        let Some(paths) = paths.get(&header.filenames_ref) else { continue };
        let own = |counters: &Counters| {
            counters.get(&(header.name_hash, header.fn_hash)).cloned().unwrap_or_default()
        };
        let (exact, rest) = (own(&passed), own(&failed));
        let regions = Vec::from_iter(
            function.regions.iter().filter(|region| region.kind == RegionKind::Code),
        );
        // The record of a function that was never compiled has no counters.
        let home = regions
            .first()
            .and_then(|it| paths.get(it.file_id)?.as_ref())
            .filter(|_| !rest.is_empty());
        let of_failures = home.map(|file| {
            counts_of_failures(
                &regions,
                Values::new(&rest, &function.expressions),
                file,
                profiles.stacks,
            )
        });
        let mut values = Values::new(&exact, &function.expressions);
        for (index, region) in regions.iter().enumerate() {
            let Some(Some(path)) = paths.get(region.file_id) else { continue };
            let counts = files.entry(path.clone()).or_default();
            let (more, is_passed) = of_failures.as_ref().map_or((0, false), |it| it[index]);
            let count = values.of(region.count).max(0) as u64 + more;
            let start = (region.loc.line_start, region.loc.column_start);
            let end = (region.loc.line_end, region.loc.column_end);
            // Any instance of a generic function may have been the one on the stack.
            let add = |sum: &mut u64| *sum = (*sum + count).max(is_passed.into());
            add(counts.regions.entry((start, end)).or_default());
            if index == 0 {
                let symbol = map.prof_names.get(&header.name_hash).map_or("", String::as_str);
                let name = format!("{:#}", rustc_demangle::demangle(symbol));
                let new = Function { name, line: start.0, calls: 0 };
                add(&mut counts.functions.entry(start).or_insert(new).calls);
            }
        }
    }
    Ok(files)
}

/// What the runs that failed add to each region of a function, as far as that is certain, and whether it lies on
/// the way to a failure.
///
/// Most counts are derived from others, on the assumption that a run leaves each region that it enters. A call that
/// never returned may thus add one to a region that it never came to, and nothing to one that it did.
fn counts_of_failures(
    regions: &[&CounterMappingRegion],
    mut values: Values,
    file: &Path,
    stacks: &Stacks,
) -> Vec<(u64, bool)> {
    let bounds = |it: &CounterMappingRegion| {
        [(it.loc.line_start, it.loc.column_start), (it.loc.line_end, it.loc.column_end)]
    };
    let last_line = regions.iter().map(|it| it.loc.line_end).max().unwrap_or(0);
    let open_calls = stacks.open_calls(file, regions[0].loc.line_start..=last_line) as i64;
    let region_at = |at: &Position| {
        regions.iter().find(|it| bounds(it)[1] > *at).filter(|it| it.loc.line_start <= at.0)
    };
    let places = stacks
        .passed(file)
        .iter()
        .filter(|at| open_calls > 0 && (regions[0].loc.line_start..=last_line).contains(&at.0));
    let passed = Vec::from_iter(places.filter_map(region_at));
    let count = |(index, region): (usize, &&CounterMappingRegion)| {
        let is_passed = passed.iter().any(|later| {
            index == 0 || later.count == region.count && bounds(region) <= bounds(later)
        });
        let doubt = if values.is_sum(region.count) { 0 } else { open_calls };
        // A region that shares its counter with the one that failed may lie behind that.
        let is_behind = !is_passed && passed.iter().any(|earlier| earlier.count == region.count);
        (
            (values.of(region.count) - if is_behind { open_calls } else { doubt }).max(0) as u64,
            is_passed,
        )
    };
    regions.iter().enumerate().map(count).collect()
}

/// The version and the counters of the profiles in a folder. The binary and each of its shared
/// libraries write one.
fn counters_in(folder: &Path) -> Result<(u64, Counters)> {
    let (mut version, mut counters) = (None, Counters::new());
    for file in std::fs::read_dir(folder)? {
        let bytes = std::fs::read(file?.path())?;
        // It follows the magic number, and shares its word with flags.
        let own = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|&it| u32::from_le_bytes(it));
        ensure!(own.is_some_and(|own| own <= NEWEST), UNREADABLE);
        let profile = llvm_profparser::parse_bytes(&bytes).context(UNREADABLE)?;
        profile.records().iter().for_each(|record| add(&mut counters, record));
        version = profile.version();
    }
    let none = "the target wrote no counts\nCheck the free space in TMPDIR.";
    Ok((version.context(none)?, counters))
}

/// Each crate's copy of an `#[inline]` function has a record of its own.
fn add(counters: &mut Counters, record: &NamedInstrProfRecord) {
    let Some(key) = record.name_hash.zip(record.hash) else { return };
    let sums = counters.entry(key).or_insert_with(|| vec![0; record.counts().len()]);
    sums.iter_mut().zip(record.counts()).for_each(|(sum, &it)| *sum = sum.saturating_add(it));
}

/// Most regions have no counter, but a sum or difference of others.
struct Values<'a> {
    counters: &'a [u64],
    expressions: &'a [Expression],
    known: HashMap<u64, i64>,
}

impl<'a> Values<'a> {
    fn new(counters: &'a [u64], expressions: &'a [Expression]) -> Self {
        Self { counters, expressions, known: HashMap::new() }
    }

    /// Whether nothing is subtracted in it.
    fn is_sum(&self, counter: Counter) -> bool {
        match (counter.kind, self.expressions.get(counter.id as usize)) {
            (CounterType::Expression(kind), Some(it)) => {
                matches!(kind, ExprKind::Add) && self.is_sum(it.lhs) && self.is_sum(it.rhs)
            }
            _ => true,
        }
    }

    fn of(&mut self, counter: Counter) -> i64 {
        let index = counter.id as usize;
        let kind = match counter.kind {
            CounterType::Zero => return 0,
            CounterType::ProfileInstrumentation => {
                return self.counters.get(index).map_or(0, |&count| count as i64)
            }
            CounterType::Expression(kind) => kind,
        };
        if let Some(&value) = self.known.get(&counter.id) {
            return value;
        }
        let Some(&Expression { lhs, rhs, .. }) = self.expressions.get(index) else { return 0 };
        let value = match kind {
            ExprKind::Add => self.of(lhs).saturating_add(self.of(rhs)),
            ExprKind::Subtract => self.of(lhs).saturating_sub(self.of(rhs)),
        };
        self.known.insert(counter.id, value);
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_of_a_function_add_up_and_another_body_of_that_name_does_not() {
        let mut counters = Counters::new();
        for (hash, counts) in [(7, [1, 0]), (8, [5, 5]), (7, [2, 3])] {
            let mut record = NamedInstrProfRecord::default();
            (record.name_hash, record.hash) = (Some(1), Some(hash));
            record.record.counts = counts.into();
            add(&mut counters, &record);
        }
        assert_eq!(counters, [((1, 7), vec![3, 3]), ((1, 8), vec![5, 5])].into());
    }

    #[test]
    fn a_profile_of_a_later_version_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let version_read = |version: u32| {
            let bytes = [&b"\x81rforpl\xff"[..], &version.to_le_bytes(), &[0; 200]].concat();
            std::fs::write(folder.path().join("profile"), bytes).unwrap();
            counters_in(folder.path()).map(|(version, _)| version).map_err(|it| it.to_string())
        };
        assert_eq!(version_read(NEWEST), Ok(NEWEST.into()));
        assert_eq!(version_read(NEWEST + 1), Err(UNREADABLE.into()));
    }
}
