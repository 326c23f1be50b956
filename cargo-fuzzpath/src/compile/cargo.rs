//! One run of cargo, on targets of one project that are built alike.

use super::options::{BuildOptions, Purpose};
use super::toolchain::Toolchain;
use super::{exclusion, flags, linkage, runtime, std_locks, vendored};
use crate::base::interrupt;
use crate::project::settings::{Sanitizer, Settings};
use crate::project::{self, Target};
use anyhow::{bail, ensure, Result};
use cargo_metadata::{BuildScript, Message};
use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Builds these targets, of which there is at least one, and returns their binaries by name.
pub fn build(
    targets: &[Target],
    settings: &Settings,
    options: &BuildOptions,
    purpose: Purpose,
) -> Result<BTreeMap<String, PathBuf>> {
    let (mut cargo, runtime) = command(targets, settings, options, purpose)?;
    let mut account = run(&mut cargo)?;
    let is_astray = |script: &&BuildScript| !linkage::links(script, &runtime);
    if let Some(script) = account.fuzzer_script.as_ref().filter(is_astray) {
        linkage::forget(script);
        account = run(&mut cargo)?;
        ensure!(account.fuzzer_script.as_ref().filter(is_astray).is_none(), linkage::refusal());
    }
    let Account { binaries, crates, is_success, .. } = account;
    if !is_success {
        let what = match targets {
            [only] => format!("the target `{}`", only.name),
            _ => "the fuzz targets".to_owned(),
        };
        bail!("cannot build {what}\nFix the errors above, and run this command again.");
    }
    exclusion::check(&settings.excluded_crates, &crates);
    Ok(binaries)
}

/// The command for cargo, and the runtime that it is to link.
fn command(
    targets: &[Target],
    settings: &Settings,
    options: &BuildOptions,
    purpose: Purpose,
) -> Result<(Command, PathBuf)> {
    if settings.sanitizer == Some(Sanitizer::Memory) {
        bail!("the memory sanitizer is not supported: it needs `std` and the fuzzer itself rebuilt with it\nUse `-s address` for most memory errors. For reads of uninitialized memory, run the corpus this way: `cargo +nightly fuzz run -s memory TARGET -- -runs=0`.");
    }
    let (project, counts_lines) = (targets[0].project, purpose == Purpose::CountLines);
    let (sanitizer, foreign) = (settings.sanitizer_name(), options.foreign.rustflags()?);
    let toolchain = Toolchain::find(options.triple.as_deref())?;
    // A folder of its own for each kind of build, so that none undoes another's or cargo-fuzz's.
    let own_folder = sanitizer.map_or("fuzzpath".to_owned(), |name| format!("fuzzpath-{name}"));
    let mut target_dir =
        options.target_dir.clone().unwrap_or_else(|| project.target_dir.join(own_folder));
    target_dir.extend(counts_lines.then_some("coverage"));

    let mut cargo = Command::new(project::cargo::program()?);
    cargo
        .arg(if purpose == Purpose::Check { "check" } else { "build" })
        .args(["--message-format=json-render-diagnostics", "--manifest-path"])
        .arg(project.manifest());
    // With an explicit platform, build scripts and macros do not get our flags.
    cargo.args(["--target", &toolchain.triple, "--target-dir"]).arg(&target_dir);
    cargo.args(targets.iter().flat_map(|target| ["--bin", target.name]));
    cargo.args(targets[0].required_features().iter().flat_map(|one| ["--features", one]));
    cargo.args(vendored::complete(project, &target_dir)?.iter().flat_map(|one| ["--config", one]));
    flags::add_options(&mut cargo, options);
    // Else small functions are copied into their callers' crates. The linker may then drop a whole
    // crate, and with it the record of the functions that never ran.
    cargo.envs(counts_lines.then_some(("CARGO_INCREMENTAL", "1")));
    if sanitizer.is_some() {
        // Sanitizers are unstable, and this lets a stable compiler use them.
        cargo.env("RUSTC_BOOTSTRAP", "1");
    }
    let mut flags =
        [toolchain.flags.clone(), flags::rustflags(options, sanitizer, purpose), foreign].concat();
    flags.extend(exclusion::arrange(&mut cargo, &settings.excluded_crates)?);
    if settings.sanitizer == Some(Sanitizer::Thread) {
        flags.extend(std_locks::flags(&toolchain, &target_dir)?);
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    let runtime = runtime::library(&toolchain, &target_dir)?;
    cargo.env("CUSTOM_LIBFUZZER_PATH", &runtime).env("CUSTOM_LIBFUZZER_STD_CXX", "none");
    Ok((cargo, runtime))
}

/// What one run of cargo told.
#[derive(Default)]
struct Account {
    binaries: BTreeMap<String, PathBuf>,
    crates: Vec<String>,
    /// What the build script of libfuzzer-sys ordered.
    fuzzer_script: Option<BuildScript>,
    is_success: bool,
}

fn run(cargo: &mut Command) -> Result<Account> {
    let (account, status) = interrupt::supervise(cargo.stdout(Stdio::piped()), |cargo| {
        let (output, mut account) = (cargo.stdout.take().into_iter(), Account::default());
        let messages = output.flat_map(|out| Message::parse_stream(BufReader::new(out)));
        for message in messages.map_while(Result::ok) {
            match message {
                Message::CompilerArtifact(one) => {
                    account.crates.push(one.target.name.replace('-', "_"));
                    account
                        .binaries
                        .extend(one.executable.map(|file| (one.target.name, file.into())));
                }
                Message::BuildScriptExecuted(script) if linkage::is_its_script(&script) => {
                    account.fuzzer_script = Some(script)
                }
                _ => {}
            }
        }
        account
    })?;
    Ok(Account { is_success: status.success(), ..account })
}
