//! Which source files are the user's own, and of which package.

use crate::base::disk;
use crate::compile::Binary;
use crate::project::settings::Settings;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The package of each source that is on a local path, unless it is generated or excluded.
pub fn of_sources(binary: &Binary, settings: &Settings) -> BTreeMap<PathBuf, String> {
    let mut packages = BTreeMap::new();
    let mut owner = |file: &Path| {
        let package = file.ancestors().skip(1).find_map(|folder| {
            packages.entry(folder.to_owned()).or_insert_with(|| Package::at(folder)).clone()
        })?;
        let is_excluded = settings.excluded_crates.contains(&package.library);
        (!is_excluded).then_some(package.name)
    };
    binary
        .own_sources()
        .filter_map(|file| file.canonicalize().ok())
        .filter_map(|file| owner(&file).map(|package| (file, package)))
        .collect()
}

#[derive(Clone)]
struct Package {
    name: String,
    /// Its crate's name, as in `use`.
    library: String,
}

impl Package {
    fn at(folder: &Path) -> Option<Self> {
        let manifest = disk::read_toml(&folder.join("Cargo.toml")).ok()?;
        let name_in = |table| manifest.get(table)?.get("name")?.as_str();
        let name = name_in("package")?;
        Some(Self { name: name.into(), library: name_in("lib").unwrap_or(name).replace('-', "_") })
    }
}
