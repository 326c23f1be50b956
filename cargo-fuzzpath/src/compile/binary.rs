//! A file that cargo made, and what it was made from.

use super::account::Account;
use super::native::Library;
use super::plan::Plan;
use super::platform::Platform;
use super::private::{self, Private};
use super::runner::Variables;
use super::safety::{Origin, SafeCode};
use crate::base::{disk, sys};
use crate::project::revision::Changes;
use crate::project::{Project, Target};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

/// A target's binary, which no later build changes. Only `launch` starts one.
pub struct Binary {
    private: Private,
    public: PathBuf,
    pub platform: Platform,
    /// All that it was made from, outside registries and the build's own output.
    pub(super) inputs: Vec<PathBuf>,
    sources: Vec<PathBuf>,
    /// The same with those of this tool.
    rust_inputs: Vec<PathBuf>,
    variables: Variables,
    libraries: Vec<Library>,
    origin: Origin,
    safe_code: OnceLock<SafeCode>,
}

impl Binary {
    /// Takes the file that cargo made for a target. The caller holds the lock on the plan's folders.
    pub(super) fn take(
        target: Target,
        file: &Path,
        account: &Account,
        Plan { folders, platform, .. }: &Plan,
        (libraries, origin): (Vec<Library>, Origin),
    ) -> io::Result<Self> {
        let mut inputs = listed_in(&file.with_extension("d"));
        let written = target.source().parent().filter(|_| target.is_hunted());
        let is_source = |file: &&PathBuf| {
            file.extension().is_some_and(|it| it == "rs")
                && !account
                    .tools
                    .iter()
                    .map(PathBuf::as_path)
                    .chain(written)
                    .any(|it| file.starts_with(it))
        };
        let sources = inputs.iter().filter(is_source).cloned().collect();
        let rust_inputs = inputs
            .iter()
            .filter(|it| it.extension().is_some_and(|it| it == "rs") && !account.tools.contains(it))
            .cloned()
            .collect();
        inputs.retain(|file| !file.starts_with(folders.build.join(platform.triple())));
        Ok(Self {
            private: Private::to(file)?,
            public: publish(target, file)?,
            platform: platform.clone(),
            inputs,
            sources,
            rust_inputs,
            variables: account.variables.clone().unwrap_or_default(),
            libraries,
            origin,
            safe_code: OnceLock::new(),
        })
    }

    /// A path to start, read or copy it by, which lasts as long as this value.
    pub fn path(&self) -> &Path {
        self.private.path()
    }

    /// The path to show. It outlasts the command, and the next build puts its own binary there.
    pub fn public_path(&self) -> &Path {
        &self.public
    }

    /// A path that lasts as that one does, and by which the binary starts as this target.
    pub fn public_path_as(&self, target: Target) -> io::Result<PathBuf> {
        if !target.is_hunted() {
            return Ok(self.public.clone());
        }
        let link = self.public.with_extension("targets").join(target.name);
        fs::create_dir_all(link.with_file_name(""))?;
        let _ = fs::remove_file(&link);
        sys::symlink(&self.public, &link).map(|()| link)
    }

    /// What `cargo run` would add to its environment.
    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    /// Its sources that are not from a registry, nor from this tool or a build script.
    pub fn own_sources(&self) -> impl Iterator<Item = &PathBuf> {
        let inputs = BTreeSet::from_iter(&self.inputs);
        self.sources.iter().filter(move |file| inputs.contains(file))
    }

    /// Whether one of those has changed.
    pub fn has_any(&self, changes: &Changes) -> bool {
        self.own_sources()
            .filter_map(|file| file.canonicalize().ok())
            .any(|it| changes.contains_key(&it))
    }

    /// The folders of the packages that only drive the target, such as `arbitrary`.
    pub fn drivers(&self) -> Vec<PathBuf> {
        self.origin.drivers()
    }

    /// If it holds `unsafe` code or C, the start and the end of each stretch of its code that does not.
    pub fn safe_code(&self) -> Option<&[usize]> {
        let notes = || self.public.with_extension("safety");
        self.safe_code
            .get_or_init(|| self.origin.safe_code(self.path(), &self.rust_inputs, &notes()))
            .as_deref()
    }

    /// The names of the native libraries in which any code gives coverage.
    pub fn libraries_with_coverage(&self) -> Vec<&str> {
        self.libraries.iter().filter(|it| it.has_coverage()).map(|it| &*it.name).collect()
    }

    /// The names of the native libraries in which some code gives no coverage.
    pub fn libraries_without_coverage(&self) -> Vec<&str> {
        self.libraries.iter().filter(|it| it.lacks_coverage()).map(|it| &*it.name).collect()
    }
}

/// Projects that share a build folder overwrite each other's binaries of the same name. Such a one
/// gets a place in a folder of its project's own.
fn publish(target: Target, file: &Path) -> io::Result<PathBuf> {
    if !target.has_namesake() {
        return Ok(file.to_owned());
    }
    let Project { package, folder, .. } = target.project;
    let own = file.with_file_name(format!("{package}-{}", disk::fingerprint(folder)));
    let public = own.join(target.program());
    fs::create_dir_all(&own)?;
    let _ = fs::remove_file(&public);
    private::link(file, &public).map(|()| public)
}

/// The files in cargo's makefile rule, whose paths it was told to start from the root.
fn listed_in(rule: &Path) -> Vec<PathBuf> {
    let rule = fs::read_to_string(rule).unwrap_or_default().replace("\\ ", "\0");
    let files = rule.split_ascii_whitespace().skip(1);
    files.map(|file| Path::new("/").join(file.replace('\0', " "))).collect()
}
