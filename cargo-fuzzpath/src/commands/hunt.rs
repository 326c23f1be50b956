//! `hunt`: find a crate's bugs with no code written.

use super::shared::review::{self, Review};
use super::shared::{destination, Command};
use crate::analyses::hunt::{
    self, Comparison, Difference, Effort, Finding, News, NothingToCall, Quarry, Summary,
};
use crate::analyses::inventory::Inventory;
use crate::analyses::standing::Standing;
use crate::base::spelling::did_you_mean;
use crate::base::{disk, interrupt, log, text, units, Outcome};
use crate::compile::{self, Probe, Progress};
use crate::launch::{confinement, LaunchOptions, Recalled};
use crate::project::api::Library;
use crate::project::earlier::Earlier;
use crate::project::hunt::{comparison, Program};
use crate::project::revision::Since;
use crate::project::scaffold::{crates, hunted};
use crate::project::settings::Features;
use crate::project::{Location, Project, Target};
use crate::report::changes::Findings;
use crate::report::hunt::Report;
use crate::report::Output;
use anyhow::{bail, ensure, Context, Result};
use cargo_metadata::{Metadata, Package};
use clap::Args;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

/// The longest that a hunt with no `--time` searches, and the least that one member then gets.
const USUAL_TIME: Duration = Duration::from_secs(120);
const LEAST_SHARE: Duration = Duration::from_secs(10);
/// Each job may take the whole limit on memory.
const MOST_USUAL_JOBS: usize = 8;

/// Write targets for a crate's whole API, and find its bugs
#[derive(Args)]
pub struct Hunt {
    /// Keep to these modules, types, functions or source files
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Search for this long [default: until nothing more is found, for at most 2min]
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    time: Option<Duration>,
    /// Search for this many runs, shared evenly among the targets
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=i64::MAX as u64))]
    runs: Option<u64>,
    /// The seed of the searches; 0 picks one at random
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Search with this many processes [default: one for each core, up to 8]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// A workspace member to hunt in [default: the current one, or at the root all]
    #[arg(short, long, value_name = "MEMBER")]
    package: Vec<String>,
    /// Write the report as one page too [default: fuzz/coverage/hunt.html]
    #[arg(long, value_name = "FILE")]
    html: Option<Option<PathBuf>>,
    /// Find the calls that give other results than in this git revision or published version
    #[arg(long, value_name = "REV | VERSION", conflicts_with_all = ["since", "html"])]
    against: Option<String>,
    #[command(flatten)]
    review: Review,
    #[command(flatten)]
    launch: LaunchOptions,
}

/// A member, and the folder of its fuzz package.
struct Member<'a> {
    package: &'a Package,
    library: Library,
    folder: PathBuf,
}

impl Command for Hunt {
    fn run(mut self, out: Output) -> Result<Outcome> {
        if !self.launch.unconfined {
            confinement::check()?;
        }
        // In `--html parse`, the word after the option is a path in the API.
        let named = self
            .html
            .as_mut()
            .and_then(|file| file.take_if(|it| it.extension().is_none() && it.iter().count() == 1));
        self.paths.extend(named.map(|word| word.to_string_lossy().into_owned()));
        let (here, since) = (
            self.launch.build.location.start_in_crate()?,
            self.review.begin(&self.launch.build.location)?,
        );
        let workspace = crates::workspace(&here)?;
        let packages = crates::members(&workspace, &self.package, &here)?;
        let mut members: Vec<Member> =
            packages.into_iter().map(|it| self.member(&workspace, it)).collect::<Result<_>>()?;
        turn_on(&std::mem::take(&mut self.launch.build.features), &mut members)?;
        let page = destination::page_for_hunt(self.html.clone(), &members[0].folder)?;
        let (mut quarries, mut outcomes) = (Vec::new(), Vec::new());
        for member in &members {
            log::note(format_args!("Reading the API of {}", member.library.package));
            match self.quarry(&workspace, member) {
                Ok(quarry) => quarries.push(quarry),
                Err(error) if members.len() == 1 || interrupt::has_happened() => return Err(error),
                Err(error) => {
                    out.error(&error);
                    outcomes.push(Outcome::CouldNotDoTheJob);
                }
            }
        }
        self.narrow(&mut quarries)?;
        let (effort, mut report) = (self.effort(quarries.len()), Report::new(out, &self.paths));
        for quarry in quarries.iter_mut().take_while(|_| !interrupt::has_happened()) {
            let ended = match &self.against {
                Some(name) => self.compare(out, quarry, name, effort),
                None => self.hunt(out, quarry, (effort, since.as_ref()), &mut report),
            };
            match ended {
                Ok(outcome) => outcomes.push(outcome),
                Err(error) if error.is::<NothingToCall>() && members.len() > 1 => {
                    log::note(error.to_string().lines().next().unwrap_or_default())
                }
                Err(error) if interrupt::has_happened() => return Err(error),
                Err(error) => {
                    out.error(&error);
                    outcomes.push(Outcome::CouldNotDoTheJob);
                }
            }
        }
        report.total();
        if let Some((file, page)) = page.zip(report.page()) {
            destination::write_anywhere(&file, &page)?;
            crate::report::coverage::page_written(out, &file);
        }
        if outcomes.is_empty() {
            bail!("no member has a public function that can be called\nTurn on their features with --features, or write a target with `cargo fuzzpath init`.");
        }
        Ok(Outcome::of_targets(
            outcomes.contains(&Outcome::TargetFailed),
            outcomes.contains(&Outcome::CouldNotDoTheJob),
        ))
    }
}

impl Hunt {
    fn hunt(
        &self,
        out: Output,
        quarry: &mut Quarry,
        (effort, since): (Effort, Option<&Since>),
        report: &mut Report,
    ) -> Result<Outcome> {
        self.learn_names(quarry);
        let mut reviewed = Ok(Outcome::Done);
        let listener = &mut |news: News| {
            report.add(news);
            if let News::Ended(summary) = news {
                reviewed = self.review_of(out, summary, since);
            }
        };
        let outcome =
            hunt::hunt(quarry, effort, since, (&self.launch, out.for_target()), listener)?;
        reviewed.map(|_| outcome)
    }

    /// Compares one crate with the version of this name, through a fuzz package in the build folder.
    fn compare(
        &self,
        out: Output,
        quarry: &mut Quarry,
        name: &str,
        effort: Effort,
    ) -> Result<Outcome> {
        let (mut options, library) = (self.launch.clone(), quarry.library);
        let builds =
            std::path::absolute(options.build.target_dir.as_ref().unwrap_or(&library.target_dir))?
                .join("fuzzpath-against");
        let earlier = Earlier::find(name, (quarry.package, library), &builds, options.build.cargo)?;
        log::note(format_args!("Reading the API of {} as of {name}", library.package));
        let probe =
            Probe::new(&earlier.library, options.build.cargo, options.build.target_dir.as_deref())?;
        let (api, fingerprint) =
            probe.api(Progress::Shown).with_context(|| format!("cannot compare with {name}"))?;
        let mut unshared = comparison::keep_shared(&mut quarry.api, &api);
        unshared
            .retain(|path| self.paths.is_empty() || self.paths.iter().any(|it| path.contains(it)));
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
            for Difference { launcher, failure, .. } in &it.differences {
                inventory.add_failing(
                    Recalled::of(launcher.target(), launcher.invocation()),
                    failure,
                    Standing::default(),
                );
            }
            self.review.conclude(
                out,
                (&format!("hunt -p {} --against {name}", library.package), it.outcome),
                Some(&inventory.finish()),
                None,
            )
        };
        let mut report = Report::new(out, &self.paths);
        hunt::compare(
            quarry,
            (effort, &corpora),
            (&options, out.for_target()),
            &mut |news| report.add(news),
            &conclude,
        )
    }

    /// Ends the report on one crate.
    fn review_of(&self, out: Output, summary: &Summary, since: Option<&Since>) -> Result<Outcome> {
        let mut inventory = Inventory::default();
        for Finding { launcher, failure, standing, .. } in
            summary.findings.iter().filter(|it| it.is_bug())
        {
            inventory.add_failing(
                Recalled::of(launcher.target(), launcher.invocation()),
                failure,
                standing.clone(),
            );
        }
        let (rows, project) = (inventory.finish(), summary.launcher.target().project);
        crate::report::inventory::went_past(out, &rows);
        let findings = since.map(|since| {
            let mut reach =
                summary.coverage.as_ref().map(|it| review::reach_of(since, it, &[project]));
            // The others are for the hunts in their own crates.
            reach
                .iter_mut()
                .for_each(|it| it.outside.retain(|file| file.starts_with(&summary.library.folder)));
            Findings { revision: &since.revision, is_broken: summary.lacks_revision, reach }
        });
        let (command, outcome) = (format!("hunt -p {}", summary.library.package), summary.outcome);
        self.review.conclude(out, (&command, outcome), Some(&rows), findings.as_ref())
    }

    fn projects(&self) -> Vec<Project> {
        self.launch.build.location.all().unwrap_or_default()
    }

    fn member<'a>(&self, workspace: &'a Metadata, package: &'a Package) -> Result<Member<'a>> {
        let library = crates::library(workspace, package)?;
        let named =
            self.launch.build.location.fuzz_dir.as_deref().map(std::path::absolute).transpose()?;
        let (folder, dependency) = hunted::home(&library, named, &self.projects())?;
        let library = Library::of(workspace, package, dependency.as_ref()).unwrap_or(library);
        Ok(Member { package, library, folder })
    }

    fn quarry<'a>(&'a self, workspace: &'a Metadata, member: &'a Member) -> Result<Quarry<'a>> {
        let (Member { package, library, folder }, options) = (member, &self.launch.build);
        let probe = Probe::new(library, options.cargo, options.target_dir.as_deref())?;
        let ((api, fingerprint), folder) = (probe.api(Progress::Shown)?, folder.clone());
        let (own_names, other_names) = Default::default();
        Ok(Quarry {
            workspace,
            package,
            library,
            probe,
            api,
            fingerprint,
            folder,
            paths: &self.paths,
            earlier: None,
            own_names,
            other_names,
        })
    }

    /// An earlier member's hunt may have just added some.
    fn learn_names(&self, quarry: &mut Quarry) {
        let (projects, program) = (self.projects(), Program::of(&quarry.folder, quarry.library));
        let is_own = |target: &Target| {
            target.program() == program.name && target.project.folder == quarry.folder
        };
        for target in projects.iter().flat_map(Project::targets) {
            if is_own(&target) { &mut quarry.own_names } else { &mut quarry.other_names }
                .insert(target.name.to_owned());
        }
    }

    /// Leaves the members that have something that the user asked for.
    fn narrow(&self, quarries: &mut Vec<Quarry>) -> Result<()> {
        let functions = || quarries.iter().flat_map(|it| &it.api.functions);
        if let Some(path) =
            self.paths.iter().find(|path| !functions().any(|it| Quarry::means(path, it)))
        {
            let paths = functions().filter_map(|it| Some(it.paths[0].split_once("::")?.1));
            let guess = did_you_mean(path, paths.flat_map(|path| path.split("::").chain([path])));
            bail!("`{path}` names no public module, type or function, and no source file that has one\n{guess}Write it as in `use`, or leave it out to hunt everywhere.");
        }
        if quarries.len() > 1 {
            quarries.retain(|quarry| quarry.api.functions.iter().any(|it| quarry.wants(it)));
        }
        Ok(())
    }

    fn effort(&self, members: usize) -> Effort {
        let members = members.max(1) as u32;
        let usual = self.runs.is_none().then(|| (USUAL_TIME / members).max(LEAST_SHARE));
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Effort {
            time: self.time.map(|time| time / members).or(usual),
            ends_by_itself: self.time.is_none(),
            runs: self.runs.map(|runs| runs.div_ceil(members.into())),
            jobs: self.jobs.map_or(cores.min(MOST_USUAL_JOBS), Into::into),
            seed: self
                .seed
                .filter(|&seed| seed > 0)
                .unwrap_or_else(|| RandomState::new().hash_one(()) >> 33),
        }
    }
}

/// Here the features are the crates' own. The targets come to need them, so they go in the manifest.
fn turn_on(features: &Features, members: &mut [Member]) -> Result<()> {
    for wanted in
        features.lists.iter().flat_map(|list| list.split([',', ' '])).filter(|it| !it.is_empty())
    {
        let (owner, name) =
            wanted.split_once('/').map_or((None, wanted), |(owner, name)| (Some(owner), name));
        let has_it = |it: &&mut Library| {
            owner.is_none_or(|owner| it.package == owner) && it.feature_names().any(|it| it == name)
        };
        let owners = members.iter_mut().map(|it| &mut it.library).filter(has_it);
        if owners.map(|library| library.features.insert(name.to_owned())).count() == 0 {
            let all = Vec::from_iter(members.iter().flat_map(|it| it.library.feature_names()));
            ensure!(!all.is_empty(), "the crate has no features\nLeave out `--features {wanted}`.");
            bail!(
                "the crate has no feature `{wanted}`\n{}Its features are: {}",
                did_you_mean(name, all.iter().copied()),
                all.join(", ")
            );
        }
    }
    for Member { library, .. } in members {
        let all = Vec::from_iter(
            library.feature_names().filter(|_| features.all_features).map(String::from),
        );
        library.features.extend(all);
        library.has_default_features &= !features.no_default_features;
    }
    Ok(())
}
