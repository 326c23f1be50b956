//! Works out which project, target and which inputs the words on a command line mean.

use super::entry_point;
use super::location::Location;
use super::package::{Project, Target};
use super::store::artifacts::PRECONDITION;
use crate::base::spelling::did_you_mean;
use crate::base::{disk, log, text};
use anyhow::{anyhow, bail, Result};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The project that `[TARGET] [INPUT]...` is about. The nearest one wins where several would do.
pub fn project(location: &Location, words: &[impl AsRef<Path>]) -> Result<Project> {
    let word = words.first().map(AsRef::as_ref);
    let is_meant = |project: &Project| match word {
        Some(word) => {
            owner(project, word).is_some()
                || !word.to_string_lossy().contains("::") && project.target_named(word).is_some()
        }
        None => project.targets().count() == 1,
    };
    let nearest = match location.nearest()? {
        // The other projects then cost no time, and may be broken.
        Some(nearest) if is_meant(&nearest) => return Ok(nearest),
        nearest => nearest,
    };
    let mut all = location.all()?;
    if all.len() == 1 {
        return Ok(all.remove(0));
    }
    let Some(word) = word else { return Err(no_target_named(&all)) };
    let named: Vec<(usize, Target)> = (all.iter().enumerate())
        .filter_map(|(index, project)| Some((index, project.target_named(word)?)))
        .collect();
    let index = match named[..] {
        [(index, _)] | [(index @ 0, _), ..] if named.len() == 1 || nearest.is_some() => index,
        [] => match holder(&all, word, nearest.is_some()) {
            Some(index) => index,
            None if !word.exists() => return Err(no_such_target(&all, word)),
            None if nearest.is_some() => 0,
            None => return Err(no_target_named(&all)),
        },
        _ => {
            let labels: Vec<String> = named.iter().map(|(_, target)| target.label()).collect();
            bail!(
                "several fuzz projects have a target named `{}`\nName one of: {}",
                word.display(),
                labels.join(", ")
            )
        }
    };
    Ok(all.swap_remove(index))
}

/// The targets of one project that a command acts on.
pub struct Selection {
    pub project: Project,
    named: Option<String>,
}

impl Selection {
    /// The one that was named, or else all.
    pub fn targets(&self) -> Vec<Target<'_>> {
        let is_meant = |target: &Target| self.named.as_ref().is_none_or(|name| name == target.name);
        self.project.targets().filter(is_meant).collect()
    }
}

/// Reads the `[TARGET]` of a command that otherwise acts on every target. There is at least one.
pub fn one_or_all(location: &Location, name: Option<&str>) -> Result<Vec<Selection>> {
    let Some(name) = name else {
        let all = location.in_scope()?;
        if labels(&all).is_empty() {
            bail!("there is no fuzz target\n{}", choices(&all));
        }
        return Ok(all.into_iter().map(|project| Selection { project, named: None }).collect());
    };
    let project = project(location, &[name])?;
    let named = Some(require_target(&project, name.as_ref())?.name.to_owned());
    Ok(vec![Selection { project, named }])
}

/// The project whose folders hold an input, or the newest artifact that starts with the word.
fn holder(projects: &[Project], word: &Path, is_first_preferred: bool) -> Option<usize> {
    if word.exists() {
        return projects.iter().position(|project| owner(project, word).is_some());
    }
    let newest = |(index, project)| Some((saved_like(project, None, word).pop()?, index));
    let matches = projects.iter().enumerate().filter_map(newest);
    matches.max_by_key(|((time, _), index)| (is_first_preferred && *index == 0, *time)).map(|m| m.1)
}

/// Reads `[TARGET] INPUT`.
pub fn target_and_input<'a>(
    project: &'a Project,
    words: &[PathBuf],
) -> Result<(Target<'a>, PathBuf)> {
    let (target, word) = match words {
        [word]
            if !word.is_file()
                && project.target_named(word).is_some()
                && locate(project, None, word).is_err() =>
        {
            bail!("`{}` is a target, and no input was named\nAdd a file, or the start of an artifact's name such as `crash`.", word.display())
        }
        [word] => (None, word),
        [first, second]
            if project.target_named(first).is_none() && project.target_named(second).is_some() =>
        {
            bail!(
                "`{}` is a target, and comes after the input\nName the target first.",
                second.display()
            )
        }
        [target, word] => (Some(require_target(project, target)?), word),
        _ => bail!("too many arguments\nName one input, after its target if need be."),
    };
    if word.is_dir() {
        bail!("{} is a folder\nName one file in it.", text::path(word));
    }
    let input = locate(project, target, word)?;
    Ok((target.or_else(|| owner(project, &input)).map_or_else(|| only_target(project), Ok)?, input))
}

/// Reads `[TARGET] INPUT...`, where an input may be a folder.
pub fn target_and_inputs<'a>(
    project: &'a Project,
    words: &[PathBuf],
) -> Result<(Target<'a>, Vec<PathBuf>)> {
    let is_target = |word: &PathBuf| project.target_named(word).is_some();
    let is_one = match words {
        [word] => !word.is_dir() || is_target(word),
        [first, second] if is_target(first) => !second.is_dir(),
        [_, second] => is_target(second) && !second.exists(),
        _ => false,
    };
    match is_one {
        true => target_and_input(project, words).map(|(target, input)| (target, vec![input])),
        false => target_and_paths(project, words),
    }
}

/// Reads `[TARGET] [CORPUS or FILE]...`.
pub fn target_and_paths<'a>(
    project: &'a Project,
    words: &[PathBuf],
) -> Result<(Target<'a>, Vec<PathBuf>)> {
    let named = words.first().and_then(|first| project.target_named(first));
    let mut paths = Vec::new();
    for word in &words[usize::from(named.is_some())..] {
        let is_bare_first_word =
            named.is_none() && paths.is_empty() && word.components().count() == 1;
        match locate(project, named, word) {
            Err(_) if is_bare_first_word => {
                return require_target(project, word).map(|target| (target, paths))
            }
            Err(_)
                if word.components().count() > 1
                    && !word.parent().is_some_and(|it| is_artifact_folder(project, it)) =>
            {
                bail!(
                    "{} does not exist\nCheck the path; a corpus folder must be created first.",
                    text::path(word)
                )
            }
            path => paths.push(path?),
        }
    }
    let target = named.or_else(|| owner(project, paths.first()?));
    Ok((target.map_or_else(|| only_target(project), Ok)?, paths))
}

/// Whether a word that is no file's name would be taken for a saved input.
pub fn names_saved_input(project: &Project, word: &Path) -> bool {
    !saved_like(project, None, word).is_empty()
}

/// The path itself, or else the newest saved input that it names.
fn locate(project: &Project, target: Option<Target>, word: &Path) -> Result<PathBuf> {
    if word.exists() {
        return Ok(word.to_owned());
    }
    let mut matches = saved_like(project, target, word);
    let count = matches.len();
    let Some((_, newest)) = matches.pop() else {
        let folder = target.map_or_else(|| project.artifacts(), Target::artifacts);
        let (word, folder) = (text::path(word), text::path(&folder));
        if artifacts_like(project, target, "".as_ref()).is_empty() {
            bail!("{word} does not exist, and no failure is saved yet\nCheck the path, or look for one with `cargo fuzzpath run`, which saves them in {folder}.");
        }
        bail!("{word} does not exist, and no artifact's name starts with it\nCheck the path, or pick one of the failures in {folder}.");
    };
    if count > 1 {
        log::note(format_args!(
            "{count} artifacts match; using the newest, {}",
            text::path(&newest)
        ));
    }
    Ok(newest)
}

/// The artifacts whose name starts with the word, or else the regressions of just that name.
fn saved_like(
    project: &Project,
    target: Option<Target>,
    word: &Path,
) -> Vec<(Option<SystemTime>, PathBuf)> {
    let artifacts = artifacts_like(project, target, word);
    if !artifacts.is_empty() {
        return artifacts;
    }
    let files = only_or_all(project, target).map(|target| target.regressions().join(word));
    files.filter(|file| file.is_file()).map(|file| (None, file)).collect()
}

/// The artifacts whose name starts with the word, oldest first.
fn artifacts_like(
    project: &Project,
    target: Option<Target>,
    word: &Path,
) -> Vec<(Option<SystemTime>, PathBuf)> {
    let folders: Vec<PathBuf> = match word.parent().filter(|parent| *parent != Path::new("")) {
        Some(parent) if is_artifact_folder(project, parent) => vec![parent.to_owned()],
        Some(_) => Vec::new(),
        None if word.to_string_lossy().starts_with(PRECONDITION) => {
            only_or_all(project, target).map(Target::preconditions).collect()
        }
        None => only_or_all(project, target).map(Target::artifacts).collect(),
    };
    let start = word.file_name().unwrap_or(word.as_os_str()).as_encoded_bytes();
    let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
    let mut matches: Vec<_> = entries
        .filter(|entry| {
            entry.file_name().as_encoded_bytes().starts_with(start) && entry.path().is_file()
        })
        .map(|entry| (entry.metadata().and_then(|about| about.modified()).ok(), entry.path()))
        .collect();
    matches.sort();
    matches
}

fn only_or_all<'a>(
    project: &'a Project,
    only: Option<Target<'a>>,
) -> impl Iterator<Item = Target<'a>> {
    project.targets().filter(move |target| only.is_none_or(|only| only.name == target.name))
}

fn is_artifact_folder(project: &Project, folder: &Path) -> bool {
    project.targets().any(|target| disk::is_within(folder, &target.artifacts()))
}

/// The target in whose folders a path lies.
fn owner<'a>(project: &'a Project, path: &Path) -> Option<Target<'a>> {
    project.targets().find(|target| target.holds(path))
}

/// The target of this name, or an error that suggests one.
fn require_target<'a>(project: &'a Project, name: &Path) -> Result<Target<'a>> {
    project.target_named(name).ok_or_else(|| no_such_target(std::slice::from_ref(project), name))
}

/// The target to use when none is named.
fn only_target(project: &Project) -> Result<Target<'_>> {
    match Vec::from_iter(project.targets())[..] {
        [only] => Ok(only),
        _ => Err(no_target_named(std::slice::from_ref(project))),
    }
}

/// The label of every target of these projects.
fn labels(projects: &[Project]) -> Vec<String> {
    projects.iter().flat_map(Project::targets).map(Target::label).collect()
}

/// The error for a name that none of these projects has.
fn no_such_target(projects: &[Project], name: &Path) -> anyhow::Error {
    let (name, labels) = (name.to_string_lossy(), labels(projects));
    if other_programs(projects).any(|program| program == name) {
        return anyhow!(
            "`{name}` is no fuzz target: it has a `main` of its own\n{}",
            entry_point::ADVICE
        );
    }
    let guess = did_you_mean(&name, labels.iter().map(String::as_str));
    anyhow!("there is no target named `{name}`\n{guess}{}", choices(projects))
}

/// The error for a command that needs a target's name.
fn no_target_named(projects: &[Project]) -> anyhow::Error {
    anyhow!("no target was named\n{}", choices(projects))
}

fn choices(projects: &[Project]) -> String {
    let (labels, programs) = (labels(projects), Vec::from_iter(other_programs(projects)));
    match (labels.is_empty(), programs.is_empty()) {
        (false, _) => format!("Name one of: {}", labels.join(", ")),
        (true, true) => "The project has none yet; add one with `cargo fuzzpath add NAME`.".into(),
        (true, false) => {
            format!(
                "These have a `main` of their own: {}\n{}",
                programs.join(", "),
                entry_point::ADVICE
            )
        }
    }
}

fn other_programs(projects: &[Project]) -> impl Iterator<Item = &str> {
    projects.iter().flat_map(|project| &project.other_programs).map(String::as_str)
}
