//! Tells which lines of a binary's sources may stand for `unsafe` code. In doubt, a line does.
//!
//! A line does if its function has some. A macro, or a function that was optimized to nothing, has no lines in
//! the binary, so a function that names one of those takes on what that holds.

use super::items::{Item, Items};
use crate::base::sys::Architecture;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Methods that are called without being named, and may come to no code.
const IMPLICIT: &str = "deref deref_mut from try_from index index_mut as_ref as_mut borrow borrow_mut into_iter next drop";

/// One crate of a build.
#[derive(Clone)]
pub struct Crate {
    /// As in `use`.
    pub name: String,
    /// That of its package.
    pub folder: PathBuf,
    /// Its sources, the root first.
    pub files: Vec<PathBuf>,
    pub is_macro: bool,
    /// Whether it is only there to drive the target.
    pub is_harness: bool,
}

/// The lines of each file for which a binary has code.
pub type Lines = HashMap<PathBuf, BTreeSet<u32>>;

/// Whether a source file has `unsafe` code that a target is built with.
pub fn is_in(file: &Path, on: &Architecture) -> bool {
    std::fs::read_to_string(file)
        .is_ok_and(|text| text.contains("unsafe") && Items::of(&text, on).has_unsafe())
}

/// An item, by its file and its place there.
type Place<'a> = (&'a Path, usize);
/// A crate's items that have no code, by name.
type Index<'a> = HashMap<String, Vec<Place<'a>>>;

/// The sources of one binary, which are read as they are needed.
pub struct Survey<'a> {
    crates: &'a [Crate],
    lines: &'a Lines,
    architecture: &'a Architecture,
    files: RefCell<HashMap<&'a Path, Rc<Items>>>,
    indices: RefCell<HashMap<(usize, bool), Rc<Index<'a>>>>,
    verdicts: HashMap<Place<'a>, bool>,
}

impl<'a> Survey<'a> {
    /// For a binary of these crates, with code for these lines.
    pub fn new(crates: &'a [Crate], lines: &'a Lines, architecture: &'a Architecture) -> Self {
        Self {
            crates,
            lines,
            architecture,
            files: RefCell::default(),
            indices: RefCell::default(),
            verdicts: HashMap::new(),
        }
    }

    /// Those of the binary's lines in a file that may stand for `unsafe` code.
    pub fn suspects(&mut self, file: &'a Path) -> BTreeSet<u32> {
        let (lines, mut suspects) = (&self.lines[file], BTreeSet::new());
        if self.crate_of(file).is_some_and(|at| self.crates[at].is_harness) {
            return suspects;
        }
        for (at, item) in self.items(file).all.iter().enumerate() {
            let mut own = lines.range(item.lines.clone().unwrap_or(0..=u32::MAX)).peekable();
            if own.peek().is_some() && self.leads_to_unsafe((file, at)) {
                suspects.extend(own);
            }
        }
        suspects
    }

    fn crate_of(&self, file: &Path) -> Option<usize> {
        let around = self.crates.iter().enumerate().filter(|(_, it)| file.starts_with(&it.folder));
        let rank = |it: &Crate| (it.folder.as_os_str().len(), it.files.iter().any(|it| it == file));
        around.max_by_key(|(_, it)| rank(it)).map(|(at, _)| at)
    }

    /// A file that cannot be read may hold anything.
    fn items(&self, file: &'a Path) -> Rc<Items> {
        let read = || match std::fs::read_to_string(file) {
            Ok(text) => Items::of(&text, self.architecture),
            Err(_) => Items::unknown(),
        };
        self.files.borrow_mut().entry(file).or_insert_with(|| read().into()).clone()
    }

    /// A crate that `is_far` is only asked for its macros, which spares reading most of it.
    fn index(&self, of: usize, is_far: bool) -> Rc<Index<'a>> {
        let make = || {
            let mut index = Index::new();
            let has_macro = |file: &&PathBuf| {
                std::fs::read_to_string(file).is_ok_and(|it| it.contains("macro_rules"))
            };
            for file in self.crates[of].files.iter().filter(|file| !is_far || has_macro(file)) {
                let has_code = |item: &Item| {
                    let lines = self.lines.get(file).zip(item.lines.clone());
                    !item.name.ends_with('!')
                        && lines.is_some_and(|(all, own)| all.range(own).next().is_some())
                };
                for (at, item) in
                    self.items(file).all.iter().enumerate().filter(|it| !has_code(it.1))
                {
                    index.entry(item.name.clone()).or_default().push((file, at));
                }
            }
            index.into()
        };
        self.indices.borrow_mut().entry((of, is_far)).or_insert_with(make).clone()
    }

    fn leads_to_unsafe(&mut self, start: Place<'a>) -> bool {
        let (mut waiting, mut met) = (vec![start], HashSet::from([start]));
        while let Some(place @ (file, at)) = waiting.pop() {
            match self.verdicts.get(&place) {
                Some(false) => {}
                None if !self.items(file).all[at].is_unsafe => {
                    waiting.extend(self.named_by(place).into_iter().filter(|&it| met.insert(it)))
                }
                _ => {
                    self.verdicts.insert(start, true);
                    return true;
                }
            }
        }
        self.verdicts.extend(met.into_iter().map(|place| (place, false)));
        false
    }

    /// The items with no code that an item may use: those of its own crate and of the crates that its file names,
    /// and any crate's macros, which may come by way of another or under another name.
    fn named_by(&self, (file, at): Place<'a>) -> Vec<Place<'a>> {
        let (items, own, mut named) = (self.items(file), self.crate_of(file), Vec::new());
        let (item, root) =
            (&items.all[at], own.and_then(|own| Some(self.items(self.crates[own].files.first()?))));
        let imported = Vec::from_iter(items.imports.iter().map(|name| format!("{name}!")));
        for (other, Crate { name, is_macro, .. }) in
            self.crates.iter().enumerate().filter(|it| !it.1.is_harness)
        {
            // `#[macro_use]` at the root serves all files.
            let is_near = own == Some(other)
                || items.names(name)
                || *is_macro && root.as_ref().is_some_and(|root| root.names(name));
            let index = self.index(other, !is_near);
            let names = item
                .mentions
                .iter()
                .chain(&imported)
                .map(String::as_str)
                .chain(IMPLICIT.split(' '));
            named.extend(
                names
                    .filter(|it| is_near || it.ends_with('!'))
                    .filter_map(|it| index.get(it))
                    .flatten(),
            );
            // What a procedural macro writes cannot be followed, and one may stand between two others.
            if *is_macro && is_near || own == Some(other) && item.name.ends_with('!') {
                named.extend(
                    index.iter().filter(|it| *is_macro || it.0.ends_with('!')).flat_map(|it| it.1),
                );
            }
        }
        named
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OTHER: &str = "pub fn new() { unsafe {} }\n\
        macro_rules! outer { () => { #[derive(Calls)] struct A; } }\nmacro_rules! inner { () => { unsafe {} } }";

    /// Whether the first line of a crate is suspect, if the binary has code for these.
    fn is_suspect(source: &str, with_code: &[u32]) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let crates = [("own", source), ("other", OTHER)].map(|(name, text)| {
            let (folder, file) =
                (folder.path().join(name), folder.path().join(name).join("lib.rs"));
            std::fs::create_dir(&folder).and_then(|()| std::fs::write(&file, text)).unwrap();
            Crate {
                name: name.into(),
                folder,
                files: vec![file],
                is_macro: false,
                is_harness: false,
            }
        });
        let lines =
            Lines::from([(crates[0].files[0].clone(), with_code.iter().copied().collect())]);
        Survey::new(&crates, &lines, Architecture::ALL[0])
            .suspects(&crates[0].files[0])
            .contains(&1)
    }

    #[test]
    fn a_function_is_suspect_for_its_own_unsafe_code_and_not_for_its_neighbours() {
        assert!(is_suspect("fn f() { unsafe {} }", &[1]));
        assert!(!is_suspect("fn f() { Vec::new() }\nfn unused() { unsafe {} }", &[1]));
        assert!(!is_suspect("fn f() { g() }\nfn g() { unsafe {} }", &[1, 2]));
    }

    #[test]
    fn it_takes_on_what_it_names_and_has_left_no_code() {
        for source in [
            "fn f() { g() }\nfn g() { h() }\nfn h() { unsafe {} }",
            "fn f() { *a }\nimpl Deref for A { fn deref() { unsafe {} } }",
            "fn f() { other::new() }",
            "fn f() { a.into() }\nimpl From<A> for B { fn from() { unsafe {} } }",
            "fn f() { facade::inner!() }",
            "fn f() { mine!() }\nuse renamed::inner as mine;",
            "outer!();\n#[macro_use] extern crate other;",
        ] {
            assert!(is_suspect(source, &[1]), "{source}");
        }
    }
}
