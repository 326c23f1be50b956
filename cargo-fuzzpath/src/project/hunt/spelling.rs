//! Writes types as code.

use crate::project::api::{standard, Api, Ty};
use std::collections::{BTreeMap, HashMap};

/// What `std` has in scope everywhere, since the edition of 2021.
const PRELUDE: &str = "AsMut AsRef Box Clone Copy Default DoubleEndedIterator Drop Eq Err ExactSizeIterator \
    Extend Fn FnMut FnOnce From FromIterator Into IntoIterator Iterator None Ok Option Ord PartialEq \
    PartialOrd Result Send Sized Some String Sync ToOwned ToString TryFrom TryInto Unpin Vec";
/// What a hunted target has in scope besides.
const OURS: &str = "Api Call Draw Entry Fragile Functions Hunt Miscounted Overstating Subject";

/// The names of an API's types and traits.
pub struct Spelling<'a> {
    api: &'a Api,
    /// The path of each name that is imported.
    pub imports: BTreeMap<&'a str, &'a str>,
    /// Whether the code is of a recent edition, and may have imports.
    pub is_brief: bool,
}

/// The last part of a path.
pub fn last(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

impl<'a> Spelling<'a> {
    pub fn new(api: &'a Api, is_brief: bool) -> Self {
        let types = api.types.values().filter_map(|it| it.paths.first());
        let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
        types
            .chain(api.traits.values())
            .for_each(|path| by_name.entry(last(path)).or_default().push(path));
        let is_free = |name: &str| {
            name.starts_with(char::is_uppercase)
                && PRELUDE.split(' ').chain(OURS.split(' ')).all(|it| it != name)
        };
        let unique = by_name
            .into_iter()
            .filter(|(name, paths)| is_brief && paths.len() == 1 && is_free(name));
        Self { api, imports: unique.map(|(name, paths)| (name, paths[0])).collect(), is_brief }
    }

    /// Whether a trait's methods can be called with no import.
    pub fn is_in_prelude(&self, ty: &Ty) -> bool {
        let is_recent = matches!(ty.name(), "TryFrom" | "TryInto" | "FromIterator");
        ty.head.starts_with("std::")
            && PRELUDE.split(' ').any(|it| it == ty.name())
            && (self.is_brief || !is_recent)
    }

    /// A public path, as short as the imports make it.
    pub fn shorten(&self, path: &str) -> String {
        let parent = path.rsplit_once("::").map_or("", |it| it.0);
        match [path, parent].into_iter().find(|it| self.imports.get(last(it)) == Some(it)) {
            Some(imported) => path[imported.len() - last(imported).len()..].to_owned(),
            None => path.to_owned(),
        }
    }

    /// A type or a trait without its arguments, unless another crate cannot name it.
    pub fn head(&self, ty: &Ty) -> Option<String> {
        let own = self.api.public(ty).map(|it| &it.paths[0]).or(self.api.traits.get(&ty.head));
        match own {
            Some(path) => Some(self.shorten(path)),
            None if self.is_in_prelude(ty) => Some(ty.name().to_owned()),
            None if ty.head.starts_with("std::") || &*ty.head == standard::LENGTH => {
                Some(ty.head.to_string())
            }
            None => ty.head.chars().all(char::is_alphanumeric).then(|| ty.head.to_string()),
        }
    }

    /// A type within a function.
    pub fn ty(&self, ty: &Ty) -> Option<String> {
        self.with_lifetime(ty, "")
    }

    /// A type that is about to be followed by `::`.
    pub fn path(&self, ty: &Ty) -> Option<String> {
        let text = self.ty(ty)?;
        Some(
            if text.starts_with(char::is_alphabetic) && (ty.args.is_empty() || text.contains('<')) {
                text.replacen('<', "::<", 1)
            } else {
                format!("<{text}>")
            },
        )
    }

    /// The lifetimes of an `impl` for a type, and the type with them. The run's, `'h`, outlasts the others.
    pub fn for_impl(&self, ty: &Ty) -> Option<(String, String)> {
        let text = self.with_lifetime(ty, "'h")?;
        let pieces = Vec::from_iter(text.split("'h"));
        if pieces.len() < 3 {
            return Some(("'h".to_owned(), text));
        }
        // Behind `&mut`, two could not be taken for one.
        let names = Vec::from_iter(
            ('a'..'h').chain('i'..='z').take(pieces.len() - 1).map(|it| format!("'{it}")),
        );
        let text = pieces
            .iter()
            .zip(names.iter().map(String::as_str).chain([""]))
            .flat_map(|(a, b)| [*a, b]);
        Some((format!("'h: {}, {}", names.join(" + "), names.join(", ")), text.collect()))
    }

    /// Those that are not the defaults at the end.
    fn spelt_args<'t>(&self, ty: &'t Ty) -> Vec<&'t Ty> {
        let (mut args, declared) =
            (Vec::from_iter(ty.plain_args()), self.api.public(ty).map(|it| &it.generics.params));
        let default =
            |at: usize| declared?.get(at)?.1.as_ref().filter(|it| !it.head.starts_with('#'));
        while args.last().is_some_and(|&last| default(args.len() - 1) == Some(last)) {
            args.pop();
        }
        args
    }

    /// A type with this for each of its lifetimes, or with none if it is empty.
    fn with_lifetime(&self, ty: &Ty, lifetime: &str) -> Option<String> {
        let args: Vec<String> = self
            .spelt_args(ty)
            .iter()
            .map(|it| self.with_lifetime(it, lifetime))
            .collect::<Option<_>>()?;
        let gap = if lifetime.is_empty() { "" } else { " " };
        Some(match (&*ty.head, &args[..]) {
            ("&", [to]) => format!("&{lifetime}{gap}{to}"),
            ("&mut", [to]) => format!("&{lifetime}{gap}mut {to}"),
            ("&'static", [to]) => format!("&'static {to}"),
            ("[]", [item]) => format!("[{item}]"),
            ("[;]", [item, length]) => format!("[{item}; {length}]"),
            ("()", [only]) => format!("({only},)"),
            ("()", items) => format!("({})", items.join(", ")),
            ("fn", [inputs, output]) => format!("fn{inputs} -> {output}"),
            ("closure" | "dyn" | "impl", _) => return None,
            (head, _) if head.starts_with('#') => head[1..].to_owned(),
            _ => {
                let own =
                    self.api.public(ty).map_or(usize::from(ty.std().0 == "Cow"), |it| it.lifetimes);
                let lifetimes =
                    vec![lifetime.to_owned(); if lifetime.is_empty() { 0 } else { own }];
                match [lifetimes, args].concat().join(", ") {
                    none if none.is_empty() => self.head(ty)?,
                    all => format!("{}<{all}>", self.head(ty)?),
                }
            }
        })
    }
}

/// Any type in few words, for a person.
pub fn brief(ty: &Ty) -> String {
    let args = Vec::from_iter(ty.plain_args().map(brief));
    match (ty.name().trim_start_matches(['$', '#']).trim_end_matches('\''), &args[..]) {
        ("&", [to]) => format!("&{to}"),
        (borrow @ ("&mut" | "&'static" | "dyn" | "impl"), _) => {
            format!("{borrow} {}", args.join(" + "))
        }
        ("[]" | "[;]", _) => format!("[{}]", args.join("; ")),
        ("()", _) => format!("({})", args.join(", ")),
        ("?", _) => "_".to_owned(),
        (name, []) => name.to_owned(),
        (name, _) => format!("{name}<{}>", args.join(", ")),
    }
}
