//! Makes an input a regression, with records of what it needs and what it means.

use super::guard::OWN_STACK;
use super::{inspect, variant};
use crate::base::log;
use crate::common::failure::{Failure, Kind};
use crate::launch::{LaunchOptions, Launcher};
use crate::project::settings::Sanitizer;
use crate::project::store::needs::Needs;
use crate::project::store::regressions;
use crate::project::store::values::{Form, Record};
use anyhow::{Context, Result};
use std::path::Path;

/// What was learnt of an input as it was kept.
pub struct Kept {
    pub needs: Needs,
    pub failure: Option<Failure>,
}

/// Runs a file that holds these `bytes`, and keeps them as `copy`. The launcher's `options` hold what
/// an `earlier` record asks for.
pub fn input(
    (launcher, options): (&Launcher, &LaunchOptions),
    (file, bytes): (&Path, &[u8]),
    copy: &Path,
    earlier: &Needs,
) -> Result<Kept> {
    let failure = inspect::under_stack_of(earlier, || inspect::failure(launcher, file))?;
    let mut needs = variant::needs_of(options, &launcher.invocation().settings, failure.as_ref());
    (needs.stack, needs.needs_tool) = match &failure {
        Some(failure) => ((failure.kind() == Kind::StackOverflow).then_some(OWN_STACK), false),
        None => (earlier.stack, earlier.needs_tool),
    };
    // The test knows no other flags, and that sanitizer needs our wrappers around the locks of `std`.
    needs.needs_tool |= !needs.flags.is_empty() || needs.sanitizer == Some(Sanitizer::Thread);
    let meaning = meaning(launcher, file, bytes)?;
    regressions::add(launcher.target(), copy, bytes, &needs, meaning.as_ref())?;
    Ok(Kept { needs, failure })
}

/// What a file means now, if it means the same each time.
fn meaning(launcher: &Launcher, file: &Path, bytes: &[u8]) -> Result<Option<Record>> {
    let decode = || inspect::decode(launcher, file)?.context("the target was told to stop");
    let (now, target) = (decode()?, launcher.target());
    let find = |folder: &Path| Record::find(folder, bytes).ok().flatten();
    let earlier = find(&target.regressions()).or_else(|| find(&target.artifacts()));
    let has_lost_steps = now.timeline().is_some_and(|timeline| timeline.unknown_steps > 0);
    if has_lost_steps || earlier.is_some_and(|record| !record.holds_for(&now)) {
        log::warning("the input means something else than when it was saved, and is kept with its new meaning");
    }
    let Some(record) = Record::of(&now) else { return Ok(None) };
    if record.form != Form::Bytes && !record.holds_for(&decode()?) {
        log::warning("the input prints another value each time, so a change of its meaning will not be noticed");
        return Ok(None);
    }
    Ok(Some(record))
}
