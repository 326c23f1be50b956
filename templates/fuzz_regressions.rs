//! Runs the files in `regressions/TARGET/` through their fuzz targets, with only stable Rust.
//!
//! `cargo fuzzpath keep` adds a test at the end for each target, and changes nothing else.
//! Format: fuzzpath regressions 2.

#![cfg(target_os = "linux")]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// Takes libFuzzer's place in a target, and runs one file. Only status 42 is a pass, since a target
/// that exits by itself has failed.
const DRIVER: &str = r#"
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Mutex;
use std::time::{Duration, Instant};

extern "C" {
    fn LLVMFuzzerInitialize(argc: *mut i32, argv: *mut *mut *mut u8) -> i32;
    fn LLVMFuzzerTestOneInput(data: *const u8, len: usize) -> i32;
    fn setrlimit(resource: i32, limits: &[usize; 2]) -> i32;
    fn getrusage(who: i32, usage: &mut [usize; 18]) -> i32;
    fn _exit(status: i32) -> !;
    static HARNESS: Option<extern "C" fn(u32, &Listener) -> u32>;
    static READS_TEXT: usize;
}

#[no_mangle]
unsafe extern "C" fn main(mut argc: i32, mut argv: *mut *mut u8) -> i32 {
    const RLIMIT_STACK: i32 = 3;
    if std::env::var_os("REGRESSION_FILE").is_none() {
        return print_variables();
    }
    let input = read(std::env::var_os("REGRESSION_FILE").unwrap().as_ref());
    let mebibytes: usize = std::env::var("REGRESSION_MEBIBYTES").unwrap().parse().unwrap();
    if mebibytes > 0 {
        MOST_BYTES.store(mebibytes << 20, Relaxed);
    }
    if let Ok(kibibytes) = std::env::var("REGRESSION_STACK") {
        setrlimit(RLIMIT_STACK, &[kibibytes.parse::<usize>().unwrap() << 10; 2]);
    }
    let seconds: f64 = std::env::var("REGRESSION_SECONDS").unwrap().parse().unwrap();
    let allow = |extra: f64| {
        let deadline = Instant::now() + Duration::from_secs_f64(seconds + extra);
        *DEADLINE.lock().unwrap() = (seconds > 0.0).then_some(deadline);
    };
    allow(SET_UP_SECONDS);
    std::thread::spawn(|| loop {
        check_limits();
        std::thread::sleep(Duration::from_millis(5));
    });
    LLVMFuzzerInitialize(&mut argc, &mut argv);
    if std::env::var("REGRESSION_IGNORES_CAUGHT_PANICS").unwrap() == "true" {
        drop(std::panic::take_hook());
    }
    let version = HARNESS.map(|listen| listen(2, &Listener(hear, true)));
    assert!(matches!(version, None | Some(2)), "run `cargo fuzzpath refresh`");
    let values = std::env::var_os("RUST_LIBFUZZER_DEBUG_PATH");
    let mut meaning = String::new();
    for (repeats, input) in history(&input) {
        for repeat in 0..repeats {
            // A sanitizer sees a read past the end only if the input has an allocation of its own.
            let input = input.to_vec();
            allow(0.0);
            LLVMFuzzerTestOneInput(input.as_ptr(), input.len());
            if repeat == 0 {
                meaning += &values.as_ref().map_or_else(|| steps_of(&input), take_value);
            }
        }
        if let Some(file) = &values {
            std::fs::write(file, "").unwrap();
        }
    }
    check_limits();
    allow(SET_UP_SECONDS);
    if let Some(file) = values.or(std::env::var_os("REGRESSION_STEPS")) {
        std::fs::write(file, meaning).unwrap();
    }
    42
}

/// A file's input. The harness knows a timeline that is written as text by its first line.
unsafe fn read(file: &std::path::Path) -> Vec<u8> {
    let mut input = std::fs::read(file).unwrap();
    let has_extension = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("steps"));
    if HARNESS.is_some() && has_extension && !input.starts_with(b"FPTL") {
        let is_empty = String::from_utf8_lossy(&input).lines().all(is_blank);
        assert!(is_text(&input) || !is_empty, "the program is empty");
        input.splice(..0, *b"// fuzzpath steps 1\r");
    }
    let is_readable = HARNESS.is_none() || READS_TEXT != 0 || !is_text(&input);
    assert!(is_readable, "run `cargo fuzzpath refresh`");
    input
}

fn is_text(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input).replace('\u{feff}', "");
    let mut start = text.split(['\r', '\n']).take_while(|line| is_blank(line));
    start.any(|line| line.trim().starts_with("// fuzzpath steps "))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim().starts_with("//")
}

/// What libfuzzer-sys has written of an input, if that decodes.
fn take_value(file: &std::ffi::OsString) -> String {
    let value = std::fs::read_to_string(file).unwrap_or_default();
    Some(value).filter(|value| !value.starts_with("Arbitrary Error: ")).unwrap_or_default()
}

fn print_variables() -> i32 {
    for (name, value) in std::env::vars_os() {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str()) {
            print!("\0{name}={value}\0");
        }
    }
    std::io::stdout().flush().is_err().into()
}

/// The inputs that a file holds, each with how often to run it.
fn history(file: &[u8]) -> Vec<(usize, &[u8])> {
    let Some(mut rest) = file.strip_prefix(b"\0fuzzpath history 1\0") else {
        assert!(!file.starts_with(b"\0fuzzpath history "), "run `cargo fuzzpath refresh`");
        return vec![(1, file)];
    };
    let mut inputs = Vec::new();
    while !rest.is_empty() {
        let (input, after) = rest[8..].split_at(number(&rest[4..8]));
        inputs.push((number(&rest[..4]), input));
        rest = after;
    }
    inputs
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
}

const SET_UP_SECONDS: f64 = 60.0;
static DEADLINE: Mutex<Option<Instant>> = Mutex::new(None);
static MOST_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);

unsafe fn check_limits() {
    if DEADLINE.lock().unwrap().is_some_and(|deadline| Instant::now() > deadline) {
        _exit(70);
    }
    let mut usage = [0; 18];
    getrusage(0, &mut usage);
    check_memory(usage[4] << 10);
}

unsafe fn check_memory(bytes: usize) {
    if bytes > MOST_BYTES.load(Relaxed) {
        _exit(71);
    }
}

/// One allocation over the limit fails even if it is never used.
macro_rules! limit {
    ($wrapper:ident, $real:ident($($name:ident),*), $bytes:expr) => {
        #[no_mangle]
        unsafe extern "C" fn $wrapper($($name: usize),*) -> usize {
            extern "C" {
                fn $real($($name: usize),*) -> usize;
            }
            check_memory($bytes);
            $real($($name),*)
        }
    };
}
limit!(__wrap_malloc, __real_malloc(size), size);
limit!(__wrap_calloc, __real_calloc(count, size), count.saturating_mul(size));
limit!(__wrap_realloc, __real_realloc(old, size), size);

// Only a stateful target has these functions, and stable Rust has no other weak reference.
std::arch::global_asm!(
    ".weak __sanitizer_fuzzpath_listen",
    ".weak __sanitizer_fuzzpath_extend",
    ".pushsection .data",
    ".globl HARNESS, READS_TEXT",
    ".balign 8",
    "HARNESS: .dc.a __sanitizer_fuzzpath_listen",
    "READS_TEXT: .dc.a __sanitizer_fuzzpath_extend",
    ".popsection",
);

/// Where the harness reports the steps of a timeline, and whether it does so with their text.
#[repr(C)]
struct Listener(unsafe extern "C" fn(u8, u64, u64, *const u8, usize), bool);

/// A step's name, arguments and results.
type Step = (String, Vec<String>, Vec<String>);

/// The length of the last timeline, the kinds of step that the target listed, and the steps taken.
static HEARD: Mutex<Option<(usize, Vec<usize>, Vec<Step>)>> = Mutex::new(None);

unsafe extern "C" fn hear(event: u8, number: u64, _: u64, text: *const u8, len: usize) {
    let text = String::from_utf8_lossy(std::slice::from_raw_parts(text, len)).replace('\n', " ");
    let [opened, step, argument, result, listed] = [0, 1, 3, 4, 9];
    match &mut *HEARD.lock().unwrap() {
        heard if event == opened => *heard = Some((number as usize, Vec::new(), Vec::new())),
        Some((_, kinds, _)) if event == listed => kinds.push(number as usize),
        // A draw outside any step.
        Some((.., steps)) if event == step && number >= 1 << 31 => steps.push(Step::default()),
        Some((.., steps)) if event == step => steps.push((text, Vec::new(), Vec::new())),
        Some((.., steps)) if event == argument => steps.last_mut().unwrap().1.push(text),
        Some((.., steps)) if event == result => steps.last_mut().unwrap().2.push(text),
        _ => {}
    }
}

/// The steps that an input has just taken, a line each, and a last line if some could not be.
fn steps_of(input: &[u8]) -> String {
    let heard = HEARD.lock().unwrap().take().filter(|heard| heard.0 == input.len());
    let Some((_, listed, steps)) = heard else { return String::new() };
    let stored = stored_kinds(input);
    assert!(stored.len() <= 4096, "the timeline is over the limit of 4,096 steps");
    let is_bare = !input.starts_with(b"FPTL") && !is_text(input);
    let text = std::str::from_utf8(input).ok().filter(|_| is_bare);
    let calls = text.into_iter().flat_map(str::lines).filter_map(|it| it.split_once('('));
    let mut names = calls.filter_map(|it| it.0.split_whitespace().last()).filter(|it| it.len() > 1);
    let is_program = names.any(|name| listed.contains(&kind_of(name)));
    assert!(!is_program, "this program needs a name that ends in `.steps`");
    let is_unknown = |kind| (1..1 << 31).contains(kind) && !listed.contains(kind);
    let remark = stored.iter().any(is_unknown).then(|| "A kind of step is gone.\n".to_owned());
    let line = |(name, arguments, results): Step| {
        let call = match arguments.join(", ") {
            draws if name.is_empty() => draws,
            arguments => format!("{name}({arguments})"),
        };
        match &results[..] {
            [] => format!("{call}\n"),
            [only] => format!("{only} = {call}\n"),
            _ => format!("({}) = {call}\n", results.join(", ")),
        }
    };
    steps.into_iter().map(line).chain(remark).collect()
}

fn kind_of(name: &str) -> usize {
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    (name.bytes().fold(0x811c_9dc5, mix) & !(1 << 31)).max(1) as usize
}

fn stored_kinds(timeline: &[u8]) -> Vec<usize> {
    let Some(mut rest) = timeline.strip_prefix(b"FPTL\x01") else {
        return vec![0; timeline.len().div_ceil(16) * usize::from(!is_text(timeline))];
    };
    let mut kinds = Vec::new();
    while rest.len() >= 8 {
        kinds.push(number(&rest[..4]));
        rest = &rest[8..];
        while let [1..=5, _, _, low, high, value @ ..] = rest {
            rest = value.get(number(&[*low, *high])..).unwrap_or_default();
        }
        rest = rest.get(1..).unwrap_or_default();
    }
    kinds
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

/// How to build and run a target. A file's own record in `.needs/` comes on top of this.
#[derive(Clone)]
struct Target {
    project: PathBuf,
    name: &'static str,
    /// The binary that has it, which is another for a target that `hunt` wrote.
    program: &'static str,
    /// The time for one file; 0 is no limit.
    seconds: f64,
    /// The memory for one file; 0 is no limit.
    mebibytes: u64,
    ignores_caught_panics: bool,
    cargo_options: &'static [&'static str],
    /// The record of the files that are being run.
    needs: String,
    /// The environment of the built target.
    variables: RefCell<BTreeMap<String, String>>,
}

impl Target {
    fn new(project: &str, name: &'static str) -> Self {
        Target {
            project: Path::new(env!("CARGO_MANIFEST_DIR")).join(project),
            name,
            program: name,
            seconds: 10.0,
            mebibytes: 2048,
            ignores_caught_panics: false,
            cargo_options: &[],
            needs: String::new(),
            variables: RefCell::default(),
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
        // `keep` names the one file that it wants to see fail.
        let only = env::var_os("REGRESSION_ONLY").map(PathBuf::from);
        let is_wanted = |file: &PathBuf| only.is_none() || file.canonicalize().ok() == only;
        let mut groups: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for file in files.into_iter().filter(is_wanted) {
            let needs = self.record(".needs", &file);
            groups.entry(needs).or_default().push(file);
        }
        let run = |(needs, files): (String, Vec<PathBuf>)| self.with(needs).failures(&files);
        let failures: Vec<String> = groups.into_iter().flat_map(run).collect();
        let (failures, name) = (failures.join("\n"), self.name);
        let advice = format!("For a report: cargo fuzzpath run {} FILE", name);
        assert!(failures.is_empty(), "{}\n{}", failures, advice);
    }

    /// What `keep` noted of a file in one of the folders beside it, or nothing.
    fn record(&self, folder: &str, file: &Path) -> String {
        let input = fs::File::open(file).unwrap_or_else(|error| unreadable(file, error));
        let hash = succeed(Command::new("sha1sum").stdin(input));
        let regressions = self.project.join("regressions").join(self.name);
        // A timeline's text names its records, so that it can be edited.
        let program = fs::read_to_string(file).unwrap_or_default();
        let (_, program) = program.split_once("// fuzzpath steps ").unwrap_or_default();
        let (_, named) = program.split_once("\n// records: ").unwrap_or_default();
        let name = named.get(..40).unwrap_or(&hash[..40]);
        let record = regressions.join(folder).join(name);
        let text = text_of(&record);
        let is_whole = text.starts_with("fuzzpath ") || !record.exists();
        assert!(is_whole, "{:?} is not a record", record);
        let lines = text.lines().map(|line| line.trim_end().to_owned() + "\n");
        lines.collect()
    }

    fn with(&self, needs: String) -> Self {
        let is_known = needs.is_empty() || needs.starts_with("fuzzpath needs 1\n");
        assert!(is_known, "run `cargo fuzzpath refresh` for\n{}", needs);
        let mut target = self.clone();
        target.needs = needs;
        if let Some(seconds) = target.need("timeout") {
            target.seconds = seconds.trim_end_matches('s').parse().unwrap();
        }
        if let Some(limit) = target.need("memory-limit") {
            target.mebibytes = limit.trim_end_matches("MiB").parse().unwrap();
        }
        if let Some(choice) = target.need("caught-panics") {
            target.ignores_caught_panics = choice == "ignore";
        }
        target
    }

    /// The rest of the record's line that starts with this word.
    fn need(&self, word: &str) -> Option<&str> {
        let mut lines = self.needs.lines().map(str::trim);
        let line = lines.find(|line| line.split_whitespace().next() == Some(word))?;
        Some(line[word.len()..].trim())
    }

    fn has(&self, word: &str) -> bool {
        self.need(word).is_some()
    }

    fn failures(&self, files: &[PathBuf]) -> Vec<String> {
        let binary = (!self.has("cargo-fuzzpath")).then(|| self.build());
        let run = |file: &PathBuf| {
            let failure = match &binary {
                Some(binary) => self.check(binary, file),
                None => self.ask_the_tool(file),
            };
            if failure.is_none() && env::var_os("REGRESSION_ONLY").is_some() {
                println!("{file:?} passed");
            }
            failure
        };
        files.iter().filter_map(run).collect()
    }

    /// A file that has come to mean something else would pass with its bug still there.
    fn check(&self, binary: &Path, file: &Path) -> Option<String> {
        let record = self.record(".values", file);
        let (kind, saved) = record.split_once('\n').unwrap_or_default();
        let decode = |file| self.noting("RUST_LIBFUZZER_DEBUG_PATH", binary, file).1;
        let calls = |file| calls_in(&self.noting("FUZZPATH_SCRIPT", binary, file).1);
        let (failure, steps) = self.noting("REGRESSION_STEPS", binary, file);
        let change = match kind {
            "fuzzpath value 1" => Some(decode(file)).filter(|now| entries(now) != entries(saved)),
            "fuzzpath bytes 1" => Some(decode("/dev/null".as_ref())).filter(|now| now != "[]\n"),
            _ if failure.is_some() => None,
            "fuzzpath steps 1" => Some(steps).filter(|now| !takes_all(now, saved)),
            "fuzzpath calls 1" => Some(calls(file)).filter(|now| !makes_same_calls(now, saved)),
            "" => Some(steps).filter(|now| now.contains("A kind of step is gone.\n")),
            _ => panic!("run `cargo fuzzpath refresh` for\n{}", record),
        };
        let advice = "Fuzz for a new input, or accept this with `cargo fuzzpath keep FILE`.";
        let report = |now| format!("{file:?} has changed from\n{saved}\nto\n{now}\n{advice}");
        change.map(report).or(failure)
    }

    /// Runs a file, and also gives what the target wrote to the path in this variable.
    fn noting(&self, variable: &str, binary: &Path, file: &Path) -> (Option<String>, String) {
        let (target, notes) = (self.clone(), own_file(binary, "notes"));
        let path = notes.display().to_string();
        target.variables.borrow_mut().insert(variable.into(), path);
        let result = (target.failure(binary, file), text_of(&notes));
        let _ = [notes, own_file(binary, "log")].map(fs::remove_file);
        result
    }

    /// For a failure that only the fuzzer's own build shows.
    fn ask_the_tool(&self, file: &Path) -> Option<String> {
        let mut tool = Command::new("cargo-fuzzpath");
        tool.args(["test", self.name, "--regression"]).arg(file);
        let Ok(output) = tool.arg("--fuzz-dir").arg(&self.project).output() else {
            return Some(format!("{file:?} needs cargo-fuzzpath; install it"));
        };
        let verdict = match output.status.code() {
            Some(0) => return None,
            Some(1) => "failed (under cargo-fuzzpath)",
            _ => "could not be run",
        };
        let output = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        Some(format!("{file:?} {verdict}\n{output}"))
    }

    /// What to tell cargo for the build that the record asks for, beyond the compiler's flags.
    fn options(&self) -> Vec<String> {
        let is_checked = !self.has("release") || self.has("debug-assertions");
        let is_check = |line: &str| line.contains("assertions") || line.contains("overflow");
        let config = CONFIG.iter().filter(|line| is_checked || !is_check(line));
        let config = config.map(|line| line.replace("--cfg=fuzzing", self.cfg()));
        let mut options: Vec<String> = config.map(|line| format!("--config={line}")).collect();
        for (word, option) in [
            ("dev", "--config=profile.release.opt-level=0"),
            ("features", "--features="),
            ("all-features", "--all-features"),
            ("no-default-features", "--no-default-features"),
        ] {
            options.extend(self.need(word).map(|value| option.to_owned() + value));
        }
        options
    }

    fn cfg(&self) -> &'static str {
        match self.has("no-cfg-fuzzing") {
            true => "--cfg=not_fuzzing",
            false => "--cfg=fuzzing",
        }
    }

    /// Adds the compiler's flags to the user's. Cargo takes them from only one source.
    fn add_flags(&self, cargo: &mut Command) {
        let wrap = "-Clink-arg=-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc";
        // What `cfg` leaves out makes other code unused, and warnings may be denied.
        let mut flags = Vec::from([self.cfg(), "--cap-lints=warn", wrap].map(String::from));
        let lines = self.needs.lines().map(str::trim);
        flags.extend(lines.filter_map(|line| Some(line.strip_prefix("rustflag ")?.into())));
        if let Some(name) = self.need("sanitizer").filter(|&name| name != "none") {
            flags.push(format!("-Zsanitizer={name}"));
            cargo.env("RUSTC_BOOTSTRAP", "1");
        }
        cargo.arg(format!("--config=target.'cfg(all())'.rustflags={flags:?}"));
        for (variable, gap) in [("RUSTFLAGS", " "), ("CARGO_ENCODED_RUSTFLAGS", "\x1f")] {
            if let Ok(theirs) = env::var(variable) {
                let all = [theirs, flags.join(gap)].join(gap);
                cargo.env(variable, all.trim_start_matches(gap));
            }
        }
    }

    /// Flags for a platform, as ours are, turn off the general ones. This option has those stay on
    /// if the user has none for this platform, which a marker among them shows.
    fn general_flags(&self, host: &str) -> Option<String> {
        let ask = |question: &[&str], marker: Option<&str>| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.arg("-Zunstable-options").args(question);
            cargo.envs(marker.map(|flag| ("CARGO_BUILD_RUSTFLAGS", flag)));
            cargo.env("RUSTC_BOOTSTRAP", "1").current_dir(&self.project);
            String::from_utf8_lossy(&cargo.output().unwrap().stdout).into_owned()
        };
        let general = ask(&["config", "get", "build.rustflags"], None);
        let general = general.trim().strip_prefix("build.")?;
        let question = ["rustc", "--print=cfg", "--target", host];
        let is_used = ask(&question, Some("--cfg=general_flags")).contains("general_flags");
        is_used.then(|| format!("--config=target.{host}.{general}"))
    }

    fn build(&self) -> PathBuf {
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let scratch = scratch.join("fuzz-regressions");
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        let locked = env::var_os("REGRESSION_LOCKED").map(|_| "--locked");
        if locked.is_none() {
            follow_the_workspace(&self.project, self.name, &scratch);
        }
        let host = host();
        let (mut options, cxx) = (self.options(), cxx_library());
        options.extend(self.general_flags(&host));
        // Builds that shared a folder would replace each other's binaries.
        let project = self.project.strip_prefix(env!("CARGO_MANIFEST_DIR")).ok();
        let project = (env!("CARGO_PKG_NAME"), project.unwrap_or(&self.project));
        let is_flag = |line: &&str| line.contains("sanitizer") || line.contains("rustflag");
        let flags: Vec<&str> = self.needs.lines().filter(is_flag).collect();
        let given = ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"].map(env::var_os);
        let kind = (self.cargo_options, &options, flags, given, &cxx);
        let work = scratch.join(format!("{:x}", hash((project, kind))));
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.project);
        // Without a file, the driver prints the environment that cargo gives it.
        cargo.args(["run", "--release", "--bin", self.program]);
        cargo.args(["--target", &host, "--target-dir"]).arg(&work);
        cargo.args(self.cargo_options);
        self.add_flags(cargo.args(options).args(locked));
        cargo.env("CUSTOM_LIBFUZZER_PATH", driver(&scratch));
        cargo.env("CUSTOM_LIBFUZZER_STD_CXX", cxx);
        let output = cargo.output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}\n{}", errors, RENAMED);
        let variables = String::from_utf8_lossy(&output.stdout);
        let variables = variables.split('\0').filter_map(|it| it.split_once('='));
        let variables = variables.map(|(name, value)| (name.into(), value.into()));
        self.variables.replace(variables.collect());
        work.join(host).join("release").join(self.program)
    }

    /// Runs one file in a process of its own.
    fn failure(&self, binary: &Path, file: &Path) -> Option<String> {
        let log = own_file(binary, "log");
        let ignores = self.ignores_caught_panics.to_string();
        let ignores_leaks = self.needs.contains("flag -detect_leaks=0");
        // Other threads have a quarter of the main one's stack, as they do by default.
        let stack = self.need("stack").map(|size| size.trim_end_matches("KiB"));
        let quarter = stack.map(|size| (size.parse::<u64>().unwrap() * 1024 / 4).to_string());
        let mut child = Command::new(binary)
            .envs(&*self.variables.borrow())
            .envs(stack.map(|kibibytes| ("REGRESSION_STACK", kibibytes)))
            .envs(quarter.map(|bytes| ("RUST_MIN_STACK", bytes)))
            .envs(ignores_leaks.then_some(("LSAN_OPTIONS", "detect_leaks=0")))
            .env("REGRESSION_SECONDS", self.seconds.to_string())
            .env("FUZZPATH_TARGET", self.name)
            .env("REGRESSION_FILE", file)
            .env("REGRESSION_MEBIBYTES", self.mebibytes.to_string())
            .env("REGRESSION_IGNORES_CAUGHT_PANICS", ignores)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let started = Instant::now();
        // The driver keeps the time for each input, unless its process has been stopped.
        let seconds = self.seconds + 600.0;
        let is_late = || self.seconds > 0.0 && started.elapsed().as_secs_f64() > seconds;
        while child.try_wait().unwrap().is_none() && !is_late() {
            thread::sleep(Duration::from_millis(2));
        }
        let cause = match child.try_wait().unwrap() {
            Some(status) if status.code() == Some(42) => return None,
            Some(status) if status.code() == Some(70) => {
                format!("still running after {} s", self.seconds)
            }
            Some(status) if status.code() == Some(71) => {
                format!("over {} MiB of memory", self.mebibytes)
            }
            Some(status) => status.to_string(),
            None => format!("stopped for {seconds} s"),
        };
        let _ = child.kill();
        let _ = child.wait();
        let output = fs::read(log).unwrap();
        let output = String::from_utf8_lossy(&output);
        Some(format!("{:?} failed ({})\n{}", file, cause, output))
    }
}

/// A `{:#?}` with the entries between braces sorted, since those of a hash map have no order.
fn entries(value: &str) -> Vec<String> {
    let mut open = vec![Vec::<String>::new()];
    for line in value.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let mut entry = line.to_owned();
        if line.starts_with(['}', ']', ')']) && open.len() > 1 {
            let mut inner = open.pop().unwrap();
            if line.starts_with('}') {
                inner.sort();
            }
            entry = open.last_mut().unwrap().pop().unwrap() + &inner.concat() + line;
        }
        open.last_mut().unwrap().push(entry);
        if line.ends_with(['{', '[', '(']) {
            open.push(Vec::new());
        }
    }
    open.concat()
}

fn calls_in(script: &str) -> String {
    let calls = script.lines().filter_map(|it| it.strip_prefix("enter\t"));
    calls.collect::<Vec<_>>().join("\n")
}

/// After a fix, a run goes on past the saved calls, or ends before them when its input is refused.
fn makes_same_calls(now: &str, saved: &str) -> bool {
    let saved: Vec<&str> = saved.lines().filter(|call| !call.is_empty()).collect();
    let mut now = now.lines().peekable();
    let is_start = now.clone().zip(&saved).all(|(now, saved)| now == *saved);
    now.peek() == saved.first() && (is_start || saved.iter().all(|it| now.any(|now| now == *it)))
}

/// Whether a run took the saved steps in order. It may have more steps, and they more arguments.
fn takes_all(now: &str, saved: &str) -> bool {
    let covers = |now, saved| {
        let mut now = parts_of_step(now).into_iter();
        let mut saved = parts_of_step(saved).into_iter();
        saved.all(|saved| now.any(|now| now == saved))
    };
    let mut now = now.lines();
    let mut saved = saved.lines().filter(|step| !step.trim().is_empty());
    saved.all(|saved| now.any(|now| covers(now, saved)))
}

/// A step's results, name and whole arguments. The order of those with names does not count, nor
/// that within a map or a set.
fn parts_of_step(step: &str) -> Vec<String> {
    let (mut parts, mut open) = (vec![String::new()], Vec::new());
    for c in step.chars() {
        let is_cut = matches!((c, &open[..]), ('(' | '=', []) | (',' | ')', ['(']));
        match (c, open.last()) {
            (_, Some('\\')) | ('"', Some('"')) => drop(open.pop()),
            ('\\', _) => open.push(c),
            (_, Some('"')) => {}
            ('(' | '[' | '{' | '"', _) => open.push(c),
            (')' | ']' | '}', _) => drop(open.pop()),
            _ => {}
        }
        match is_cut {
            true => parts.push(String::new()),
            false => parts.last_mut().into_iter().for_each(|part| part.push(c)),
        }
    }
    parts.retain(|part| !part.trim().is_empty());
    parts.sort_by_key(|part| part.split_once(": ").map(|it| it.0.trim().to_owned()));
    let plain = |part: &String| {
        let mut letters: Vec<char> = part.trim().chars().collect();
        if part.contains(": {") {
            letters.sort_unstable();
        }
        letters.into_iter().collect()
    };
    parts.iter().map(plain).collect()
}

/// Gives the fuzz package the locked versions of the workspace that it follows, as the tool does.
fn follow_the_workspace(project: &Path, target: &str, work: &Path) {
    let manifest = text_of(&project.join("Cargo.toml"));
    let root = manifest.lines().find_map(|line| {
        let (key, value) = line.split('#').next()?.split_once('=')?;
        let is_it = key.trim() == "follow" || key.trim().ends_with("fuzzpath.follow");
        value.split(['"', '\'']).nth(1).filter(|_| is_it)
    });
    let Some(root) = root.map(|root| project.join(root)) else {
        return;
    };
    let (theirs, ours) = (root.join("Cargo.lock"), project.join("Cargo.lock"));
    let their_manifest = text_of(&root.join("Cargo.toml"));
    let changed = fs::metadata(&theirs).and_then(|about| about.modified());
    let state = (project, changed.ok(), &their_manifest);
    let note = work.join(format!("{:x}", hash(state)));
    let (mut merged, old) = (text_of(&theirs), text_of(&ours));
    if merged.is_empty() || !old.is_empty() && note.exists() {
        return;
    }
    let taken = packages(&merged);
    let number = |part: &str| part.parse().unwrap_or(0);
    let numbers = |text: &str| text.split('.').map(number).collect::<Vec<u64>>();
    let (mut differs, mut is_lowered, mut own) = (false, false, String::new());
    for (family, (version, entry)) in packages(&old) {
        match taken.get(&family) {
            Some((theirs, _)) => {
                differs |= *theirs != version;
                is_lowered |= numbers(theirs) < numbers(&version);
            }
            None => own.extend(["\n[[package]]", &entry, "\n"]),
        }
    }
    // Ours may need the later version, which cargo would not take again while they are locked.
    if !is_lowered {
        merged += &own;
    }
    let temporary = own_file(&ours, "new");
    let written = fs::write(&temporary, merged).and_then(|()| fs::rename(&temporary, &ours));
    assert!(written.is_ok() || !differs, "cannot update {:?}", ours);
    // Only the tool can copy patches.
    let (wanted, copied) = (patches(&their_manifest), patches(&manifest));
    if !wanted.is_empty() || !copied.is_empty() {
        let mut tool = Command::new("cargo-fuzzpath");
        let checked = tool.args(["check", target]).current_dir(project).output();
        let is_copied = checked.is_ok() || wanted.iter().all(|patch| copied.contains(patch));
        assert!(is_copied, "run `cargo fuzzpath check` to copy the patches");
    }
    fs::create_dir_all(work).unwrap();
    fs::write(note, "").unwrap();
}

/// The sources that a manifest's patches name, each by its last part.
fn patches(manifest: &str) -> Vec<&str> {
    let is_patch = |table: &&str| table.starts_with("patch") || table.starts_with("replace");
    let lines = manifest.split("\n[").filter(is_patch).flat_map(str::lines);
    let settings = lines.filter_map(|line| line.split('#').next()?.split_once('='));
    let values = settings.flat_map(|(_, value)| value.split(['"', '\'']).skip(1).step_by(2));
    let names = values.filter_map(|value| Path::new(value).file_name()?.to_str());
    names.collect()
}

/// The version and the entry of each downloaded package in a lock file, by its name and the part
/// of its version that compatible ones share.
fn packages(lock: &str) -> BTreeMap<String, (String, String)> {
    let package = |entry: &str| {
        let entry = entry.split("\n[").next()?;
        let mut values = entry.split('"').skip(1).step_by(2);
        let (name, version) = (values.next()?, values.next()?);
        let zeros = version.split('.').take_while(|&part| part == "0").count();
        let family: Vec<&str> = version.split('.').take(zeros + 1).collect();
        let package = (format!("{name} {family:?}"), (version.into(), entry.into()));
        entry.contains("\nsource = ").then_some(package)
    };
    lock.split("[[package]]").filter_map(package).collect()
}

/// C++ code in a target may count on libfuzzer-sys to link this. No other target needs one.
fn cxx_library() -> String {
    let found = Command::new("cc")
        .arg("-print-file-name=libstdc++.so")
        .output();
    let is_there = found.is_ok_and(|found| found.stdout.starts_with(b"/"));
    let usual = if is_there { "stdc++" } else { "none" };
    env::var("CUSTOM_LIBFUZZER_STD_CXX").unwrap_or_else(|_| usual.to_owned())
}

/// The text of a file, however an editor saved it, or nothing if there is no such file.
fn text_of(file: &Path) -> String {
    match fs::read_to_string(file) {
        Ok(text) => text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
        Err(_) if file.symlink_metadata().is_err() => String::new(),
        Err(error) => unreadable(file, error),
    }
}

fn unreadable(path: &Path, error: std::io::Error) -> ! {
    panic!("cannot read {:?}: {}\n{}", path, error, RENAMED)
}

/// A name beside a file that no other test uses at the same time.
fn own_file(beside: &Path, extension: &str) -> PathBuf {
    let owner = hash((std::process::id(), thread::current().id()));
    beside.with_extension(format!("{owner:x}.{extension}"))
}

fn hash(value: impl std::hash::Hash) -> u64 {
    let mut hasher = std::collections::hash_map::DefaultHasher::new();
    value.hash(&mut hasher);
    std::hash::Hasher::finish(&hasher)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    for entry in entries.unwrap_or_else(|error| unreadable(folder, error)) {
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
