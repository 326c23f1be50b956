//! Writes a call's arguments: the input in one, and a plain value in each of the others.

use super::feed::{self, Feed};
use super::items::{Definition, Id};
use super::resolved::Api;
use super::shape::{Header, Receiver, Shape};

/// How many constructors may be nested in one argument.
const DEPTH: usize = 2;

/// The statements of a target's body, as they are written.
#[derive(Clone)]
pub struct Writer<'a> {
    pub api: &'a Api,
    pub lines: Vec<String>,
    /// How many values were made up. Each may break a rule that the types do not show.
    pub guesses: i32,
    variables: Vec<String>,
    depth: usize,
}

impl<'a> Writer<'a> {
    /// One that has written nothing yet.
    pub fn new(api: &'a Api) -> Self {
        let variables = ["data", "text", "item"].map(Into::into).into();
        Self { api, lines: Vec::new(), guesses: 0, variables, depth: 0 }
    }

    /// A name like the wanted one that is not in use.
    pub fn variable(&mut self, wanted: &str) -> String {
        let wanted = wanted.trim_start_matches('_').to_lowercase();
        let is_name = syn::parse_str::<syn::Ident>(&wanted).is_ok() && wanted != "gen";
        let wanted = if is_name { wanted } else { "value".to_owned() };
        let mut name = wanted.clone();
        for number in 2.. {
            if !self.variables.contains(&name) {
                break;
            }
            name = format!("{wanted}{number}");
        }
        self.variables.push(name.clone());
        name
    }

    /// Gives a value a name, since what a call returns may borrow from it.
    pub fn bind(&mut self, name: &str, value: &str, is_mutable: bool) -> String {
        let name = self.variable(name);
        self.lines.push(format!("let {}{name} = {value};", if is_mutable { "mut " } else { "" }));
        name
    }

    /// What follows a function's name in a call. `fed` is the parameter that takes the input.
    pub fn arguments(&mut self, header: &Header, fed: Option<(usize, &Feed)>) -> Option<String> {
        let (mut values, mut decided) = (Vec::new(), Vec::new());
        for (index, (name, shape)) in header.parameters.iter().enumerate() {
            values.push(match fed.filter(|&(fed, _)| fed == index) {
                Some((_, feed)) => {
                    decided.extend(feed.decides.clone());
                    self.borrowed("input", feed.value, feed.borrow)
                }
                None => self.filler(name, shape, header, &mut decided)?,
            });
        }
        let is_open = |name: &String| !decided.contains(name);
        let mut of_the_impl =
            header.bounds.keys().filter(|name| !header.own_generics.contains(name));
        if header.receiver == Receiver::None && of_the_impl.any(is_open) {
            return None;
        }
        let mut types = String::new();
        if header.own_generics.iter().any(is_open) {
            let choose = |name: &String| match is_open(name) {
                true => self.implementer(&header.bounds[name]),
                false => Some("_"),
            };
            let chosen: Option<Vec<&str>> = header.own_generics.iter().map(choose).collect();
            types = format!("::<{}>", chosen?.join(", "));
        }
        Some(format!("{types}({})", values.join(", ")))
    }

    fn borrowed(&mut self, name: &str, value: &str, borrow: &str) -> String {
        match (borrow, value) {
            ("", _) | ("&", "data" | "text") => format!("{borrow}{value}"),
            _ => format!("{borrow}{}", self.bind(name, value, borrow != "&")),
        }
    }

    fn filler(
        &mut self,
        name: &str,
        shape: &Shape,
        header: &Header,
        decided: &mut Vec<String>,
    ) -> Option<String> {
        let (borrow, inner) = match shape {
            Shape::Shared(inner) => ("&", &**inner),
            Shape::Mutable(inner) => ("&mut ", &**inner),
            _ => ("", shape),
        };
        let value = match inner {
            Shape::Parameter(parameter)
                if header.receiver == Receiver::None || header.own_generics.contains(parameter) =>
            {
                (!decided.contains(parameter)).then_some(())?;
                decided.push(parameter.clone());
                sink(header.bounds.get(parameter)?)?.to_owned()
            }
            Shape::Impl(traits) | Shape::Dyn(traits) => sink(traits)?.to_owned(),
            Shape::Slice(element) if borrow == "&mut " => self.buffer(element)?,
            Shape::Local(id, arguments) if arguments.is_empty() => self.instance(*id)?,
            _ if inner.is_generic() => return None,
            _ => {
                let (value, guesses) = plain(name, inner)?;
                self.guesses += guesses;
                match inner {
                    Shape::Slice(_) => return Some(value.to_owned()),
                    _ if inner.is("str") => return (borrow == "&").then(|| value.to_owned()),
                    _ => value.to_owned(),
                }
            }
        };
        Some(self.borrowed(name, &value, borrow))
    }

    /// Room for a function's results.
    fn buffer(&mut self, element: &Shape) -> Option<String> {
        if element.is("u8") {
            self.guesses += 2;
            return Some("vec![0; 1 << 16]".to_owned());
        }
        let (api, mut constants) = (self.api, self.api.items.constants.iter().enumerate());
        let blank = constants.find_map(|(id, (module, of))| {
            let path = api.names.paths(&Definition::Constant(id)).first()?;
            let shape = api.place(*module).shape(of);
            (matches!(shape, Shape::Local(..)) && shape == *element).then_some(path)
        });
        Some(format!("[{}; 64]", blank?))
    }

    /// A value of one of the library's types that has no type parameters.
    pub fn instance(&mut self, id: Id) -> Option<String> {
        let (api, item) = (self.api, &self.api.items.types[id]);
        let path = api.path_of(id).filter(|_| !has_parameters(api, id))?;
        if item.derives.iter().any(|name| name == "Default")
            || implements(api, id, |one| one.is("Default"))
        {
            return Some(format!("{path}::default()"));
        }
        if let Some(variant) = &item.plain_variant {
            return Some(format!("{path}::{variant}"));
        }
        let makes_one = |header: &Header| {
            header.name == "new"
                && header.receiver == Receiver::None
                && matches!(header.output, Some(Shape::Local(made, _)) if made == id)
        };
        let new = api.methods_of(id).filter_map(|method| api.header(method)).find(makes_one)?;
        (self.depth < DEPTH).then_some(())?;
        self.depth += 1;
        let arguments = self.arguments(&new, None)?;
        self.depth -= 1;
        Some(format!("{path}::new{arguments}"))
    }

    /// A public type for a parameter such as the `T` of `from_str::<T>`. One that can hold any
    /// document reaches the most code, and such a type is an enum with many variants.
    fn implementer(&self, bounds: &[Shape]) -> Option<&'a str> {
        let telling: Vec<&Shape> = bounds.iter().filter(|one| !one.is("Sized")).collect();
        let [wanted] = telling[..] else { return None };
        let api = self.api;
        let has_it = |&id: &Id| match wanted {
            _ if is_deserialize(wanted) => {
                api.items.types[id].derives.iter().any(|name| name == "Deserialize")
                    || implements(api, id, is_deserialize)
            }
            Shape::Local(_, arguments) if arguments.is_empty() => {
                implements(api, id, |one| one == wanted)
            }
            _ => false,
        };
        let is_usable =
            |&id: &Id| api.items.types[id].generics.params.is_empty() && api.path_of(id).is_some();
        let types = (0..api.items.types.len()).filter(is_usable).filter(has_it);
        api.path_of(types.max_by_key(|&id| api.items.types[id].variants)?).map(String::as_str)
    }
}

/// Whether a type has parameters other than lifetimes.
pub fn has_parameters(api: &Api, id: Id) -> bool {
    let generics = &api.items.types[id].generics;
    generics.params.len() > generics.lifetimes().count()
}

fn implements(api: &Api, id: Id, is_wanted: impl Fn(&Shape) -> bool) -> bool {
    api.blocks_of(id).any(|(_, block)| block.of_trait.as_ref().is_some_and(&is_wanted))
}

fn is_deserialize(bound: &Shape) -> bool {
    let Shape::Named(path, arguments) = bound else { return false };
    arguments.is_empty()
        && path.trim_end_matches("Owned").rsplit("::").next() == Some("Deserialize")
}

/// A writer that keeps nothing.
fn sink(traits: &[Shape]) -> Option<&'static str> {
    match traits.iter().filter(|one| !feed::is_common(one)).collect::<Vec<_>>()[..] {
        [only] if only.is("Write") => Some("std::io::sink()"),
        [only] if only.is("fmt::Write") => Some("String::new()"),
        _ => None,
    }
}

/// The plainest value of a standard type, and how much of a guess that is.
fn plain(name: &str, shape: &Shape) -> Option<(&'static str, i32)> {
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let name = match shape {
        Shape::Slice(_) => return Some(("&[]", 3)),
        Shape::Named(name, _) => name.as_str(),
        _ => return None,
    };
    Some(match name {
        "Option" => ("None", 0),
        "Vec" => ("Vec::new()", 0),
        "String" => ("String::new()", 1),
        "bool" => ("false", 1),
        "char" => ("','", 2),
        "str" => ("\"\"", 3),
        "u8" | "u16" | "u32" | "u64" | "usize" | "i8" | "i16" | "i32" | "i64" | "isize" => {
            match () {
                _ if has(&["radix"]) => ("10", 1),
                _ if has(&["limit", "max", "capacity", "size", "width", "depth"]) => ("100", 2),
                _ => ("0", 3),
            }
        }
        _ => return None,
    })
}
