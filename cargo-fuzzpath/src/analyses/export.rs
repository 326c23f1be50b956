//! Writes a target's files, laid out as ClusterFuzz and OSS-Fuzz expect them.

use crate::base::sys::Access;
use crate::base::{atomic, log, text};
use crate::launch::{self, Flag, Invocation, Launcher};
use crate::project::settings::Settings;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;

/// The binary would refuse a longer input.
const MAX_SEED_BYTES: u64 = 64 << 20;

/// The files that were written for one target.
pub struct Exported {
    pub binary: PathBuf,
    pub options: PathBuf,
    pub dictionary: Option<PathBuf>,
    pub seed_archive: Option<PathBuf>,
}

/// Writes a built target's files to `out`. Each appears whole, and the binary last.
pub fn target(launcher: &Launcher, out: &Path) -> Result<Exported> {
    let Invocation { target, settings, .. } = launcher.invocation();
    let name = file_name(&target.label());
    let path = |suffix: &str| out.join(format!("{name}{suffix}"));
    // The binary reads the dictionaries, so a bad line is found now and not on the cluster.
    let words = launcher.dictionary()?;
    let seeds = seeds(&[target.seeds(), target.regressions(), target.corpus()]);
    let exported = Exported {
        binary: path(""),
        options: path(".options"),
        dictionary: (!words.is_empty()).then(|| path(".dict")),
        seed_archive: (!seeds.is_empty()).then(|| path("_seed_corpus.zip")),
    };
    fs::create_dir_all(out).with_context(|| {
        format!("cannot create {}\nGive --out a folder that can be written to.", text::path(out))
    })?;
    let options = options(settings, exported.dictionary.as_deref());
    if let Some(path) = &exported.dictionary {
        write(path, Access::Readable, |file| Ok(file.write_all(&words)?))?;
    }
    if let Some(path) = &exported.seed_archive {
        write(path, Access::Readable, |file| archive(&seeds, file))?;
    }
    write(&exported.options, Access::Readable, |file| Ok(file.write_all(options.as_bytes())?))?;
    write(&exported.binary, Access::Executable, |file| {
        Ok(std::io::copy(&mut File::open(launcher.binary().path())?, file).map(drop)?)
    })?;
    Ok(exported)
}

/// ClusterFuzz passes over a file with other characters in its name, such as `PACKAGE::NAME`.
fn file_name(label: &str) -> String {
    let plain = |c: char| match c.is_ascii_alphanumeric() || c == '_' || c == '-' {
        true => c.to_string(),
        false => format!("u{:x}", u32::from(c)),
    };
    label.replace("::", "-").chars().map(plain).collect()
}

fn options(settings: &Settings, dictionary: Option<&Path>) -> String {
    // ClusterFuzz fails on a time limit with a fraction.
    let timeout = settings.timeout.map(|time| Duration::from_secs_f64(time.as_secs_f64().ceil()));
    let settings = Settings { timeout, ..settings.clone() };
    let flags = launch::standalone_flags(&settings, dictionary.and_then(Path::file_name));
    let lines = flags.iter().map(|Flag { name, value }| format!("{name} = {}\n", value.display()));
    std::iter::once("[libfuzzer]\n".to_owned()).chain(lines).collect()
}

/// The inputs in some folders, as the binary would list them.
fn seeds(folders: &[PathBuf]) -> Vec<PathBuf> {
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|it| !is_hidden(it.path())) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if is_input(entry.path()) => files.push(entry.into_path()),
                Ok(entry) => skipped.push(entry.into_path()),
                Err(error) => {
                    skipped.extend(error.path().filter(|it| !is_hidden(it)).map(Into::into))
                }
            }
        }
    }
    if let Some(first) = skipped.first() {
        log::warning(&format!(
            "left {} out of the seed archive (unreadable, over {} MiB, or not a file), such as {}",
            skipped.len(),
            MAX_SEED_BYTES >> 20,
            text::path(first)
        ));
    }
    files
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_input(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| about.is_file() && about.len() <= MAX_SEED_BYTES)
        && File::open(path).is_ok()
}

/// Entries are numbered, since names may clash between folders or not be text.
fn archive(seeds: &[PathBuf], file: &mut File) -> Result<()> {
    let mut archive = zip::ZipWriter::new(BufWriter::new(file));
    for (number, seed) in seeds.iter().enumerate() {
        let input = fs::read(seed).with_context(|| format!("cannot read {}", text::path(seed)))?;
        archive.start_file(format!("{number:06}"), SimpleFileOptions::default())?;
        archive.write_all(&input)?;
    }
    Ok(archive.finish()?.flush()?)
}

fn write(path: &Path, access: Access, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    atomic::install(path, access, fill).with_context(|| {
        format!(
            "cannot write {}\nGive --out a folder with room, and no folder of that name in it.",
            text::path(path)
        )
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_one_that_clusterfuzz_accepts() {
        let names = ["parse_url", "net-fuzz::parse", "größe"].map(super::file_name);
        assert_eq!(names, ["parse_url", "net-fuzz-parse", "gruf6udfe"]);
    }
}
