//! Makes an input a regression or marks its failure, with records of what it needs and what it means.

use super::guard::OWN_STACK;
use super::inputs::Inputs;
use super::{inspect, second_opinion};
use crate::base::{disk, interrupt, log, text};
use crate::common::failure::{Failure, Input, Kind};
use crate::launch::{may_be_text, twin, variant, LaunchOptions, Launcher, Stdout};
use crate::project::settings::Sanitizer;
use crate::project::store::marks::{Mark, Ruling, Verdict};
use crate::project::store::needs::Needs;
use crate::project::store::regressions;
use crate::project::store::sightings::Sighting;
use crate::project::store::values::{Form, Record};
use crate::project::Target;
use anyhow::{ensure, Context, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The starts of the names of variables that any `cargo test` has.
const USUAL_VARIABLES: [&str; 6] = ["PATH", "HOME", "TMPDIR", "LD_", "CARGO", "RUST"];

/// What was learnt of an input as it was kept.
pub struct Kept {
    pub needs: Needs,
    pub failure: Option<Failure>,
    /// A variable of our environment without which it passes.
    pub variable: Option<OsString>,
    /// The file that it had as a known failure, and has lost.
    pub unmarked: Option<PathBuf>,
}

/// A target, and how the command line asks for it.
type Given<'a> = (Target<'a>, &'a LaunchOptions, Stdout);

/// The file to keep an input as, and its bytes. The generated test knows only bytes, so a text is kept as
/// those, and under a name that does not pass for a text's.
pub fn as_bytes(
    (target, options, stdout): Given,
    input: &Path,
    mut copy: PathBuf,
) -> Result<(PathBuf, Vec<u8>)> {
    if !may_be_text(input) && !may_be_text(&copy) {
        let bytes = std::fs::read(input);
        return Ok((copy, bytes.with_context(|| format!("cannot read {}", text::path(input)))?));
    }
    let launcher = Launcher::build(target, options, stdout)?;
    while launcher.takes_as_text(&copy)? {
        copy.set_extension("");
    }
    Ok((copy, launcher.read(input)?))
}

/// Runs a file that holds these `bytes`, and keeps them as `copy`. A known failure that is fixed loses its mark.
pub fn input(given: Given, (file, bytes): (&Path, &[u8]), copy: &Path) -> Result<Kept> {
    let mut kept = examine(given, (file, bytes), |examined| store(examined, (file, bytes), copy))?;
    let mark = Mark::find(given.0, bytes)?;
    let shelves = [given.0.regressions(), given.0.artifacts()];
    let earlier = shelves.iter().find_map(|folder| Sighting::find(folder, bytes).ok()?);
    let sighting = kept.failure.as_ref().map(|it| Sighting::of(given.0.project, it));
    let sighting = sighting.or(mark.as_ref().map(|it| it.sighting.clone())).or(earlier);
    sighting.map_or(Ok(()), |it| it.write(&shelves[0], bytes))?;
    if let Some(mark) = mark.filter(|it| kept.failure.is_none() && it.ruling.known.is_some()) {
        mark.remove(given.0, bytes)?;
        kept.unmarked = Some(mark.file);
    }
    Ok(kept)
}

/// Runs a file that holds these `bytes`, and has `work` deal with what came of that.
///
/// The `given` options come on top of those that it was found or kept with. If it passes so, each set
/// is tried alone, since a record under which it passes would guard nothing.
fn examine<T>(
    (target, given, stdout): Given,
    (file, bytes): (&Path, &[u8]),
    work: impl FnOnce(Examined) -> Result<T>,
) -> Result<T> {
    let shelves = [target.regressions(), target.known()];
    let shelf = shelves.into_iter().find(|folder| regressions::has(folder, bytes));
    let (is_kept, earlier) =
        (shelf.is_some(), Needs::find(&shelf.unwrap_or(target.artifacts()), bytes)?);
    let mut choices = vec![variant::with_needs(given, &earlier)];
    let alone = variant::with_needs(given, &Needs::default());
    let has_record = is_kept || earlier != Needs::default();
    for other in [alone].into_iter().chain(has_record.then(|| variant::with_only(given, &earlier)))
    {
        if choices.iter().all(|known| variant::asked_for(known) != variant::asked_for(&other)) {
            choices.push(other);
        }
    }

    let mut passing = None;
    for options in &choices {
        let launcher = match Launcher::build(target, options, stdout) {
            // The record may name a feature that is gone.
            Err(_)
                if variant::asked_for(options) != variant::asked_for(given)
                    && !interrupt::has_happened() =>
            {
                continue
            }
            built => built?,
        };
        match inspect::under_stack_of(&earlier, || inspect::failure(&launcher, file))? {
            None => passing = passing.or(Some((launcher, options))),
            failure => return work(Examined::of(launcher, options, &earlier, failure)),
        }
    }
    let (launcher, options) = passing.context("the target does not build")?;
    if !second_opinion::needing_twin(&launcher, &[file.to_owned()])?.is_empty() {
        let options = variant::with_needs(options, &twin::needs(Needs::default()));
        let launcher = Launcher::build(target, &options, stdout)?;
        let failure = inspect::failure(&launcher, file)?;
        return work(Examined::of(launcher, &options, &earlier, failure));
    }
    work(Examined::of(launcher, options, &earlier, None))
}

/// Marks the failure of a file that holds these `bytes`. Gives that, and the files to commit.
pub fn mark(
    given: Given,
    (file, bytes): (&Path, &[u8]),
    name: &Path,
    ruling: &Ruling,
) -> Result<(Failure, Vec<PathBuf>)> {
    let target = given.0;
    ensure!(target.is_hunted() || ruling.verdict.is_none(), "only the failures of the targets that `hunt` writes have verdicts\nIn `{}`, return early from an input that breaks a precondition.", target.name);
    examine(given, (file, bytes), |Examined { launcher, needs, failure }| {
        let failure = failure.with_context(|| format!("{} does not fail\nName an input that has just been reported. Plain `keep` takes one that is fixed.", text::path(file)))?;
        ensure!(!failure.is_memory_error() || ruling.verdict.is_none(), "a memory error from safe calls is always a bug, and takes no verdict\nIf callers must keep a rule to avoid it, make the function `unsafe`.");
        let earlier = Mark::find(target, bytes)?;
        let old = earlier.as_ref().map(|it| it.ruling.clone()).unwrap_or_default();
        let mark = Mark {
            file: earlier.map_or(target.known().join(name), |it| it.file),
            ruling: Ruling {
                verdict: ruling.verdict.or(old.verdict),
                known: ruling.known.clone().or(old.known),
            },
            sighting: Sighting::of(target.project, &failure),
        };
        let files = mark.write(target, bytes, &needs, meaning(&launcher, file, bytes)?.as_ref())?;
        // `test` would fail on an artifact, and `run` would pass over a precondition.
        let other = ruling.verdict.map(|it| {
            if it == Verdict::Bug {
                target.preconditions()
            } else {
                target.artifacts()
            }
        });
        for stored in Inputs::at(other.as_ref().filter(|it| it.is_dir())).files {
            if inspect::failure(&launcher, &stored)?.is_some_and(|it| it.is_same_as(&failure)) {
                disk::remove(&stored)?;
            }
        }
        Ok((failure, files))
    })
}

/// An input that has been run, and the build that showed the most of it.
struct Examined<'a> {
    launcher: Launcher<'a>,
    needs: Needs,
    failure: Option<Failure>,
}

impl<'a> Examined<'a> {
    fn of(
        launcher: Launcher<'a>,
        options: &LaunchOptions,
        earlier: &Needs,
        failure: Option<Failure>,
    ) -> Self {
        let mut needs =
            variant::needs_of(options, &launcher.invocation().settings, failure.as_ref());
        (needs.stack, needs.needs_tool) = match &failure {
            Some(failure) => ((failure.kind() == Kind::StackOverflow).then_some(OWN_STACK), false),
            None => (earlier.stack, earlier.needs_tool),
        };
        // The test knows no other flags, and that sanitizer needs our wrappers around the locks of `std`.
        needs.needs_tool |= needs.flags.iter().any(|flag| flag != twin::NO_LEAKS)
            || needs.sanitizer == Some(Sanitizer::Thread);
        Self { launcher, needs, failure }
    }
}

fn store(
    Examined { mut launcher, needs, failure }: Examined,
    (file, bytes): (&Path, &[u8]),
    copy: &Path,
) -> Result<Kept> {
    let meaning = meaning(&launcher, file, bytes)?;
    regressions::add(launcher.target(), copy, bytes, &needs, meaning.as_ref())?;
    let variable = match failure {
        Some(_) => inspect::under_stack_of(&needs, || needed_variable(&mut launcher, file))?,
        None => None,
    };
    Ok(Kept { needs, failure, variable, unmarked: None })
}

/// A variable without which a failing file passes. Its value may be a secret, and is never recorded.
fn needed_variable(launcher: &mut Launcher, file: &Path) -> Result<Option<OsString>> {
    let is_usual =
        |name: &OsString| USUAL_VARIABLES.iter().any(|it| name.to_string_lossy().starts_with(it));
    let names = Vec::from_iter(std::env::vars_os().map(|it| it.0).filter(|it| !is_usual(it)));
    let mut fails_without = |count: usize| {
        launcher.withhold(&names[..count]);
        inspect::failure(launcher, file).map(|failure| failure.is_some())
    };
    // A target that cannot start without them does not pass without them.
    let (mut failing, mut passing) = (0, names.len());
    if fails_without(passing).unwrap_or(true) {
        return Ok(None);
    }
    while passing - failing > 1 {
        let middle = failing.midpoint(passing);
        *if fails_without(middle)? { &mut failing } else { &mut passing } = middle;
    }
    Ok(names.get(failing).cloned())
}

/// What a file means now, if it means the same each time.
fn meaning(launcher: &Launcher, file: &Path, bytes: &[u8]) -> Result<Option<Record>> {
    let decode = || inspect::decode(launcher, file)?.context("the target was told to stop");
    let (now, target) = (decode()?, launcher.target());
    let record = inspect::meaning(launcher, file, &now)?;
    let holds = |folder: &Path, now: Option<&Record>| {
        Some(Record::find(folder, bytes).ok()??.holds_for(now))
    };
    let last = Record::of(&now[now.len().saturating_sub(1)..]);
    let holds = holds(&target.regressions(), record.as_ref())
        .or_else(|| holds(&target.artifacts(), last.as_ref()));
    let has_lost_steps = now.iter().filter_map(Input::timeline).any(|it| it.unknown_steps > 0);
    if has_lost_steps || holds == Some(false) {
        log::warning("the input means something else than when it was saved, and is kept with its new meaning");
    }
    let Some(record) = record else { return Ok(None) };
    if record.form != Form::Bytes
        && !record.holds_for(inspect::meaning(launcher, file, &decode()?)?.as_ref())
    {
        log::warning("the input prints another value each time, so a change of its meaning will not be noticed");
        return Ok(None);
    }
    Ok(Some(record))
}
