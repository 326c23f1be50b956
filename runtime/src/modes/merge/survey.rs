//! Runs files one after another for their coverage, and goes on past those that fail.

use super::cover::Cover;
use crate::base::Result;
use crate::common::events::Event;
use crate::common::failure::{Confirmation, Failure, Kind};
use crate::common::history;
use crate::executor::{Forked, Halt, Meanwhile, Observation, Observe, Outcome};
use crate::modes::confirm;
use crate::modes::context::Context;
use crate::modes::files;
use crate::modes::options::Options;
use crate::process::TICK;
use crate::sys::counters::Hit;
use crate::sys::modules;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// What became of one file.
pub enum Fate {
    /// The user interrupted before its turn.
    NotRun,
    Unreadable,
    Failed(Box<Failure>),
    /// It failed after other files and not alone, so it stays. The failure may have their history.
    Suspect(Box<Failure>),
    /// It stays, or it has a feature that no other file that stays has.
    Needed,
    Needless,
}

/// The fate of each file, and what they cover together.
pub struct Survey {
    pub fates: Vec<Fate>,
    pub cover: Cover,
}

/// Reads an input as the search would, or whole if it may be removed.
pub fn read(options: &Options, file: &Path) -> Result<Vec<u8>> {
    let mut input = files::read(file)?;
    if let Some(max_len) =
        options.tuning.max_len.filter(|_| !options.is_culling() && history::parse(&input).is_none())
    {
        input.truncate(max_len);
    }
    Ok(input)
}

/// Surveys `files`, of which the first `fixed` stay in any case.
pub fn run(context: &Context, files: &[PathBuf], fixed: usize) -> Result<Survey, Halt> {
    let mut executor = Forked::new(context.options.limits(), context.output())?;
    // The same files must give the same choice, whatever order the target's hash maps have.
    executor.monitor.settings.hash_seed = Some(1);
    let mut survey = Survey { fates: Vec::new(), cover: Cover::new(modules::edge_limit()) };
    while survey.fates.len() < files.len() {
        let start = survey.fates.len();
        let ran = survey.run_worker(context, &mut executor, files, fixed);
        let (done, was_alone) = (survey.fates.len(), survey.fates.len() == start);
        match ran {
            Err(Halt::Stopped) => break,
            Err(broken) => return Err(broken),
            _ if done == files.len() => {}
            // A hang is not worth a second wait.
            Ok(Outcome::Failed(failure)) if was_alone || failure.kind() == Kind::Timeout => {
                survey.fates.push(Fate::Failed(Box::new(Failure {
                    confirmation: Confirmation::Reproduced,
                    ..*failure
                })))
            }
            Ok(Outcome::Failed(failure)) => {
                survey.fates.extend(look_into(context, *failure, &files[start..=done])?)
            }
            Ok(Outcome::Accepted | Outcome::Rejected | Outcome::Recovered) => {
                survey.fates.push(Fate::Unreadable)
            }
        }
    }
    survey.fates.resize_with(files.len(), || Fate::NotRun);
    for file in survey.cover.needed() {
        survey.fates[file] = Fate::Needed;
    }
    Ok(survey)
}

/// The fate of the last of these files, which has failed after the others. Memory that they all took
/// is no failure of its, and it is run again.
fn look_into(context: &Context, failure: Failure, files: &[PathBuf]) -> Result<Option<Fate>> {
    let [earlier @ .., file] = files else { return Ok(None) };
    let mut failure = Failure { input: read(&context.options, file)?.into(), ..failure };
    confirm::alone(context, &mut failure, &mut || {})?;
    Ok(match failure.confirmation {
        Confirmation::Reproduced => Some(Fate::Failed(Box::new(failure))),
        _ if failure.memory_limit().is_some() => None,
        _ => Some(Fate::Suspect(Box::new(
            confirm::after_files(context, &failure, &mut earlier.iter()).unwrap_or(failure),
        ))),
    })
}

impl Survey {
    /// Has one worker run the files that have no fate yet. It ends early at one that cannot be read.
    fn run_worker(
        &mut self,
        context: &Context,
        executor: &mut Forked,
        files: &[PathBuf],
        fixed: usize,
    ) -> Result<Outcome, Halt> {
        let (start, mut last_report) = (self.fates.len(), Instant::now());
        let inputs = &mut files[start..].iter().map_while(|file| read(&context.options, file).ok());
        let meanwhile = &mut |meanwhile: Meanwhile| match meanwhile {
            Meanwhile::Passed { len, seen, is_accepted } => {
                self.take_in(if is_accepted { &seen.all_hits } else { &[] }, len == 0, fixed)
            }
            Meanwhile::Tick { begun } if last_report.elapsed() >= TICK => {
                last_report = Instant::now();
                let done = start as u64 + begun.saturating_sub(1);
                context.send(Event::Surveying { done, files: files.len() as u64 });
            }
            Meanwhile::Tick { .. } => {}
        };
        executor.run_each(inputs, &Observe::survey(None), &mut Observation::default(), meanwhile)
    }

    /// Takes in the hits of the next file.
    fn take_in(&mut self, hits: &[Hit], is_empty: bool, fixed: usize) {
        let offered = Some(self.fates.len()).filter(|&file| file >= fixed);
        match offered {
            _ if is_empty => self.cover.offer_empty(offered, hits.to_vec()),
            Some(file) => self.cover.offer(file, hits.to_vec()),
            None => self.cover.fix(hits),
        }
        self.fates.push(if offered.is_some() { Fate::Needless } else { Fate::Needed });
    }
}
