//! Writes a target's files, laid out as ClusterFuzz and OSS-Fuzz expect them.

use super::inputs::Inputs;
use crate::base::sys::Access;
use crate::base::{atomic, log, text};
use crate::launch::{self, Flag, Invocation, Launcher};
use crate::project::settings::Settings;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use zip::write::SimpleFileOptions;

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
    launcher.translate(&seeds)?;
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
        write(path, Access::Readable, |file| archive(launcher, &seeds, file))?;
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

fn seeds(folders: &[PathBuf]) -> Vec<PathBuf> {
    let inputs = Inputs::at(folders.iter().filter(|folder| folder.is_dir()));
    inputs.left_out_of("the seed archive").inspect(|words| log::warning(words));
    inputs.files
}

/// Entries are numbered, since names may clash between folders or not be text.
fn archive(launcher: &Launcher, seeds: &[PathBuf], file: &mut File) -> Result<()> {
    let mut archive = zip::ZipWriter::new(BufWriter::new(file));
    for (number, seed) in seeds.iter().enumerate() {
        let input = launcher.read(seed)?;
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
