//! Runs the files in `regressions/TARGET/` through their fuzz targets, with only stable Rust.
//!
//! `cargo fuzzpath keep` adds a test at the end for each target, and changes nothing else.
//! Format: fuzzpath regressions 1.

#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// Takes libFuzzer's place in a target, and runs one file. Only status 42 is a pass, since a target
/// that exits by itself has failed.
const DRIVER: &str = r#"
extern "C" {
    fn LLVMFuzzerInitialize(argc: *mut i32, argv: *mut *mut *mut u8) -> i32;
    fn LLVMFuzzerTestOneInput(data: *const u8, len: usize) -> i32;
    fn setrlimit(resource: i32, limits: &[usize; 2]) -> i32;
}

#[no_mangle]
unsafe extern "C" fn main(mut argc: i32, mut argv: *mut *mut u8) -> i32 {
    const RLIMIT_DATA: i32 = 2;
    let input = std::fs::read(std::env::var_os("REGRESSION_FILE").unwrap()).unwrap();
    let mebibytes: usize = std::env::var("REGRESSION_MEBIBYTES").unwrap().parse().unwrap();
    if mebibytes > 0 {
        setrlimit(RLIMIT_DATA, &[mebibytes << 20; 2]);
    }
    LLVMFuzzerInitialize(&mut argc, &mut argv);
    if std::env::var("REGRESSION_IGNORES_CAUGHT_PANICS").unwrap() == "true" {
        drop(std::panic::take_hook());
    }
    LLVMFuzzerTestOneInput(input.as_ptr(), input.len());
    42
}

#[no_mangle]
extern "C" fn LLVMFuzzerMutate(_: *mut u8, len: usize, _: usize) -> usize {
    len
}
"#;

/// As in a build for fuzzing. The driver shares the target's `std`, which rules out LTO.
const CONFIG: [&str; 5] = [
    "target.'cfg(all())'.rustflags=['--cfg=fuzzing']",
    "profile.release.debug-assertions=true",
    "profile.release.overflow-checks=true",
    "profile.release.lto=false",
    "profile.release.panic='unwind'",
];

const RENAMED: &str = "If the fuzz target was renamed, rename its folder in `regressions/`, \
    and change its name at the end of tests/fuzz_regressions.rs.";

struct Target {
    project: PathBuf,
    name: &'static str,
    /// The time for one file; 0 is no limit.
    seconds: f64,
    /// The memory for one file; 0 is no limit.
    mebibytes: u64,
    ignores_caught_panics: bool,
    cargo_options: &'static [&'static str],
}

impl Target {
    fn new(project: &str, name: &'static str) -> Self {
        Target {
            project: Path::new(env!("CARGO_MANIFEST_DIR")).join(project),
            name,
            seconds: 10.0,
            mebibytes: 2048,
            ignores_caught_panics: false,
            cargo_options: &[],
        }
    }

    fn replay(&self) {
        // A published crate comes without its fuzz project.
        let here = Path::new(env!("CARGO_MANIFEST_DIR"));
        if !self.project.exists() && here.join("Cargo.toml.orig").exists() {
            return;
        }
        let folder = self.project.join("regressions").join(self.name);
        let files = files_in(&folder);
        assert!(!files.is_empty(), "{:?} is empty\n{}", folder, RENAMED);
        let binary = self.build();
        let run = |file: &PathBuf| self.failure(&binary, file);
        let failures: Vec<String> = files.iter().filter_map(run).collect();
        let (failures, name) = (failures.join("\n"), self.name);
        let advice = format!("For a report: cargo fuzzpath run {} FILE", name);
        assert!(failures.is_empty(), "{}\n{}", failures, advice);
    }

    fn build(&self) -> PathBuf {
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let work = scratch.join("fuzz-regressions");
        let host = host();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.project);
        cargo.args(["build", "--release", "--bin", self.name]);
        cargo.args(["--target", &host, "--target-dir"]).arg(&work);
        cargo.args(self.cargo_options);
        cargo.args(CONFIG.iter().flat_map(|line| ["--config", line]));
        if let Ok(flags) = env::var("RUSTFLAGS") {
            cargo.env("RUSTFLAGS", flags + " --cfg=fuzzing");
        }
        cargo.env("CUSTOM_LIBFUZZER_PATH", driver(&work));
        cargo.env("CUSTOM_LIBFUZZER_STD_CXX", "none");
        let output = cargo.output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}\n{}", errors, RENAMED);
        work.join(host).join("release").join(self.name)
    }

    /// Runs one file in a process of its own.
    fn failure(&self, binary: &Path, file: &Path) -> Option<String> {
        let log = binary.with_extension("log");
        let ignores = self.ignores_caught_panics.to_string();
        let mut child = Command::new(binary)
            .env("REGRESSION_FILE", file)
            .env("REGRESSION_MEBIBYTES", self.mebibytes.to_string())
            .env("REGRESSION_IGNORES_CAUGHT_PANICS", ignores)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let started = Instant::now();
        let is_late = || self.seconds > 0.0 && started.elapsed().as_secs_f64() > self.seconds;
        while child.try_wait().unwrap().is_none() && !is_late() {
            thread::sleep(Duration::from_millis(2));
        }
        let cause = match child.try_wait().unwrap() {
            Some(status) if status.code() == Some(42) => return None,
            Some(status) => status.to_string(),
            None => format!("still running after {} s", self.seconds),
        };
        let _ = child.kill();
        let _ = child.wait();
        let output = fs::read(log).unwrap();
        let output = String::from_utf8_lossy(&output);
        Some(format!("{:?} failed ({})\n{}", file, cause, output))
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.path() {
            _ if entry.file_name().to_string_lossy().starts_with('.') => {}
            path if path.is_dir() => files.extend(files_in(&path)),
            path => files.push(path),
        }
    }
    files.sort();
    files
}

/// Compiles the driver, once for each compiler. Tests that run at once may all do so.
fn driver(work: &Path) -> PathBuf {
    use std::hash::{Hash, Hasher};
    let mut hasher = std::collections::hash_map::DefaultHasher::new();
    (DRIVER, succeed(rustc().arg("-vV"))).hash(&mut hasher);
    let library = work.join(format!("libdriver{:x}.a", hasher.finish()));
    if !library.exists() {
        let owner = (std::process::id(), thread::current().id());
        let own = work.join(format!("{:?}", owner));
        fs::create_dir_all(&own).unwrap();
        fs::write(own.join("driver.rs"), DRIVER).unwrap();
        let options = ["--crate-type=staticlib", "--edition=2021", "driver.rs"];
        succeed(rustc().args(options).current_dir(&own));
        let _ = fs::hard_link(own.join("libdriver.a"), &library);
        fs::remove_dir_all(own).unwrap();
    }
    library
}

fn host() -> String {
    let about = succeed(rustc().arg("-vV"));
    let host = about.lines().find_map(|line| line.strip_prefix("host: "));
    host.unwrap().to_owned()
}

fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{:?} failed\n{}", command, errors);
    String::from_utf8_lossy(&output.stdout).into_owned()
}
