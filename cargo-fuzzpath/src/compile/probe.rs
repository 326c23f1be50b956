//! A package in the build folder that depends on one library and on nothing of ours. Through it the
//! library's API is read, and tests are compiled as its users would compile them.

use super::account::Account;
use super::options::BuildOptions;
use super::toolchain::Toolchain;
use super::{config, folders};
use crate::base::{atomic, disk, sys, text};
use crate::project::api::{self, Api, Document, Library};
use crate::project::cargo;
use crate::project::follow;
use anyhow::{bail, Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use tempfile::TempDir;
use toml_edit::{value, DocumentMut};

const MANIFEST: &str =
    "[package]\nname = \"fuzzpath-probe\"\nedition = \"2021\"\n\n[workspace]\n\n[dependencies]\n";
const TEST: &str = "tests/reproduction.rs";
/// As in a build for fuzzing, and otherwise quick.
const PROFILE: [&str; 3] = ["debug-assertions=true", "overflow-checks=true", "debug=false"];

/// Whether cargo names the crates that it is at.
#[derive(Clone, Copy)]
pub enum Progress {
    Shown,
    Hidden,
}

/// That package.
pub struct Probe<'a> {
    library: &'a Library,
    folder: PathBuf,
    target_dir: PathBuf,
    toolchain: Toolchain,
    is_offline: bool,
    /// This command's own threads wait for each other here, with no word of it.
    turn: Mutex<()>,
    _temporary: Option<TempDir>,
}

impl<'a> Probe<'a> {
    /// One for the platform and in the build folder of some options, or else in that of the library's workspace.
    pub fn new(library: &'a Library, options: Option<&BuildOptions>) -> Result<Self> {
        let target_dir = options.and_then(|it| it.target_dir.as_deref());
        let usual = std::path::absolute(target_dir.unwrap_or(&library.target_dir))?;
        let is_usable = usual.ancestors().find(|it| it.exists()).is_some_and(sys::is_writable);
        let temporary = (!is_usable).then(tempfile::tempdir).transpose()?;
        let target_dir = temporary.as_ref().map_or(&*usual, TempDir::path).join("fuzzpath-api");
        let folder = target_dir.join(format!("probe-{}", disk::fingerprint(&library.folder)));
        folders::create(&target_dir)?;
        disk::create_folder(&folder.join("tests"))?;
        let toolchain =
            Toolchain::find(&config::load()?, options.and_then(|it| it.triple.as_deref()))?;
        Ok(Self {
            library,
            folder,
            target_dir,
            toolchain,
            is_offline: options.is_some_and(|it| it.cargo.is_offline()),
            turn: Mutex::default(),
            _temporary: temporary,
        })
    }

    /// A folder for what is worth remembering of the library.
    pub fn notes(&self) -> &Path {
        &self.folder
    }

    /// Writes the package, and keeps other commands out of it until the result is dropped.
    fn open(&self, test: &str) -> Result<Option<fs::File>> {
        let lock = folders::lock(&self.target_dir, ".fuzzpath-probe-lock");
        let mut manifest: DocumentMut = MANIFEST.parse()?;
        let Library { key, folder, workspace_root, .. } = self.library;
        manifest["dependencies"][key] = value(self.library.entry(&folder.to_string_lossy()));
        for name in api::HELPERS
            .into_iter()
            .filter(|name| test.contains(&format!("{name}::")) && key != name)
        {
            manifest["dependencies"][name] = value("1");
        }
        manifest["workspace"]["metadata"]["fuzzpath"]["follow"] =
            value(&*workspace_root.to_string_lossy());
        atomic::replace_text(&self.folder.join("Cargo.toml"), &manifest.to_string())?;
        atomic::replace_text(&self.folder.join(TEST), test)?;
        follow::refresh(&self.folder, Some(&self.folder)).map(|()| lock)
    }

    fn cargo(&self, verb: &str) -> Result<Command> {
        self.cargo_with(verb, false)
    }

    fn cargo_with(&self, verb: &str, is_sanitized: bool) -> Result<Command> {
        let mut cargo = Command::new(cargo::program()?);
        cargo
            .args([verb, "--message-format=json", "--manifest-path"])
            .arg(self.folder.join("Cargo.toml"));
        cargo
            .args(["--target", self.toolchain.platform.triple(), "--target-dir"])
            .arg(self.target_dir.join(if is_sanitized { "address" } else { "" }));
        cargo.args(self.is_offline.then_some("--offline"));
        cargo.args(PROFILE.map(|setting| format!("--config=profile.dev.{setting}")));
        let mut flags = [&self.toolchain.flags[..], &["--cap-lints=warn".to_owned()]].concat();
        if is_sanitized {
            flags.push("-Zsanitizer=address".to_owned());
            cargo.env("RUSTC_BOOTSTRAP", "1");
        }
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env("CARGO_INCREMENTAL", "0");
        Ok(cargo)
    }

    /// Runs cargo, and gives what it printed for a person too.
    fn quietly(&self, cargo: &mut Command) -> Result<(Account, String)> {
        Account::quietly(cargo.arg("--quiet"), &self.target_dir, None)
    }

    /// Reads the API. It also gives a fingerprint, which changes with the library's items.
    pub fn api(&self, progress: Progress) -> Result<(Api, String)> {
        let (_lock, Library { package, crate_name, .. }) = (self.open("")?, self.library);
        // Rustdoc passes over the bodies of functions.
        let (checked, said) = match progress {
            Progress::Shown => (Account::of(self.cargo("check")?.arg("--tests"))?, String::new()),
            Progress::Hidden => self.quietly(self.cargo("check")?.arg("--tests"))?,
        };
        if !checked.is_success {
            let errors = checked.errors().filter_map(|error| error.rendered.clone()).take(3);
            let errors =
                Some(String::from_iter(errors)).filter(|it| !it.is_empty()).unwrap_or(said);
            bail!(
                "`{package}` does not compile\n{}\nCheck that `cargo build` works in {}.",
                errors.trim_end(),
                text::path(&self.library.folder)
            );
        }
        let (mut documents, mut digests) = (Vec::<Document>::new(), Vec::new());
        let (mut waiting, mut tried) = (vec![crate_name.clone()], BTreeSet::new());
        while let Some(name) = waiting.pop() {
            // The items of a crate from elsewhere are its own authors' to test, unless they are all there is.
            let is_facade = documents.iter().all(|it| !it.has_functions());
            let mut ids =
                checked.libraries.iter().filter(|(own, _)| *own == name).map(|(_, id)| &id.repr);
            let id =
                ids.clone().find(|id| id.starts_with("path+")).or(ids.next().filter(|_| is_facade));
            if let Some(id) = id.filter(|_| tried.insert(name.clone())) {
                let json = self.rustdoc(&name, id)?;
                digests.push(disk::fingerprint(&json));
                documents.push(Document::parse(&json)?);
                waiting = api::reexported_crates(&documents).into_iter().collect();
            }
        }
        Ok((
            api::read(&self.library.name, &documents),
            disk::fingerprint((digests, &self.toolchain.version)),
        ))
    }

    fn rustdoc(&self, name: &str, id: &str) -> Result<Vec<u8>> {
        let file =
            self.target_dir.join(self.toolchain.platform.triple()).join(format!("doc/{name}.json"));
        // Another crate of this name may have written it.
        disk::remove(&file)?;
        let own =
            ["-Zunstable-options", "--output-format=json", "--cap-lints=allow"].map(String::from);
        let flags =
            self.toolchain.flags.iter().filter(|it| it.starts_with("--cfg")).cloned().chain(own);
        let mut cargo = self.cargo("doc")?;
        cargo.args(["--no-deps", "--lib", "--package", id]);
        // JSON is unstable, and this lets a stable rustdoc write it.
        cargo
            .env("RUSTC_BOOTSTRAP", name)
            .env("CARGO_ENCODED_RUSTDOCFLAGS", Vec::from_iter(flags).join("\x1f"));
        let (account, said) = self.quietly(&mut cargo)?;
        fs::read(&file).ok().filter(|_| account.is_success).with_context(|| {
            let errors =
                String::from_iter(account.errors().filter_map(|it| it.rendered.clone()).take(3));
            format!(
                "rustdoc cannot read `{name}`\n{errors}{said}Check that `cargo doc` works in {}.",
                text::path(&self.library.folder)
            )
        })
    }

    /// Compiles a test into the file `binary`, perhaps with AddressSanitizer. Gives the compiler's remarks on it, unless it fails.
    pub fn compile_test(
        &self,
        source: &str,
        binary: &Path,
        is_sanitized: bool,
    ) -> Result<Option<Vec<Diagnostic>>> {
        let _turn = self.turn.lock();
        let _lock = self.open(source)?;
        let (account, _) =
            self.quietly(self.cargo_with("test", is_sanitized)?.arg("--no-run").arg("--tests"))?;
        let Some(built) = account.binaries.values().next().filter(|_| account.is_success) else {
            return Ok(None);
        };
        disk::remove(binary)?;
        fs::copy(built, binary).with_context(|| disk::cannot_write(binary))?;
        let is_its = |remark: &Diagnostic| remark.spans.iter().any(|span| span.file_name == TEST);
        Ok(Some(account.remarks.into_iter().filter(is_its).collect()))
    }
}
