//! Chooses the files of a corpus that its coverage needs: to copy them to another folder, or for
//! the subcommand to remove the others.

mod cover;
mod survey;

use super::artifacts;
use super::context::{check_counters, done, Context};
use super::options::Options;
use crate::base::hash::{fingerprint, Seen};
use crate::base::{sha1, Result};
use crate::common::events::{Culled, Event};
use crate::common::failure::Failure;
use crate::executor::Halt;
use crate::modes::files::Listing;
use crate::sys::platform::process;
use std::path::{Path, PathBuf};
use survey::Fate;

/// `-merge=1`: copies to the first folder the files of the others that add to its coverage.
pub fn merge(context: &Context) -> Result<i32, Halt> {
    let options = &context.options;
    let folders = folders(options)?;
    let [into, _, ..] = &folders[..] else {
        return Err("-merge=1 needs two or more folders\nName the folder to add to, and then those to take from.".to_owned().into());
    };
    let (old, new) = (Listing::of(&folders[..1]), Listing::of(&folders[1..]));
    let paths: Vec<PathBuf> = old.files.iter().chain(&new.files).map(|it| it.1.clone()).collect();
    let fixed = old.files.len();
    context.send(Event::Merging { files: paths.len() as u64, initial: fixed as u64 });
    let survey = survey::run(context, &paths, fixed)?;

    let (mut added, mut unreadable) = (0, Vec::new());
    for (index, (path, fate)) in paths.iter().zip(&survey.fates).enumerate() {
        match fate {
            Fate::Needed if index >= fixed => {
                let input = survey::read(options, path)?;
                artifacts::write(&into.join(sha1::hex(&input)), &input).map_err(|error| {
                    format!(
                        "cannot save to {}: {error}\nName another first folder.",
                        into.display()
                    )
                })?;
                added += 1;
            }
            Fate::Failed(failure) => _ = set_aside(context, path, failure),
            Fate::Suspect(failure) => _ = report(context, path, Failure::clone(failure)),
            Fate::Unreadable => unreadable.push(path.clone()),
            _ => {}
        }
    }
    for warning in [old.warning(), new.warning()].iter().flatten() {
        context.reporter.warn(warning);
    }
    let (edges, features) = survey.cover.gain();
    context.send(Event::Merged { files: added, features: features as u64, edges: edges as u64 });
    old.check(&[]).and(new.check(&unreadable))?;
    Ok(done())
}

/// For `cmin`: names the files that one folder can do without. It removes none itself.
pub fn cull(context: &Context) -> Result<i32, Halt> {
    let options = &context.options;
    let folders = folders(options)?;
    let [folder] = &folders[..] else {
        return Err(format!("{} folders were named\nName exactly one.", folders.len()).into());
    };
    let listing = Listing::of(&folders);
    let (paths, fixed) = fixed_first(folder, &listing);
    let (fates, edges) = survey_until_settled(context, &paths, fixed)?;
    if edges == 0 && !paths.is_empty() {
        return if process::interrupted() {
            Ok(done())
        } else {
            Err(nothing_passes(&fates).into())
        };
    }
    let (mut needed, mut needless, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (path, fate)) in paths.iter().zip(&fates).enumerate() {
        let names = match fate {
            Fate::Needed => &mut needed,
            Fate::Needless => &mut needless,
            Fate::Failed(failure) if set_aside(context, path, failure) => &mut needless,
            Fate::Suspect(failure) => {
                report(context, path, Failure::clone(failure));
                continue;
            }
            Fate::Failed(_) | Fate::NotRun => continue,
            Fate::Unreadable => {
                unreadable.push(path.clone());
                continue;
            }
        };
        let name = path.file_name().and_then(|name| name.to_str()).filter(|_| index >= fixed);
        names.extend(name.map(String::from));
    }
    // They stay where they are.
    for warning in [listing.warning(), listing.check(&unreadable).err()].iter().flatten() {
        context.reporter.warn(warning.lines().next().unwrap_or_default());
    }
    let [files, hand_named, edges] = [paths.len(), fixed, edges].map(|count| count as u64);
    context.send(Event::Culled { culled: Culled { files, hand_named, edges, needed, needless } });
    Ok(done())
}

/// What a file covers can depend on those that ran before it, so the choice is repeated on its own
/// result until it stands. Otherwise the next `cmin` would find more to remove.
fn survey_until_settled(
    context: &Context,
    paths: &[PathBuf],
    fixed: usize,
) -> Result<(Vec<Fate>, usize), Halt> {
    let mut fates: Vec<Fate> = paths.iter().map(|_| Fate::NotRun).collect();
    loop {
        let mut round: Vec<usize> = (0..paths.len()).collect();
        round.retain(|&index| matches!(fates[index], Fate::Needed | Fate::NotRun));
        let files: Vec<PathBuf> = round.iter().map(|&index| paths[index].clone()).collect();
        let survey = survey::run(context, &files, round.partition_point(|&index| index < fixed))?;
        let (mut is_settled, mut has_lost_one) = (true, false);
        for (&index, fate) in round.iter().zip(survey.fates) {
            let is_out = matches!(fate, Fate::Failed(_) | Fate::Suspect(_) | Fate::Unreadable);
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

/// The named folders, by paths that hold even if the target changes the working directory.
fn folders(options: &Options) -> Result<Vec<PathBuf>> {
    check_counters()?;
    artifacts::check_folder(options)?;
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
        format!("the first failure is {}: {summary}", failure.kind().name())
    });
    format!("no input of the corpus passes; {fate}\nNothing was removed. Check the target and its limits.")
}

/// Reports a file that fails, and returns whether an artifact now holds all of it.
fn set_aside(context: &Context, file: &Path, failure: &Failure) -> bool {
    let Ok(input) = survey::read(&context.options, file) else { return false };
    let is_whole = file.metadata().is_ok_and(|about| about.len() == input.len() as u64);
    report(context, file, Failure { input: input.into(), ..failure.clone() }) && is_whole
}

/// Saves and reports a file's failure. Returns false if it could not be saved.
fn report(context: &Context, file: &Path, failure: Failure) -> bool {
    let saved = artifacts::save(context, failure.clone());
    let is_saved = saved.is_some();
    let failure = saved.unwrap_or(Failure { file: Some(file.into()), ..failure });
    context.send(Event::SetAside { file: file.into(), failure: context.named(failure) });
    is_saved
}
