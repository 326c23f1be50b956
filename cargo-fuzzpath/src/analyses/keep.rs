//! Makes an input a regression or marks its failure, with records of what it needs and what it means.

use super::guard::OWN_STACK;
use super::inputs::Inputs;
use super::{inspect, second_opinion};
use crate::base::steps;
use crate::base::steps::format::{is_text, HEADER, TEXT_EXTENSION};
use crate::base::{disk, interrupt, log, text};
use crate::common::escape::harmless;
use crate::common::failure::{Failure, Input, Kind};
use crate::common::texts::{has_extension, VALUE};
use crate::launch::{self, may_be_text, twin, variant, LaunchOptions, Launcher, Stdout};
use crate::project::scaffold::copies::Update;
use crate::project::scaffold::harness;
use crate::project::settings::Sanitizer;
use crate::project::store::marks::{Mark, Ruling, Verdict};
use crate::project::store::needs::Needs;
use crate::project::store::regressions;
use crate::project::store::sightings::Sighting;
use crate::project::store::values::{Form, Record};
use crate::project::Target;
use anyhow::{bail, ensure, Context, Result};
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The starts of the names of variables that any `cargo test` has.
const USUAL_VARIABLES: [&str; 6] = ["PATH", "HOME", "TMPDIR", "LD_", "CARGO", "RUST"];

/// What was learnt of an input as it was kept.
pub struct Kept {
    pub needs: Needs,
    pub failure: Option<Failure>,
    /// A variable of our environment without which it passes.
    pub variable: Option<OsString>,
    /// The regression, and what it holds.
    pub file: PathBuf,
    pub bytes: Vec<u8>,
    /// The file that it had as a known failure, and has lost.
    pub unmarked: Option<PathBuf>,
}

/// A target, and how the command line asks for it.
type Given<'a> = (Target<'a>, &'a LaunchOptions, Stdout);

/// The file to keep an input as, and its bytes. The generated test knows no values, so one is kept as its bytes, and
/// under a name that does not pass for a value's.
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
    while has_extension(&copy, VALUE) && launcher.takes_as_text(&copy)? {
        copy.set_extension("");
    }
    Ok((copy, launcher.read(input)?))
}

/// Where an input comes from, and where it is to be kept.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub source: &'a Path,
    pub copy: &'a Path,
    /// Whether the user has chosen that name. Otherwise a text gets its extension.
    pub is_named: bool,
}

/// Brings the project's harness up to date if this input is a timeline, which an old one could not read as text.
pub fn ready_for_text(target: Target, input: &Path) -> Result<Option<Update>> {
    let mut start = Vec::new();
    if input.is_file() {
        std::fs::File::open(input).and_then(|it| it.take(32).read_to_end(&mut start)).ok();
    }
    let is_timeline =
        start.starts_with(HEADER) || is_text(&start) || has_extension(input, TEXT_EXTENSION);
    let is_due =
        is_timeline && !target.is_hunted() && harness::cannot_read_text(&target.project.folder);
    is_due.then(|| harness::refresh(&target.project.folder)).transpose()
}

/// Runs a file that holds these `bytes`, and keeps them. A known failure that is fixed loses its mark.
pub fn input(given: Given, (file, bytes): (&Path, &[u8]), places: Places) -> Result<Kept> {
    let mut kept =
        examine(given, (file, bytes), |examined| store(examined, (file, bytes), places))?;
    let mark = Mark::find(given.0, bytes)?;
    let shelves = [given.0.regressions(), given.0.artifacts()];
    let earlier = shelves.iter().find_map(|folder| Sighting::find(folder, bytes).ok()?);
    let sighting = kept.failure.as_ref().map(|it| Sighting::of(given.0.project, it));
    let sighting = sighting.or(mark.as_ref().map(|it| it.sighting.clone())).or(earlier);
    sighting.map_or(Ok(()), |it| it.write(&shelves[0], &kept.bytes))?;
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
    Places { source, copy, is_named }: Places,
) -> Result<Kept> {
    let is_in_place = disk::is_within(source, copy);
    let text = as_text(&launcher, (file, bytes), failure.as_ref(), is_in_place)?;
    let meaning = meaning(&launcher, file, bytes)?.filter(|_| text.is_none());
    let mut copy = copy.to_owned();
    if text.is_some() && !is_named && !is_in_place && !has_extension(&copy, TEXT_EXTENSION) {
        copy.as_mut_os_string().push(format!(".{TEXT_EXTENSION}"));
    }
    let bytes = text.map_or(bytes.to_vec(), String::into_bytes);
    regressions::add(launcher.target(), (source, &copy), &bytes, &needs, meaning.as_ref())?;
    let variable = match failure {
        Some(_) => inspect::under_stack_of(&needs, || needed_variable(&mut launcher, file))?,
        None => None,
    };
    Ok(Kept { needs, failure, variable, file: copy, bytes, unmarked: None })
}

/// The text to keep a timeline as, if there is one that gives the same run. A regression that is kept again keeps its form.
fn as_text(
    launcher: &Launcher,
    (file, bytes): (&Path, &[u8]),
    failure: Option<&Failure>,
    is_in_place: bool,
) -> Result<Option<String>> {
    let run = |file: &Path| {
        anyhow::Ok(
            inspect::decode(launcher, file)?
                .and_then(|it| <[Input; 1]>::try_from(it).ok())
                .and_then(|[it]| it.timeline().cloned()),
        )
    };
    let Some(timeline) = run(file)?.filter(|_| !launcher.target().is_hunted()) else {
        return Ok(None);
    };
    if is_text(bytes) {
        if let Some(problem) = timeline.problems.first() {
            bail!("a regression must run as it is written, and this departs from its line {}\nMend or delete that line, and keep it again.", launch::wording(problem));
        }
        return Ok(Some(steps::to_keep(&String::from_utf8_lossy(bytes), is_in_place)));
    }
    // A run that was stopped at a limit would, without its later steps, only just reach it.
    let spelt = timeline
        .spelt
        .as_ref()
        .filter(|_| !is_in_place && failure.is_none_or(|it| !it.was_stopped()));
    let Some(text) = spelt.map(|it| steps::to_keep(&harmless(&steps::text(it)), false)) else {
        return Ok(None);
    };
    let draft = tempfile::NamedTempFile::new()?;
    std::fs::write(&draft, &text)?;
    let is_alike = run(draft.path())?
        .is_some_and(|it| it.problems.is_empty() && it.steps.len() == timeline.steps.len());
    let again = inspect::failure(launcher, draft.path())?;
    if is_alike
        && again
            .as_ref()
            .zip(failure)
            .map_or(again.is_some() == failure.is_some(), |(a, b)| a.is_same_as(b))
    {
        return Ok(Some(text));
    }
    log::warning("its text does not give the same run, so the timeline is kept as bytes");
    Ok(None)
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
