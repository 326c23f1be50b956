//! A crate that is to be hunted in.

use crate::compile::Probe;
use crate::project::api::{Api, Function, Library};
use cargo_metadata::{Metadata, Package};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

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

    /// A target keeps the name that it has, whatever others come and go.
    pub(super) fn is_taken(&self, name: &str) -> bool {
        let longer = format!("{name}_{}", self.api.name.trim_start_matches("r#"));
        !self.own_names.contains(name)
            && (self.other_names.contains(name) || self.own_names.contains(&longer))
    }
}
