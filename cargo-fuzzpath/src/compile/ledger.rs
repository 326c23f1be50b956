//! Keeps workspaces that share a build folder from getting each other's code.
//!
//! Cargo knows a member by its name and its path from the root, and takes it as fresh if its sources
//! are older than its output. Two checkouts are thus one to cargo. So the folder has a ledger of
//! what was built from which sources, and cargo is made to forget what another's differ in.

use crate::base::{atomic, disk};
use crate::project::Project;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Its name in a build folder.
pub const FILE: &str = ".fuzzpath-ledger";

/// The digests of files, by their paths from a workspace's root.
type Digests = BTreeMap<String, String>;

/// What the output of some packages was made from.
#[derive(Deserialize, Serialize)]
struct Entry {
    root: String,
    packages: BTreeSet<String>,
    /// Nothing if they are not known, or if some of the output is from earlier versions of them.
    sources: Option<Digests>,
}

/// A build folder's ledger during a build, which holds the folder's lock.
pub struct Ledger {
    file: PathBuf,
    root: PathBuf,
    /// The last is this build's.
    entries: Vec<Entry>,
    earlier_sources: Option<Digests>,
    /// Whether cargo must now compile the fuzz package again.
    pub has_forgotten: bool,
}

impl Ledger {
    /// Has cargo forget what was built in `folder` from other sources than this project's.
    pub fn open(folder: &Path, triple: &str, project: &Project) -> Result<Self> {
        let (file, root) = (folder.join(FILE), project.workspace_root.clone());
        let stored = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let all: Vec<Entry> = stored.unwrap_or_default();
        let (related, mut entries): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|entry| !entry.packages.is_disjoint(&project.members));

        let has_forgotten = !related.iter().all(|entry| entry.holds_for(&root));
        let (mut packages, mut sources) = (project.members.clone(), Some(Digests::new()));
        related.iter().for_each(|entry| packages.extend(entry.packages.iter().cloned()));
        if has_forgotten {
            forget(&packages, folder, triple);
        } else {
            sources = related.into_iter().fold(sources, |all, entry| joined(all?, entry.sources?));
        }
        // A build that fails or is killed leaves output too.
        entries.push(Entry { root: disk::fingerprint(&root), packages, sources: None });
        let ledger = Self { file, root, entries, earlier_sources: sources, has_forgotten };
        ledger.save().map(|()| ledger)
    }

    /// Notes the sources of a build that has succeeded.
    pub fn close<'a>(mut self, sources: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let entry = |file: &PathBuf| {
            Some((pathdiff::diff_paths(file, &self.root)?.to_str()?.to_owned(), digest(file)))
        };
        let digests: Option<Digests> =
            BTreeSet::from_iter(sources).into_iter().map(entry).collect();
        if let Some(own) = self.entries.last_mut() {
            own.sources = self.earlier_sources.take().zip(digests).and_then(|(a, b)| joined(a, b));
        }
        self.save()
    }

    fn save(&self) -> Result<()> {
        atomic::replace(&self.file, serde_json::to_vec(&self.entries)?)
    }
}

impl Entry {
    /// Whether cargo can be left to judge this output for the workspace at `root`.
    fn holds_for(&self, root: &Path) -> bool {
        let is_same = |(path, known): (&String, &String)| {
            let file = root.join(path);
            !file.exists() || digest(&file) == *known
        };
        self.root == disk::fingerprint(root)
            || self.sources.as_ref().is_some_and(|sources| sources.iter().all(is_same))
    }
}

/// Both, unless they differ on a file.
fn joined(mut all: Digests, more: Digests) -> Option<Digests> {
    let agrees = |(path, new): (String, String)| *all.entry(path).or_insert(new.clone()) == new;
    more.into_iter().all(agrees).then_some(all)
}

/// That of a file, or of a folder that a build script watches.
fn digest(path: &Path) -> String {
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.path().is_file());
    disk::fingerprint(Vec::from_iter(files.map(|file| {
        let contents = fs::read(file.path()).unwrap_or_default();
        // Such code is compiled differently in each place.
        let is_placed = str::from_utf8(&contents).is_ok_and(|it| it.contains("CARGO_MANIFEST_"));
        let place = is_placed.then(|| path.canonicalize().ok());
        disk::fingerprint((file.file_name(), contents, place))
    })))
}

/// Removes cargo's records of these packages, in its old layout and its new one. `cargo clean` would
/// also remove binaries that someone has been given the path of.
fn forget(packages: &BTreeSet<String>, folder: &Path, triple: &str) {
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let is_meant =
        |unit: &str| unit.rsplit_once('-').is_some_and(|(name, _)| packages.contains(name));
    for platform in [folder.to_owned(), folder.join(triple)] {
        for profile in ["debug", "release"].map(|name| platform.join(name)) {
            let old = inside(profile.join(".fingerprint"))
                .filter(|unit| unit.file_name().to_str().is_some_and(is_meant))
                .map(|unit| unit.path());
            let new = (packages.iter().flat_map(|name| inside(profile.join("build").join(name))))
                .map(|unit| unit.path().join("fingerprint"));
            old.chain(new).for_each(|records| _ = fs::remove_dir_all(records));
        }
    }
}
