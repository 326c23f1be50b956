//! The targets that take part in a hunt.

use super::quarry::Quarry;
use super::seeding::Samples;
use crate::analyses::approach::Approach;
use crate::base::Shared;
use crate::launch::pair::Scrutiny;
use crate::launch::{LaunchOptions, Launcher, Stdout};
use crate::project::hunt::{samples, Entry, Layout, Program, Style};
use crate::project::Project;
use anyhow::{ensure, Result};
use std::path::PathBuf;

/// One of them.
pub struct Runner<'a> {
    pub launcher: &'a Launcher<'a>,
    /// How many parsers it has, if it takes sample files.
    pub parsers: Option<usize>,
    /// Other folders of inputs that it takes.
    pub kindred: Vec<PathBuf>,
    /// What its last turn did about memory errors.
    pub scrutiny: Shared<Scrutiny>,
    /// How near it comes to a change, if the hunt is about one.
    pub approach: Shared<Option<Approach>>,
}

/// Those of all the targets of a program that has been built.
pub fn launchers<'a>(
    project: &'a Project,
    program: &Program,
    (options, stdout): (&'a LaunchOptions, Stdout),
) -> Result<Vec<Launcher<'a>>> {
    let mut launchers: Vec<Launcher> = Vec::new();
    for target in project.targets().filter(|target| target.program() == program.name) {
        launchers.push(Launcher::after(launchers.last(), target, options, stdout)?);
    }
    Ok(launchers)
}

/// The sample files of a crate, if any of these targets takes them, and how many they are.
pub fn samples(quarry: &Quarry, runners: &[Runner]) -> Result<(Samples, usize)> {
    let parsers = runners.iter().filter_map(|it| it.parsers).max();
    let files = parsers.map(|_| samples::find(quarry.library, &quarry.folder)).unwrap_or_default();
    Ok((Samples::of(&files, parsers.unwrap_or_default())?, files.len()))
}

/// All of some targets or `only` a few, parsers and large ones first. There is at least one.
pub fn of<'a>(
    layout: &Layout,
    launchers: &'a [Launcher],
    only: Option<&[&Entry]>,
) -> Result<Vec<Runner<'a>>> {
    let mut all = Vec::new();
    for launcher in launchers {
        let target = launcher.target();
        // The user may have added targets of their own.
        let entry = layout.entries.iter().find(|entry| entry.name == target.name);
        if only.is_none_or(|only| only.iter().any(|entry| entry.name == target.name)) {
            let kindred = entry.and_then(|entry| {
                target.project.target_named(layout.parser_of(entry)?.name.as_ref())
            });
            let parsers = entry.filter(|it| it.style != Style::Steps).map(|it| it.parsers);
            let rank = entry.map(|it| {
                (it.uses_files, it.style != Style::Parser, std::cmp::Reverse(layout.size_of(it)))
            });
            all.push((
                rank,
                Runner {
                    launcher,
                    parsers,
                    kindred: kindred.iter().map(|it| it.corpus()).collect(),
                    scrutiny: Shared::default(),
                    approach: Shared::default(),
                },
            ));
        }
    }
    all.sort_by_key(|it| it.0);
    ensure!(!all.is_empty(), "nothing that those paths name can be called\nHunt without them, for the reason of each function.");
    Ok(all.into_iter().map(|it| it.1).collect())
}
