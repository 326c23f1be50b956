//! Small tools that know nothing of fuzzing or of the system.

pub mod hash;
pub mod rng;
pub mod sha1;
pub mod sorted;

/// Why a job could not be done: the cause, then the next step.
pub type Error = String;
/// A value, or why it could not be had.
pub type Result<T, E = Error> = std::result::Result<T, E>;
