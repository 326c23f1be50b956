//! Writes a failure as a test in plain Rust, and sees that the test fails in the same way.

pub mod rendition;

use super::transcript::Transcript;
use crate::base::{disk, interrupt, sys};
use crate::common::failure::{Failure, Kind};
use crate::compile::Probe;
use crate::launch::{confinement, Launcher};
use crate::project::api::words;
use crate::project::hunt::Check;
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

/// What a test may need besides the crate: a word that shows so, and the source. One may need a later one.
const HELPERS: [(&str, &str); 5] = [
    ("poll(", include_str!("../../../embedded/harness/hunt/poll.rs")),
    ("Fragile", include_str!("../../../embedded/harness/hunt/hostile/fragile.rs")),
    ("Miscounted", include_str!("../../../embedded/harness/hunt/hostile/miscounted.rs")),
    ("Overstating", include_str!("../../../embedded/harness/hunt/hostile/overstating.rs")),
    ("callback()", include_str!("../../../embedded/harness/hunt/hostile/fuse.rs")),
];
/// How to run a test that only a sanitizer fails.
const SANITIZED: &str = "// A plain `cargo test` may pass. Run it with Miri, or with\n\
    // RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=address cargo test --target";
/// A test is not optimized, so one that is to fail otherwise than by a hang gets this long.
const PATIENCE: Duration = Duration::from_secs(10);

/// A test in plain Rust.
#[derive(Clone)]
pub struct Test {
    pub source: String,
    /// Whether it was compiled and run, and failed in the same way.
    pub reproduces: bool,
    pub file: Option<PathBuf>,
}

/// A failure of a hunted target, and the run that ended in it.
pub struct Case<'a> {
    pub launcher: &'a Launcher<'a>,
    pub failure: &'a Failure,
    pub transcript: &'a Transcript,
    pub check: Option<Check>,
}

/// The shortest test that reproduces a case, or else the shortest.
pub fn test(probe: &Probe, case: &Case) -> Result<Test> {
    let (folder, mut shortest) = (confinement::scratch_folder()?, None);
    let binary = folder.path().join("test");
    for body in rendition::bodies(&case.transcript.steps) {
        let source = source(case, &body);
        let remarks =
            probe.compile_test(&source, &binary, case.failure.kind() == Kind::Sanitizer)?;
        let source = tidied(&source, remarks.as_deref().unwrap_or_default());
        if remarks.is_some() && fails_alike(case, &binary, &|output| is_at_same_line(case, output))?
        {
            return Ok(Test { source, reproduces: true, file: None });
        }
        shortest.get_or_insert(source);
    }
    Ok(Test { source: shortest.unwrap_or_default(), reproduces: false, file: None })
}

/// Whether the calls of a case fail alike in another version of the crate, which is the probe's. `is_its_panic` gets
/// what a test that has panicked printed.
pub fn fails_in(probe: &Probe, case: &Case, is_its_panic: &dyn Fn(&str) -> bool) -> Result<bool> {
    let folder = confinement::scratch_folder()?;
    let binary = folder.path().join("test");
    // A shorter one may do without the calls that the other version lacks.
    for body in rendition::bodies(&case.transcript.steps) {
        let remarks = probe.compile_test(
            &source(case, &body),
            &binary,
            case.failure.kind() == Kind::Sanitizer,
        )?;
        if remarks.is_some() && fails_alike(case, &binary, is_its_panic)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn source(case: &Case, body: &[String]) -> String {
    let project = case.launcher.target().project;
    let sources = case
        .transcript
        .files
        .iter()
        .filter_map(|file| disk::read_text(&project.source_file(file.as_ref())).ok());
    let sources = Vec::from_iter(sources);
    let is_import = |line: &&str| {
        line.starts_with("use ")
            && !line.starts_with("use crate::")
            && !line.starts_with("use fuzzpath::")
    };
    let imports = BTreeSet::from_iter(sources.iter().flat_map(|it| it.lines()).filter(is_import));
    let hope = match (case.check, case.failure.kind()) {
        (Some(Check::Law), _) => "holds",
        (Some(Check::RoundTrip), _) => "gives_the_same",
        (_, Kind::Panic) => "does_not_panic",
        (_, Kind::Timeout) => "ends_in_time",
        (_, Kind::OutOfMemory) => "fits_in_memory",
        (_, Kind::Sanitizer) => "is_sound",
        _ => "does_not_crash",
    };
    let name =
        words::of(&case.transcript.call().replace(|c: char| !c.is_alphanumeric(), "_")).join("_");
    let name = [name.trim_start_matches(char::is_numeric), hope].join("_");
    let lines = imports.iter().map(ToString::to_string).chain(body.iter().cloned());
    let lines = String::from_iter(lines.map(|line| format!("    {line}\n")));
    let mut source = format!("#[test]\nfn {}() {{\n{lines}}}\n", name.trim_start_matches('_'));
    for (word, helper) in HELPERS {
        if source.contains(word) || helper.contains("fn panic_at") && source.contains("panic_at(") {
            let lines = helper.lines().skip_while(|it| it.starts_with("use ") || it.is_empty());
            source.extend(
                ["\n".to_owned()].into_iter().chain(lines.map(|it| it.replace("pub ", "") + "\n")),
            );
        }
    }
    match case.failure.kind() {
        Kind::Sanitizer => {
            format!("{SANITIZED} {}\n{source}", case.launcher.binary().platform.triple())
        }
        _ => source,
    }
}

/// Mends what the compiler warned of, where that changes nothing else.
fn tidied(source: &str, remarks: &[Diagnostic]) -> String {
    let mut lines = Vec::from_iter(source.lines().map(|line| Some(line.to_owned())));
    for remark in remarks {
        let Some((code, span)) = remark.code.as_ref().zip(remark.spans.first()) else { continue };
        let Some(line) = lines.get_mut(span.line_start - 1) else { continue };
        *line = line.take().and_then(|line| match &*code.code {
            "unused_imports" => None,
            "unused_mut" if line.matches("mut ").count() == 1 => Some(line.replace("mut ", "")),
            "unused_must_use" if !line.contains("let ") => {
                Some(line.replacen(line.trim_start(), &format!("let _ = {}", line.trim_start()), 1))
            }
            _ => Some(line),
        });
    }
    lines.into_iter().flatten().map(|line| line + "\n").collect()
}

fn is_at_same_line(Case { failure, transcript, .. }: &Case, output: &str) -> bool {
    let place = transcript
        .place()
        .map(|(file, line, _)| format!("{}:{line}:", file.rsplit('/').next().unwrap_or(file)));
    output.contains(place.as_ref().unwrap_or(&failure.message))
}

fn fails_alike(case: &Case, binary: &Path, is_its_panic: &dyn Fn(&str) -> bool) -> Result<bool> {
    let (failure, settings) = (case.failure, &case.launcher.invocation().settings);
    let (scratch, log) = (confinement::scratch_folder()?, binary.with_extension("log"));
    let mut command = case.launcher.binary().platform.command(binary);
    command
        .arg("--nocapture")
        .env("RUST_BACKTRACE", "0")
        .env("ASAN_OPTIONS", "symbolize=0:detect_leaks=0")
        .envs(case.launcher.binary().variables().iter().cloned());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
    let limit = settings.timeout.filter(|_| failure.kind() == Kind::Timeout).unwrap_or(PATIENCE);
    let start = || match case.launcher.is_confined() {
        true => confinement::start(&mut command, scratch.path()),
        false => interrupt::start(&mut command),
    };
    let (is_late, status) = interrupt::supervise_started(start, |test| {
        // A sanitizer maps far more than it uses.
        if failure.kind() != Kind::Sanitizer {
            sys::limit_memory(test, settings.memory_limit.filter(|&it| it > 0).unwrap_or(2 << 30));
        }
        outlasts(test, limit)
    })?;
    let output = String::from_utf8_lossy(&fs::read(log)?).into_owned();
    Ok(match failure.kind() {
        Kind::Timeout => is_late,
        _ if is_late || status.success() => false,
        Kind::Panic if case.check.is_some() => output.contains(&failure.message),
        Kind::Panic => {
            is_its_panic(&output)
                || output.contains("tests/reproduction.rs") && output.contains(&failure.message)
        }
        Kind::StackOverflow => output.contains("overflowed its stack"),
        Kind::OutOfMemory => output.contains("memory allocation of"),
        Kind::Sanitizer => output.contains("ERROR: AddressSanitizer"),
        _ => sys::was_killed(status),
    })
}

/// Ends a process that runs for longer than this.
fn outlasts(process: &mut Child, limit: Duration) -> bool {
    let started = Instant::now();
    while process.try_wait().is_ok_and(|status| status.is_none()) {
        if started.elapsed() > limit {
            return process.kill().is_ok();
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    false
}
