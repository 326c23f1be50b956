//! Runs cargo, and gathers what it tells.

use super::runner::{self, Variables};
use crate::base::{interrupt, Errand};
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, BuildScript, Message, PackageId};
use std::collections::BTreeMap;
use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// What one run of cargo told.
#[derive(Default)]
pub struct Account {
    pub binaries: BTreeMap<String, PathBuf>,
    /// Every crate's name, as in `use`.
    pub crates: Vec<String>,
    /// Whether cargo got as far as the compiler.
    pub has_resolved: bool,
    /// Whether any crate had to be compiled.
    pub has_compiled: bool,
    /// The build scripts and the folders of macros, whose code is in no binary, and that of our harness.
    pub tools: Vec<PathBuf>,
    /// What the build scripts ordered.
    pub scripts: Vec<BuildScript>,
    /// What `cargo run` sets for a binary.
    pub variables: Option<Variables>,
    /// The name and the package of each library.
    pub libraries: Vec<(String, PackageId)>,
    /// Each crate that was built, but for build scripts.
    pub artifacts: Vec<Artifact>,
    /// What the compiler said, unless cargo was told to print that.
    pub remarks: Vec<Diagnostic>,
    pub is_success: bool,
}

impl Account {
    /// Runs cargo to its end.
    pub fn of(cargo: &mut Command) -> Result<Self> {
        Self::started_by(cargo, interrupt::start)
    }

    /// The same, with nothing shown. Gives what it printed for a person too, by way of a file in `folder`.
    pub fn quietly(
        cargo: &mut Command,
        folder: &Path,
        errand: Option<&Errand>,
    ) -> Result<(Self, String)> {
        let (mut file, mut said) = (tempfile::tempfile_in(folder)?, String::new());
        cargo.stderr(file.try_clone()?);
        let account = match errand {
            Some(errand) => {
                Self::started_by(cargo.stdin(Stdio::null()), |cargo| errand.start(cargo))
            }
            None => Self::of(cargo),
        };
        errand.inspect(|errand| errand.set_child(None));
        let _ = file.rewind().and_then(|()| file.read_to_string(&mut said));
        Ok((account?, said))
    }

    fn started_by(
        cargo: &mut Command,
        start: impl FnOnce(&mut Command) -> Result<Child>,
    ) -> Result<Self> {
        let (account, status) = interrupt::supervise_started(
            || start(cargo.stdout(Stdio::piped())),
            |cargo| {
                let (output, mut account) = (cargo.stdout.take().into_iter(), Self::default());
                let messages = output.flat_map(|out| Message::parse_stream(BufReader::new(out)));
                messages.map_while(Result::ok).for_each(|message| account.add(message));
                account
            },
        )?;
        let variables = account.variables.map(|all| runner::set_by(cargo, all));
        Ok(Self { is_success: status.success(), variables, ..account })
    }

    /// The compiler's errors.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.remarks.iter().filter(|remark| remark.level == DiagnosticLevel::Error)
    }

    fn add(&mut self, message: Message) {
        match message {
            Message::CompilerArtifact(artifact) => {
                self.artifacts
                    .extend((!artifact.target.is_custom_build()).then(|| artifact.clone()));
                let Artifact { target, executable, fresh, package_id, .. } = artifact;
                self.has_compiled |= !fresh;
                self.crates.push(target.name.replace('-', "_"));
                if target.is_lib() || target.is_rlib() {
                    self.libraries.push((target.name.replace('-', "_"), package_id));
                }
                if target.is_custom_build() {
                    self.tools.push(target.src_path.into());
                } else if target.is_proc_macro() || target.is_lib() && target.name == "fuzzpath" {
                    self.tools.extend(target.src_path.parent().map(Into::into));
                }
                self.binaries.extend(executable.map(|file| (target.name, file.into())));
            }
            Message::CompilerMessage(said) => self.remarks.push(said.message),
            Message::BuildScriptExecuted(script) => self.scripts.push(script),
            Message::BuildFinished(_) => self.has_resolved = true,
            Message::TextLine(line) => {
                self.variables = runner::read(&line).or(self.variables.take())
            }
            _ => {}
        }
    }
}

/// The name in an id, which is `URL#NAME@VERSION`, or `URL#VERSION` if the URL ends in the name.
pub fn package_name(id: &PackageId) -> &str {
    let (url, end) = id.repr.rsplit_once('#').unwrap_or((&id.repr, ""));
    let from_url = || url.split('?').next()?.rsplit('/').next();
    end.split_once('@').map(|(name, _)| name).or_else(from_url).unwrap_or(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_named_by_any_form_of_its_id() {
        for id in [
            "registry+https://example.org/index#some-sys@0.4.1",
            "path+file:///my/some-sys#0.4.1",
            "path+file:///my/fork#some-sys@0.4.1",
            "git+https://example.org/some-sys?branch=a/b#0.4.1",
        ] {
            assert_eq!(package_name(&PackageId { repr: id.into() }), "some-sys", "{id}");
        }
    }
}
