//! Reads from a binary which lines its code was made of.

use addr2line::gimli::{Dwarf, EndianSlice, NativeEndian, SectionId};
use addr2line::Context;
use anyhow::Result;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A function as the compiler left it, with all that was inlined into it.
pub struct Function<'a> {
    /// From the start of the binary, as all addresses here.
    pub addresses: Range<usize>,
    pub symbol: &'a str,
}

/// A place in a source outside `std`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// An index into [`DebugInfo::files`].
    pub file: usize,
    pub line: u32,
    pub column: u32,
}

/// What a binary says of its sources.
pub struct DebugInfo<'a> {
    pub(super) object: object::File<'a>,
    pub(super) base: u64,
    context: Context<EndianSlice<'a, NativeEndian>>,
    numbers: HashMap<String, Option<usize>>,
    /// Those that were named so far, by their canonical paths.
    pub files: Vec<PathBuf>,
}

fn is_in_std(file: &str) -> bool {
    ["/rustc/", "/rust/deps/"].iter().any(|start| file.starts_with(start))
        || file.contains("/lib/rustlib/src/rust/")
}

impl<'a> DebugInfo<'a> {
    /// That of the binary with these bytes.
    pub fn of(binary: &'a [u8]) -> Result<Self> {
        let object = object::File::parse(binary)?;
        let section = |id: SectionId| {
            let data = object.section_by_name(id.name()).map_or(Ok(&[][..]), |it| it.data());
            data.map(|data| EndianSlice::new(data, NativeEndian))
        };
        let context = Context::from_dwarf(Dwarf::load(section)?)?;
        let base = object.segments().map(|it| it.address()).min().unwrap_or(0);
        Ok(Self { object, base, context, numbers: HashMap::new(), files: Vec::new() })
    }

    /// The functions that have debug information and were compiled in this build, in the order of their addresses.
    pub fn functions(&self) -> Vec<Function<'a>> {
        let symbols =
            self.object.symbols().filter(|it| it.kind() == SymbolKind::Text && it.size() > 0);
        let mut symbols = BTreeMap::from_iter(symbols.map(|it| (it.address(), it)));
        symbols.retain(|&start, _| {
            let unit = self.context.find_dwarf_and_unit(start).skip_all_loads();
            unit.is_some_and(|it| {
                !it.comp_dir.is_some_and(|folder| is_in_std(&folder.to_string_lossy()))
            })
        });
        let function = |(start, symbol): (u64, object::Symbol<'a, '_>)| Function {
            addresses: (start - self.base) as usize..(start - self.base + symbol.size()) as usize,
            symbol: symbol.name().unwrap_or_default(),
        };
        symbols.into_iter().map(function).collect()
    }

    /// The place of an instruction and those of the calls that it was inlined through, innermost first. Those in
    /// `std` are `None`.
    pub fn places(&mut self, address: usize) -> Result<Vec<Option<Place>>> {
        let (mut places, files) = (Vec::new(), &mut self.files);
        let mut frames = self.context.find_frames(self.base + address as u64).skip_all_loads()?;
        while let Some(frame) = frames.next()? {
            let Some(at) = frame.location else { continue };
            let Some((name, line)) = at.file.zip(at.line) else { continue };
            if !self.numbers.contains_key(name) {
                let number = (!is_in_std(name)).then(|| {
                    let path = Path::new(name).canonicalize().unwrap_or_else(|_| name.into());
                    files.iter().position(|it| *it == path).unwrap_or_else(|| {
                        files.push(path);
                        files.len() - 1
                    })
                });
                self.numbers.insert(name.to_owned(), number);
            }
            let column = at.column.unwrap_or(0);
            places.push(self.numbers[name].map(|file| Place { file, line, column }));
        }
        Ok(places)
    }

    /// The stretches of a function that each have one place.
    pub fn rows(&self, function: &Function) -> Result<Vec<Range<usize>>> {
        let [start, end] =
            [function.addresses.start, function.addresses.end].map(|it| self.base + it as u64);
        let offset = |address: u64| (address.clamp(start, end) - self.base) as usize;
        let rows = self
            .context
            .find_location_range(start, end)?
            .map(|row| offset(row.0)..offset(row.0 + row.1));
        Ok(rows.filter(|row| !row.is_empty()).collect())
    }

    /// Each file and line that a function was made of.
    pub fn lines(&mut self, function: &Function) -> Result<BTreeSet<(usize, u32)>> {
        let mut lines = BTreeSet::new();
        for row in self.rows(function)? {
            lines.extend(self.places(row.start)?.iter().flatten().map(|it| (it.file, it.line)));
        }
        Ok(lines)
    }
}
