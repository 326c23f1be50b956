//! Builds a project's targets in as few runs of cargo as their settings allow.

use super::binary::Binary;
use super::folders::Folders;
use super::options::{BuildOptions, Purpose};
use super::{cargo, linkage};
use crate::base::{log, sys, Errand};
use crate::project::settings::{Sanitizer, Settings};
use crate::project::sources::placeholder;
use crate::project::{follow, manifest, Project, Target};
use anyhow::{Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use std::path::PathBuf;
use std::sync::Arc;

/// A target that has been built.
pub struct Built<'a> {
    pub target: Target<'a>,
    /// Those of the manifest, with what the build's options override.
    pub settings: Settings,
    /// Targets may share one.
    pub binary: Arc<Binary>,
}

/// Targets that one run of cargo can build.
type Group<'a> = Vec<(Target<'a>, Settings)>;

/// Builds some of a project's targets, each as its settings say. They come sorted by name.
pub fn build<'a>(
    project: &Project,
    targets: &[Target<'a>],
    options: &BuildOptions,
    purpose: Purpose,
) -> Result<Vec<Built<'a>>> {
    prepare(project, options)?;
    let mut all = Vec::new();
    for group in groups(targets, options)? {
        let targets: Vec<Target> = group.iter().map(|(target, _)| *target).collect();
        let binaries = cargo::build(&targets, &group[0].1, options, (purpose, None))?;
        for (target, settings) in group {
            let Some(binary) = binaries.get(target.program()).cloned() else { continue };
            all.push(Built { target, settings, binary });
        }
    }
    all.sort_by_key(|built| built.target.name);
    all.iter().filter(|it| !it.target.is_hunted()).for_each(|it| placeholder::warn(it.target));
    Ok(all)
}

/// Builds a target under AddressSanitizer, in a project that has been prepared.
pub fn build_twin(
    target: Target,
    options: &BuildOptions,
    errand: Option<&Errand>,
) -> Result<Arc<Binary>> {
    let settings = settings(target, options)?.with_sanitizer(Some(Sanitizer::Address));
    let built = cargo::build(&[target], &settings, options, (Purpose::Twin, errand))?;
    built.into_values().next().context("cargo built no binary\nRun with -v to see what it did.")
}

/// The folder of a project's builds with no sanitizer.
pub fn folder(project: &Project, options: &BuildOptions) -> Result<PathBuf> {
    Folders::of(project, options, None, Purpose::Fuzz).map(|folders| folders.target)
}

/// The compiler's errors in building a target, which are not printed. With none, it is built.
pub fn errors(target: Target, options: &BuildOptions) -> Result<Vec<Diagnostic>> {
    prepare(target.project, options)?;
    cargo::errors(target, &settings(target, options)?, options)
}

/// Those of the manifest, with what the build's options override.
pub fn settings(target: Target, options: &BuildOptions) -> Result<Settings> {
    let settings = manifest::settings(target)?.with_sanitizer(options.sanitizer);
    Ok(settings.with_dictionaries(target.dictionaries()))
}

/// Refuses a project that cannot be fuzzed, and brings any other up to date with its crate's workspace.
pub fn prepare(project: &Project, options: &BuildOptions) -> Result<()> {
    linkage::check_dependencies(project)?;
    if !options.cargo.is_locked() && sys::is_writable(&project.folder) {
        let usual = || project.target_dir.join("fuzzpath");
        let notes = options.target_dir.clone().unwrap_or_else(usual);
        if let Err(error) = follow::refresh(&project.folder, Some(&notes)) {
            log::warning(&format!("the build may differ from the crate's own: {error:#}"));
        }
    }
    Ok(())
}

fn groups<'a>(targets: &[Target<'a>], options: &BuildOptions) -> Result<Vec<Group<'a>>> {
    let mut groups: Vec<Group> = Vec::new();
    for &target in targets {
        let settings = settings(target, options)?;
        let is_alike = |(other, theirs): &(Target, Settings)| {
            theirs.builds_like(&settings) && other.required_features() == target.required_features()
        };
        match groups.iter_mut().find(|group| is_alike(&group[0])) {
            Some(group) => group.push((target, settings)),
            None => groups.push(vec![(target, settings)]),
        }
    }
    Ok(groups)
}
