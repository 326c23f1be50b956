//! All the jobs of a search, and what follows when a process of one ends.

use super::lane::{Exit, Lane};
use super::progress::Progress;
use super::reload::Reloader;
use super::saving;
use super::tally::Tally;
use crate::cage::Ending;
use crate::engine::Plan;
use crate::failure::Case;
use crate::options::Options;
use crate::stats::Status;
use crate::sys::process;
use crate::Result;
use std::time::Duration;

/// An input that is interrupted after this long is worth keeping.
const SLOW: Duration = Duration::from_secs(1);

/// The lanes of one search, and what they have come to.
pub struct Crew<'a> {
    options: &'a Options,
    plan: &'a Plan<'a>,
    lanes: Vec<Lane>,
    progress: Progress,
    reloader: Option<Reloader>,
    /// The failures that the search went on after.
    pub tally: Tally,
    /// The failure or the error that ends the search.
    fatal: Option<Result<Case>>,
}

impl<'a> Crew<'a> {
    pub fn start(options: &'a Options, plan: &'a Plan) -> Result<Self> {
        let (progress, mut lanes) = (Progress::new(options), Vec::new());
        for index in 0..options.parallel.lanes() {
            let mut lane = Lane::new(options, plan, index)?;
            lane.start(plan)?;
            lanes.push(lane);
        }
        let reloader = Reloader::new(options, &plan.stored);
        Ok(Self { options, plan, lanes, progress, reloader, tally: Tally::default(), fatal: None })
    }

    pub fn is_at_work(&self) -> bool {
        self.lanes.iter().any(Lane::is_at_work)
    }

    /// Does all that is due. It must be called every few milliseconds, and when a child ends.
    pub fn tend(&mut self) {
        for index in 0..self.lanes.len() {
            if let Err(error) = self.tend_lane(index) {
                self.fatal.get_or_insert(Err(error));
            }
        }
        if !self.is_at_work() {
            return;
        }
        if self.fatal.is_some() {
            self.lanes.iter_mut().for_each(Lane::dismiss);
        }
        self.progress.tick(&self.lanes, &self.plan.pool, &self.tally);
        if self.progress.is_time_up() {
            self.lanes.iter().for_each(Lane::stop);
        }
        if let Some(reloader) = &mut self.reloader {
            reloader.tick(&self.plan.pool);
        }
    }

    fn tend_lane(&mut self, index: usize) -> Result<()> {
        let lane = &mut self.lanes[index];
        let Some(Exit { ending, input, is_repeat }) = lane.tend(self.plan)? else { return Ok(()) };
        let (is_leg, stalled) = (lane.is_at_work(), lane.stalled());
        // A worker that died before it got anywhere would do so again.
        let can_go_on = is_leg || lane.has_advanced();
        let mut goes_on = false;
        match ending {
            // The other workers were cut short, which is no failure of theirs.
            _ if self.fatal.is_some() => {}
            Ok(Ending::Finished) => {}
            Ok(Ending::Interrupted) if stalled >= SLOW => {
                saving::slow(self.options, stalled, &input)
            }
            Ok(Ending::Interrupted) => {}
            Ok(Ending::Failed(failure)) => {
                goes_on = can_go_on && self.options.parallel.survives(failure.kind);
                let case = Case { failure: *failure, input };
                match goes_on {
                    true => self.tally.count(case, is_repeat),
                    false => self.fatal = Some(Ok(case)),
                }
            }
            Err(error) => self.fatal = Some(Err(error)),
        }
        let lane = &mut self.lanes[index];
        let is_over = !goes_on || self.progress.is_time_up() || process::interrupted();
        match (is_leg, is_over) {
            (true, true) => lane.stop(),
            (false, false) => lane.start(self.plan)?,
            _ => {}
        }
        if is_leg {
            lane.resume();
        }
        if !self.is_at_work() {
            self.progress.update(&self.lanes, &self.plan.pool);
        }
        Ok(())
    }

    /// The last status, and the failure that ended the search, if one did.
    pub fn finish(self) -> Result<(Status, Option<Case>)> {
        let status = Status { failures: self.tally.counts(), ..self.progress.status };
        Ok((status, self.fatal.transpose()?))
    }
}
