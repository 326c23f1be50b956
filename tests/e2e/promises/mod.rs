//! The current tool keeps the promises of every release in `tests/releases`.

mod harness;
mod interface;
mod json;
mod settings;
mod stored;

use crate::support::{repository, Ran, Sandbox};
use rustix::fs::{flock, FlockOperation};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// A folder of `tests/releases`.
struct Release(PathBuf);

fn releases() -> impl Iterator<Item = Release> {
    let entries = fs::read_dir(repository().join("tests/releases")).unwrap();
    let folders: Vec<_> = entries.map(|it| it.unwrap().path()).filter(|it| it.is_dir()).collect();
    assert!(!folders.is_empty());
    // A failing test's output then says which release it had reached.
    folders.into_iter().inspect(|folder| println!("{}", folder.display())).map(Release)
}

/// What the stored files meant to the release. The maps are by file, but `corpus` is by target.
#[derive(Deserialize)]
struct Recorded {
    steps: BTreeMap<String, Vec<String>>,
    values: BTreeMap<String, String>,
    failures: BTreeMap<String, String>,
    counts: BTreeMap<String, u64>,
    corpus: BTreeMap<String, usize>,
    missed_lines: Vec<u64>,
}

impl Release {
    fn recorded(&self) -> Recorded {
        serde_json::from_slice(&fs::read(self.0.join("recorded.json")).unwrap()).unwrap()
    }

    /// The lines of a file in `interface/`, without comments and gaps.
    fn lines(&self, file: &str) -> Vec<String> {
        let text = fs::read_to_string(self.0.join("interface").join(file)).unwrap();
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let lines: Vec<_> = lines.map(String::from).collect();
        assert!(!lines.is_empty(), "{file} is empty");
        lines
    }

    /// Each line that starts with `$`, and the lines under it.
    fn sections(&self, file: &str) -> Vec<(String, Vec<String>)> {
        let mut sections = Vec::new();
        for line in self.lines(file) {
            match line.strip_prefix("$ ") {
                Some(heading) => sections.push((heading.to_owned(), Vec::new())),
                None => sections.last_mut().unwrap().1.push(line),
            }
        }
        sections
    }

    /// Waits until no other test has a project, and makes a fresh copy of this release's.
    ///
    /// The crate lies outside the workspace that `init` wrote, so cargo knows it by its whole path.
    /// Copies at different paths would each be built anew, and replace each other's binaries.
    fn project(&self) -> Project {
        let turn = File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join("releases.lock"));
        let turn = turn.unwrap();
        flock(&turn, FlockOperation::LockExclusive).unwrap();
        let name = self.0.file_name().unwrap().to_str().unwrap();
        let project =
            Project { sandbox: Sandbox::whole(&self.0.join("project"), name), _turn: turn };
        project.build_the_harness_apart();
        project
    }
}

struct Project {
    sandbox: Sandbox,
    _turn: File,
}

impl std::ops::Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Project {
    /// Cargo knows every project's copy of the harness by one version and relative path, and would
    /// take the build of the current harness for that of an old one. A profile that depends on the
    /// sources keeps them apart. No promise is of its speed.
    fn build_the_harness_apart(&self) {
        let mut hasher = DefaultHasher::new();
        self.files("fuzz/fuzzpath/src").hash(&mut hasher);
        let units = hasher.finish() % 60_000 + 2;
        let profile =
            format!("[profile.release.package.fuzzpath]\ncodegen-units = {units}\nopt-level = 0\n");
        self.write(".cargo/config.toml", profile);
    }

    /// Runs the tool with some variables, each as `NAME=VALUE`.
    fn run_with(&self, variables: &str, arguments: &str) -> Ran {
        let variables = variables.split_whitespace().map(|pair| pair.split_once('=').unwrap());
        Ran::of(self.tool(arguments).envs(variables))
    }

    /// Runs the tool with the faults fixed, and also returns the inputs that `pantry::parse` got.
    fn run_logged(&self, arguments: &str) -> (Ran, Vec<Vec<u8>>) {
        self.write("inputs.log", "");
        let ran = self.run_with("PANTRY_IS_FIXED=1 PANTRY_LOG=inputs.log", arguments);
        let byte = |pair| u8::from_str_radix(std::str::from_utf8(pair).unwrap(), 16).unwrap();
        let log = self.text("inputs.log");
        let inputs = log.lines().map(|hex| hex.as_bytes().chunks(2).map(byte).collect()).collect();
        (ran, inputs)
    }

    /// A path that the JSON gave, from the project's root.
    fn relative(&self, path: &serde_json::Value) -> String {
        let root = self.path("").canonicalize().unwrap();
        Path::new(path.as_str().unwrap()).strip_prefix(root).unwrap().display().to_string()
    }
}

/// The target in whose folder a stored file lies.
fn target_of(file: &str) -> &str {
    file.split('/').nth(2).unwrap()
}
