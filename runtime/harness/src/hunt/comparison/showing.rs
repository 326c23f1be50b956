//! Makes text of any value. The compiler takes the method that needs the fewest references removed, so each type
//! gets the best that it has.

use std::fmt::{self, Debug, Display, Write};

/// A value may have no end.
const LONGEST: usize = 16 << 10;

/// A value to show.
pub struct Value<'a, T>(pub &'a T);

/// How it was shown, and the text.
pub type Text = (Means, String);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Means {
    Debug,
    Display,
    Nothing,
}

struct Bounded(String);

impl Write for Bounded {
    #[export_name = "__sanitizer_fuzzpath_hunt_write"]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST {
            return Err(fmt::Error);
        }
        Ok(())
    }
}

#[inline(never)]
fn bounded(means: Means, value: fmt::Arguments) -> Text {
    let mut text = Bounded(String::new());
    let _ = text.write_fmt(value);
    (means, text.0)
}

pub trait ByDebug {
    fn text(&self) -> Text;
}

impl<T: Debug> ByDebug for &Value<'_, T> {
    fn text(&self) -> Text {
        bounded(Means::Debug, format_args!("{:?}", self.0))
    }
}

pub trait ByDisplay {
    fn text(&self) -> Text;
}

impl<T: Display> ByDisplay for &&Value<'_, T> {
    fn text(&self) -> Text {
        bounded(Means::Display, format_args!("{}", self.0))
    }
}

pub trait ByNothing {
    fn text(&self) -> Text {
        (Means::Nothing, String::new())
    }
}

impl<T> ByNothing for Value<'_, T> {}

pub trait HasShape {
    fn shape(&self) -> &'static str;
}

impl<T, E> HasShape for Value<'_, Result<T, E>> {
    fn shape(&self) -> &'static str {
        ["Err(…)", "Ok(…)"][usize::from(self.0.is_ok())]
    }
}

impl<T> HasShape for Value<'_, Option<T>> {
    fn shape(&self) -> &'static str {
        ["None", "Some(…)"][usize::from(self.0.is_some())]
    }
}

pub trait Shapeless {
    fn shape(&self) -> &'static str {
        "a value"
    }
}

impl<T> Shapeless for &Value<'_, T> {}
