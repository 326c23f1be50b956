//! Times one command from its start to the planted fault.

use super::change::Change;
use super::checkout::Checkout;
use crate::files;
use crate::process::{self, Group};
use anyhow::{ensure, Result};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The seconds that a command gets to minimize a failure, try it on the old code and report it.
const VERDICT_PATIENCE: f64 = 180.0;
const EXIT_PATIENCE: f64 = 10.0;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Side {
    /// `run --all`
    All,
    /// `run --since HEAD~1`
    Since,
    /// `run TARGET`, on the right target
    Alone,
    /// `run TARGET --since HEAD~1`, on the right target
    Aimed,
}

impl Side {
    pub fn label(self) -> &'static str {
        match self {
            Self::All => "`--all`",
            Self::Since => "`--since`",
            Self::Alone => "`TARGET`",
            Self::Aimed => "`TARGET --since`",
        }
    }

    fn arguments(self, target: &str) -> Vec<&str> {
        match self {
            Self::All => vec!["--all"],
            Self::Since => vec!["--since", "HEAD~1"],
            Self::Alone => vec![target],
            Self::Aimed => vec![target, "--since", "HEAD~1"],
        }
    }
}

pub struct Trial<'a> {
    pub change: &'a Change,
    pub checkout: &'a Checkout<'a>,
    pub side: Side,
    pub seed: u32,
    pub time: f64,
    /// Whether the command runs on, untimed, until it reports the failure.
    pub awaits_verdict: bool,
}

pub struct Outcome {
    pub side: Side,
    /// The time limit, after a miss.
    pub seconds: f64,
    pub is_miss: bool,
    /// What the command said of the planted failure, if it came to that.
    pub is_new: Option<bool>,
}

impl Trial<'_> {
    pub fn run(&self) -> Result<Outcome> {
        self.checkout.reset()?;
        let mut command = self.checkout.tool()?;
        command.arg("run").args(self.side.arguments(&self.change.target)).arg("--json");
        command.args(["--time", &self.time.to_string(), "--seed", &self.seed.to_string()]);
        let group = Group::start(&mut command, &self.checkout.root)?;
        let reached = self.watch(&group)?;
        if reached.is_some() && self.awaits_verdict {
            self.await_verdict(&group)?;
        }
        group.interrupt(EXIT_PATIENCE)?;
        Ok(Outcome {
            side: self.side,
            seconds: reached.unwrap_or(self.time),
            is_miss: reached.is_none(),
            is_new: self.planted_failure(&group.log()?).and_then(|it| it["is_new"].as_bool()),
        })
    }

    /// When the first artifact that gives the planted failure appeared, if within the time.
    fn watch(&self, group: &Group) -> Result<Option<f64>> {
        let mut seen = BTreeSet::new();
        loop {
            let (status, now) = (group.status()?, group.wall_time());
            if now > self.time {
                return Ok(None);
            }
            for path in self.artifacts() {
                if seen.insert(path.clone()) && self.is_planted(&path)? {
                    return Ok(Some(now));
                }
            }
            if let Some(status) = status {
                let has_searched = matches!(status.code(), Some(0 | 1));
                ensure!(has_searched, "{} broke off:\n{}", self.change.name, group.log_tail());
                return Ok(None);
            }
            process::sleep(process::poll_interval(now))?;
        }
    }

    fn artifacts(&self) -> Vec<PathBuf> {
        let list = |folder: PathBuf| files::list(&folder).unwrap_or_default();
        list(self.checkout.artifacts()).into_iter().flat_map(list).collect()
    }

    /// Runs a copy of an artifact, since minimizing moves the file itself.
    fn is_planted(&self, artifact: &Path) -> Result<bool> {
        let target = artifact.parent().and_then(Path::file_name);
        let (Some(target), Ok(input)) = (target, fs::read(artifact)) else {
            return Ok(false);
        };
        let copy = tempfile::NamedTempFile::new()?;
        fs::write(&copy, input)?;
        let mut command = self.checkout.tool()?;
        let output = command.arg("run").arg(target).arg(copy.path()).arg("--json").output()?;
        let is_planted = self.planted_failure(&String::from_utf8_lossy(&output.stdout)).is_some();
        if !is_planted {
            eprintln!("warning: {} is not the planted failure", artifact.display());
        }
        Ok(is_planted)
    }

    fn await_verdict(&self, group: &Group) -> Result<()> {
        let deadline = group.wall_time() + VERDICT_PATIENCE;
        while self.planted_failure(&group.log()?).is_none()
            && group.status()?.is_none()
            && group.wall_time() < deadline
        {
            process::sleep(0.1)?;
        }
        Ok(())
    }

    fn planted_failure(&self, output: &str) -> Option<Value> {
        let mut objects = output.lines().filter_map(|line| serde_json::from_str(line).ok());
        objects.find(|object| self.change.explains(object))
    }
}
