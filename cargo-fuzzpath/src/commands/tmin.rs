//! `tmin`: shrink a failing input.

use crate::cli::Tmin;
use crate::events::Event;
use crate::project::Project;
use crate::session::{flag, Session};
use crate::units::counted;
use crate::{report, selection, text, Outcome};
use anyhow::{bail, Result};

pub fn tmin(arguments: &Tmin) -> Result<Outcome> {
    let launch = &arguments.input.launch;
    let project = Project::find(&launch.build.location)?;
    let (target, input) = selection::target_and_input(&project, &arguments.input.words)?;
    if arguments
        .output
        .as_ref()
        .is_some_and(|output| output.canonicalize().ok() == input.canonicalize().ok())
    {
        bail!("--output names the input itself, which is never changed\nName another file.");
    }
    let session = Session::build(&project, target, launch)?;
    let mut flags = vec![flag("minimize_crash", "1"), session.artifact_prefix()?];
    flags.extend(arguments.output.iter().map(|output| flag("exact_artifact_path", output)));
    session.run(&flags, &[input], |event| {
        if let Event::Minimized { from_len, runs, finding } = event {
            let to = counted(finding.input.bytes.len() as u64, "byte");
            text::result(format_args!(
                "Minimized from {from_len} to {to} in {}.",
                counted(runs, "run")
            ));
            report::describe(&session, &finding);
            report::next_steps(&session, &finding, &[("Reproduce", "run")]);
        }
    })
}
