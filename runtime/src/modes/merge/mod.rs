//! Chooses the files of a corpus that its coverage needs: to copy them to another folder, or for
//! the subcommand to remove the others.

mod cover;
mod survey;

use crate::events::{Confirmation, Event, Finding};
use crate::failure::Failure;
use crate::hash::{fingerprint, Seen};
use crate::inputs::Listing;
use crate::options::Options;
use crate::sys::{files, process};
use crate::{exit, sha1, Result};
use std::path::{Path, PathBuf};
use survey::Fate;

/// `-merge=1`: copies to the first folder the files of the others that add to its coverage.
pub fn merge(options: &Options) -> Result<i32> {
    let folders = folders(options)?;
    let [into, _, ..] = &folders[..] else {
        return Err("-merge=1 needs two or more folders\nName the folder to add to, and then those to take from.".to_owned());
    };
    let (old, new) = (Listing::of(&folders[..1]), Listing::of(&folders[1..]));
    let paths: Vec<PathBuf> = old.files.iter().chain(&new.files).map(|it| it.1.clone()).collect();
    let fixed = old.files.len();
    Event::Merging { files: paths.len(), initial: fixed }.send();
    let survey = survey::run(options, &paths, fixed)?;

    let (mut added, mut unreadable) = (0, Vec::new());
    for (index, (path, fate)) in paths.iter().zip(&survey.fates).enumerate() {
        match fate {
            Fate::Needed if index >= fixed => {
                let input = survey::read(options, path)?;
                files::write(&into.join(sha1::hex(&input)), &input).map_err(|error| {
                    format!(
                        "cannot save to {}: {error}\nName another first folder.",
                        into.display()
                    )
                })?;
                added += 1;
            }
            Fate::Failed(failure) => _ = set_aside(options, path, failure),
            Fate::Unreadable => unreadable.push(path.clone()),
            _ => {}
        }
    }
    for warning in [old.warning(&[]), new.warning(&unreadable)].iter().flatten() {
        Event::Warning(warning).send();
    }
    let (edges, features) = survey.cover.gain();
    Event::Merged { files: added, features, edges }.send();
    Ok(exit_code())
}

/// For `cmin`: names the files that one folder can do without. It removes none itself.
pub fn cull(options: &Options) -> Result<i32> {
    let folders = folders(options)?;
    let [folder] = &folders[..] else {
        return Err(format!("{} folders were named\nName exactly one.", folders.len()));
    };
    let listing = Listing::of(&folders);
    let (paths, fixed) = fixed_first(folder, &listing);
    let (fates, edges) = survey_until_settled(options, &paths, fixed)?;
    if edges == 0 && !paths.is_empty() {
        return if process::interrupted() { Ok(exit_code()) } else { Err(nothing_passes(&fates)) };
    }
    let (mut needed, mut needless, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (path, fate)) in paths.iter().zip(&fates).enumerate() {
        let names = match fate {
            Fate::Needed => &mut needed,
            Fate::Needless => &mut needless,
            Fate::Failed(failure) if set_aside(options, path, failure) => &mut needless,
            Fate::Failed(_) | Fate::NotRun => continue,
            Fate::Unreadable => {
                unreadable.push(path.clone());
                continue;
            }
        };
        names.extend(path.file_name().and_then(|name| name.to_str()).filter(|_| index >= fixed));
    }
    if let Some(warning) = listing.warning(&unreadable) {
        Event::Warning(&warning).send();
    }
    let (needed, needless) = (&needed[..], &needless[..]);
    Event::Culled { files: paths.len(), hand_named: fixed, edges, needed, needless }.send();
    Ok(exit_code())
}

/// What a file covers can depend on those that ran before it, so the choice is repeated on its own
/// result until it stands. Otherwise the next `cmin` would find more to remove.
fn survey_until_settled(
    options: &Options,
    paths: &[PathBuf],
    fixed: usize,
) -> Result<(Vec<Fate>, usize)> {
    let mut fates: Vec<Fate> = paths.iter().map(|_| Fate::NotRun).collect();
    loop {
        let mut round: Vec<usize> = (0..paths.len()).collect();
        round.retain(|&index| matches!(fates[index], Fate::Needed | Fate::NotRun));
        let files: Vec<PathBuf> = round.iter().map(|&index| paths[index].clone()).collect();
        let survey = survey::run(options, &files, round.partition_point(|&index| index < fixed))?;
        let (mut is_settled, mut has_lost_one) = (true, false);
        for (&index, fate) in round.iter().zip(survey.fates) {
            let is_out = matches!(fate, Fate::Failed(_) | Fate::Unreadable);
            has_lost_one |= is_out && matches!(fates[index], Fate::Needed);
            is_settled &= matches!(fate, Fate::Needed);
            if !matches!(fate, Fate::NotRun) {
                fates[index] = fate;
            }
        }
        // Others may have been dropped in favour of a file that has now failed after all.
        for fate in fates.iter_mut().filter(|fate| has_lost_one && matches!(fate, Fate::Needless)) {
            *fate = Fate::NotRun;
        }
        if is_settled || process::interrupted() {
            return Ok((fates, survey.cover.edges()));
        }
    }
}

fn exit_code() -> i32 {
    if process::interrupted() {
        exit::INTERRUPTED
    } else {
        exit::OK
    }
}

/// The named folders, by paths that hold even if the target changes the working directory.
fn folders(options: &Options) -> Result<Vec<PathBuf>> {
    super::check_counters()?;
    super::check_artifact_folder(options)?;
    let real = |path: &PathBuf| {
        let folder = path.canonicalize().ok().filter(|path| path.is_dir());
        folder.ok_or_else(|| format!("{} is not a folder\nName corpus folders.", path.display()))
    };
    options.paths.iter().map(real).collect()
}

/// A folder's files, and how many at the start must stay: all that a fuzzer did not put there, and
/// whatever a link among those leads to.
fn fixed_first(folder: &Path, listing: &Listing) -> (Vec<PathBuf>, usize) {
    let is_a_find = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let is_hash = name.len() == 40 && name.iter().all(u8::is_ascii_hexdigit);
        is_hash && path.parent() == Some(folder) && !path.is_symlink()
    };
    let (finds, mut paths): (Vec<_>, Vec<_>) =
        listing.files.iter().map(|it| it.1.clone()).partition(is_a_find);
    let linked: Seen =
        paths.iter().filter_map(|path| Some(fingerprint(&path.canonicalize().ok()?))).collect();
    let is_linked = |path: &PathBuf| linked.contains(&fingerprint(path));
    paths.extend(finds.iter().filter(|path| is_linked(path)).cloned());
    let fixed = paths.len();
    paths.extend(finds.into_iter().filter(|path| !is_linked(path)));
    (paths, fixed)
}

/// Such a corpus points to a wrong target or a wrong limit, and must not be emptied for that.
fn nothing_passes(fates: &[Fate]) -> String {
    let first = fates.iter().find_map(|fate| match fate {
        Fate::Failed(failure) => Some(failure),
        _ => None,
    });
    let fate = first.map_or("each is rejected or unreadable".to_owned(), |failure| {
        let summary = failure.message.lines().next().unwrap_or_default();
        format!("the first failure is {}: {summary}", failure.kind.name())
    });
    format!("no input of the corpus passes; {fate}\nNothing was removed. Check the target and its limits.")
}

/// Reports a file that fails, and returns whether an artifact now holds all of it.
fn set_aside(options: &Options, file: &Path, failure: &Failure) -> bool {
    let Ok(input) = &survey::read(options, file) else { return false };
    let artifact = super::named_by_contents(options, failure.kind.prefix(), input);
    let saved = files::write(&artifact, input);
    if let Err(error) = &saved {
        Event::Warning(&format!("cannot save {}: {error}", artifact.display())).send();
    }
    let finding = Finding {
        failure,
        input,
        value: None,
        file: Some(if saved.is_ok() { &artifact } else { file }),
        is_new: saved.is_ok(),
        confirmation: Confirmation::Reproduced,
    };
    Event::SetAside { file, finding: &finding }.send();
    saved.is_ok() && file.metadata().is_ok_and(|about| about.len() == input.len() as u64)
}
