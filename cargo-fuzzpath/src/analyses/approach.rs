//! How near a target comes to the code that has changed, which decides its share of a search.

use crate::common::events::{Event, Status};
use crate::compile::Aim;
use crate::launch::{confinement, Budget, Job, Launcher, SearchOptions, Steering};
use crate::project::revision::Changes;
use anyhow::Result;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

/// That for one target.
#[derive(Clone)]
pub struct Approach {
    pub aim: Arc<Aim>,
    /// That of its inputs, unless none has run.
    nearness: Option<u64>,
}

impl Approach {
    /// Those of some targets, each by its stored inputs. They are not run if there is no choice to make.
    pub fn of_all(launchers: &[&Launcher], changes: &Changes) -> Result<Vec<Self>> {
        let (mut aims, mut all) = (HashMap::<PathBuf, Arc<Aim>>::new(), Vec::new());
        for launcher in launchers {
            let binary = launcher.binary();
            let aim = aims
                .get(binary.path())
                .cloned()
                .map_or_else(|| Aim::of(binary, changes).map(Arc::new), Ok)?;
            aims.insert(binary.path().to_owned(), aim.clone());
            let mut approach = Self { aim, nearness: None };
            // Its own search will tell of any error.
            let _ =
                (approach.aim.has_code() && launchers.len() > 1).then(|| approach.survey(launcher));
            all.push(approach);
        }
        Ok(all)
    }

    fn survey(&mut self, launcher: &Launcher) -> Result<()> {
        let (folders, failures, aim) =
            (&launcher.target().input_folders(), confinement::scratch_folder()?, self.aim.clone());
        let options = SearchOptions {
            budget: Budget { time: None, runs: Some(0) },
            keeps_going: true,
            jobs: 1,
            ..SearchOptions::default()
        };
        let steering =
            Steering { failures: Some(failures.path()), aim: Some(&aim), ..Steering::default() };
        if !folders.is_empty() {
            launcher.hurried().run(
                Job::Search { folders, options, saves_finds: false, steering },
                |event| match event {
                    Event::Done { status, .. } if status.runs > 0 => self.learn(&status),
                    _ => {}
                },
            )?;
        }
        Ok(())
    }

    /// Takes in the end of a search.
    pub fn learn(&mut self, status: &Status) {
        self.nearness = self.nearness.max(Some(status.nearness));
    }

    /// Its share, which is 1 if its inputs run a changed line. It halves with each step away from that.
    pub fn weight(&self) -> f64 {
        let steps = match self.nearness {
            _ if !self.aim.has_changed_source && !self.aim.has_code() => 9,
            _ if !self.aim.has_code() => 7,
            Some(nearness) => u64::from(Aim::AT_CHANGE).saturating_sub(nearness).min(6),
            None => 1,
        };
        0.5_f64.powi(steps as i32)
    }
}
