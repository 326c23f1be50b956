//! Has cargo build targets of one project that are built alike, and takes their binaries.

use super::account::Account;
use super::binary::Binary;
use super::folders::Folders;
use super::ledger::Ledger;
use super::options::{BuildOptions, Purpose};
use super::plan::Plan;
use super::runner::Variables;
use super::safety::Origin;
use super::{inheritance, linkage, native, wrapper};
use crate::base::{log, text, Errand};
use crate::common::escape::harmless;
use crate::project::entry_point;
use crate::project::settings::Settings;
use crate::project::Target;
use anyhow::{anyhow, bail, ensure, Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::sync::Arc;

/// Builds these targets, of which there is at least one, and returns their binaries by the names
/// that cargo has for them. An errand shows nothing, and its error has the compiler's first.
pub fn build<'a>(
    targets: &[Target<'a>],
    settings: &Settings,
    options: &BuildOptions,
    (purpose, errand): (Purpose, Option<&Errand>),
) -> Result<BTreeMap<&'a str, Arc<Binary>>> {
    let programs = BTreeMap::from_iter(targets.iter().map(|&target| (target.program(), target)));
    let targets = &Vec::from_iter(programs.into_values())[..];
    let plan = Plan::new(targets[0], settings, options, purpose)?;
    let _locks = plan.folders.lock(errand);
    ensure!(!errand.is_some_and(Errand::is_dismissed), "it is no longer needed");
    if settings.sanitizer_name().is_some() && purpose != Purpose::CountLines {
        let plain = Folders::of(targets[0].project, options, None, Purpose::Fuzz)?;
        inheritance::pass_on(
            &plain,
            &plan.folders,
            if options.dev { "debug" } else { "release" },
            errand,
        );
    }
    let ledger = Ledger::open(&plan.folders.build, plan.platform.triple(), targets[0].project)?;
    let will_start = matches!(purpose, Purpose::Fuzz | Purpose::Twin | Purpose::CountLines);
    let verb = match (purpose, targets) {
        (Purpose::Check, _) => "check",
        // This also tells the target's environment, and spares a second run of cargo.
        (_, [_]) if will_start => "run",
        _ => "build",
    };
    let run = || match (&mut plan.command(verb, targets), errand) {
        (cargo, Some(_)) => {
            Account::quietly(cargo.arg("--color=never"), &plan.folders.target, errand)
        }
        (cargo, None) => Ok((Account::of(cargo)?, String::new())),
    };
    let (mut account, mut said) = run()?;
    if plan.linkage.forget_stale_orders(&account) {
        (account, said) = run()?;
        plan.linkage.check_orders(&account)?;
    }
    let mut errors = account.errors().filter_map(|error| error.rendered.as_deref());
    if errand.is_some() && !account.is_success {
        let first =
            errors.next().into_iter().chain(said.lines()).find(|it| it.starts_with("error"));
        bail!("{}", first.and_then(|it| it.lines().next()).unwrap_or("cargo failed"));
    }
    errors.for_each(|it| log::note(harmless(it)));
    ensure!(account.is_success, failure(targets, options, &account));
    ensure!(
        account.has_compiled || !ledger.has_forgotten,
        "cargo reused what another project built in {}\nGive this one a folder of its own, with --target-dir.",
        text::path(&plan.folders.build)
    );
    if purpose != Purpose::Twin {
        wrapper::check_excluded(&settings.excluded_crates, &account.crates);
    }
    if will_start && account.variables.is_none() {
        account.variables = Some(variables(&plan, targets[0])?);
    }

    let libraries = native::libraries(&account, plan.platform.triple(), &settings.excluded_crates);
    let mut binaries = BTreeMap::new();
    for &target in targets {
        let Some(file) = account.binaries.get(target.program()) else { continue };
        linkage::check_binary(target, file)?;
        let origin =
            Origin::of(target, &account, plan.platform.architecture, &settings.excluded_crates);
        let binary = Binary::take(target, file, &account, &plan, (libraries.clone(), origin));
        let name = target.program();
        let failure = || {
            format!("cannot take the binary of `{name}`\nCheck the free space in the build folder.")
        };
        binaries.insert(name, Arc::new(binary.with_context(failure)?));
    }
    if !binaries.is_empty() {
        ledger.close(binaries.values().flat_map(|binary| &binary.inputs))?;
    }
    Ok(binaries)
}

/// Builds a hunted target, and gives the compiler's errors in place of printing them.
pub fn errors(
    target: Target,
    settings: &Settings,
    options: &BuildOptions,
) -> Result<Vec<Diagnostic>> {
    let plan = Plan::new(target, settings, options, Purpose::Fuzz)?;
    let _locks = plan.folders.lock(None);
    Ledger::open(&plan.folders.build, plan.platform.triple(), target.project)?;
    let (said, pipe) = std::io::pipe()?;
    // Cargo's last line would be alarming, and the errors are yet to be dealt with.
    let lines = BufReader::new(said).lines().map_while(Result::ok);
    let relay = std::thread::spawn(|| {
        lines.filter(|it| !it.contains("could not compile")).for_each(log::note)
    });
    let colours = console::colors_enabled_stderr().then_some("--color=always");
    let account = Account::of(plan.command("build", &[target]).args(colours).stderr(pipe))?;
    let _ = relay.join();
    ensure!(
        account.is_success || account.errors().next().is_some(),
        failure(&[target], options, &account)
    );
    Ok(account.errors().cloned().collect())
}

/// What `cargo run` sets for a target that has been built. All of a package's get the same.
fn variables(plan: &Plan, target: Target) -> Result<Variables> {
    // Cargo would repeat the build's warnings.
    let (account, said) =
        Account::quietly(&mut plan.command("run", &[target]), &plan.folders.target, None)?;
    account.variables.with_context(|| {
        format!("cannot learn the target's environment from cargo\n{said}Check that `cargo run` works here.")
    })
}

/// The error for a build that failed, with the causes that the compiler cannot know of.
fn failure(targets: &[Target], options: &BuildOptions, account: &Account) -> anyhow::Error {
    let what = match targets {
        [only] if !only.is_hunted() => format!("the target `{}`", only.name),
        _ => "the fuzz targets".to_owned(),
    };
    let mut steps = vec!["Fix the errors above, and run this command again.".to_owned()];
    if account.has_resolved && !options.no_cfg_fuzzing {
        steps.push("If only `--cfg fuzzing` causes them, add --no-cfg-fuzzing.".to_owned());
    }
    let with_main = targets.iter().find(|target| entry_point::may_have_main(target.source()));
    steps.extend(with_main.filter(|_| account.has_resolved).map(|target| {
        format!("If the linker failed: `{}` has a `main`. {}", target.name, entry_point::ADVICE)
    }));
    anyhow!("cannot build {what}\n{}", steps.join("\n"))
}
