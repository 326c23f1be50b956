//! `hunt --against`: find the calls that an earlier version answers in another way.

use crate::analyses::hunt::{self, Comparison, Difference, Effort, Quarry};
use crate::analyses::inventory::Inventory;
use crate::analyses::standing::Standing;
use crate::base::{disk, log, text, Outcome};
use crate::commands::shared::review::Review;
use crate::common::failure::Failure;
use crate::compile::{self, Probe, Progress};
use crate::launch::{LaunchOptions, Recalled};
use crate::project::earlier::Earlier;
use crate::project::hunt::comparison;
use crate::project::Location;
use crate::report::hunt::Report;
use crate::report::Output;
use anyhow::{Context, Result};

/// Compares one crate with the version of this name, through a fuzz package in the build folder.
pub fn compare(
    out: Output,
    quarry: &mut Quarry,
    (name, effort): (&str, Effort),
    launch: &LaunchOptions,
    review: &Review,
) -> Result<Outcome> {
    let (mut options, library) = (launch.clone(), quarry.library);
    let paths = quarry.paths;
    let builds =
        std::path::absolute(options.build.target_dir.as_ref().unwrap_or(&library.target_dir))?
            .join("fuzzpath-against");
    let earlier = Earlier::find(name, (quarry.package, library), &builds, options.build.cargo)?;
    log::note(format_args!("Reading the API of {} as of {name}", library.package));
    let probe = Probe::new(&earlier.library, Some(&options.build))?;
    let (api, fingerprint) =
        probe.api(Progress::Shown).with_context(|| format!("cannot compare with {name}"))?;
    let mut unshared = comparison::keep_shared(&mut quarry.api, &api);
    unshared.retain(|path| paths.is_empty() || paths.iter().any(|it| path.contains(it)));
    let folder = builds.join(format!(
        "{}-{}",
        library.package,
        name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_")
    ));
    disk::create_folder(&folder)?;
    let (_lock, folder) =
        (compile::lock(&folder, ".fuzzpath-comparison-lock"), folder.canonicalize()?);
    // It may have the features of an earlier command.
    disk::remove(&folder.join("Cargo.toml"))?;
    let corpora = std::mem::replace(&mut quarry.folder, folder.clone()).join("corpus");
    (quarry.fingerprint, options.build.cargo) =
        (fingerprint + &quarry.fingerprint, options.build.cargo.unlocked());
    options.build.location =
        Location { fuzz_dir: Some(text::relative(&folder).into()), manifest_path: None };
    drop(probe);
    quarry.earlier = Some(earlier);
    let conclude = |it: &Comparison| {
        crate::report::comparison::print(out, it, &unshared);
        let mut inventory = Inventory::default();
        for Difference { launcher, failure, code, results: [earlier, today], .. } in &it.differences
        {
            let message = format!("{}\n{name}: {earlier}\ntoday: {today}", code.join("\n"));
            let failure = &Failure { message, ..failure.clone() };
            inventory.add_failing(
                Recalled::of(launcher.target(), launcher.invocation()),
                failure,
                Standing::default(),
            );
        }
        review.conclude(
            out,
            (&format!("hunt -p {} --against {name}", library.package), it.outcome),
            Some(&inventory.finish()),
            None,
        )
    };
    let mut report = Report::new(out, paths);
    hunt::compare(
        quarry,
        (effort, &corpora),
        (&options, out.for_target()),
        &mut |news| report.add(news),
        &conclude,
    )
}
