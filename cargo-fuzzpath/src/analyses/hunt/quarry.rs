//! A crate that is to be hunted in.

use crate::base::sys::Architecture;
use crate::compile::Probe;
use crate::project::api::{Api, Function, Library};
use crate::project::earlier::Earlier;
use crate::project::sources::unsafe_code;
use cargo_metadata::{Metadata, Package};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// That crate, once its API has been read.
pub struct Quarry<'a> {
    pub workspace: &'a Metadata,
    pub package: &'a Package,
    pub library: &'a Library,
    pub probe: Probe<'a>,
    pub api: Api,
    /// It changes with the API.
    pub fingerprint: String,
    /// That of its fuzz package, which need not exist yet.
    pub folder: PathBuf,
    /// The modules, types, functions and files to keep to. With none, all are meant.
    pub paths: &'a [String],
    /// The version to compare it with. The API is then what the two share.
    pub earlier: Option<Earlier>,
    /// The names of its targets so far, and those of the workspace's others.
    pub own_names: BTreeSet<String>,
    pub other_names: BTreeSet<String>,
}

impl Quarry<'_> {
    /// Whether a path as the user typed it means a function.
    pub fn means(path: &str, function: &Function) -> bool {
        let wanted = path.trim_start_matches("crate::").trim_end_matches("()").trim_matches(':');
        let is_file =
            || Path::new(path).canonicalize().is_ok_and(|it| function.place.0.starts_with(it));
        function
            .paths
            .iter()
            .any(|own| format!("::{}::", own.replace("r#", "")).contains(&format!("::{wanted}::")))
            || path.contains(['/', '.']) && is_file()
    }

    /// Whether the user asked for a function.
    pub fn wants(&self, function: &Function) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|path| Self::means(path, function))
    }

    /// Whether its own sources have `unsafe` code on any architecture, since the targets are the same on all.
    pub(super) fn has_unsafe_code(&self) -> bool {
        let folder = Library::target(self.package).map(|it| it.src_path.with_file_name(""));
        let beside = folder.into_iter().flat_map(|it| {
            WalkDir::new(it).into_iter().filter_entry(|it| !it.path().join("CACHEDIR.TAG").exists())
        });
        let files = beside.flatten().map(|it| it.into_path()).filter(|it| {
            it.extension().is_some_and(|it| it == "rs") && !it.starts_with(&self.folder)
        });
        let mut files = BTreeSet::from_iter(
            files.chain(self.api.functions.iter().map(|it| it.place.0.clone())),
        )
        .into_iter();
        files.any(|file| Architecture::ALL.iter().any(|it| unsafe_code::is_in(&file, it)))
    }

    /// A target keeps the name that it has, whatever others come and go.
    pub(super) fn is_taken(&self, name: &str) -> bool {
        let longer = format!("{name}_{}", self.api.name.trim_start_matches("r#"));
        !self.own_names.contains(name)
            && (self.other_names.contains(name) || self.own_names.contains(&longer))
    }
}
