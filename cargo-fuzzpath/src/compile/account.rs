//! Runs cargo, and gathers what it tells.

use super::runner::{self, Variables};
use crate::base::interrupt;
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, BuildScript, Message, PackageId};
use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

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
    /// What the compiler said, unless cargo was told to print that.
    pub remarks: Vec<Diagnostic>,
    pub is_success: bool,
}

impl Account {
    /// Runs cargo to its end.
    pub fn of(cargo: &mut Command) -> Result<Self> {
        let (account, status) = interrupt::supervise(cargo.stdout(Stdio::piped()), |cargo| {
            let (output, mut account) = (cargo.stdout.take().into_iter(), Self::default());
            let messages = output.flat_map(|out| Message::parse_stream(BufReader::new(out)));
            messages.map_while(Result::ok).for_each(|message| account.add(message));
            account
        })?;
        let variables = account.variables.map(|all| runner::set_by(cargo, all));
        Ok(Self { is_success: status.success(), variables, ..account })
    }

    /// The compiler's errors.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.remarks.iter().filter(|remark| remark.level == DiagnosticLevel::Error)
    }

    fn add(&mut self, message: Message) {
        match message {
            Message::CompilerArtifact(Artifact {
                target, executable, fresh, package_id, ..
            }) => {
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
