//! `failures`: list the stored failures, and what has become of each.

use super::shared::stored::Stored;
use super::shared::Command;
use crate::analyses::inventory::Inventory;
use crate::analyses::standing::Standings;
use crate::base::Outcome;
use crate::launch::LaunchOptions;
use crate::project::selection;
use crate::report::{self, Output};
use anyhow::Result;
use clap::Args;

/// List every stored failure as open, known or fixed
#[derive(Args)]
pub struct Failures {
    /// The target whose failures to list [default: all]
    target: Option<String>,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Failures {
    fn run(self, out: Output) -> Result<Outcome> {
        let selections =
            selection::one_or_all(&self.launch.build.location, self.target.as_deref())?;
        let targets = Vec::from_iter(selections.iter().flat_map(|it| it.project.targets()));
        let standings = &Standings::new(&targets, None, &self.launch, out.for_target());
        let mut stored =
            Stored { out, launch: &self.launch, standings, inventory: Inventory::default() };
        let mut is_incomplete = self.target.is_none() && selections[0].project.is_beside_unreadable;
        for selected in
            selections.iter().filter(|it| it.targets().into_iter().any(|it| it.has_inputs()))
        {
            let mut unrun = selected.targets().len();
            for launcher in stored.launchers(selected)? {
                is_incomplete |= stored.run(&launcher, None, None)?.is_incomplete;
                unrun -= 1;
            }
            is_incomplete |= unrun > 0;
        }
        report::inventory::list(out, &stored.inventory.finish());
        Ok(Outcome::of_targets(false, is_incomplete))
    }
}
