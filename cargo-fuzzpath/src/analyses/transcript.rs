//! What a hunted target did with an input. The harness's `hunt/script.rs` has the lines.

use crate::base::disk;
use crate::common::events::Event;
use crate::common::failure::Failure;
use crate::common::history;
use crate::launch::{confinement, Job, Launcher};
use crate::project::hunt::protocol::{mark, LARGE};
use crate::project::Project;
use anyhow::Result;
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

/// One statement that was run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    /// What its value was bound to.
    pub pattern: Option<String>,
    /// The type of a value that was drawn.
    pub kind: Option<String>,
    pub code: String,
    /// The variables that it may change, each after a `*` if it changes what that points to.
    pub changed: Vec<String>,
}

impl Step {
    const CATCH: &str = "panic_at(";

    fn bind(&mut self, pattern: &str) {
        let caught = self.code.strip_suffix("; })").filter(|it| it.starts_with(Self::CATCH));
        self.pattern = Some(caught.map_or(pattern.into(), |_| format!("Some({pattern})")));
        if let Some(start) = caught {
            self.code = start.replacen("|| { ", "|| ", 1) + ")";
        }
    }

    /// Has it catch a panic, which its `nth` callback may raise. A value that is not bound is dropped within that.
    fn catch(&mut self, nth: &str) {
        if !self.code.starts_with(Self::CATCH) && self.pattern.is_none() {
            self.code = format!("{}{nth}, || {{ {}; }})", Self::CATCH, self.code);
        }
    }
}

/// One run.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub steps: Vec<Step>,
    /// The sources that have those.
    pub files: Vec<String>,
    /// Every call that was begun.
    pub calls: Vec<String>,
    /// Those that were under way at the end.
    open: Vec<String>,
    /// Those that got past an assertion, or past a refusal of the system's.
    pub passed: Vec<String>,
    /// Whether the system had refused something to the call in which it ended.
    pub was_refused: bool,
    /// The last that drew a large number.
    pub large: Option<String>,
    /// Where it panicked, as the ledger has that.
    pub site: Option<String>,
    /// The source from that place to the end of its line, if that can be read.
    pub source: String,
    pub has_numbers: bool,
    /// Whether it made a call whose arguments may misbehave.
    pub is_hostile: bool,
    /// For each version that a comparison has begun to run, what its statements gave. All else is of the last.
    pub versions: Vec<Vec<Given>>,
    pub difference: Option<Differing>,
}

/// What one statement of a comparison gave.
#[derive(Clone, Debug)]
pub struct Given {
    pub text: String,
    pub call: String,
    /// How many steps there were up to it.
    pub steps: usize,
}

/// The results at which a comparison has failed.
#[derive(Clone, Debug)]
pub struct Differing {
    pub index: usize,
    pub label: String,
    /// The earlier version's, and today's.
    pub texts: [String; 2],
    /// The ways that their statement took, unless it panicked.
    pub route: BTreeSet<usize>,
}

/// A file that was run.
pub struct Ran {
    pub file: PathBuf,
    pub failure: Option<Failure>,
    pub transcript: Transcript,
}

/// The source from a place to the end of its line.
pub fn source_from(
    project: &Project,
    (file, line, column): (&str, usize, usize),
) -> Option<String> {
    let text = disk::read_text(&project.source_file(file.as_ref())).ok()?;
    Some(text.lines().nth(line.checked_sub(1)?)?.chars().skip(column.saturating_sub(1)).collect())
}

impl Transcript {
    /// Runs some files, each alone.
    pub fn of(launcher: &Launcher, paths: &[PathBuf]) -> Result<Vec<Ran>> {
        Self::under(None, launcher, paths)
    }

    /// The same, under a ledger if one is given.
    pub fn under(
        ledger: Option<&Path>,
        launcher: &Launcher,
        paths: &[PathBuf],
    ) -> Result<Vec<Ran>> {
        let (folder, mut ran) = (confinement::scratch_folder()?, Vec::new());
        let script = folder.path().join("script");
        let shares = launcher.share_out(paths)?;
        for (launcher, paths) in
            shares.iter().flat_map(|(it, paths)| paths.chunks(256).map(move |paths| (it, paths)))
        {
            launcher.run(
                Job::Transcribe { paths, script: &script, ledger },
                |event| match event {
                    Event::Passed { file, .. } => ran.push((file, None)),
                    Event::Found { failure } => {
                        ran.extend(failure.file.clone().map(|file| (file, Some(failure))))
                    }
                    _ => {}
                },
            )?;
        }
        let script = String::from_utf8_lossy(&fs::read(script).unwrap_or_default()).into_owned();
        let mut runs = HashMap::new();
        for run in format!("\n{script}").split("\nrun\t").skip(1) {
            let (mark, lines) = run.split_once('\n').unwrap_or((run, ""));
            runs.entry(mark.to_owned()).or_insert_with(|| {
                let run = Self::parse(lines);
                let source = run.place().and_then(|at| source_from(launcher.target().project, at));
                Self { source: source.unwrap_or_default(), ..run }
            });
        }
        let of = |file: &Path| runs.get(&mark(history::last(&fs::read(file).ok()?))).cloned();
        let whole = |(file, failure): (PathBuf, _)| Ran {
            transcript: of(&file).unwrap_or_default(),
            file,
            failure,
        };
        Ok(ran.into_iter().map(whole).collect())
    }

    /// Reads the lines of one run.
    pub fn parse(lines: &str) -> Self {
        let mut run = Self::default();
        for line in lines.lines() {
            match Vec::from_iter(line.split('\t'))[..] {
                ["enter", call] => {
                    run.calls.push(call.into());
                    run.open.push(call.into());
                }
                ["leave"] => {
                    let has_asserted =
                        run.steps.last().is_some_and(|it| it.code.starts_with("assert"));
                    let was_refused = std::mem::take(&mut run.was_refused);
                    run.passed.extend(run.open.pop().filter(|_| has_asserted || was_refused));
                }
                ["refused"] => run.was_refused = true,
                ["let", file, variable, kind, value] => run.add(
                    file,
                    Step {
                        pattern: Some(variable.into()),
                        kind: Some(kind.into()),
                        code: value.into(),
                        changed: Vec::from_iter(value.strip_prefix("&mut ").map(String::from)),
                    },
                ),
                ["do", file, code, changed] => {
                    let changed = changed.split_whitespace().map(String::from).collect();
                    run.add(file, Step { code: code.into(), changed, ..Step::default() })
                }
                ["bind", pattern] => {
                    run.steps.last_mut().into_iter().for_each(|it| it.bind(pattern))
                }
                ["version"] => {
                    run.versions.push(Vec::new());
                    run = Self { versions: run.versions, ..Self::default() };
                }
                ["result", text] => {
                    let given = Given {
                        text: text.into(),
                        call: run.call().into(),
                        steps: run.steps.len(),
                    };
                    run.versions
                        .last_mut()
                        .into_iter()
                        .zip([given])
                        .for_each(|(all, it)| all.push(it));
                }
                ["differs", index, label, earlier, today, route] => {
                    let (texts, route) = (
                        [earlier, today].map(String::from),
                        route.split(' ').flat_map(str::parse).collect(),
                    );
                    run.difference = index.parse().ok().map(|index| Differing {
                        index,
                        label: label.into(),
                        texts,
                        route,
                    });
                }
                ["hostile"] => run.is_hostile = true,
                ["fuse", nth] => run.steps.last_mut().into_iter().for_each(|it| it.catch(nth)),
                ["unwound"] => run.steps.last_mut().into_iter().for_each(|it| it.catch("0")),
                ["number", magnitude] => {
                    run.has_numbers = true;
                    if magnitude.parse().is_ok_and(|it: u128| it > LARGE) {
                        run.large = run.open.last().cloned();
                    }
                }
                // The crate has caught any earlier one.
                ["panic", site] => run.site = Some(site.into()),
                _ => {}
            }
        }
        run
    }

    fn add(&mut self, file: &str, step: Step) {
        self.files.extend(
            (!file.is_empty() && !self.files.iter().any(|it| it == file)).then(|| file.into()),
        );
        self.steps.push(step);
    }

    /// The call in which it ended, or else the last.
    pub fn call(&self) -> &str {
        self.open.last().or(self.calls.last()).map_or("", String::as_str)
    }

    /// Whether a call that is still under way drew the last large number.
    pub fn ends_in_large(&self) -> bool {
        self.large.as_ref().is_some_and(|call| self.open.contains(call))
    }

    /// The file, line and column of its panic.
    pub fn place(&self) -> Option<(&str, usize, usize)> {
        let mut parts = self.site.as_ref()?.rsplit_once(' ')?.0.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some((parts.next()?, line, column))
    }
}
