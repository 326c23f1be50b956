//! Joins the counters that LLVM's profiler wrote to the map of the sources that is in the binary.

use super::files::Function;
use super::lines::Position;
use crate::compile::Binary;
use crate::project::Project;
use anyhow::{ensure, Context, Result};
use llvm_profparser::coverage_mapping::read_object_file;
use llvm_profparser::instrumentation_profile::types::NamedInstrProfRecord;
use llvm_profparser::{Counter, CounterType, ExprKind, Expression, RegionKind};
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

/// The counts of the files that are wanted, by their canonical paths. `profile` is a folder.
pub fn read(
    project: &Project,
    binary: &Binary,
    profile: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<BTreeMap<PathBuf, FileCounts>> {
    let (version, counters) = counters_in(profile)?;
    let map = read_object_file(binary.path(), version).context(UNREADABLE)?;
    // The binary names the folder in which it was built, but the project may have moved since.
    let resolve = |file: &PathBuf| project.workspace_root.join(file).canonicalize().ok();
    let wanted = |file| resolve(file).filter(|file| is_wanted(file));
    let paths: HashMap<u64, Vec<Option<PathBuf>>> =
        map.cov_map.iter().map(|(&id, files)| (id, files.iter().map(wanted).collect())).collect();

    let mut files: BTreeMap<PathBuf, FileCounts> = BTreeMap::new();
    for function in &map.cov_fun {
        let header = &function.header;
        let Some(paths) = paths.get(&header.filenames_ref) else { continue };
        let mut values = Values {
            counters: counters.get(&(header.name_hash, header.fn_hash)).map_or(&[], Vec::as_slice),
            expressions: &function.expressions,
            known: HashMap::new(),
        };
        let regions = function.regions.iter().filter(|region| region.kind == RegionKind::Code);
        for (index, region) in regions.enumerate() {
            let Some(Some(path)) = paths.get(region.file_id) else { continue };
            let counts = files.entry(path.clone()).or_default();
            // A run that died has entered regions that it never left, so a difference can be off.
            let count = values.of(region.count).max(0) as u64;
            let start = (region.loc.line_start, region.loc.column_start);
            let end = (region.loc.line_end, region.loc.column_end);
            *counts.regions.entry((start, end)).or_default() += count;
            if index == 0 {
                let symbol = map.prof_names.get(&header.name_hash).map_or("", String::as_str);
                let name = format!("{:#}", rustc_demangle::demangle(symbol));
                let new = Function { name, line: start.0, calls: 0 };
                counts.functions.entry(start).or_insert(new).calls += count;
            }
        }
    }
    Ok(files)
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

impl Values<'_> {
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
