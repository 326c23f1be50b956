//! What inputs decode to.

use super::{flag, Session};
use crate::base::events::{Event, Input, Minimized};
use crate::base::log;
use crate::project::store::values;
use anyhow::Result;
use std::path::Path;

/// Records the value of a typed input that has just been saved. The finding matters more, so an
/// error here is only a warning.
pub fn note_saved(session: &Session, event: &Event) {
    let (Event::Found { finding }
    | Event::Survived { finding }
    | Event::Minimized(Minimized { finding, .. })) = event
    else {
        return;
    };
    let folder = session.target.artifacts();
    let is_there = finding.is_new && finding.file.as_ref().is_some_and(|f| f.starts_with(&folder));
    let Some(value) = finding.input.debug.as_ref().filter(|_| is_there) else { return };
    if let Err(error) = values::write(&folder, &finding.input.bytes, value) {
        session.display.interject(|| log::warning(&format!("{error:#}")));
    }
}

/// What a file decodes to now.
pub fn decode(session: &Session, file: &Path) -> Result<Option<Input>> {
    let mut decoded = None;
    session.run(&[flag("fuzzpath_decode", "1")], &[file.to_owned()], |event| {
        if let Event::Decoded { input } = event {
            decoded = Some(input);
        }
    })?;
    Ok(decoded)
}
