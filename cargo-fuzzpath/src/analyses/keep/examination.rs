//! Learns what an input needs in order to fail, and what it means.

use crate::analyses::guard::OWN_STACK;
use crate::analyses::{inspect, second_opinion};
use crate::base::{interrupt, log};
use crate::common::failure::{Failure, Input, Kind};
use crate::launch::{twin, variant, LaunchOptions, Launcher, Stdout};
use crate::project::settings::Sanitizer;
use crate::project::store::needs::Needs;
use crate::project::store::regressions;
use crate::project::store::values::{Form, Record};
use crate::project::Target;
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::path::Path;

/// The starts of the names of variables that any `cargo test` has.
const USUAL_VARIABLES: [&str; 6] = ["PATH", "HOME", "TMPDIR", "LD_", "CARGO", "RUST"];

/// A target, and how the command line asks for it.
pub type Given<'a> = (Target<'a>, &'a LaunchOptions, Stdout);

/// An input that has been run, and the build that showed the most of it.
pub struct Examined<'a> {
    pub launcher: Launcher<'a>,
    pub needs: Needs,
    pub failure: Option<Failure>,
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
        // The test knows no other flags or platforms, and that sanitizer needs our wrappers around the locks of `std`.
        needs.needs_tool |= needs.flags.iter().any(|flag| flag != twin::NO_LEAKS)
            || needs.build.triple.is_some()
            || needs.sanitizer == Some(Sanitizer::Thread);
        Self { launcher, needs, failure }
    }
}

/// Runs a file that holds these `bytes`, and has `work` deal with what came of that.
///
/// The `given` options come on top of those that it was found or kept with. If it passes so, each set
/// is tried alone, since a record under which it passes would guard nothing.
pub fn examine<T>(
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

    // Most failures under an emulator need none, and whoever runs the test may have none.
    let native = variant::native(&choices[0]);

    let mut passing = None;
    let attempts = native.iter().map(|it| (it, false)).chain(choices.iter().map(|it| (it, true)));
    for (options, is_asked_for) in attempts {
        let is_given = is_asked_for && variant::asked_for(options) == variant::asked_for(given);
        let launcher = match Launcher::build(target, options, stdout) {
            // The record may name a feature that is gone, and the code may be for one platform.
            Err(_) if !is_given && !interrupt::has_happened() => continue,
            built => built?,
        };
        match inspect::under_stack_of(&earlier, || inspect::failure(&launcher, file))? {
            None => passing = passing.or(is_asked_for.then_some((launcher, options))),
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

/// A variable without which a failing file passes. Its value may be a secret, and is never recorded.
pub fn needed_variable(launcher: &mut Launcher, file: &Path) -> Result<Option<OsString>> {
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
pub fn meaning(launcher: &Launcher, file: &Path, bytes: &[u8]) -> Result<Option<Record>> {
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
