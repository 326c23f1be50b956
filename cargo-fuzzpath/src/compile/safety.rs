//! Finds out whether a binary holds `unsafe` code or C, and which of its functions are sure not to.

use super::account::{package_name, Account};
use super::debug_info::DebugInfo;
use super::linkage;
use crate::base::sys::Architecture;
use crate::base::{atomic, disk};
use crate::project::scaffold::harness;
use crate::project::sources::unsafe_code::{self, Crate, Lines, Survey};
use crate::project::Target;
use cargo_metadata::Artifact;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The packages that drive a target. Their `unsafe` code is none of the user's concern, nor that of what only they use.
const DRIVERS: [&str; 4] = [linkage::CRATE, "arbitrary", harness::NAME, "shuttle"];

/// The start and the end of each stretch of a binary that is safe, if any other is not.
pub type SafeCode = Option<Vec<usize>>;

/// What it takes to find that out.
pub struct Origin {
    /// The target's own, the libraries and the procedural macros.
    artifacts: Vec<Artifact>,
    package: String,
    lock_file: PathBuf,
    architecture: &'static Architecture,
    /// Without coverage, nothing shows when a crate's code is reached.
    excluded: Vec<String>,
}

impl Origin {
    pub fn of(
        target: Target,
        account: &Account,
        architecture: &'static Architecture,
        excluded: &[String],
    ) -> Self {
        let is_wanted = |it: &&Artifact| match &it.executable {
            Some(_) => it.target.name == target.program(),
            None => {
                it.target.is_proc_macro()
                    || it.filenames.iter().flatten().any(|folder| folder == architecture.triple)
            }
        };
        Self {
            artifacts: account.artifacts.iter().filter(is_wanted).cloned().collect(),
            package: target.project.package.clone(),
            lock_file: target.project.workspace_root.join("Cargo.lock"),
            architecture,
            excluded: excluded.to_vec(),
        }
    }

    /// That of a binary with these `sources` outside registries. It is noted in the file `notes`.
    pub fn safe_code(&self, binary: &Path, sources: &[PathBuf], notes: &Path) -> SafeCode {
        let stamp =
            |file: &Path| file.metadata().and_then(|it| Ok((it.len(), it.modified()?))).ok();
        let key =
            disk::fingerprint((stamp(binary), std::env::current_exe().ok().as_deref().map(stamp)));
        let noted: Option<(String, SafeCode)> =
            std::fs::read(notes).ok().and_then(|it| serde_json::from_slice(&it).ok());
        noted.filter(|it| it.0 == key).map_or_else(
            || {
                let found = self.survey(binary, &self.crates(sources));
                let _ = serde_json::to_vec(&(key.clone(), &found))
                    .map(|text| atomic::replace(notes, text));
                found
            },
            |it| it.1,
        )
    }

    /// The folders of the packages that only drive the target.
    pub fn drivers(&self) -> Vec<PathBuf> {
        let tested = self.tested_packages();
        self.artifacts.iter().filter(|it| is_driver(it, &tested)).map(folder_of).collect()
    }

    fn survey(&self, binary: &Path, crates: &[Crate]) -> SafeCode {
        let holds_unsafe = |it: &&Crate| {
            !it.is_harness
                && it.files.iter().any(|file| unsafe_code::is_in(file, self.architecture))
        };
        crates.iter().find(holds_unsafe)?;
        let is_blind =
            crates.iter().filter(|it| self.excluded.contains(&it.name)).any(|it| holds_unsafe(&it));
        let read = || -> anyhow::Result<_> {
            let bytes = std::fs::read(binary)?;
            let mut info = DebugInfo::of(&bytes)?;
            let functions =
                info.functions().into_iter().map(|it| Ok((info.lines(&it)?, it.addresses)));
            Ok((functions.collect::<anyhow::Result<Vec<_>>>()?, info.files))
        };
        let info = read().ok().filter(|it| !it.1.is_empty() && !is_blind);
        let Some((functions, files)) = info else { return Some(Vec::new()) };

        let mut lines = Lines::new();
        for &(file, line) in functions.iter().flat_map(|it| &it.0) {
            lines.entry(files[file].clone()).or_default().insert(line);
        }
        let mut survey = Survey::new(crates, &lines, self.architecture);
        let mut suspects = |file| match lines.get_key_value(file) {
            Some((file, _)) if file.extension().is_some_and(|it| it == "rs") => {
                survey.suspects(file)
            }
            // The system's start-up code may have lines too.
            Some((file, all)) if file.exists() => all.clone(),
            _ => BTreeSet::new(),
        };
        let suspects = Vec::from_iter(files.iter().map(&mut suspects));
        let safe = functions
            .iter()
            .filter(|it| it.0.iter().all(|(file, line)| !suspects[*file].contains(line)));
        let safe = Vec::from_iter(safe.flat_map(|(_, addresses)| [addresses.start, addresses.end]));
        (safe.len() < 2 * functions.len()).then_some(safe)
    }

    fn crates(&self, sources: &[PathBuf]) -> Vec<Crate> {
        let (tested, sources) =
            (self.tested_packages(), Vec::from_iter(sources.iter().map(|it| real(it))));
        let folders = Vec::from_iter(self.artifacts.iter().map(folder_of));
        let roots =
            Vec::from_iter(self.artifacts.iter().map(|it| real(it.target.src_path.as_std_path())));
        let describe = |((artifact, folder), root): ((&Artifact, &PathBuf), &PathBuf)| {
            let is_harness = is_driver(artifact, &tested);
            let is_own = |file: &&PathBuf| {
                let around = folders.iter().filter(|it| file.starts_with(it));
                around
                    .max_by_key(|it| it.as_os_str().len())
                    .map_or(artifact.executable.is_some(), |it| it == folder)
            };
            let mut files = vec![root.clone()];
            if sources.contains(root) {
                files.extend(
                    sources.iter().filter(is_own).filter(|it| !roots.contains(it)).cloned(),
                );
            } else if !is_harness {
                let all = WalkDir::new(root.with_file_name(""))
                    .into_iter()
                    .flatten()
                    .map(|it| it.into_path());
                files.extend(
                    all.filter(|it| it != root && it.extension().is_some_and(|it| it == "rs")),
                );
            }
            let (name, is_macro) =
                (artifact.target.name.replace('-', "_"), artifact.target.is_proc_macro());
            Crate { name, folder: folder.clone(), files, is_macro, is_harness }
        };
        self.artifacts.iter().zip(&folders).zip(&roots).map(describe).collect()
    }

    /// The packages that the fuzz package depends on other than through the drivers.
    fn tested_packages(&self) -> Option<BTreeSet<String>> {
        let lock = disk::read_toml(&self.lock_file).ok()?;
        let packages = lock.get("package")?.as_array_of_tables()?;
        let (mut waiting, mut tested) = (vec![self.package.as_str()], BTreeSet::new());
        while let Some(name) = waiting.pop() {
            if !DRIVERS.contains(&name) && tested.insert(name.to_owned()) {
                let versions = packages
                    .iter()
                    .filter(|it| it.get("name").and_then(|it| it.as_str()) == Some(name));
                let needs = versions.filter_map(|it| it.get("dependencies")?.as_array()).flatten();
                waiting.extend(needs.filter_map(|it| it.as_str()?.split(' ').next()));
            }
        }
        Some(tested)
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn folder_of(artifact: &Artifact) -> PathBuf {
    real(artifact.manifest_path.with_file_name("").as_std_path())
}

fn is_driver(artifact: &Artifact, tested: &Option<BTreeSet<String>>) -> bool {
    let package = package_name(&artifact.package_id);
    DRIVERS.contains(&package) || tested.as_ref().is_some_and(|it| !it.contains(package))
}
