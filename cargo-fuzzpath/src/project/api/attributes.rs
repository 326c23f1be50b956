//! What an item's attributes say, in a build for fuzzing.

use std::collections::BTreeSet;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Meta, Token};

/// The settings that hold on the one supported platform.
const SET: &[(&str, &str)] = &[("fuzzing", ""), ("debug_assertions", ""), ("panic", "unwind")];

const UNSET: &[&str] = &["test", "doc", "doctest", "docsrs", "miri", "windows", "panic"];

/// The attributes that bear on calling an item.
#[derive(Default)]
pub struct Attributes {
    /// Its `cfg` is false, or cannot be known.
    pub is_absent: bool,
    /// It is hidden from the docs, or deprecated.
    pub is_discouraged: bool,
    pub derives: Vec<String>,
    /// The file of a module.
    pub path: Option<String>,
}

impl Attributes {
    /// Reads them as a build with these features would.
    pub fn read(attributes: &[Attribute], features: &BTreeSet<String>) -> Self {
        let mut all = Self::default();
        attributes.iter().for_each(|attribute| all.add(&attribute.meta, features));
        all
    }

    fn add(&mut self, meta: &Meta, features: &BTreeSet<String>) {
        let inner = nested(meta);
        let condition = || inner.first().and_then(|first| holds(first, features));
        match name(meta).as_str() {
            "cfg" => self.is_absent |= condition() != Some(true),
            "cfg_attr" if condition() == Some(true) => {
                inner[1..].iter().for_each(|meta| self.add(meta, features))
            }
            "deprecated" => self.is_discouraged = true,
            "doc" => self.is_discouraged |= inner.iter().any(|meta| name(meta) == "hidden"),
            "derive" => self.derives.extend(inner.iter().map(name)),
            "path" => self.path = value(meta),
            _ => {}
        }
    }
}

/// Whether a condition holds, if that can be known.
fn holds(condition: &Meta, features: &BTreeSet<String>) -> Option<bool> {
    let parts: Vec<_> = nested(condition).iter().map(|part| holds(part, features)).collect();
    let decided_by = |decisive: bool| match parts.contains(&Some(decisive)) {
        true => Some(decisive),
        false => (!parts.contains(&None)).then_some(!decisive),
    };
    let (name, value) = (name(condition), value(condition).unwrap_or_default());
    match name.as_str() {
        "all" => decided_by(false),
        "any" => decided_by(true),
        "not" => parts.first()?.map(|part| !part),
        "feature" => Some(features.contains(&value)),
        "target_has_atomic" => Some(value != "128"),
        name if SET
            .iter()
            .chain(crate::base::sys::SUPPORTED_CFG)
            .any(|set| *set == (name, &value)) =>
        {
            Some(true)
        }
        name if name.starts_with("target_") || UNSET.contains(&name) => Some(false),
        _ => None,
    }
}

fn name(meta: &Meta) -> String {
    meta.path().segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

fn nested(meta: &Meta) -> Vec<Meta> {
    let Meta::List(list) = meta else { return Vec::new() };
    list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .map(Vec::from_iter)
        .unwrap_or_default()
}

fn value(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}
