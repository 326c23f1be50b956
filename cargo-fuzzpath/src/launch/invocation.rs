//! A target as a command line asks for it.

use super::options::LaunchOptions;
use super::{arguments, variant};
use crate::base::text;
use crate::project::settings::Settings;
use crate::project::store::build::Build;
use crate::project::Target;
use std::ffi::OsString;
use std::path::Path;

/// What there is to know about how a target is run, for code that does not run it.
pub struct Invocation<'a> {
    pub target: Target<'a>,
    /// Those of the manifest, with what the command line overrides.
    pub settings: Settings,
    pub options: &'a LaunchOptions,
}

/// An invocation that outlasts its options.
pub struct Recalled<'a> {
    pub target: Target<'a>,
    settings: Settings,
    options: LaunchOptions,
}

impl<'a> Recalled<'a> {
    /// That of an invocation of this target.
    pub fn of(target: Target<'a>, invocation: &Invocation) -> Self {
        Self { target, settings: invocation.settings.clone(), options: invocation.options.clone() }
    }

    /// It again.
    pub fn invocation(&self) -> Invocation<'_> {
        Invocation { target: self.target, settings: self.settings.clone(), options: &self.options }
    }
}

impl Invocation<'_> {
    /// The options that decide which code is built.
    pub fn build(&self) -> Build {
        variant::build_of(&self.options.build)
    }

    /// The command that does `verb` to an input with the same build and limits, ready to paste.
    pub fn command(&self, verb: &str, input: &Path) -> String {
        self.command_with(verb, [self.target.label().into(), OsString::from(text::relative(input))])
    }

    /// The same, with any arguments.
    pub fn command_with(
        &self,
        verb: &str,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> String {
        let start = ["cargo", "fuzzpath"].into_iter().chain(verb.split(' '));
        let mut words: Vec<OsString> = start.map(Into::into).collect();
        words.extend(self.options.words());
        words.extend(arguments.into_iter().map(Into::into));
        let limits =
            Vec::from_iter(self.options.flags.iter().filter(|flag| arguments::is_limit(flag)));
        words.extend((!limits.is_empty()).then(|| "--".into()));
        let rustflags = self.options.build.other_rustflags();
        let setting = rustflags.map(|flags| format!("RUSTFLAGS={} ", text::command([flags])));
        setting.unwrap_or_default() + &text::command(words.iter().chain(limits))
    }
}
