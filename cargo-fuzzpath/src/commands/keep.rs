//! `keep`: make a failing input a regression, which `test` and plain `cargo test` run.

use crate::base::events::Event;
use crate::base::{atomic, disk, log, text, Outcome};
use crate::cli::Keep;
use crate::output::{json, stdout};
use crate::project::selection;
use crate::report;
use crate::scaffold::cargo_test;
use crate::session::values::{self, Record};
use crate::session::{flag, Session};
use anyhow::{bail, Context, Result};
use serde_json::json;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

pub fn keep(arguments: &Keep) -> Result<Outcome> {
    let (launch, words) = (&arguments.input.launch, &arguments.input.words);
    let project = selection::project(&launch.build.location, words)?;
    let (target, input) = selection::target_and_input(&project, words)?;
    let folder = project.regressions(target);
    let copy = destination(&folder, arguments.name.as_deref(), &input)?;
    let session = Session::build(&project, target, launch)?;
    let Some(decoded) = values::decode(&session, &input)? else { return Ok(Outcome::Interrupted) };
    if fs::read(&copy).is_ok_and(|old| old != decoded.bytes) {
        bail!("{} holds another input\nPick a new name with --name.", text::path(&copy));
    }

    disk::create_folder(&folder)?;
    atomic::replace(&copy, &decoded.bytes)?;
    let recorded = [&folder, &project.artifacts(target)]
        .into_iter()
        .find_map(|folder| Record::find(folder, &decoded.bytes));
    if recorded.as_ref().is_some_and(|record| !record.holds_for(&decoded)) {
        log::warning("the input now decodes to another value than when it was saved; `cargo fuzzpath test` shows both");
    }
    if let Some(value) = recorded.map(|record| record.value).or(decoded.debug) {
        values::write(&folder, &decoded.bytes, &value)?;
    }
    stdout::result(format_args!("Kept as {}", text::path(&copy)));

    let test = cargo_test::add(&session, launch)
        .context("the input is kept, but `cargo test` will not run it")?;
    match &test {
        Some(test) => stdout::result(format_args!(
            "`cargo test` runs it through {}. Commit both.",
            text::path(test)
        )),
        None => log::warning("the fuzz package depends on no crate of yours by path, so there is no `cargo test` to add it to; `cargo fuzzpath test` runs it"),
    }
    let failure = failure(&session, &copy)?;
    stdout::result(match (&failure, session.settings.sanitizer_name()) {
        (Some(headline), None) => {
            format!("It still fails ({headline}), as the test will until that is fixed.")
        }
        (Some(headline), Some(name)) => format!(
            "It still fails ({headline}) under the {name} sanitizer. \
             `cargo test` has none, and may pass."
        ),
        (None, None) => "It does not fail now. \
            If it was found with a sanitizer or a lower limit, give that option here too."
            .to_owned(),
        (None, Some(_)) => "It does not fail now.".to_owned(),
    });
    json::result(
        "kept",
        json!({
            "target": target,
            "file": json::path(&copy),
            "test": test.as_deref().map(json::path),
            "still_fails": failure.is_some(),
        }),
    );
    Ok(Outcome::Done)
}

fn destination(folder: &Path, name: Option<&str>, input: &Path) -> Result<PathBuf> {
    let name = name.map(OsStr::new).or(input.file_name()).unwrap_or_default();
    if Path::new(name).file_name() != Some(name) || name.as_encoded_bytes().starts_with(b".") {
        bail!(
            "`{}` cannot name a regression\nGive --name a file's name, with no `/` and no dot at its start.",
            name.display()
        );
    }
    Ok(folder.join(name))
}

/// The kind and place of the failure that a file gives, if any.
fn failure(session: &Session, file: &Path) -> Result<Option<String>> {
    let mut headline = None;
    session.run(&[flag("fuzzpath_replay", "alone")], &[file.to_owned()], |event| {
        if let Event::Found { finding } = event {
            headline = Some(report::headline(session, &finding));
        }
    })?;
    Ok(headline)
}
