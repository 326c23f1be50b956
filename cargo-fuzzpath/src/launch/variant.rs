//! Converts between a command line's options and the records of other builds.

use super::arguments;
use super::options::LaunchOptions;
use crate::common::failure::{Failure, Kind};
use crate::compile::BuildOptions;
use crate::project::settings::{CaughtPanics, Limits, Settings};
use crate::project::store::build::Build;
use crate::project::store::needs::Needs;
use std::time::Duration;

/// The binary's own limits.
const USUAL_TIMEOUT: Duration = Duration::from_secs(10);
const USUAL_MEMORY: u64 = 2 << 30;

/// The options that decide which code is built.
pub fn build_of(options: &BuildOptions) -> Build {
    let mut build = Build {
        features: Default::default(),
        all_features: options.features.all_features,
        no_default_features: options.features.no_default_features,
        dev: options.dev,
        release: options.release,
        debug_assertions: options.debug_assertions,
        no_cfg_fuzzing: options.no_cfg_fuzzing,
        rustflags: options.code_flags.clone(),
        triple: options.foreign_architecture().map(|it| it.triple.to_owned()),
    };
    options.features.lists.iter().for_each(|list| build.add_features(list));
    build
}

/// The `given` options, but for another build.
pub fn with_build(given: &LaunchOptions, build: &Build) -> LaunchOptions {
    let mut options = LaunchOptions::from(given.build.clone());
    (options.limits, options.flags) = (given.limits, given.flags.clone());
    options.unconfined = given.unconfined;
    let own = &mut options.build;
    own.features.lists = build.features.iter().cloned().collect();
    own.features.all_features = build.all_features;
    own.features.no_default_features = build.no_default_features;
    (own.dev, own.release) = (build.dev, build.release);
    (own.debug_assertions, own.no_cfg_fuzzing) = (build.debug_assertions, build.no_cfg_fuzzing);
    own.code_flags.clone_from(&build.rustflags);
    if build.triple.is_some() || own.foreign_architecture().is_some() {
        own.triple.clone_from(&build.triple);
    }
    options
}

/// The same options for this machine's architecture, if they are for another.
pub fn native(options: &LaunchOptions) -> Option<LaunchOptions> {
    let mut build = build_of(&options.build);
    build.triple.take().map(|_| with_build(options, &build))
}

/// The options that a record asks for, with only the project and its folders from the `given` ones.
pub fn with_only(given: &LaunchOptions, needs: &Needs) -> LaunchOptions {
    let mut bare = LaunchOptions::from(with_build(given, &Build::default()).build);
    (bare.build.sanitizer, bare.unconfined) = (None, given.unconfined);
    with_needs(&bare, needs)
}

/// The options that a regression needs, with the `given` ones on top.
pub fn with_needs(given: &LaunchOptions, needs: &Needs) -> LaunchOptions {
    let (asked, noted) = (build_of(&given.build), &needs.build);
    let added = asked.rustflags.iter().filter(|flag| !noted.rustflags.contains(flag));
    let build = Build {
        features: &asked.features | &noted.features,
        all_features: asked.all_features || noted.all_features,
        no_default_features: asked.no_default_features || noted.no_default_features,
        dev: asked.dev || noted.dev && !asked.release,
        release: asked.release || noted.release && !asked.dev,
        debug_assertions: asked.debug_assertions || noted.debug_assertions,
        no_cfg_fuzzing: asked.no_cfg_fuzzing || noted.no_cfg_fuzzing,
        rustflags: [&noted.rustflags[..], &Vec::from_iter(added.cloned())].concat(),
        triple: if given.build.triple.is_some() {
            asked.triple.clone()
        } else {
            noted.triple.clone()
        },
    };
    let mut options = with_build(given, &build);
    options.build.sanitizer = given.build.sanitizer.or(needs.sanitizer);
    options.limits = Limits {
        timeout: given.limits.timeout.or(needs.limits.timeout),
        memory_limit: given.limits.memory_limit.or(needs.limits.memory_limit),
        caught_panics: given.limits.caught_panics.or(needs.limits.caught_panics),
    };
    options.flags.splice(..0, needs.flags.iter().map(Into::into));
    options
}

/// What it takes to run an input again as these options and their `settings` did, with the limit
/// that its failure passed even if that is the usual one.
pub fn needs_of(options: &LaunchOptions, settings: &Settings, failure: Option<&Failure>) -> Needs {
    let is = |kind| failure.is_some_and(|failure| failure.kind() == kind);
    let mut limits = Limits {
        timeout: settings.timeout.or(is(Kind::Timeout).then_some(USUAL_TIMEOUT)),
        memory_limit: settings.memory_limit.or(is(Kind::OutOfMemory).then_some(USUAL_MEMORY)),
        caught_panics: settings.caught_panics,
    };
    let mut flags: Vec<String> = Vec::new();
    for flag in options.flags.iter().map(|flag| flag.to_string_lossy().into_owned()) {
        if take_limit(&mut limits, &flag).is_none() && !flags.contains(&flag) {
            flags.push(flag);
        }
    }
    let sanitizer = settings.sanitizer.filter(|_| settings.sanitizer_name().is_some());
    Needs { build: build_of(&options.build), sanitizer, limits, flags, ..Needs::default() }
}

/// What a command line adds to the manifest, as far as that may decide whether an input fails.
pub fn asked_for(options: &LaunchOptions) -> Needs {
    let settings = Settings::default().with_sanitizer(options.build.sanitizer);
    let mut needs = needs_of(options, &settings.with_limits(options.limits), None);
    needs.flags.retain(|flag| arguments::is_limit(flag.as_ref()));
    needs
}

/// Sets the limit that one of libFuzzer's flags stands for, if it stands for one.
fn take_limit(limits: &mut Limits, flag: &str) -> Option<()> {
    match flag.split_once('=')? {
        ("-timeout", time) => {
            limits.timeout = Some(Duration::try_from_secs_f64(time.parse().ok()?).ok()?)
        }
        ("-rss_limit_mb", size) => limits.memory_limit = Some(size.parse::<u64>().ok()? << 20),
        ("-ignore_caught_panics", "0") => limits.caught_panics = Some(CaughtPanics::Fail),
        ("-ignore_caught_panics", _) => limits.caught_panics = Some(CaughtPanics::Ignore),
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::sys::Architecture;
    use clap::{Args, FromArgMatches};

    #[test]
    fn a_record_of_another_platform_is_followed_and_can_be_tried_on_this_one() {
        let triple = Architecture::ALL.into_iter().find(|it| it.is_foreign()).unwrap().triple;
        let build = Build { triple: Some(triple.into()), ..Build::default() };
        let line = LaunchOptions::augment_args(clap::Command::new("")).get_matches_from([""]);
        let given = LaunchOptions::from_arg_matches(&line).unwrap();
        let options = with_needs(&given, &Needs { build, ..Needs::default() });
        assert_eq!(options.words(), ["--target", triple]);
        assert!(native(&options).unwrap().words().is_empty() && native(&given).is_none());
    }
}
