//! How `init` and `add` read an API.

use crate::compile::{Probe, Progress};
use crate::project::api::{Api, Library};
use anyhow::Result;

/// That of a library.
pub fn read_api(library: &Library) -> Result<Api> {
    Ok(Probe::new(library, None)?.api(Progress::Hidden)?.0)
}
