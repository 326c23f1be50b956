//! The file in which `--keep-going` keeps its counts, among a target's artifacts.
//!
//! A count belongs to an artifact and not to a place in the code, since edits move those.
//! Each new state is a file with the next number, since replacing one takes a temporary name, which a
//! kill could strand.

use crate::base::{atomic, disk, sys, text};
use anyhow::{bail, Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// Nothing takes a folder whose name starts with a dot for inputs.
const FOLDER: &str = ".failures";
const VERSION: u64 = 1;

/// What is known of one artifact.
#[derive(Default, Deserialize, Serialize)]
pub struct Entry {
    /// How often searches have met its failure.
    pub count: u64,
    /// The failure's identity, if the artifact does not give it when it runs alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreproduced: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    version: u64,
    artifacts: BTreeMap<String, Entry>,
}

/// The counts, locked against other commands for as long as this value lives.
pub struct Counts {
    /// By the artifacts' names.
    pub entries: BTreeMap<String, Entry>,
    folder: PathBuf,
    /// The numbers of the files there, in order.
    states: Vec<u64>,
    _lock: File,
}

impl Counts {
    /// Waits for the lock. Entries whose artifacts were deleted are left out.
    pub fn open(folder: &Path) -> Result<Self> {
        let lock =
            File::open(folder).with_context(|| format!("cannot open {}", text::path(folder)))?;
        // Some network file systems have no locks. One command at a time needs none.
        let _ = sys::lock(&lock);
        let own = folder.join(FOLDER);
        let names =
            fs::read_dir(&own).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut states: Vec<u64> =
            names.filter_map(|name| name.to_str()?.strip_suffix(".json")?.parse().ok()).collect();
        states.sort_unstable();
        let mut entries = BTreeMap::new();
        if let Some(file) = states.last().map(|&last| state(&own, last)) {
            entries = read(&file).with_context(|| {
                format!("cannot read {}, which may be deleted to count anew", text::path(&file))
            })?;
        }
        entries.retain(|name, _| !name.contains('/') && folder.join(name).is_file());
        Ok(Self { entries, folder: own, states, _lock: lock })
    }

    /// Stores the entries, and lets go of the lock.
    pub fn save(self) -> Result<()> {
        let json =
            serde_json::to_string_pretty(&Stored { version: VERSION, artifacts: self.entries })?;
        let file = state(&self.folder, self.states.last().map_or(1, |last| last.wrapping_add(1)));
        disk::create_folder(&self.folder)?;
        atomic::write(&file, (json + "\n").as_bytes())
            .with_context(|| format!("cannot write {}", text::path(&file)))?;
        self.states.iter().for_each(|&old| _ = fs::remove_file(state(&self.folder, old)));
        Ok(())
    }
}

fn state(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{number}.json"))
}

fn read(file: &Path) -> Result<BTreeMap<String, Entry>> {
    let value: serde_json::Value = serde_json::from_slice(&fs::read(file)?)?;
    if value["version"].as_u64().is_some_and(|version| version > VERSION) {
        bail!("a newer cargo-fuzzpath wrote it");
    }
    Ok(serde_json::from_value::<Stored>(value)?.artifacts)
}
