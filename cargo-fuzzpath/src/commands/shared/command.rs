//! What every command is.

use crate::base::Outcome;
use crate::report::Output;
use anyhow::Result;

/// A command's parsed arguments. The type's doc comment is its line in the help.
pub trait Command {
    /// Does the job, with its results going to `out`.
    fn run(self, out: Output) -> Result<Outcome>;
}
