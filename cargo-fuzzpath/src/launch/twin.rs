//! A target's twin: its build under AddressSanitizer, which is made when it is first needed.

use super::options::LaunchOptions;
use crate::base::units::MAX_INPUT;
use crate::base::{disk, interrupt, sys, Errand, Shared};
use crate::compile::{self, Binary};
use crate::project::settings::Sanitizer;
use crate::project::store::needs::Needs;
use crate::project::Target;
use anyhow::{anyhow, Result};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Nobody has asked a twin to look for leaks.
pub const NO_LEAKS: &str = "-detect_leaks=0";

/// That build. The launchers of one binary share it.
#[derive(Clone, Default)]
pub struct Twin(Arc<Build>);

#[derive(Default)]
struct Build {
    begun: OnceLock<Instant>,
    settled: OnceLock<Settled>,
}

struct Settled {
    /// Or why there is none.
    binary: Result<Arc<Binary>, String>,
    at: Instant,
}

impl Twin {
    /// Waits for it, and builds it if nobody else does.
    pub(super) fn binary(
        &self,
        target: Target,
        options: &LaunchOptions,
        errand: Option<&Errand>,
    ) -> Result<Arc<Binary>> {
        let build = || {
            self.0.begun.get_or_init(Instant::now);
            let binary = compile::build_twin(target, &options.build, errand);
            Settled { binary: binary.map_err(|error| format!("{error:#}")), at: Instant::now() }
        };
        self.0.settled.get_or_init(build).binary.clone().map_err(|error| anyhow!(error))
    }

    /// Whether its build has ended, well or not.
    pub fn is_settled(&self) -> bool {
        self.0.settled.get().is_some()
    }

    /// How much of the time since a moment its build was under way.
    pub fn building_since(&self, moment: Instant) -> Duration {
        let end = self.0.settled.get().map_or_else(Instant::now, |it| it.at);
        self.0
            .begun
            .get()
            .map_or(Duration::ZERO, |&it| end.saturating_duration_since(it.max(moment)))
    }
}

/// What it takes to run an input as a twin does, on top of these needs.
pub fn needs(mut needs: Needs) -> Needs {
    needs.sanitizer = Some(Sanitizer::Address);
    if !needs.flags.iter().any(|flag| flag.starts_with("-detect_leaks=")) {
        needs.flags.push(NO_LEAKS.to_owned());
    }
    needs
}

/// The record of a file, or of a copy of it, among these folders, if it says that it needs AddressSanitizer.
pub(super) fn record_of(file: &Path, folders: &[PathBuf]) -> Option<Needs> {
    // A pipe can be read only once.
    file.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_INPUT)?;
    let bytes = std::fs::read(file).ok()?;
    let folders = folders.iter().map(PathBuf::as_path).chain(file.parent());
    folders
        .filter_map(|it| Needs::find(it, &bytes).ok())
        .find(|it| it.sanitizer == Some(Sanitizer::Address))
}

/// Whether a background build leaves the processor to a search.
#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Low,
    Usual,
}

type Order<'a> = (Twin, Target<'a>, &'a LaunchOptions);

/// A thread that builds twins in the background, one after another.
pub struct Workshop<'a>(Shared<Sender<Order<'a>>>);

impl<'a> Workshop<'a> {
    /// Has one for as long as some work lasts. What it has not built by then is given up.
    pub fn during<T>(priority: Priority, work: impl FnOnce(&Self) -> T) -> T {
        let ((orders, waiting), errand) = (mpsc::channel::<Order>(), &Errand::default());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                (priority == Priority::Low).then(sys::give_way);
                for (twin, target, options) in waiting.iter().take_while(|_| !errand.is_dismissed())
                {
                    let _ = twin.binary(target, options, Some(errand));
                }
            });
            let result = work(&Self(Shared::new(orders)));
            errand.dismiss();
            result
        })
    }

    /// Has a twin built, unless it is.
    pub(super) fn order(&self, twin: &Twin, target: Target<'a>, options: &'a LaunchOptions) {
        let _ = self.0.lock().send((twin.clone(), target, options));
    }

    /// A target's twin, which is begun even before the target's own build if its last search needed one.
    pub fn foresee(&self, target: Target<'a>, options: &'a LaunchOptions) -> Result<Twin> {
        let twin = Twin::default();
        if compile::settings(target, &options.build)?.sanitizer.is_none()
            && memo(target, options).is_some_and(|it| it.exists())
        {
            compile::prepare(target.project, &options.build)?;
            self.order(&twin, target, options);
        }
        Ok(twin)
    }
}

/// Notes whether a search has needed its twin.
pub(super) fn remember(target: Target, options: &LaunchOptions, was_needed: bool) {
    match memo(target, options).filter(|_| !interrupt::has_happened()) {
        Some(file) if was_needed => _ = std::fs::write(file, ""),
        Some(file) => _ = disk::remove(&file),
        None => {}
    }
}

fn memo(target: Target, options: &LaunchOptions) -> Option<PathBuf> {
    let name = format!(".twin-{}", disk::fingerprint((&target.project.folder, target.name)));
    compile::folder(target.project, &options.build).ok().map(|folder| folder.join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_part_of_a_build_after_a_moment_counts() {
        let (twin, start) = (Twin::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        assert_eq!(twin.building_since(start), Duration::ZERO);
        twin.0.begun.get_or_init(|| at(2));
        twin.0.settled.get_or_init(|| Settled { binary: Err(String::new()), at: at(9) });
        assert_eq!([0, 5, 20].map(|it| twin.building_since(at(it)).as_secs()), [7, 4, 0]);
    }
}
