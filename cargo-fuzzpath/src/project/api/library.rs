//! A library as a dependent package sees it: its name there, and the features that are on.

use cargo_metadata::{
    Dependency, DependencyKind, Edition, Metadata, Package, Target as CargoTarget,
};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// How many crates of the workspace a re-export is followed through.
const DEPTH: usize = 2;

/// What is needed to read a library's source.
pub struct Library {
    /// Its name in the dependent's code.
    pub name: String,
    pub(super) root: PathBuf,
    pub(super) is_2015: bool,
    pub(super) features: BTreeSet<String>,
    /// Those of its dependencies that are in its workspace.
    pub(super) dependencies: Vec<Library>,
}

impl Library {
    /// The library of a member of `workspace`, with its default features or as `dependency` asks.
    pub fn of(
        workspace: &Metadata,
        package: &Package,
        dependency: Option<&Dependency>,
    ) -> Option<Self> {
        Self::with(workspace, package, dependency, Vec::new(), DEPTH)
    }

    /// The package's library, if it can be linked into a target.
    pub fn target(package: &Package) -> Option<&CargoTarget> {
        package.targets.iter().find(|target| target.is_lib() || target.is_rlib())
    }

    fn with(
        workspace: &Metadata,
        package: &Package,
        dependency: Option<&Dependency>,
        mut wanted: Vec<String>,
        depth: usize,
    ) -> Option<Self> {
        let target = Self::target(package)?;
        wanted.extend(dependency.iter().flat_map(|dependency| dependency.features.clone()));
        if dependency.is_none_or(|dependency| dependency.uses_default_features) {
            wanted.push("default".to_owned());
        }
        let features = enabled(package, wanted);
        let member = |dependency: &Dependency| {
            let folder = dependency.path.as_deref()?;
            let member =
                workspace.packages.iter().find(|one| one.manifest_path.parent() == Some(folder))?;
            let key = dependency.rename.as_ref().unwrap_or(&dependency.name);
            let forwarded = features.iter().filter_map(|feature| {
                let (owner, feature) = feature.split_once('/')?;
                (owner.trim_end_matches('?') == key).then(|| feature.to_owned())
            });
            Self::with(workspace, member, Some(dependency), forwarded.collect(), depth - 1)
        };
        let is_followed = |one: &&Dependency| depth > 0 && one.kind == DependencyKind::Normal;
        let name = dependency.and_then(|one| one.rename.as_ref()).unwrap_or(&target.name);
        let name = name.replace('-', "_");
        let is_keyword = syn::parse_str::<syn::Ident>(&name).is_err() || name == "gen";
        Some(Self {
            name: if is_keyword { format!("r#{name}") } else { name },
            root: target.src_path.clone().into(),
            is_2015: target.edition == Edition::E2015,
            dependencies: package
                .dependencies
                .iter()
                .filter(is_followed)
                .filter_map(member)
                .collect(),
            features,
        })
    }
}

/// The wanted features, and all that they turn on.
fn enabled(package: &Package, mut wanted: Vec<String>) -> BTreeSet<String> {
    let mut enabled = BTreeSet::new();
    while let Some(feature) = wanted.pop() {
        if enabled.insert(feature.clone()) {
            wanted.extend(package.features.get(&feature).into_iter().flatten().cloned());
            // `dependency/feature` also turns on the feature that is named after the dependency.
            let implied = feature.split_once('/').map(|(dependency, _)| dependency.to_owned());
            wanted.extend(implied.filter(|name| package.features.contains_key(name)));
        }
    }
    enabled
}
