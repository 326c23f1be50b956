//! Projects in temporary folders, and the command run in them.

use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

const TOOL: &str = env!("CARGO_BIN_EXE_cargo-fuzzpath");

/// The program that `compiler_cache.rs` compiles to. Its entries lie beside it.
static COMPILER_CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
    fs::create_dir_all(&folder).unwrap();
    // The tests of another process may be using the last one.
    let draft = tempfile::tempdir_in(&folder).unwrap();
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    rustc.args(["--edition=2021", "-Copt-level=1", "--out-dir"]).arg(draft.path());
    Ran::of(rustc.arg(repository().join("tests/e2e/compiler_cache.rs"))).exits(0);
    let program = folder.join("compiler_cache");
    fs::rename(draft.path().join("compiler_cache"), &program).unwrap();
    program
});

/// The root of this repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A folder of one test's own. Its name has a space and a parenthesis, so that every test checks
/// that nothing goes through a shell unquoted.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn empty() -> Self {
        Self(tempfile::Builder::new().prefix("fuzzpath (test) ").tempdir().unwrap())
    }

    /// A copy of a folder of this repository, such as `tests/suites/deaths`.
    pub fn of(folder: &str) -> Self {
        let sandbox = Self::empty();
        copy(&repository().join(folder), &sandbox.path(""), &["target", "corpus", "artifacts"]);
        sandbox
    }

    /// A copy of a folder with its corpora and artifacts, at a path that is the same for the same
    /// `name`. The caller sees to it that no two are in use at once.
    pub fn whole(folder: &Path, name: &str) -> Self {
        let (shared, name) = (env!("CARGO_TARGET_TMPDIR"), format!("fuzzpath (test) {name}"));
        // A test that was killed leaves its copy behind.
        let _ = fs::remove_dir_all(Path::new(shared).join(&name));
        let copied = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempdir_in(shared);
        let sandbox = Self(copied.unwrap());
        copy(folder, &sandbox.path(""), &["target"]);
        sandbox
    }

    /// A copy of the project that has a small target for each feature.
    pub fn features() -> Self {
        Self::of("tests/fixtures/features")
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(relative)).unwrap()
    }

    pub fn text(&self, relative: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(relative)).unwrap()
    }

    /// Adds some lines to the end of a file.
    pub fn append(&self, relative: &str, lines: &str) {
        self.write(relative, format!("{}\n{lines}", self.text(relative)));
    }

    /// Has the harness built in a third of the time, for a test whose searches are short.
    pub fn leave_the_harness_unoptimized(&self) {
        self.write(".cargo/config.toml", "profile.release.package.fuzzpath.opt-level = 0\n");
    }

    /// The plain files in a folder, by name. A missing folder has none.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().map(Result::unwrap);
        let files = entries.filter(|entry| entry.path().is_file());
        files
            .map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap()))
            .collect()
    }

    /// A program to run here, with our tool first on its path and the shared build folders.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let inherited = std::env::var_os("PATH").unwrap();
        // Cargo's own folder spares each call of it and of the compiler the way through rustup.
        let path = [TOOL, env!("CARGO")].map(|it| Path::new(it).with_file_name(""));
        let path = path.into_iter().chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("PATH", std::env::join_paths(path).unwrap());
        command
            .env("CARGO_TARGET_DIR", shared.join("builds"))
            .env("FUZZPATH_CACHE_DIR", shared.join("cache"));
        command
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_PROFILE_DEV_INCREMENTAL", "false");
        command.env("RUSTC_WRAPPER", &*COMPILER_CACHE);
        // Nothing that we do may need a C++ compiler.
        command.env("CXX", "false").env_remove("CARGO_TERM_COLOR");
        command
    }

    /// `cargo fuzzpath` with these arguments, split as a shell would.
    pub fn tool(&self, arguments: &str) -> Command {
        let mut command = self.command(TOOL);
        command.arg("fuzzpath").args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.tool(arguments))
    }

    /// Runs a line as if it were pasted into a shell.
    pub fn paste(&self, line: &str) -> Ran {
        Ran::of(self.command("bash").args(["-c", line]))
    }

    /// Plain `cargo test`. Cargo takes all copies of a project for one, so a profile that depends on
    /// the running test's name keeps their generated tests apart.
    pub fn cargo_test(&self) -> Command {
        let name = std::thread::current().name().map(String::from);
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(name);
        let mut cargo = self.command("cargo");
        cargo.args(["test", "--workspace"]);
        cargo.env("CARGO_PROFILE_TEST_CODEGEN_UNITS", (hash % 60_000 + 2).to_string());
        cargo
    }

    /// Builds a target and returns its binary.
    pub fn build(&self, target: &str) -> PathBuf {
        self.run(&format!("build {target}")).exits(0).stdout.trim_end().into()
    }

    /// Runs a binary by itself.
    pub fn run_binary(&self, binary: &Path, arguments: &str) -> Ran {
        Ran::of(self.command(binary).args(shlex::split(arguments).unwrap()))
    }
}

/// Copies with the files' times, so that cargo takes an earlier test's build as fresh.
fn copy(from: &Path, to: &Path, left_out: &[&str]) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (name, about) = (entry.file_name(), entry.metadata().unwrap());
        if about.is_file() {
            fs::copy(entry.path(), to.join(&name)).unwrap();
            fs::File::open(to.join(&name))
                .unwrap()
                .set_modified(about.modified().unwrap())
                .unwrap();
        } else if !left_out.iter().any(|output| name == *output) {
            copy(&entry.path(), &to.join(name), left_out);
        }
    }
}

/// A command that has ended. Its checks chain, and show all its output when they fail.
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Checks for some text among the results.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} on standard output\n{self}");
        self
    }

    /// Checks for some text among the progress and errors.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} on standard error\n{self}");
        self
    }

    /// Whether the tool gave a warning. Some compilers have their own for what a release wrote.
    pub fn warns(&self) -> bool {
        let own = self.stderr.split("\n\n").filter(|paragraph| !paragraph.contains("--> "));
        own.flat_map(str::lines)
            .any(|line| line.contains("warning") && !line.contains(" generated "))
    }

    /// The rest of the first line, of either stream, that starts with `label`.
    #[track_caller]
    pub fn after(&self, label: &str) -> &str {
        let rest = self
            .stdout
            .lines()
            .chain(self.stderr.lines())
            .find_map(|line| line.strip_prefix(label));
        rest.unwrap_or_else(|| panic!("no line starts with {label:?}\n{self}")).trim()
    }

    /// The objects of one type that `--json` printed. Every line must be an object with a type.
    #[track_caller]
    pub fn objects(&self, kind: &str) -> Vec<Value> {
        let object =
            |line| serde_json::from_str(line).ok().filter(|it: &Value| it["type"].is_string());
        let all: Option<Vec<Value>> = self.stdout.lines().map(object).collect();
        let all = all.unwrap_or_else(|| panic!("a line is not an object with a type\n{self}"));
        all.into_iter().filter(|object| object["type"] == kind).collect()
    }

    /// The only object of this type.
    #[track_caller]
    pub fn object(&self, kind: &str) -> Value {
        let [only] =
            self.objects(kind).try_into().unwrap_or_else(|_| panic!("not one {kind}\n{self}"));
        only
    }

    /// The count of runs that `-print_final_stats=1` gave.
    #[track_caller]
    pub fn runs(&self) -> u64 {
        self.after("stat::number_of_executed_units:").parse().unwrap()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "--- standard output\n{}--- standard error\n{}", self.stdout, self.stderr)
    }
}
