//! What a search has done about memory errors.

use crate::base::units::counted;
use crate::common::escape::harmless;
use crate::common::events::Sanitized;
use crate::launch::emulation::NO_SANITIZER;
use crate::launch::pair::Scrutiny;
use serde_json::{json, Value};

/// In one sentence.
pub fn sentence(scrutiny: &Scrutiny, Sanitized { inputs: sanitized, cut }: Sanitized) -> String {
    let (not, runs) = ("Memory errors were not looked for", counted(sanitized, "input"));
    match scrutiny {
        Scrutiny::Needless => {
            "No `unsafe` code was found in the target, so no sanitizer was needed.".to_owned()
        }
        Scrutiny::Unreached => {
            "No input reached `unsafe` code, so no sanitizer was needed.".to_owned()
        }
        Scrutiny::Off => format!("{not}, as the choice of sanitizer asks."),
        Scrutiny::Emulated => format!("{not}."),
        Scrutiny::Full => "AddressSanitizer checked every run for memory errors.".to_owned(),
        Scrutiny::Twin if cut > 0 => format!("AddressSanitizer checked {runs} for memory errors, but {cut} passed a limit on time or memory there and did not run to their end."),
        Scrutiny::Twin => {
            format!("AddressSanitizer checked {runs} for memory errors, with all of the corpus.")
        }
        Scrutiny::Unfinished if sanitized == 0 => {
            format!("{not}: the search ended before the sanitized build was ready.")
        }
        Scrutiny::Unfinished => {
            format!("AddressSanitizer had checked {runs} for memory errors by then.")
        }
        Scrutiny::Failed(cause) if sanitized == 0 => {
            format!("{not}, since {}.\nRun with `-s address` for the whole error.", harmless(cause))
        }
        Scrutiny::Failed(cause) => format!("{not} after {runs}, since {}.", harmless(cause)),
    }
}

/// The value of the field `memory`.
pub fn as_json(scrutiny: &Scrutiny, sanitized: Sanitized) -> Value {
    let (state, error) = match scrutiny {
        Scrutiny::Needless => ("safe", None),
        Scrutiny::Unreached => ("unreached", None),
        Scrutiny::Off => ("off", None),
        Scrutiny::Full => ("every_run", None),
        Scrutiny::Twin => ("checked", None),
        Scrutiny::Unfinished => ("unfinished", None),
        Scrutiny::Failed(cause) => ("failed", Some(cause.as_str())),
        Scrutiny::Emulated => ("failed", Some(NO_SANITIZER)),
    };
    json!({"state": state, "inputs": sanitized.inputs, "cut": sanitized.cut, "error": error})
}
