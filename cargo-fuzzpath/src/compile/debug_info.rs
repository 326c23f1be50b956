//! Reads from a binary which lines each of its functions was made of.

use addr2line::gimli::{Dwarf, EndianSlice, NativeEndian, SectionId};
use addr2line::Context;
use anyhow::Result;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A function as the compiler left it, with all that was inlined into it.
pub struct Function {
    /// From the start of the binary.
    pub addresses: Range<usize>,
    /// Each is a file's place in [`DebugInfo::files`], and a line. Those of `std` are left out.
    pub lines: BTreeSet<(usize, u32)>,
}

/// The functions that have debug information and were compiled in this build, in the order of their addresses.
#[derive(Default)]
pub struct DebugInfo {
    pub files: Vec<PathBuf>,
    pub functions: Vec<Function>,
}

fn is_in_std(file: &str) -> bool {
    ["/rustc/", "/rust/deps/"].iter().any(|start| file.starts_with(start))
        || file.contains("/lib/rustlib/src/rust/")
}

impl DebugInfo {
    pub fn of(binary: &Path) -> Result<Self> {
        let bytes = std::fs::read(binary)?;
        let object = object::File::parse(&*bytes)?;
        let section = |id: SectionId| {
            let data = object.section_by_name(id.name()).map_or(Ok(&[][..]), |it| it.data());
            data.map(|data| EndianSlice::new(data, NativeEndian))
        };
        let context = Context::from_dwarf(Dwarf::load(section)?)?;
        let base = object.segments().map(|it| it.address()).min().unwrap_or(0);
        let symbols = object.symbols().filter(|it| it.kind() == SymbolKind::Text && it.size() > 0);
        let (mut info, mut numbers) = (Self::default(), HashMap::new());
        for (start, end) in
            BTreeMap::from_iter(symbols.map(|it| (it.address(), it.address() + it.size())))
        {
            let Some(unit) = context.find_dwarf_and_unit(start).skip_all_loads() else { continue };
            if unit.comp_dir.is_some_and(|folder| is_in_std(&folder.to_string_lossy())) {
                continue;
            }
            let mut lines = BTreeSet::new();
            for (address, ..) in context.find_location_range(start, end)? {
                let mut frames = context.find_frames(address.max(start)).skip_all_loads()?;
                while let Some(frame) = frames.next()? {
                    let Some((file, line)) = frame.location.and_then(|at| at.file.zip(at.line))
                    else {
                        continue;
                    };
                    let number = numbers.entry(file).or_insert_with(|| info.add_file(file));
                    lines.extend(number.map(|number| (number, line)));
                }
            }
            info.functions.push(Function {
                addresses: (start - base) as usize..(end - base) as usize,
                lines,
            });
        }
        Ok(info)
    }

    fn add_file(&mut self, file: &str) -> Option<usize> {
        (!is_in_std(file)).then(|| {
            self.files.push(Path::new(file).canonicalize().unwrap_or_else(|_| file.into()));
            self.files.len() - 1
        })
    }
}
