//! The options that decide which code a target is built from, as the lines of a record.

use crate::base::{disk, text};
use anyhow::{anyhow, bail, Result};
use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

/// Those options. The default is a command line without any.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Build {
    pub features: BTreeSet<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub dev: bool,
    pub release: bool,
    pub debug_assertions: bool,
    pub no_cfg_fuzzing: bool,
    /// Those of the environment's flags for the compiler that choose code.
    pub rustflags: Vec<String>,
    /// The platform, if it was another than the machine's own.
    pub triple: Option<String>,
}

impl Build {
    /// Adds the features in a list, as cargo splits it.
    pub fn add_features(&mut self, list: &str) {
        let names = list.split([',', ' ']).filter(|name| !name.is_empty());
        self.features.extend(names.map(String::from));
    }

    /// Takes in a line of a record.
    pub(super) fn set(&mut self, word: &str, value: &str) -> Result<(), String> {
        let switch = self.switches().into_iter().find(|&(name, _)| name == word);
        match switch {
            Some((_, is_on)) => *is_on = true,
            None if word == "features" => self.add_features(value),
            None if word == "rustflag" => self.rustflags.push(value.to_owned()),
            None if word == "triple" => self.triple = Some(value.to_owned()),
            None => return Err("this release does not know that line".to_owned()),
        }
        Ok(())
    }

    fn switches(&mut self) -> [(&'static str, &mut bool); 6] {
        [
            ("all-features", &mut self.all_features),
            ("no-default-features", &mut self.no_default_features),
            ("dev", &mut self.dev),
            ("release", &mut self.release),
            ("debug-assertions", &mut self.debug_assertions),
            ("no-cfg-fuzzing", &mut self.no_cfg_fuzzing),
        ]
    }
}

/// A line for each option, which is its long name without the dashes.
impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.features.is_empty() {
            writeln!(f, "features {}", Vec::from_iter(self.features.iter().cloned()).join(","))?;
        }
        self.rustflags.iter().try_for_each(|flag| writeln!(f, "rustflag {flag}"))?;
        self.triple.iter().try_for_each(|triple| writeln!(f, "triple {triple}"))?;
        let mut copy = self.clone();
        let mut switches = copy.switches().into_iter().filter(|(_, is_on)| **is_on);
        switches.try_for_each(|(name, _)| writeln!(f, "{name}"))
    }
}

/// Reads a record that starts with `first_line`, and gives `set` each later line's first word and
/// the rest.
pub(super) fn read_record(
    file: &Path,
    first_line: &str,
    mut set: impl FnMut(&str, &str) -> Result<(), String>,
) -> Result<()> {
    const ADVICE: &str = "Update cargo-fuzzpath, or mend or delete that file.";
    let (record, name) = (disk::read_text(file)?, text::path(file));
    let mut lines = record.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
    if lines.next().is_none_or(|(line, _)| line != first_line) {
        bail!("{name} does not start with `{first_line}`\n{ADVICE}");
    }
    lines.try_for_each(|(line, number)| {
        let (word, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        set(word, value.trim()).map_err(|cause| anyhow!("{name}:{number}: {cause}\n{ADVICE}"))
    })
}
