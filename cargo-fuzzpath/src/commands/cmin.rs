//! `cmin`: remove the files of a corpus that add no coverage.

use super::shared::Command;
use crate::analyses::cull;
use crate::base::{disk, interrupt, log, text, Outcome};
use crate::launch::{variant, LaunchOptions, Launcher};
use crate::project::store::growers::{self, Grower};
use crate::project::{selection, Location, Project, Target};
use crate::report::{self, Output};
use anyhow::{bail, Context, Result};
use clap::Args;
use std::path::{Path, PathBuf};

/// Remove the files of a corpus that add no coverage
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath cmin [OPTIONS] [TARGET] [CORPUS]")]
pub struct Cmin {
    /// The target, unless there is only one; then the folder [default: the target's corpus]
    #[arg(value_name = "TARGET | CORPUS")]
    words: Vec<PathBuf>,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Cmin {
    fn run(self, out: Output) -> Result<Outcome> {
        let project = selection::project(&self.launch.build.location, &self.words)?;
        let (target, paths) = selection::target_and_paths(&project, &self.words)?;
        let folder = corpus(target, paths)?;
        let _lock = cull::lock(&folder)?;
        let others = other_projects(&self.launch.build.location, &project, &folder);
        let projects = Vec::from_iter([&project].into_iter().chain(&others));
        let asked = variant::build_of(&self.launch.build);
        let is_asked = |grower: &Grower| grower.is(target) && grower.build == asked;
        let (own, growers): (Vec<_>, Vec<_>) =
            growers::all(&folder, &projects)?.into_iter().partition(is_asked);
        let options = growers.iter().map(|grower| variant::with_build(&self.launch, &grower.build));
        let options = Vec::from_iter(options);

        let launcher = Launcher::build(target, &self.launch, out.for_target())?;
        for grower in &own {
            check_libraries(&launcher, grower).with_context(|| refusal(grower))?;
        }
        let mut surveys = vec![cull::survey(launcher, &folder)?];
        for (grower, options) in growers.iter().zip(&options) {
            let mut targets = projects.iter().flat_map(|project| project.targets());
            let found =
                targets.find(|&target| grower.is(target)).context("there is no such target");
            match found.and_then(|target| Launcher::build(target, options, out.for_target())) {
                // A target that does not build without options has not grown its corpus so.
                Err(_)
                    if grower.note.is_none() && grower.is(target) && !interrupt::has_happened() =>
                {
                    log::note("Going on without the plain build.")
                }
                built => {
                    let survey = built.and_then(|launcher| {
                        check_libraries(&launcher, grower)?;
                        cull::survey(launcher, &folder)
                    });
                    surveys.push(survey.with_context(|| refusal(grower))?);
                }
            }
        }
        let Some(surveys) = surveys.into_iter().collect() else { return Ok(Outcome::Interrupted) };
        report::cull::print(out, &folder, &cull::thin(surveys, &folder)?);
        Ok(Outcome::Done)
    }
}

/// The workspace's other fuzz packages, if the folder may be a corpus of theirs.
fn other_projects(location: &Location, project: &Project, folder: &Path) -> Vec<Project> {
    let is_own = project.targets().any(|target| disk::is_within(folder, &target.corpus()));
    let has_stranger = growers::all(folder, &[])
        .is_ok_and(|all| all.iter().any(|grower| grower.package != project.package));
    if is_own && !has_stranger {
        return Vec::new();
    }
    let mut everywhere = location.clone();
    everywhere.fuzz_dir = None;
    let mut all = everywhere.all().unwrap_or_default();
    all.retain(|other| other.folder != project.folder);
    all
}

/// Without a library's coverage, the files that only it tells apart would seem needless.
fn check_libraries(launcher: &Launcher, grower: &Grower) -> Result<()> {
    let binary = launcher.binary();
    let (with, without) = (binary.libraries_with_coverage(), binary.libraries_without_coverage());
    let is_lost = |name: &&String| without.contains(&&name[..]) && !with.contains(&&name[..]);
    if let Some(name) = grower.libraries.iter().find(is_lost) {
        bail!("native code in `{name}` gave coverage then, and gives none now\nInstall clang, and let CC name no other compiler.");
    }
    Ok(())
}

fn refusal(grower: &Grower) -> String {
    let Grower { package, target, build, note, .. } = grower;
    let options: String = build.to_string().lines().map(|line| format!(" --{line}")).collect();
    let way_out = note
        .as_ref()
        .map(|note| format!(" If that build no longer matters, delete {}.", text::path(note)));
    format!(
        "cannot tell which files `{target}{options}` of {package} needs, which grew this corpus\nNothing was removed.{}",
        way_out.unwrap_or_default()
    )
}

/// The folder that the words mean, if it may be thinned out.
fn corpus(target: Target, mut paths: Vec<PathBuf>) -> Result<PathBuf> {
    let folder = paths.pop().unwrap_or_else(|| target.corpus());
    if !paths.is_empty() {
        bail!("too many arguments\nName one corpus folder, after its target if need be.");
    }
    if folder.is_file() {
        bail!(
            "{} is a file\nName a corpus folder, or shrink one input with `cargo fuzzpath tmin`.",
            text::path(&folder)
        );
    }
    if !folder.exists() {
        bail!("there is no corpus at {}\nGrow one with `cargo fuzzpath run {}`, or name another folder.", text::path(&folder), target.label());
    }
    if disk::is_within(&target.project.folder, &folder) {
        bail!("{} holds the fuzz package itself\nName a corpus folder.", text::path(&folder));
    }
    if target.project.is_curated(&folder) {
        bail!(
            "{} holds seeds or regressions, which are never changed\nName a corpus folder.",
            text::path(&folder)
        );
    }
    Ok(folder)
}
