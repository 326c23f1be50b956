//! Runs alone a failure that may be the doing of the search's [shortcuts](super::repeats).

use super::campaign::Campaign;
use crate::base::Result;
use crate::common::failure::{Confirmation, Failure};
use crate::executor::{Halt, Outcome};
use crate::modes::context::Context;
use crate::modes::{artifacts, confirm};

/// Settles the oldest doubt. Returns false if there is none.
pub fn settle_next(context: &Context, campaign: &mut Campaign) -> Result<bool> {
    // It stays in the line meanwhile, so that its like does not join that.
    let Some((job, doubted)) = campaign.doubts.front().cloned() else { return Ok(false) };
    let alone = confirm::outcome_alone(context, &doubted.input.bytes, &mut || campaign.tend())?;
    campaign.doubts.pop_front();
    let is_same =
        |it: &Failure| it.is_same_as(&doubted) || it.was_stopped() && doubted.was_stopped();
    let has_come_back = matches!(&alone, Ok(Outcome::Failed(it)) if is_same(it));
    let was_cut = !has_come_back && campaign.distrust(job, &doubted);
    match alone {
        Ok(Outcome::Failed(failure)) => {
            campaign.admit(Failure { confirmation: Confirmation::Reproduced, ..*failure })
        }
        _ if was_cut => {}
        Err(Halt::Stopped) => campaign.admit(doubted),
        _ => {
            let what = format!(
                "an input passes alone, but failed ({}) in a process that had lived through a known panic",
                doubted.kind().name()
            );
            artifacts::save_aside(context, "doubtful-", &what, &doubted.input.bytes);
        }
    }
    Ok(true)
}
