//! A fuzz package, its targets, and where their files go.

use super::entry_point;
use super::{cargo, discovery};
use crate::base::{disk, text};
use anyhow::{bail, Context, Result};
use cargo_metadata::{Dependency, Target as CargoTarget};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const ARTIFACTS: &str = "artifacts";
const CORPUS: &str = "corpus";
const SEEDS: &str = "seeds";
const REGRESSIONS: &str = "regressions";
const KNOWN: &str = "known";
const INPUT_FOLDERS: [&str; 5] = [ARTIFACTS, CORPUS, SEEDS, REGRESSIONS, KNOWN];

/// The name by which the package of a comparison depends on the earlier version of its crate.
pub const EARLIER: &str = "fuzzpath_earlier";

/// A package of fuzz targets.
pub struct Project {
    pub folder: PathBuf,
    /// What the compiler's relative paths start from.
    pub workspace_root: PathBuf,
    pub target_dir: PathBuf,
    /// What `build.build-dir` names, if that is another folder.
    pub build_dir: Option<PathBuf>,
    /// The names of the packages of its workspace.
    pub members: BTreeSet<String>,
    /// The package's name.
    pub package: String,
    /// What the package depends on.
    pub dependencies: Vec<Dependency>,
    /// What cargo knows of the binary of each target.
    programs: BTreeMap<String, CargoTarget>,
    /// The names of its binaries that have a `main`, and so are no targets.
    pub(super) other_programs: Vec<String>,
    /// What tells this project from the others: its package's name, or its folder if that is taken.
    qualifier: String,
    /// The targets whose name another project has too.
    shared: Vec<String>,
    /// Whether a bare name means this project's target all the same.
    is_nearest: bool,
    /// Whether the workspace has a fuzz package that was meant too, but that cargo cannot read.
    pub is_beside_unreadable: bool,
}

impl Project {
    /// Reads the fuzz package in a folder.
    pub(super) fn load(folder: PathBuf) -> Result<Self> {
        let metadata = cargo::metadata(&folder)?;
        let package = cargo::package_in(&metadata, &folder).with_context(|| {
            format!(
                "{} holds no package\nGive --fuzz-dir the folder of the package of fuzz targets.",
                text::path(&folder)
            )
        })?;
        if package.metadata["cargo-fuzz"] != true {
            if let Some(inner) = discovery::nearest(&folder)
                .filter(|inner| *inner != folder && inner.starts_with(&folder))
            {
                bail!(
                    "{} is not a fuzz project\nDid you mean `--fuzz-dir {}`?",
                    text::path(&folder),
                    text::path(&inner)
                );
            }
            bail!(
                "{} is not a fuzz project\nIf it is meant to be, add `cargo-fuzz = true` under `[package.metadata]` in its Cargo.toml.",
                text::path(&folder)
            );
        }
        let (others, targets): (Vec<_>, Vec<_>) = (package.targets.iter())
            .filter(|target| target.is_bin())
            .partition(|target| entry_point::is_ordinary_program(target.src_path.as_ref()));
        let mut programs = BTreeMap::new();
        for program in targets {
            let names = entry_point::shared_targets(program.src_path.as_ref());
            for name in names.unwrap_or_else(|| vec![program.name.clone()]) {
                if let Some(other) = programs.insert(name.clone(), program.clone()) {
                    bail!("the binaries `{}` and `{}` both have a target named `{name}`\nRename one of the two.", other.name, program.name);
                }
            }
        }
        let build_dir = metadata.build_directory.clone();
        Ok(Self {
            folder,
            package: package.name.to_string(),
            dependencies: package.dependencies.clone(),
            qualifier: package.name.to_string(),
            shared: Vec::new(),
            is_nearest: false,
            is_beside_unreadable: false,
            other_programs: others.iter().map(|program| program.name.clone()).collect(),
            members: metadata.packages.iter().map(|member| member.name.to_string()).collect(),
            build_dir: build_dir.filter(|it| *it != metadata.target_directory).map(Into::into),
            workspace_root: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
            programs,
        })
    }

    /// The same, for the project that a bare name means even if others have that name too.
    pub(super) fn load_nearest(folder: PathBuf) -> Result<Self> {
        Ok(Self { is_nearest: true, ..Self::load(folder)? })
    }

    /// Tells each of a workspace's projects which of its names another has too.
    pub(super) fn tell_apart(all: &mut [Self]) {
        for index in 0..all.len() {
            let (own, others) = (&all[index], [&all[..index], &all[index + 1..]]);
            let others = || others.into_iter().flatten();
            let is_shared = |name: &&String| others().any(|other| other.has_target(name));
            let shared = own.programs.keys().filter(is_shared).cloned().collect();
            if others().any(|other| other.package == own.package) {
                all[index].qualifier = text::path(&own.folder);
            }
            all[index].shared = shared;
        }
    }

    /// The package's `Cargo.toml`.
    pub fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }

    /// The targets, sorted by name.
    pub fn targets(&self) -> impl Iterator<Item = Target<'_>> {
        self.programs.keys().map(|name| Target { project: self, name })
    }

    /// The target of this name, bare or qualified, if there is one.
    pub fn target_named(&self, name: &Path) -> Option<Target<'_>> {
        let name = match name.to_str()?.rsplit_once("::") {
            Some((owner, name)) if owner == self.qualifier || owner == self.package => name,
            _ => name.to_str()?,
        };
        self.targets().find(|target| target.name == name)
    }

    /// Whether it has a target of just this name.
    pub fn has_target(&self, name: &str) -> bool {
        self.programs.contains_key(name)
    }

    /// The folder above every target's artifacts.
    pub fn artifacts(&self) -> PathBuf {
        self.folder.join(ARTIFACTS).join("")
    }

    /// The folder above every target's regressions.
    pub fn regressions(&self) -> PathBuf {
        self.folder.join(REGRESSIONS)
    }

    /// The folder above every target's marked inputs.
    pub fn known(&self) -> PathBuf {
        self.folder.join(KNOWN)
    }

    /// The file for a report on all targets, unless the user names another.
    pub fn page(&self, name: &str) -> PathBuf {
        self.folder.join("coverage").join(name)
    }

    /// Whether a path lies among the inputs of any target, or of one that is gone.
    pub fn is_stored(&self, path: &Path) -> bool {
        self.targets().any(|target| target.holds(path))
            || INPUT_FOLDERS.iter().any(|name| disk::is_within(path, &self.folder.join(name)))
    }

    /// Whether a path lies among any target's seeds or regressions, which only the user changes.
    pub fn is_curated(&self, path: &Path) -> bool {
        let mut folders = self
            .targets()
            .flat_map(|target| [target.seeds(), target.regressions(), target.known()]);
        folders.any(|folder| disk::is_within(path, &folder))
    }

    /// The source file that a frame names. The compiler gives the paths of a workspace's own files
    /// from its root.
    pub fn source_file(&self, file: &Path) -> PathBuf {
        self.workspace_root.join(file).canonicalize().unwrap_or_else(|_| file.to_owned())
    }
}

/// A fuzz target: its name, its source and its folders.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub project: &'a Project,
    pub name: &'a str,
}

impl<'a> Target<'a> {
    /// How the user names it from the working directory: `NAME`, or `PACKAGE::NAME` when another
    /// project has that name too.
    pub fn label(self) -> String {
        match self.has_namesake() && !self.project.is_nearest {
            true => format!("{}::{}", self.project.qualifier, self.name),
            false => self.name.to_owned(),
        }
    }

    /// Whether another project has a target of this name.
    pub fn has_namesake(self) -> bool {
        self.project.shared.iter().any(|shared| shared == self.name)
    }

    /// What cargo calls its binary.
    pub fn program(self) -> &'a str {
        &self.project.programs[self.name].name
    }

    /// Whether it is one of those that `hunt` writes, which share a binary.
    pub fn is_hunted(self) -> bool {
        self.program() != self.name
    }

    /// Whether it is one of those of `hunt --against`, which call two versions of a crate.
    pub fn is_comparison(self) -> bool {
        self.is_hunted()
            && self.project.dependencies.iter().any(|it| it.rename.as_deref() == Some(EARLIER))
    }

    /// The file that holds its `fuzz_target!`.
    pub fn source(self) -> &'a Path {
        self.project.programs[self.name].src_path.as_ref()
    }

    /// Whether a file, as the compiler names it, is in the folder of its source.
    pub fn lies_beside(self, file: &str) -> bool {
        disk::is_within(&self.project.source_file(file.as_ref()), &self.source().with_file_name(""))
    }

    /// Its corpus and its seeds, as far as it has them. A search saves its finds in the first.
    pub fn input_folders(self) -> Vec<PathBuf> {
        [self.corpus(), self.seeds()].into_iter().filter(|folder| folder.is_dir()).collect()
    }

    /// The features without which cargo does not build it.
    pub fn required_features(self) -> &'a [String] {
        &self.project.programs[self.name].required_features
    }

    /// The dictionaries that are named after it, beside the manifest or beside its source.
    pub fn dictionaries(self) -> impl Iterator<Item = PathBuf> {
        let (name, source) = (format!("{}.dict", self.name), self.source());
        let places = [
            self.project.folder.join(&name),
            source.with_file_name(&name),
            source.with_extension("dict"),
        ];
        places.into_iter().filter(|file| file.is_file())
    }

    /// The folder of the inputs that searches found.
    pub fn corpus(self) -> PathBuf {
        self.folder(CORPUS)
    }

    /// The folder of the inputs that the user gave.
    pub fn seeds(self) -> PathBuf {
        self.folder(SEEDS)
    }

    /// The folder of the failing inputs that the user kept.
    pub fn regressions(self) -> PathBuf {
        self.folder(REGRESSIONS)
    }

    /// The folder of the failing inputs that the user marked.
    pub fn known(self) -> PathBuf {
        self.folder(KNOWN)
    }

    /// The folder of the failing inputs that `hunt` took for no bugs.
    pub fn preconditions(self) -> PathBuf {
        self.artifacts().join(".preconditions")
    }

    /// The folder of the failing inputs that searches saved.
    pub fn artifacts(self) -> PathBuf {
        self.folder(ARTIFACTS)
    }

    /// The file for one of its reports, unless the user names another.
    pub fn page(self, name: &str) -> PathBuf {
        self.project.page(self.name).join(name)
    }

    /// Whether it has any folder of inputs.
    pub fn has_inputs(self) -> bool {
        INPUT_FOLDERS.iter().any(|name| self.folder(name).symlink_metadata().is_ok())
    }

    /// Whether a path lies among its inputs.
    pub fn holds(self, path: &Path) -> bool {
        INPUT_FOLDERS.iter().any(|name| disk::is_within(path, &self.folder(name)))
    }

    fn folder(self, kind: &str) -> PathBuf {
        self.project.folder.join(kind).join(self.name)
    }
}
