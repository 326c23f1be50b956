//! Chooses what a hunt is for: the members, their features and the parts of their API.

use crate::analyses::hunt::Quarry;
use crate::base::spelling::did_you_mean;
use crate::compile::{BuildOptions, Probe, Progress};
use crate::project::api::Library;
use crate::project::hunt::Program;
use crate::project::scaffold::{crates, hunted};
use crate::project::settings::Features;
use crate::project::{Project, Target};
use anyhow::{bail, ensure, Result};
use cargo_metadata::{Metadata, Package};
use std::path::PathBuf;

/// A member, and the folder of its fuzz package.
pub struct Member<'a> {
    package: &'a Package,
    pub library: Library,
    pub folder: PathBuf,
}

fn projects(options: &BuildOptions) -> Vec<Project> {
    options.location.all().unwrap_or_default()
}

impl<'a> Member<'a> {
    /// Finds the place for a package's targets.
    pub fn of(
        options: &BuildOptions,
        workspace: &'a Metadata,
        package: &'a Package,
    ) -> Result<Self> {
        let library = crates::library(workspace, package)?;
        let named = options.location.fuzz_dir.as_deref().map(std::path::absolute).transpose()?;
        let (folder, dependency) = hunted::home(&library, named, &projects(options))?;
        let library = Library::of(workspace, package, dependency.as_ref()).unwrap_or(library);
        Ok(Self { package, library, folder })
    }

    /// Reads its API.
    pub fn quarry(
        &'a self,
        options: &BuildOptions,
        workspace: &'a Metadata,
        paths: &'a [String],
    ) -> Result<Quarry<'a>> {
        let Self { package, library, folder } = self;
        let probe = Probe::new(library, Some(options))?;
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
            paths,
            earlier: None,
            own_names,
            other_names,
        })
    }
}

/// Reads the names of the targets. An earlier member's hunt may have just added some.
pub fn learn_names(options: &BuildOptions, quarry: &mut Quarry) {
    let (projects, program) = (projects(options), Program::of(&quarry.folder, quarry.library));
    let is_own = |target: &Target| {
        target.program() == program.name && target.project.folder == quarry.folder
    };
    for target in projects.iter().flat_map(Project::targets) {
        if is_own(&target) { &mut quarry.own_names } else { &mut quarry.other_names }
            .insert(target.name.to_owned());
    }
}

/// Leaves the members that have something that the user asked for.
pub fn narrow(quarries: &mut Vec<Quarry>, paths: &[String]) -> Result<()> {
    let functions = || quarries.iter().flat_map(|it| &it.api.functions);
    if let Some(path) = paths.iter().find(|path| !functions().any(|it| Quarry::means(path, it))) {
        let paths = functions().filter_map(|it| Some(it.paths[0].split_once("::")?.1));
        let guess = did_you_mean(path, paths.flat_map(|path| path.split("::").chain([path])));
        bail!("`{path}` names no public module, type or function, and no source file that has one\n{guess}Write it as in `use`, or leave it out to hunt everywhere.");
    }
    if quarries.len() > 1 {
        quarries.retain(|quarry| quarry.api.functions.iter().any(|it| quarry.wants(it)));
    }
    Ok(())
}

/// Here the features are the crates' own. The targets come to need them, so they go in the manifest.
pub fn turn_on(features: &Features, members: &mut [Member]) -> Result<()> {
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
