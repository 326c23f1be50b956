//! A library as a dependent package sees it: its name there, and the features that are on.

use super::words;
use cargo_metadata::{Dependency, Metadata, Package, Target as CargoTarget};
use std::collections::BTreeSet;
use std::path::PathBuf;
use toml_edit::{Array, InlineTable};

/// What is needed to depend on a library.
pub struct Library {
    /// Its name in the dependent's code.
    pub name: String,
    /// Its name in the dependent's manifest.
    pub key: String,
    pub package: String,
    /// What the compiler calls it.
    pub crate_name: String,
    pub folder: PathBuf,
    pub workspace_root: PathBuf,
    /// The build folder of that workspace.
    pub target_dir: PathBuf,
    /// The features that the dependent names.
    pub features: BTreeSet<String>,
    pub has_default_features: bool,
    /// Each of its features, and those that that turns on.
    all_features: Vec<(String, Vec<String>)>,
}

impl Library {
    /// The library of a member of `workspace`, with its default features or as `dependency` asks.
    pub fn of(
        workspace: &Metadata,
        package: &Package,
        dependency: Option<&Dependency>,
    ) -> Option<Self> {
        let (target, rename) =
            (Self::target(package)?, dependency.and_then(|it| it.rename.as_ref()));
        Some(Self {
            name: words::escaped(&rename.unwrap_or(&target.name).replace('-', "_")),
            key: rename.map_or(package.name.to_string(), Clone::clone),
            package: package.name.to_string(),
            crate_name: target.name.replace('-', "_"),
            folder: package.manifest_path.parent()?.canonicalize().ok()?,
            workspace_root: workspace.workspace_root.canonicalize().ok()?,
            target_dir: workspace.target_directory.clone().into(),
            features: dependency.iter().flat_map(|it| it.features.clone()).collect(),
            has_default_features: dependency.is_none_or(|it| it.uses_default_features),
            all_features: package.features.clone().into_iter().collect(),
        })
    }

    /// The package's library, if it can be linked into a target.
    pub fn target(package: &Package) -> Option<&CargoTarget> {
        package.targets.iter().find(|target| target.is_lib() || target.is_rlib())
    }

    /// The names of all its features.
    pub fn feature_names(&self) -> impl Iterator<Item = &str> {
        self.all_features.iter().map(|(name, _)| name.as_str()).filter(|&name| name != "default")
    }

    /// Those that are off.
    pub fn features_off(&self) -> Vec<&str> {
        let default = self.has_default_features.then_some("default");
        let mut waiting = Vec::from_iter(self.features.iter().map(String::as_str).chain(default));
        let mut on = BTreeSet::new();
        while let Some(feature) = waiting.pop() {
            let implied =
                self.all_features.iter().filter(|(name, _)| name == feature && on.insert(feature));
            waiting.extend(implied.flat_map(|(_, all)| all).filter_map(|it| it.split('/').next()));
        }
        self.feature_names().filter(|name| !on.contains(name)).collect()
    }

    /// Its entry among the dependencies of a manifest, from which this path leads to it.
    pub fn entry(&self, path: &str) -> InlineTable {
        let mut entry = InlineTable::from_iter([("path", path)]);
        entry.extend((self.key != self.package).then_some(("package", &self.package)));
        entry.extend((!self.has_default_features).then_some(("default-features", false)));
        entry.extend(
            (!self.features.is_empty()).then(|| ("features", Array::from_iter(&self.features))),
        );
        entry
    }
}
