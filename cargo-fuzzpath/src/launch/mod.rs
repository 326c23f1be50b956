//! Starts targets. No other layer knows which binary runs, or its flags, variables and descriptors.

mod arguments;
pub mod confinement;
pub mod debugger;
mod decoder;
pub mod emulation;
mod environment;
mod invocation;
mod job;
mod launcher;
mod options;
mod oracle;
pub mod pair;
mod preface;
mod process;
mod programs;
mod texts;
pub mod twin;
mod values;
pub mod variant;

pub use arguments::{standalone_flags, Flag};
pub use invocation::{Invocation, Recalled};
pub use job::{Budget, Grouping, Job, SearchOptions, Steering};
pub use launcher::{Launcher, Stdout};
pub use options::LaunchOptions;
pub use oracle::Oracle;
pub use process::Untested;
pub use programs::wording;
pub use texts::may_be_text;
