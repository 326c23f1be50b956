//! `keep`: make a failing input a regression, which `test` and plain `cargo test` run.

use super::shared::{Command, OneInput};
use crate::analyses::guard::{self, Guard};
use crate::analyses::keep::{self, Places};
use crate::base::steps::format::is_text;
use crate::base::{log, text, Outcome};
use crate::launch;
use crate::project::scaffold::{cargo_test, git, harness};
use crate::project::selection;
use crate::project::store::marks::{Ruling, Verdict};
use crate::project::store::{needs, regressions, sightings, values};
use crate::report::{self, Output};
use anyhow::{bail, ensure, Context, Result};
use clap::Args;
use std::fs;

const UNGUARDED: &str = "the input is kept, but `cargo test` does not guard it";

/// Keep a failing input as a regression that `cargo test` runs
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath keep [OPTIONS] [TARGET] INPUT")]
pub struct Keep {
    /// The name of the copy [default: the input's own, with .steps for a timeline]
    #[arg(long)]
    name: Option<String>,
    /// Only record whose fault the failure is, for `hunt` and `run`
    #[arg(long, value_enum)]
    verdict: Option<Verdict>,
    /// Only mark its failure as known, so that `run`, `hunt` and `test` go past it
    #[arg(long, value_name = "REASON", value_parser = reason)]
    known: Option<String>,
    #[command(flatten)]
    input: OneInput,
}

impl Command for Keep {
    fn run(self, out: Output) -> Result<Outcome> {
        let project = self.input.project()?;
        let (target, mut input) = selection::target_and_input(&project, &self.input.words)?;
        ensure!(!target.is_comparison(), "a difference cannot be kept, since its target lies in the build folder\nPut the call that was shown in a test of your own, with the result that is right.");
        let given = (target, &self.input.launch, out.for_target());
        let is_marking = self.verdict.is_some() || self.known.is_some();
        let copy = harness::folder(&project.folder);
        let refreshed = if is_marking { None } else { keep::ready_for_text(target, &input)? };
        refreshed.iter().for_each(|update| report::harness::refreshed(out, &copy, update));
        let source = &input.clone();
        let named = regressions::file_for(target, self.name.as_deref(), &input)?;
        let (folder, (file, bytes)) =
            (&target.regressions(), &keep::as_bytes(given, &input, named)?);
        // A pipe can be read only once, and another build might find other bytes for a text.
        let stand_in = (!input.is_file() || launch::may_be_text(&input))
            .then(tempfile::NamedTempFile::new)
            .transpose()?;
        if let Some(stand_in) = &stand_in {
            input = stand_in.path().to_owned();
            fs::write(&input, bytes)?;
        }

        if is_marking {
            let (name, ruling) = (
                file.file_name().unwrap_or_default().as_ref(),
                Ruling { verdict: self.verdict, known: self.known },
            );
            let (failure, mut files) = keep::mark(given, (&input, bytes), name, &ruling)?;
            files.extend(git::protect(&project.known(), bytes)?);
            if git::reveal(&project, &project.known(), &files)? {
                files.push(project.folder.join(".gitignore"));
            }
            report::kept::marked(out, target, &failure, &ruling, &files);
            return Ok(Outcome::Done);
        }
        let mut kept = keep::input(
            given,
            (&input, bytes),
            Places { source, copy: file, is_named: self.name.is_some() },
        )?;
        let (file, bytes) = (&kept.file.clone(), &kept.bytes.clone());
        report::kept::copy(out, file, kept.unmarked.as_deref());

        let test = cargo_test::add(target).context(UNGUARDED)?;
        let mut test_fails = false;
        if let Some(test) = &test {
            if test.is_migrated {
                report::kept::migrated(out, &test.file);
            }
            if let Some(name) = &kept.variable {
                bail!("{UNGUARDED}: it fails only where the variable {} is set\nSet that under `[env]` in .cargo/config.toml instead, and keep it again.", name.display());
            }
            let options = &self.input.launch.build;
            let binary = guard::build(test, options).context(UNGUARDED)?;
            log::note(format_args!("Running {} on it", text::path(&test.file)));
            let guard = Guard { test, folder, file, bytes, binary, cargo: options.cargo };
            test_fails = guard.arm(&mut kept.needs, kept.failure.as_ref()).context(UNGUARDED)?;
        }

        let test = test.map(|test| test.file);
        let mut files = vec![file.clone()];
        files.extend([needs::path, values::path, sightings::path].map(|it| it(folder, bytes)));
        files.retain(|file| file.exists());
        files.extend(refreshed.map(|_| copy));
        files.extend(
            (!is_text(bytes))
                .then(|| git::protect(&project.regressions(), bytes))
                .transpose()?
                .flatten()
                .into_iter()
                .chain(test.clone()),
        );
        if git::reveal(&project, &project.regressions(), &files)? {
            files.push(project.folder.join(".gitignore"));
        }
        report::kept::to_commit(out, &files);
        report::kept::verdict(out, target, file, test.as_deref(), &kept, test_fails);
        Ok(Outcome::Done)
    }
}

/// A reason as one line of a record.
fn reason(text: &str) -> Result<String, &'static str> {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    Some(line)
        .filter(|it| !it.is_empty())
        .ok_or("say why it may stay, as with the address of its ticket")
}
