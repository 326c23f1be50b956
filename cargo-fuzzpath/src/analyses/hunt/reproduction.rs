//! Writes a failure as a test in plain Rust, and sees that the test fails in the same way.

use super::finding::{Check, Finding, Test};
use super::rendition;
use crate::base::{disk, interrupt, sys};
use crate::common::failure::Kind;
use crate::compile::Probe;
use crate::launch::confinement;
use crate::project::api::words;
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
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

/// The shortest test that reproduces a finding, or else the shortest.
pub fn test(probe: &Probe, finding: &Finding) -> Result<Test> {
    let (folder, mut shortest) = (confinement::scratch_folder()?, None);
    let binary = folder.path().join("test");
    for body in rendition::bodies(&finding.transcript.steps) {
        let source = source(finding, &body);
        let remarks =
            probe.compile_test(&source, &binary, finding.failure.kind() == Kind::Sanitizer)?;
        let source = tidied(&source, remarks.as_deref().unwrap_or_default());
        if remarks.is_some() && fails_alike(finding, &binary)? {
            return Ok(Test { source, reproduces: true, file: None });
        }
        shortest.get_or_insert(source);
    }
    Ok(Test { source: shortest.unwrap_or_default(), reproduces: false, file: None })
}

fn source(finding: &Finding, body: &[String]) -> String {
    let project = finding.launcher.target().project;
    let sources = finding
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
    let hope = match (finding.judgement.check, finding.failure.kind()) {
        (Some(Check::Law), _) => "holds",
        (Some(Check::RoundTrip), _) => "gives_the_same",
        (_, Kind::Panic) => "does_not_panic",
        (_, Kind::Timeout) => "ends_in_time",
        (_, Kind::OutOfMemory) => "fits_in_memory",
        (_, Kind::Sanitizer) => "is_sound",
        _ => "does_not_crash",
    };
    let name = words::of(&finding.call().replace(|c: char| !c.is_alphanumeric(), "_")).join("_");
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
    match finding.failure.kind() {
        Kind::Sanitizer => format!("{SANITIZED} {}\n{source}", sys::SUPPORTED_TRIPLE),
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

fn fails_alike(finding: &Finding, binary: &Path) -> Result<bool> {
    let (failure, settings) = (&finding.failure, &finding.launcher.invocation().settings);
    let (scratch, log) = (confinement::scratch_folder()?, binary.with_extension("log"));
    let mut command = Command::new(binary);
    command
        .arg("--nocapture")
        .env("RUST_BACKTRACE", "0")
        .env("ASAN_OPTIONS", "symbolize=0:detect_leaks=0")
        .envs(finding.launcher.binary().variables().iter().cloned());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
    let limit = settings.timeout.filter(|_| failure.kind() == Kind::Timeout).unwrap_or(PATIENCE);
    let start = || match finding.launcher.is_confined() {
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
    let place = finding
        .transcript
        .place()
        .map(|(file, line, _)| format!("{}:{line}:", file.rsplit('/').next().unwrap_or(file)));
    Ok(match failure.kind() {
        Kind::Timeout => is_late,
        _ if is_late || status.success() => false,
        Kind::Panic if finding.judgement.check.is_some() => output.contains(&failure.message),
        Kind::Panic => {
            output.contains(place.as_ref().unwrap_or(&failure.message))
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
