//! `keep`: make a failing input a regression, which `test` and plain `cargo test` run.

use crate::analyses::inspect;
use crate::base::{log, text, Outcome};
use crate::cli::Keep;
use crate::launch::Launcher;
use crate::output::{json, stdout};
use crate::project::scaffold::cargo_test;
use crate::project::selection;
use crate::project::store::regressions;
use crate::report;
use anyhow::{Context, Result};
use serde_json::json;

pub fn keep(arguments: &Keep) -> Result<Outcome> {
    let (launch, words) = (&arguments.input.launch, &arguments.input.words);
    let project = selection::project(&launch.build.location, words)?;
    let (target, input) = selection::target_and_input(&project, words)?;
    let copy = regressions::file_for(target, arguments.name.as_deref(), &input)?;
    let launcher = Launcher::build(target, launch, json::stdout())?;
    let Some(decoded) = inspect::decode(&launcher, &input)? else {
        return Ok(Outcome::Interrupted);
    };
    regressions::add(target, &copy, decoded)?;
    stdout::result(format_args!("Kept as {}", text::path(&copy)));

    let test = cargo_test::add(
        target,
        &launcher.invocation().settings,
        &launch.build.features,
        launch.limits,
    )
    .context("the input is kept, but `cargo test` will not run it")?;
    match &test {
        Some(test) => stdout::result(format_args!(
            "`cargo test` runs it through {}. Commit both.",
            text::path(test)
        )),
        None => log::warning("the fuzz package depends on no crate of yours by path, so there is no `cargo test` to add it to; `cargo fuzzpath test` runs it"),
    }
    let failure = inspect::failure(&launcher, &copy)?.map(|it| report::headline(&launcher, &it));
    stdout::result(match (&failure, launcher.invocation().settings.sanitizer_name()) {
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
            "target": target.name,
            "file": json::path(&copy),
            "test": test.as_deref().map(json::path),
            "still_fails": failure.is_some(),
        }),
    );
    Ok(Outcome::Done)
}
