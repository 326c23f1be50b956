//! The failures that the user has marked as known. Each is learnt by running its input.

use super::sharing::is_shared;
use crate::analyses::inspect;
use crate::base::{interrupt, log, text};
use crate::common::failure::{Failure, Kind};
use crate::launch::{variant, LaunchOptions, Launcher, Stdout};
use crate::project::store::marks::{self, Mark};
use crate::project::store::needs::Needs;
use crate::project::store::values::Record;
use crate::project::Target;
use anyhow::{ensure, Result};
use std::sync::OnceLock;

/// What a marked input does today.
pub enum Now {
    /// What it did when it was marked.
    Fails(Box<Failure>),
    /// It fails in another way, which is an open failure.
    HasLapsed(Box<Failure>),
    Passes,
    /// Its mark does not count, and a warning has said why.
    IsVoid,
}

/// One known failure.
pub struct Entry<'a> {
    pub target: Target<'a>,
    pub mark: Mark,
    pub reason: String,
    now: OnceLock<Now>,
}

/// Those of some targets.
pub struct Known<'a> {
    entries: Vec<Entry<'a>>,
    options: &'a LaunchOptions,
    stdout: Stdout,
}

impl<'a> Known<'a> {
    /// Reads their marks. One that cannot be read excuses nothing.
    pub fn of(targets: &[Target<'a>], options: &'a LaunchOptions, stdout: Stdout) -> Self {
        let mut entries = Vec::new();
        for &target in targets {
            let warn = |error: &anyhow::Error| log::warning(&format!("{error:#}"));
            for mark in marks::all(target).filter_map(|it| it.inspect_err(warn).ok()) {
                entries.extend(mark.ruling.known.clone().map(|reason| Entry {
                    target,
                    mark,
                    reason,
                    now: OnceLock::new(),
                }));
            }
        }
        Self { entries, options, stdout }
    }

    /// Whether a search of this target may meet one.
    pub fn bears_on(&self, target: Target) -> bool {
        self.entries.iter().any(|entry| entry.target.project.folder == target.project.folder)
    }

    /// Whether one of those is a run that had to be stopped.
    pub fn has_hang(&self, target: Target) -> bool {
        self.entries.iter().any(|it| {
            it.target.project.folder == target.project.folder
                && it.mark.sighting.kind == Kind::Timeout.name()
        })
    }

    /// Runs those of a target, unless that has been done.
    pub fn check(&self, launcher: &Launcher) -> Vec<(&Entry<'a>, &Now)> {
        let is_own = |entry: &&Entry| entry.target.known() == launcher.target().known();
        self.entries
            .iter()
            .filter(is_own)
            .map(|entry| (entry, self.now(entry, Some(launcher))))
            .collect()
    }

    /// The one that a failure is. Another target is built only if its mark looks like that.
    pub fn find(&self, target: Target, failure: &Failure) -> Option<&Entry<'a>> {
        self.entries.iter().filter(|it| it.target.project.folder == target.project.folder).find(|entry| {
            (entry.now.get().is_some() || entry.mark.sighting.may_be(target.project, failure))
                && matches!(self.now(entry, None), Now::Fails(own) if is_shared((entry.target, own), (target, failure)))
        })
    }

    fn now<'e>(&self, entry: &'e Entry, launcher: Option<&Launcher>) -> &'e Now {
        entry.now.get_or_init(|| {
            self.run(entry, launcher).unwrap_or_else(|error| {
                if !interrupt::has_happened() {
                    log::warning(&format!(
                        "the mark of {} does not count: {error:#}",
                        text::path(&entry.mark.file)
                    ));
                }
                Now::IsVoid
            })
        })
    }

    fn run(&self, Entry { target, mark, .. }: &Entry, launcher: Option<&Launcher>) -> Result<Now> {
        let (bytes, file) = (std::fs::read(&mark.file)?, &mark.file);
        let needs = Needs::find(&target.known(), &bytes)?;
        let options = variant::with_needs(self.options, &needs);
        let built;
        let launcher = match launcher
            .filter(|_| variant::asked_for(&options) == variant::asked_for(self.options))
        {
            Some(launcher) => launcher,
            None => {
                built = Launcher::build(*target, &options, self.stdout)?;
                &built
            }
        };
        if let Some(failure) = inspect::under_stack_of(&needs, || inspect::failure(launcher, file))?
        {
            if mark.sighting.holds_for(target.project, &failure) {
                return Ok(Now::Fails(failure.into()));
            }
            log::warning(&format!("the mark of {} does not count: it now fails in another way. Fix that, or mark it again.", text::path(file)));
            return Ok(Now::HasLapsed(failure.into()));
        }
        if let Some(record) = Record::find(&target.known(), &bytes)? {
            let inputs = inspect::decode(launcher, file)?.unwrap_or_default();
            let now = inspect::meaning(launcher, file, &inputs)?;
            ensure!(record.holds_for(now.as_ref()), "it passes, but no longer means what it meant. Fuzz for its failure again, and delete it.");
        }
        ensure!(!interrupt::has_happened(), "interrupted");
        Ok(Now::Passes)
    }
}
