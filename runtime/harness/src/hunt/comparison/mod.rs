//! Makes the same calls on two versions of a crate, for `cargo fuzzpath hunt --against`.
//!
//! Each file of calls is compiled twice, once for each version. A difference is a panic with a label, except in a
//! search, which sets the input aside and rejects it. Its corpus thus holds only inputs on which the versions agree.

mod dispatch;
mod likeness;
mod results;
mod routes;
mod showing;

pub use crate::compared_targets as targets;
#[doc(hidden)]
pub use dispatch::dispatch;
#[doc(hidden)]
pub use results::{begin, end, record};
#[doc(hidden)]
pub use showing::{ByDebug, ByDisplay, ByNothing, HasShape, Shapeless, Value};

/// The value of a statement, of which it takes note.
#[macro_export]
#[doc(hidden)]
macro_rules! watched {
    ($value:expr) => {
        match ($crate::hunt::comparison::begin(stringify!($value)), $value) {
            ((), value) => {
                use $crate::hunt::comparison::{
                    ByDebug, ByDisplay, ByNothing, HasShape, Shapeless, Value,
                };
                $crate::hunt::comparison::end();
                $crate::hunt::comparison::record(
                    (&Value(&value)).shape(),
                    (&&Value(&value)).text(),
                );
                value
            }
        }
    };
}

/// As the usual `targets!`, for the modules `earlier` and `today`. In the texts of the first, each of the pairs in
/// `SAME` stands for its second.
#[macro_export]
#[doc(hidden)]
macro_rules! compared_targets {
    ($($name:ident => $module:ident::$function:ident,)*) => {
        /// Lets this crate implement the harness's traits for the types of another.
        pub struct Api;

        libfuzzer_sys::fuzz_target!(|data: &[u8]| -> libfuzzer_sys::Corpus {
            let targets: &[(&str, [fn(&$crate::hunt::Hunt); 2])] =
                &[$((stringify!($name), [earlier::$module::$function, today::$module::$function])),*];
            match $crate::hunt::comparison::dispatch(targets, SAME, data) {
                true => libfuzzer_sys::Corpus::Keep,
                false => libfuzzer_sys::Corpus::Reject,
            }
        });
    };
}
