//! Saves, confirms and reports an input that failed.

use super::campaign::Campaign;
use super::tally::Case;
use super::twin::Twin;
use crate::base::Result;
use crate::common::events::Event;
use crate::common::failure::{Confirmation, Failure};
use crate::modes::artifacts::{self, write_anywhere};
use crate::modes::confirm::{self, Past};
use crate::modes::context::Context;
use crate::modes::steadiness;
use std::path::PathBuf;

/// Reports the failure that ended a search, and gives the exit code.
pub fn fatal(
    context: &Context,
    case: Case,
    campaign: &mut Campaign,
    twin: &mut Twin,
) -> Result<i32> {
    let mut saved = Saved::confirmed(context, case, campaign)?;
    if let Some(cause) = twin.blame(&saved.case, campaign) {
        saved.give_way(context, &cause);
        saved = Saved::confirmed(context, Case { failure: cause, past: None }, campaign)?;
    }
    let failure = saved.finish(context, campaign);
    let code = failure.kind().exit_code();
    context.send(Event::Found { failure });
    Ok(code)
}

/// Reports a failure that the search goes on after, unless it is no better than an earlier one of its row.
pub fn survived(
    context: &Context,
    (mut case, row, earlier): (Case, usize, Option<Confirmation>),
    campaign: &mut Campaign,
    twin: &mut Twin,
) -> Result<()> {
    let met = case.failure.clone();
    if let Some(earlier) = earlier {
        if !met.is_from_twin {
            confirm::alone(context, &mut case.failure, &mut || campaign.tend())?;
        }
        let now = case.failure.confirmation;
        let is_first_input = earlier == Confirmation::Growth && now == Confirmation::NotReproduced;
        if now != Confirmation::Reproduced && !is_first_input {
            campaign.close(row, &met, earlier);
            return Ok(());
        }
    }
    let saved = Saved::confirmed(context, case, campaign)?;
    if let Some(cause) = twin.blame(&saved.case, campaign) {
        saved.give_way(context, &cause);
        campaign.tally.attribute(row, cause.identity.clone());
        campaign.admit(cause);
        return Ok(());
    }
    let failure = saved.finish(context, campaign);
    campaign.close(row, &met, failure.confirmation);
    context.send(Event::Survived { failure });
    Ok(())
}

/// A case whose input has been written, or could not be.
struct Saved {
    case: Case,
    path: PathBuf,
    existed: bool,
    is_written: bool,
}

impl Saved {
    /// Saves the input, before anything else can go wrong, and then runs it alone if it has not been.
    fn confirmed(context: &Context, mut case: Case, campaign: &mut Campaign) -> Result<Self> {
        let failure = &mut case.failure;
        let path = artifacts::path(&context.options, failure.kind(), &failure.input.bytes);
        let existed = !campaign.saved.take().is_some_and(|it| it.keep_as(&path)) && path.exists();
        let written = write_anywhere(&path, &failure.input.bytes);
        if let Err(error) = &written {
            let path = path.display();
            context.reporter.warn(&format!("cannot save the failing input as {path}: {error}"));
        }
        if failure.confirmation == Confirmation::Unchecked && !failure.is_from_twin {
            confirm::alone(context, failure, &mut || campaign.tend())?;
        }
        Ok(Self { case, path, existed, is_written: written.is_ok() })
    }

    fn remove(&self) {
        if !self.existed {
            let _ = std::fs::remove_file(&self.path);
        }
    }

    /// Makes way for the memory error that is reported in its place. Another input's error may not be the cause.
    fn give_way(&self, context: &Context, cause: &Failure) {
        let failure = &self.case.failure;
        self.remove();
        if failure.input.bytes != cause.input.bytes {
            let what = format!("an input passes alone, but failed ({}) after others that may have corrupted memory", failure.kind().name());
            artifacts::save_aside(context, "doubtful-", &what, &failure.input.bytes);
        }
    }

    /// Puts a better input in its place if there is one, and gives the failure as an event needs it.
    fn finish(mut self, context: &Context, campaign: &mut Campaign) -> Failure {
        let confirmation = self.case.failure.confirmation;
        if confirmation == Confirmation::Growth {
            self.remove();
            self.is_written = false;
        }
        let is_settled = self.existed && confirmation == Confirmation::Reproduced;
        if !self.case.failure.is_from_twin {
            context.describe(&mut self.case.failure);
            if context.options.watches_steps
                && matches!(confirmation, Confirmation::NotReproduced | Confirmation::Differed)
            {
                steadiness::check(
                    context,
                    vec![self.case.failure.input.bytes.clone()],
                    &mut || campaign.tend(),
                );
            }
            let past = self.case.past.take().filter(|_| confirmation != Confirmation::Reproduced);
            let past = past.map(|past| Past { notable: campaign.notable_inputs(), ..past });
            let tend = &mut || campaign.tend();
            if let Some(better) = (!is_settled)
                .then(|| confirm::improved(context, &self.case.failure, past, tend))
                .flatten()
            {
                self.replace(context, better);
            }
        }
        let file = self.is_written.then_some(self.path);
        context.named(Failure { file, is_just_saved: true, ..self.case.failure })
    }

    fn replace(&mut self, context: &Context, better: Failure) {
        let path = artifacts::path(&context.options, better.kind(), &better.input.bytes);
        let is_written = write_anywhere(&path, &better.input.bytes).is_ok();
        // An input that fails alone in another way is a failure of its own.
        if is_written
            && path != self.path
            && self.case.failure.confirmation != Confirmation::Differed
        {
            self.remove();
        }
        if is_written || !self.is_written {
            (self.path, self.case.failure, self.is_written) = (path, better, is_written);
        }
    }
}
