//! Works out which target and which inputs the words on a command line mean.

use crate::project::Project;
use crate::text;
use anyhow::{bail, Result};
use std::path::{Path, PathBuf};

/// Reads `[TARGET] INPUT`.
pub fn target_and_input<'a>(project: &'a Project, words: &[PathBuf]) -> Result<(&'a str, PathBuf)> {
    let (target, word) = match words {
        [word]
            if !word.is_file()
                && project.target_named(word).is_some()
                && locate(project, None, word).is_err() =>
        {
            bail!("`{}` is a target, and no input was named\nAdd a file, or the start of an artifact's name such as `crash`.", word.display())
        }
        [word] => (None, word),
        [target, word] => (Some(project.require_target(target)?), word),
        _ => bail!("too many arguments\nName one input, after its target if need be."),
    };
    if word.is_dir() {
        bail!("{} is a folder\nName one file in it.", text::path(word));
    }
    let input = locate(project, target, word)?;
    Ok((
        target.or_else(|| owner(project, &input)).map_or_else(|| project.only_target(), Ok)?,
        input,
    ))
}

/// Reads `[TARGET] [CORPUS or FILE]...`.
pub fn target_and_paths<'a>(
    project: &'a Project,
    words: &[PathBuf],
) -> Result<(&'a str, Vec<PathBuf>)> {
    let named = words.first().and_then(|first| project.target_named(first));
    let mut paths = Vec::new();
    for word in &words[usize::from(named.is_some())..] {
        let is_bare_first_word =
            named.is_none() && paths.is_empty() && word.components().count() == 1;
        match locate(project, named, word) {
            Err(_) if is_bare_first_word => {
                return project.require_target(word).map(|target| (target, paths))
            }
            path => paths.push(path?),
        }
    }
    let target = named.or_else(|| owner(project, paths.first()?));
    Ok((target.map_or_else(|| project.only_target(), Ok)?, paths))
}

/// The path itself, or else the newest artifact whose name starts with it.
fn locate(project: &Project, target: Option<&str>, word: &Path) -> Result<PathBuf> {
    if word.exists() {
        return Ok(word.to_owned());
    }
    let folders = match word.parent().filter(|parent| *parent != Path::new("")) {
        Some(parent) => vec![parent.to_owned()]
            .into_iter()
            .filter(|folder| is_artifact_folder(project, folder))
            .collect(),
        None => project
            .targets
            .iter()
            .filter(|name| target.is_none_or(|target| target == *name))
            .map(|name| project.artifacts(name))
            .collect::<Vec<_>>(),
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
    let count = matches.len();
    let Some((_, newest)) = matches.pop() else {
        bail!(
            "{} does not exist, and no artifact's name starts with it\nCheck the path; a corpus folder must be created first. `cargo fuzzpath run` saves failing inputs in {}.",
            text::path(word),
            text::path(&project.artifacts(target.unwrap_or("")))
        );
    };
    if count > 1 {
        text::note(format_args!(
            "{count} artifacts match; using the newest, {}",
            text::path(&newest)
        ));
    }
    Ok(newest)
}

fn is_artifact_folder(project: &Project, folder: &Path) -> bool {
    project.targets.iter().any(|target| is_within(folder, &project.artifacts(target)))
}

/// The target in whose folders a path lies.
fn owner<'a>(project: &'a Project, path: &Path) -> Option<&'a str> {
    let folders =
        |target: &str| [project.artifacts(target), project.corpus(target), project.seeds(target)];
    project
        .targets
        .iter()
        .map(String::as_str)
        .find(|target| folders(target).iter().any(|folder| is_within(path, folder)))
}

fn is_within(path: &Path, folder: &Path) -> bool {
    matches!((path.canonicalize(), folder.canonicalize()), (Ok(path), Ok(folder)) if path.starts_with(&folder))
}
