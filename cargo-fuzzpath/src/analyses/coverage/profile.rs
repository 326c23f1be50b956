//! Joins the counters that LLVM's profiler wrote to the map of the sources that is in the binary.

use super::files::Function;
use super::lines::Position;
use crate::compile::Binary;
use crate::project::Project;
use anyhow::{Context, Result};
use llvm_profparser::coverage_mapping::read_object_file;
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

/// The counts of the files that are wanted, by their canonical paths.
pub fn read(
    project: &Project,
    binary: &Binary,
    profile: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<BTreeMap<PathBuf, FileCounts>> {
    let profile = llvm_profparser::parse(profile).context(UNREADABLE)?;
    let version = profile.version().context(UNREADABLE)?;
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
        let record = profile.find_record_by_hash(header.name_hash);
        let counters = record.filter(|record| record.hash == Some(header.fn_hash));
        let mut values = Values {
            counters: counters.map_or(&[], |record| record.counts()),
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
