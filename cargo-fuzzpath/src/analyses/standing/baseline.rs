//! Runs failing inputs on an earlier revision, which is built when the first comes.

use crate::analyses::inspect;
use crate::analyses::reproduction::{self, Case};
use crate::analyses::transcript::Transcript;
use crate::base::{disk, interrupt, log, Shared};
use crate::common::failure::{Confirmation, Failure, Frame};
use crate::compile::{self, Binary, Built, Probe, Purpose};
use crate::launch::{confinement, twin, variant, Invocation, LaunchOptions, Launcher, Stdout};
use crate::project::hunt::{Check, Program};
use crate::project::revision::{Revision, Tree};
use crate::project::scaffold::crates;
use crate::project::store::needs::Needs;
use crate::project::store::sightings::Sighting;
use crate::project::{cargo, Location, Project};
use anyhow::{ensure, Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How often an input whose failure comes only now and then is run.
const FLAKY_RUNS: usize = 20;

/// A target as the revision has it.
enum Earlier {
    /// With today's source if it `is_adopted`, since the revision has none of that name.
    Built {
        project: Box<Project>,
        binary: Arc<Binary>,
        is_adopted: bool,
    },
    /// A hunted target calls what the revision lacks, so each failure's own calls are compiled.
    OtherApi {
        fuzz_folder: PathBuf,
    },
    Broken,
}

/// The builds of one revision.
pub struct Baseline<'a> {
    revision: &'a Revision,
    stdout: Stdout,
    /// By all that decides a build.
    builds: Shared<HashMap<String, Earlier>>,
}

fn warn(consequence: &str, error: &anyhow::Error) {
    if !interrupt::has_happened() {
        log::warning(&format!(
            "{consequence}: {}",
            format!("{error:#}").lines().next().unwrap_or_default()
        ));
    }
}

fn load(folder: PathBuf) -> Result<Project> {
    Location { fuzz_dir: Some(folder), manifest_path: None }.one()
}

impl<'a> Baseline<'a> {
    pub fn new(revision: &'a Revision, stdout: Stdout) -> Self {
        Self { revision, stdout, builds: Shared::default() }
    }

    pub fn is_broken(&self) -> bool {
        self.builds.lock().values().any(|it| matches!(it, Earlier::Broken))
    }

    /// Whether a failure's input is seen to fail in the same way there.
    pub fn has(&self, invocation: &Invocation, failure: &Failure) -> bool {
        let compared = (failure.confirmation != Confirmation::Growth)
            .then(|| self.compare(invocation, failure));
        compared.transpose().unwrap_or_else(|error| {
            warn(
                &format!(
                    "cannot run an input on {}, so its failure counts as new",
                    self.revision.name
                ),
                &error,
            );
            None
        }) == Some(true)
    }

    fn compare(&self, invocation: &Invocation, failure: &Failure) -> Result<bool> {
        let (target, needs) =
            (invocation.target, failure.is_from_twin.then(|| twin::needs(Needs::default())));
        let today = variant::with_needs(invocation.options, &needs.unwrap_or_default());
        let settings = invocation.settings.clone().with_sanitizer(today.build.sanitizer);
        let folder = today.build.target_dir.as_ref().unwrap_or(&target.project.target_dir);
        let folder = std::path::absolute(folder)?.join("fuzzpath-revisions");
        let mut options = today.clone();
        options.build.target_dir = Some(folder.join(settings.sanitizer_name().unwrap_or("plain")));
        options.build.cargo = options.build.cargo.unlocked();

        let scratch = confinement::scratch_folder()?;
        let file = scratch.path().join("input");
        std::fs::write(&file, &failure.input.bytes)?;
        let (mut builds, name) = (self.builds.lock(), &self.revision.name);
        let key =
            disk::fingerprint((target.source(), options.build.words(), &options.build.code_flags));
        let earlier = builds.entry(key).or_insert_with(|| {
            self.build(invocation, &options, &folder).unwrap_or_else(|error| {
                warn(&format!("{name} does not build, so every failure counts as new"), &error);
                Earlier::Broken
            })
        });
        match earlier {
            Earlier::Broken => Ok(false),
            Earlier::OtherApi { fuzz_folder } => {
                let launcher = Launcher::build(target, &today, self.stdout)?;
                fails_as_test(&launcher, (failure, file), fuzz_folder, &options)
            }
            Earlier::Built { project, binary, is_adopted } => {
                // The target's own assertion is as new as the target.
                let is_own =
                    failure.location.as_ref().is_some_and(|at| target.lies_beside(&at.file));
                if *is_adopted && is_own && !target.is_hunted() {
                    return Ok(false);
                }
                let launcher = Launcher::new(
                    Built { target, settings, binary: binary.clone() },
                    &options,
                    self.stdout,
                );
                for _ in 0..if failure.confirmation == Confirmation::NotReproduced {
                    FLAKY_RUNS
                } else {
                    1
                } {
                    if let Some(old) = inspect::failure(&launcher, &file)? {
                        return Ok(Sighting::of(project, &old).holds_for(target.project, failure));
                    }
                }
                Ok(false)
            }
        }
    }

    fn build(
        &self,
        Invocation { target, .. }: &Invocation,
        options: &LaunchOptions,
        folder: &Path,
    ) -> Result<Earlier> {
        log::note(format_args!(
            "Building `{}` as of {}, to see whether its failure is new",
            target.label(),
            self.revision.name
        ));
        let tree = Tree::of(self.revision, folder)?;
        // The bytes of a hunted target choose among today's calls.
        let own = tree
            .counterpart(&target.project.folder)
            .filter(|it| !target.is_hunted() && it.join("Cargo.toml").exists());
        let own = own.map(load).transpose()?.filter(|project| project.has_target(target.name));
        let is_adopted = own.is_none();
        let project = own.map_or_else(|| load(tree.adopt(target.project)?), Ok)?;
        let earlier =
            project.target_named(target.name.as_ref()).context("it has no such target")?;
        if target.is_hunted() {
            let errors = compile::errors(earlier, &options.build)?;
            let is_in_target =
                |it: &Diagnostic| it.spans.iter().any(|span| earlier.lies_beside(&span.file_name));
            if errors.iter().any(is_in_target) {
                return Ok(Earlier::OtherApi { fuzz_folder: project.folder });
            }
            ensure!(errors.is_empty(), "{}", errors[0].message);
        }
        let built = compile::build(&project, &[earlier], &options.build, Purpose::Fuzz)?.pop();
        let binary = built.context("cargo built no binary")?.binary;
        Ok(Earlier::Built { project: project.into(), binary, is_adopted })
    }
}

/// Compiles the calls that a hunted target makes of a file against the crate that an earlier fuzz package calls.
fn fails_as_test(
    launcher: &Launcher,
    (failure, file): (&Failure, PathBuf),
    fuzz_folder: &Path,
    options: &LaunchOptions,
) -> Result<bool> {
    let (target, workspace) = (launcher.target(), cargo::metadata(fuzz_folder)?);
    let package = cargo::package_in(&workspace, fuzz_folder).context("its fuzz package is gone")?;
    let mut libraries = crates::fuzzed_libraries(package, fuzz_folder).into_iter();
    let library = libraries
        .find(|it| Program::of(fuzz_folder, it).name == target.program())
        .context("it lacks the crate")?;
    let transcript =
        &Transcript::of(launcher, &[file])?.pop().context("the input did not run")?.transcript;
    let is_in_target = transcript.place().is_some_and(|(file, ..)| target.lies_beside(file));
    let case = Case {
        launcher,
        failure,
        transcript,
        check: Check::of(&failure.message).filter(|_| is_in_target),
    };
    let is_its_panic = |output: &str| {
        let earlier = last_panic(output).map(|(at, message)| Failure {
            location: Some(at),
            message,
            frames: Vec::new(),
            ..failure.clone()
        });
        earlier
            .is_some_and(|it| Sighting::of(target.project, &it).holds_for(target.project, failure))
    };
    let probe = Probe::new(&library, Some(&options.build))?;
    reproduction::fails_in(&probe, &case, &is_its_panic)
}

/// The place and the message of the last panic that a test printed.
fn last_panic(output: &str) -> Option<(Frame, String)> {
    let (place, message) = output.rsplit_once(" panicked at ")?.1.split_once(":\n")?;
    let [column, line, file] = Vec::from_iter(place.rsplitn(3, ':')).try_into().ok()?;
    let at = Frame {
        function: String::new(),
        file: file.to_owned(),
        line: line.parse().ok()?,
        column: column.parse().ok()?,
    };
    Some((at, message.to_owned()))
}
