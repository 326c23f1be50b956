//! Records of what a regression needs in order to fail, which `test` and the generated test obey.
//!
//! A record is `.needs/SHA1` among the target's regressions or artifacts, so a file may be renamed.

use super::build::{read_record, Build};
use crate::base::steps;
use crate::base::{atomic, disk, units};
use crate::project::settings::{CaughtPanics, Limits, Sanitizer};
use anyhow::Result;
use clap::ValueEnum;
use std::path::{Path, PathBuf};

const FOLDER: &str = ".needs";
const FIRST_LINE: &str = "fuzzpath needs 1";

/// What one regression needs. The default is nothing, which takes no record.
#[derive(Clone, Default, PartialEq)]
pub struct Needs {
    pub build: Build,
    pub sanitizer: Option<Sanitizer>,
    pub limits: Limits,
    /// For the binary, in libFuzzer's form.
    pub flags: Vec<String>,
    /// The main thread's stack, in bytes.
    pub stack: Option<u64>,
    /// Whether only this tool's own build shows the failure.
    pub needs_tool: bool,
}

impl Needs {
    /// Those of these bytes among a folder's inputs.
    pub fn find(folder: &Path, bytes: &[u8]) -> Result<Self> {
        let (file, mut needs) = (path(folder, bytes), Self::default());
        if file.symlink_metadata().is_ok() {
            read_record(&file, FIRST_LINE, |word, value| needs.set(word, value))?;
        }
        Ok(needs)
    }

    /// Makes them the record for these bytes.
    pub fn write(&self, folder: &Path, bytes: &[u8]) -> Result<()> {
        let file = path(folder, bytes);
        if *self == Self::default() {
            return disk::remove(&file);
        }
        disk::create_folder(&folder.join(FOLDER))?;
        atomic::replace_text(&file, &self.record())
    }

    fn record(&self) -> String {
        let Limits { timeout, memory_limit, caught_panics } = self.limits;
        let ignores = caught_panics.map(|choice| choice == CaughtPanics::Ignore);
        let lines = [
            self.sanitizer.map(|sanitizer| format!("sanitizer {}", sanitizer.name())),
            timeout.map(|time| format!("timeout {}s", time.as_secs_f64())),
            memory_limit.map(|bytes| format!("memory-limit {}MiB", bytes >> 20)),
            ignores.map(|yes| format!("caught-panics {}", if yes { "ignore" } else { "fail" })),
            self.stack.map(|bytes| format!("stack {}KiB", bytes >> 10)),
            self.needs_tool.then(|| "cargo-fuzzpath".to_owned()),
        ];
        let flags = self.flags.iter().map(|flag| format!("flag {flag}"));
        let lines: String = lines.into_iter().flatten().chain(flags).map(|it| it + "\n").collect();
        format!("{FIRST_LINE}\n{}{lines}", self.build)
    }

    fn set(&mut self, word: &str, value: &str) -> Result<(), String> {
        match word {
            "sanitizer" => self.sanitizer = Some(Sanitizer::from_str(value, false)?),
            "timeout" => self.limits.timeout = Some(units::duration(value)?),
            "memory-limit" => self.limits.memory_limit = Some(units::memory(value)?),
            "caught-panics" => {
                self.limits.caught_panics = Some(CaughtPanics::from_str(value, false)?)
            }
            "flag" => self.flags.push(value.to_owned()),
            "stack" => self.stack = Some(units::input_len(value)?),
            "cargo-fuzzpath" => self.needs_tool = true,
            _ => self.build.set(word, value)?,
        }
        Ok(())
    }
}

/// Where the record for these bytes is, if there is one.
pub fn path(folder: &Path, bytes: &[u8]) -> PathBuf {
    folder.join(FOLDER).join(steps::record_name(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    const RECORD: &str =
        "fuzzpath needs 1\nfeatures a,b\nrustflag --cfg=x\ntriple t\nrelease\nsanitizer address\n\
        timeout 1.5s\nmemory-limit 64MiB\ncaught-panics ignore\nstack 512KiB\ncargo-fuzzpath\n\
        flag -detect_leaks=0\n";

    fn read(record: &str) -> Result<String> {
        let folder = tempfile::tempdir()?;
        fs::create_dir(folder.path().join(FOLDER))?;
        fs::write(path(folder.path(), b"x"), record)?;
        Ok(Needs::find(folder.path(), b"x")?.record())
    }

    #[test]
    fn a_record_of_version_1_is_read_whole_however_it_was_saved() {
        assert_eq!(read(RECORD).unwrap(), RECORD);
        assert_eq!(
            read(&format!("\u{feff}{}", RECORD.replace('\n', " \r\n\r\n"))).unwrap(),
            RECORD
        );
    }

    #[test]
    fn a_record_that_is_not_understood_is_an_error() {
        for (record, cause) in [("fuzzpath needs 2\n", "not start"), ("fuzzpath needs 1\nx", ":2:")]
        {
            assert!(read(record).unwrap_err().to_string().contains(cause));
        }
    }
}
