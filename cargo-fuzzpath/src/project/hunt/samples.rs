//! Finds the files of a repository that may be examples of a format.

use crate::project::api::Library;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A search gets little from a longer file, and more files than this take too long to try.
const LONGEST: u64 = 256 << 10;
const MOST_FILES: usize = 400;
/// This keeps a huge repository from delaying the start.
const MOST_ENTRIES: usize = 50_000;
/// The starts of the names of files that every crate has.
const USUAL: [&str; 6] = ["Cargo.", "LICENSE", "LICENCE", "COPYING", "CHANGELOG", "UNLICENSE"];

/// Those in a library's workspace, outside `fuzz`. Files that are hidden or that git ignores may be
/// private, and are left out. Each extension takes its turn, with its shortest files first.
pub fn find(library: &Library, fuzz: &Path) -> Vec<PathBuf> {
    let (fuzz, mut walk) = (fuzz.to_owned(), ignore::WalkBuilder::new(&library.workspace_root));
    walk.require_git(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(move |entry| {
        entry.path() != fuzz && entry.file_name() != "target" && entry.file_name() != "node_modules"
    });
    let mut kinds: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in walk.build().take(MOST_ENTRIES).flatten() {
        let (name, kind) =
            (entry.file_name().to_string_lossy(), entry.path().extension().unwrap_or_default());
        let length = entry.metadata().ok().filter(|it| it.is_file()).map_or(0, |it| it.len());
        if (1..=LONGEST).contains(&length)
            && kind != "rs"
            && !USUAL.iter().any(|it| name.starts_with(it))
        {
            let is_far = !entry.path().starts_with(&library.folder);
            kinds.entry(kind.to_owned()).or_default().push((
                is_far,
                length,
                entry.path().to_owned(),
            ));
        }
    }
    kinds.values_mut().for_each(|files| files.sort());
    let mut all =
        Vec::from_iter(kinds.into_values().flat_map(|files| files.into_iter().enumerate()));
    all.sort();
    all.into_iter().take(MOST_FILES).map(|(_, (.., file))| file).collect()
}
