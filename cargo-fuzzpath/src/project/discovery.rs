//! Finds the folders of fuzz packages: the nearest one, and all of the workspace's.
//!
//! A fuzz package is usually a workspace of its own, so cargo cannot list them.

use super::cargo;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use toml_edit::DocumentMut;

/// How far below a member a fuzz package is looked for, as in `tests/fuzz/parser`.
const DEPTH: usize = 3;

/// What a folder's manifest makes of it.
#[derive(PartialEq)]
enum Kind {
    Fuzz,
    Crate,
    VirtualWorkspace,
    /// There is no manifest.
    Plain,
}

fn kind(folder: &Path) -> Kind {
    let Ok(text) = fs::read_to_string(folder.join("Cargo.toml")) else { return Kind::Plain };
    let Ok(manifest) = text.parse::<DocumentMut>() else { return Kind::Crate };
    let Some(package) = manifest.get("package") else { return Kind::VirtualWorkspace };
    match package.get("metadata").and_then(|own| own.get("cargo-fuzz")?.as_bool()) {
        Some(true) => Kind::Fuzz,
        _ => Kind::Crate,
    }
}

/// The fuzz package that holds `here`, or else the nearest `fuzz/` at or above it.
pub fn nearest(here: &Path) -> Option<PathBuf> {
    here.ancestors().find_map(|folder| match (kind(folder), kind(&folder.join("fuzz"))) {
        (Kind::Fuzz, _) => Some(folder.to_owned()),
        (_, Kind::Fuzz | Kind::Crate) => folder.join("fuzz").canonicalize().ok(),
        _ => None,
    })
}

/// Every fuzz package of the workspace around `here`.
pub fn in_workspace(here: &Path) -> BTreeSet<PathBuf> {
    let is_start = |folder: &&Path| matches!(kind(folder), Kind::Crate | Kind::VirtualWorkspace);
    let mut found = BTreeSet::new();
    let Some(start) = here.ancestors().find(is_start) else { return found };
    let mut roots = BTreeSet::from([start.to_owned()]);
    if let Ok(workspace) = cargo::metadata(start) {
        let members = workspace.packages.iter().filter_map(|member| member.manifest_path.parent());
        roots.extend(members.chain([&*workspace.workspace_root]).map(PathBuf::from));
    }
    for root in roots {
        if kind(&root) == Kind::Fuzz {
            take(&root, &mut found);
        } else {
            search_below(&root, DEPTH, &mut found);
        }
    }
    found
}

/// A fuzz package may hold others, for targets that need dependencies of their own.
fn take(folder: &Path, found: &mut BTreeSet<PathBuf>) {
    if folder.canonicalize().is_ok_and(|folder| found.insert(folder)) {
        search_below(folder, 1, found);
    }
}

fn search_below(folder: &Path, depth: usize, found: &mut BTreeSet<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir()) || name == "fuzz";
        let is_generated =
            name.as_encoded_bytes().starts_with(b".") || name == "target" || name == "node_modules";
        if !is_folder || is_generated {
            continue;
        }
        match kind(&path) {
            Kind::Fuzz => take(&path, found),
            Kind::Plain if depth > 1 => search_below(&path, depth - 1, found),
            Kind::VirtualWorkspace if name == "fuzz" => search_below(&path, DEPTH - 1, found),
            // A member is searched in its own turn, and any other crate is someone else's.
            _ => {}
        }
    }
}
