//! The statements of a call. Each does what it says, and writes that down for a script.
#![allow(clippy::crate_in_macro_def, reason = "`Api` is the target's own type")]

/// `draw!(h, name: Type)` draws a value, or ends the call if there is none to be had. With `mut name`, a
/// script knows that a method may change it.
#[macro_export]
#[doc(hidden)]
macro_rules! draw {
    ($h:ident, mut $name:ident: $type:ty) => {
        $crate::draw!($h, $name: $type);
        $h.allow_change();
    };
    ($h:ident, $name:ident: $type:ty) => {
        #[allow(unused_mut)]
        let mut $name =
            $h.draw::<crate::Api, $type>(stringify!($name), stringify!($type), file!())?;
    };
}

/// As `draw!`, but in a target that parses, the value is made of the fuzzer's input.
#[macro_export]
#[doc(hidden)]
macro_rules! input {
    ($h:ident, $($declaration:tt)*) => {
        $h.offer_input();
        $crate::draw!($h, $($declaration)*);
    };
}

/// The value of a statement, which a comparison of versions would take note of.
#[cfg(not(feature = "comparison"))]
#[macro_export]
#[doc(hidden)]
macro_rules! watched {
    ($value:expr) => {
        $value
    };
}

/// `call!(h, EXPRESSION)`, or `call!(h, let PATTERN = EXPRESSION)`, which ends the call unless the
/// pattern matches.
#[macro_export]
#[doc(hidden)]
macro_rules! call {
    ($h:ident, let $pattern:pat = $value:expr) => {
        $h.before(stringify!($value), file!());
        #[allow(irrefutable_let_patterns, unused_parens)]
        let $pattern = $crate::watched!($value) else {
            $h.after();
            return None;
        };
        $h.bind(stringify!($pattern));
    };
    ($h:ident, $value:expr) => {
        $h.before(stringify!($value), file!());
        let _ = ::std::hint::black_box($crate::watched!($value));
        $h.after();
    };
}

/// As `call!` with a pattern, for a `Result` whose error is visited.
#[macro_export]
#[doc(hidden)]
macro_rules! attempt {
    ($h:ident, let $pattern:pat = $value:expr) => {
        $h.before(stringify!($value), file!());
        let result = match $crate::watched!($value) {
            Ok(value) => Ok::<_, ()>(value),
            Err(error) => {
                $h.bind("Err(error)");
                $crate::visit!($h, error);
                return None;
            }
        };
        let $pattern = result else { return None };
        $h.bind(stringify!($pattern));
    };
}

/// `visit!(h, value)`, `visit!(h, &*value)` or `visit!(h, &mut *value)` makes some of a value's calls.
#[macro_export]
#[doc(hidden)]
macro_rules! visit {
    ($h:ident, &mut *$name:ident) => {
        $h.change::<crate::Api, _, _>(&mut *$name, stringify!($name))
    };
    ($h:ident, &*$name:ident) => {
        $h.read::<crate::Api, _, _>(&*$name, stringify!($name))
    };
    ($h:ident, $name:ident) => {
        $h.own::<crate::Api, _>($name, stringify!($name))
    };
}

/// `each!(h, PATTERN = iterator, { … })` drains an iterator, up to a bound or an item that does not
/// match, and runs the statements for some of the items.
#[macro_export]
#[doc(hidden)]
macro_rules! each {
    ($h:ident, $pattern:pat = $items:ident $(, { $($body:tt)* })?) => {
        for is_wanted in $h.items() {
            $h.before(concat!(stringify!($items), ".next()"), file!());
            let Some($pattern) = ::std::hint::black_box($crate::watched!($items.next())) else { break };
            let _ = is_wanted;
            $(if is_wanted {
                $h.bind(concat!("Some(", stringify!($pattern), ")"));
                let _: Option<()> = $crate::hunt::Hunt::within(|| {
                    $($body)*
                    None
                });
            })?
        }
        $h.after();
    };
}

/// Makes one binary of several targets, each `NAME => module::function`. It runs the one that the
/// variable `FUZZPATH_TARGET` names, or else the one that its own file is named after.
#[macro_export]
#[doc(hidden)]
macro_rules! targets {
    ($($name:ident => $function:path,)*) => {
        /// Lets this crate implement the harness's traits for the types of another.
        pub struct Api;

        libfuzzer_sys::fuzz_target!(|data: &[u8]| -> libfuzzer_sys::Corpus {
            match $crate::hunt::dispatch(&[$((stringify!($name), $function)),*], data) {
                true => libfuzzer_sys::Corpus::Keep,
                false => libfuzzer_sys::Corpus::Reject,
            }
        });
    };
}
