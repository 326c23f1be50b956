//! Just enough JSON to write events.

use std::fmt::Write;

/// A value that can be written as JSON.
pub trait Json {
    fn write(&self, out: &mut String);
}

/// An object, built field by field.
#[derive(Default)]
pub struct Object(String);

impl Object {
    pub fn with(mut self, name: &str, value: impl Json) -> Self {
        if !self.0.is_empty() {
            self.0.push(',');
        }
        name.write(&mut self.0);
        self.0.push(':');
        value.write(&mut self.0);
        self
    }
}

impl Json for Object {
    fn write(&self, out: &mut String) {
        out.extend(["{", &self.0, "}"]);
    }
}

impl Json for str {
    fn write(&self, out: &mut String) {
        out.push('"');
        for c in self.chars() {
            match c {
                '"' | '\\' => out.extend(['\\', c]),
                '\0'..' ' => _ = write!(out, "\\u{:04x}", c as u32),
                _ => out.push(c),
            }
        }
        out.push('"');
    }
}

impl Json for String {
    fn write(&self, out: &mut String) {
        self.as_str().write(out);
    }
}

impl Json for std::path::Path {
    fn write(&self, out: &mut String) {
        self.to_string_lossy().write(out);
    }
}

impl<T: Json + ?Sized> Json for &T {
    fn write(&self, out: &mut String) {
        (**self).write(out);
    }
}

impl<T: Json> Json for Option<T> {
    fn write(&self, out: &mut String) {
        match self {
            Some(value) => value.write(out),
            None => out.push_str("null"),
        }
    }
}

impl<T: Json> Json for [T] {
    fn write(&self, out: &mut String) {
        out.push('[');
        for (index, item) in self.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            item.write(out);
        }
        out.push(']');
    }
}

macro_rules! as_displayed {
    ($($type:ty),*) => {$(
        impl Json for $type {
            fn write(&self, out: &mut String) {
                let _ = write!(out, "{self}");
            }
        }
    )*};
}
as_displayed!(bool, u32, u64, usize, f64);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::rng::Rng;

    #[test]
    fn any_text_survives_a_real_parser() {
        let mut rng = Rng::new(1);
        for _ in 0..2000 {
            let text: String = (0..rng.below(12))
                .filter_map(|_| char::from_u32(rng.skewed(0x11_0000) as u32))
                .collect();
            let mut out = String::new();
            Object::default().with(&text, &[Some(&text), None][..]).write(&mut out);
            let parsed: serde_json::Value = serde_json::from_str(&out).unwrap();
            assert_eq!(parsed, serde_json::json!({ &text: [&text, null] }));
        }
    }
}
