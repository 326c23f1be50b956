//! Types with their imports and aliases resolved, in a form that is easy to match.

use super::items::{Definition, Id};
use super::Api;
use std::collections::BTreeMap;
use std::fmt;
use syn::{FnArg, GenericArgument, GenericParam, Generics, Pat, PathArguments, ReceiverKind};
use syn::{ReturnType, Type, TypeParamBound, WherePredicate};

/// Aliases of aliases are followed this far.
const ALIAS_DEPTH: usize = 8;

/// A type or a trait. Lifetimes are left out, but for `'static`.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Shared(Box<Shape>),
    Mutable(Box<Shape>),
    Slice(Box<Shape>),
    /// From the standard library, by its last name, or from another crate, by its path.
    Named(String, Vec<Shape>),
    Local(Id, Vec<Shape>),
    Parameter(String),
    Impl(Vec<Shape>),
    Dyn(Vec<Shape>),
    Other,
}

impl Shape {
    /// The first argument, if this is the standard type or trait of that name.
    pub fn inside(&self, name: &str) -> Option<&Shape> {
        match self {
            Shape::Named(own, arguments) if own == name => arguments.first(),
            _ => None,
        }
    }

    pub fn is(&self, name: &str) -> bool {
        matches!(self, Shape::Named(own, _) if own == name)
    }

    /// Whether it holds a type that the compiler could not infer from an empty value.
    pub fn is_generic(&self) -> bool {
        match self {
            Shape::Parameter(_) | Shape::Impl(_) | Shape::Other => true,
            Shape::Shared(inner) | Shape::Mutable(inner) | Shape::Slice(inner) => {
                inner.is_generic()
            }
            Shape::Named(_, inner) | Shape::Local(_, inner) | Shape::Dyn(inner) => {
                inner.iter().any(Shape::is_generic)
            }
        }
    }
}

/// As Rust would write it, for the standard types.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |all: &[Shape]| all.iter().map(Shape::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Shape::Shared(inner) => write!(f, "&{inner}"),
            Shape::Mutable(inner) => write!(f, "&mut {inner}"),
            Shape::Slice(inner) => write!(f, "[{inner}]"),
            Shape::Named(name, arguments) if arguments.is_empty() => f.write_str(name),
            Shape::Named(name, arguments) => write!(f, "{name}<{}>", list(arguments)),
            _ => f.write_str("?"),
        }
    }
}

/// How a method takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    None,
    /// By value or by shared reference.
    Plain,
    Mutable,
}

/// A function's signature, resolved.
pub struct Header {
    pub name: String,
    pub receiver: Receiver,
    /// Whether it borrows `self` for a lifetime of the type's own, as `&'a mut self` does.
    pub keeps_receiver: bool,
    pub parameters: Vec<(String, Shape)>,
    pub output: Option<Shape>,
    /// The function's own type parameters, in order.
    pub own_generics: Vec<String>,
    /// The bounds of those, and of its `impl`'s.
    pub bounds: Bounds,
}

/// Each type parameter's traits.
pub type Bounds = BTreeMap<String, Vec<Shape>>;

/// An `impl` block's first line, resolved.
pub struct Block {
    pub self_type: Shape,
    pub of_trait: Option<Shape>,
    pub item: Option<Shape>,
    /// None if they are beyond what [`Bounds`] can say.
    pub bounds: Option<Bounds>,
}

/// What names mean at one place in the source.
#[derive(Clone)]
pub struct Place<'a> {
    api: &'a Api,
    module: Id,
    /// `Self` and the type parameters.
    known: BTreeMap<String, Shape>,
    depth: usize,
}

impl Api {
    pub fn place(&self, module: Id) -> Place<'_> {
        Place { api: self, module, known: BTreeMap::new(), depth: 0 }
    }

    fn place_in_impl(&self, id: Id) -> Place<'_> {
        let block = &self.items.impls[id];
        let mut place = self.place(block.module).with(&block.generics);
        place.known.insert("Self".to_owned(), place.shape(&block.self_type));
        place
    }

    pub fn block(&self, id: Id) -> Block {
        let (block, place) = (&self.items.impls[id], self.place_in_impl(id));
        Block {
            self_type: place.known["Self"].clone(),
            of_trait: block.of_trait.as_ref().map(|path| place.path(path)),
            item: block.item.as_ref().map(|item| place.shape(item)),
            bounds: place.bounds(&block.generics),
        }
    }

    /// The signature of a function that other crates may call, unless it is too intricate.
    pub fn header(&self, id: Id) -> Option<Header> {
        let function = Some(&self.items.functions[id]).filter(|function| function.is_offered)?;
        let signature = &function.signature;
        let outer = function.owner.map_or(self.place(function.module), |id| self.place_in_impl(id));
        let place = outer.with(&signature.generics);
        let mut bounds = place.bounds(&signature.generics)?;
        if let Some(owner) = function.owner {
            for (name, traits) in self.blocks[owner].bounds.clone()? {
                bounds.entry(name).or_default().extend(traits);
            }
        }
        let (mut receiver, mut parameters) = (Receiver::None, Vec::new());
        for parameter in &signature.inputs {
            match parameter {
                FnArg::Receiver(own) => match own.kind {
                    ReceiverKind::Reference(_, _, Some(_)) => receiver = Receiver::Mutable,
                    ReceiverKind::Reference(..) | ReceiverKind::Value => receiver = Receiver::Plain,
                    _ => return None,
                },
                FnArg::Typed(typed) => {
                    let name = match &*typed.pat {
                        Pat::Ident(pattern) => pattern.ident.to_string(),
                        _ => "value".to_owned(),
                    };
                    parameters.push((name, place.shape(&typed.ty)));
                }
            }
        }
        let output = match &signature.output {
            ReturnType::Default => None,
            ReturnType::Type(_, output) if matches!(**output, Type::Never(_)) => return None,
            ReturnType::Type(_, output) => Some(place.shape(output)),
        };
        let keeps_receiver = signature.receiver().is_some_and(|own| match &own.kind {
            ReceiverKind::Reference(_, Some(lifetime), _) => {
                signature.generics.lifetimes().all(|own| own.lifetime != *lifetime)
            }
            _ => false,
        });
        let own_generics = signature.generics.type_params().map(|one| one.ident.to_string());
        let (name, own_generics) = (signature.ident.to_string(), own_generics.collect());
        Some(Header { name, receiver, keeps_receiver, parameters, output, own_generics, bounds })
    }
}

impl Place<'_> {
    fn with(mut self, generics: &Generics) -> Self {
        let names = generics.type_params().map(|parameter| parameter.ident.to_string());
        self.known.extend(names.map(|name| (name.clone(), Shape::Parameter(name))));
        self
    }

    pub fn shape(&self, of: &Type) -> Shape {
        let boxed = |inner| Box::new(self.shape(inner));
        match of {
            Type::Reference(it) if it.lifetime.as_ref().is_some_and(is_static) => Shape::Other,
            Type::Reference(it) if it.mutability.is_some() => Shape::Mutable(boxed(&it.elem)),
            Type::Reference(it) => Shape::Shared(boxed(&it.elem)),
            Type::Slice(it) => Shape::Slice(boxed(&it.elem)),
            Type::Paren(it) => self.shape(&it.elem),
            Type::ImplTrait(it) => Shape::Impl(self.traits(&it.bounds)),
            Type::TraitObject(it) => Shape::Dyn(self.traits(&it.bounds)),
            Type::Path(it) if it.qself.is_none() => self.path(&it.path),
            _ => Shape::Other,
        }
    }

    fn path(&self, path: &syn::Path) -> Shape {
        let names: Vec<String> = path.segments.iter().map(|one| one.ident.to_string()).collect();
        if let Some(known) = self.known.get(&names[0]) {
            return if names.len() == 1 { known.clone() } else { Shape::Other };
        }
        let arguments = path.segments.last().map(|last| self.arguments(&last.arguments));
        let mut arguments = arguments.unwrap_or_default();
        let items = &self.api.items;
        let from =
            path.leading_colon.as_ref().map_or(self.module, |_| items.modules[self.module].root);
        match self.api.names.type_at(items, from, &names) {
            Definition::Type(id) => {
                arguments.retain(|argument| !argument.is("'static"));
                self.local(id, arguments)
            }
            Definition::Foreign(path) => match &path[..] {
                [.., module, name] if module == "fmt" => {
                    Shape::Named(format!("fmt::{name}"), arguments)
                }
                [root, .., name] if ["std", "core", "alloc"].contains(&root.as_str()) => {
                    Shape::Named(name.clone(), arguments)
                }
                _ => Shape::Named(path.join("::"), arguments),
            },
            // A module named `str` does not hide the type.
            Definition::Module(_) if names == ["str"] => Shape::Named("str".to_owned(), arguments),
            _ => Shape::Other,
        }
    }

    fn local(&self, id: Id, arguments: Vec<Shape>) -> Shape {
        let item = &self.api.items.types[id];
        let Some(aliased) = &item.alias_of else { return Shape::Local(id, arguments) };
        if self.depth == ALIAS_DEPTH {
            return Shape::Other;
        }
        let names = item.generics.type_params().map(|parameter| parameter.ident.to_string());
        let known = names.zip(arguments.into_iter().chain(std::iter::repeat(Shape::Other)));
        Place { module: item.module, known: known.collect(), depth: self.depth + 1, ..*self }
            .shape(aliased)
    }

    fn arguments(&self, arguments: &PathArguments) -> Vec<Shape> {
        let PathArguments::AngleBracketed(list) = arguments else { return Vec::new() };
        let shape = |argument: &GenericArgument| match argument {
            GenericArgument::Lifetime(lifetime) => is_static(lifetime).then(forever),
            GenericArgument::Type(inner) => Some(self.shape(inner)),
            GenericArgument::AssocType(associated) => Some(self.shape(&associated.ty)),
            _ => Some(Shape::Other),
        };
        list.args.iter().filter_map(shape).collect()
    }

    fn traits<'b>(&self, bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> Vec<Shape> {
        let shape = |bound: &TypeParamBound| match bound {
            TypeParamBound::Trait(it) if it.maybe.is_some() => {
                Some(Shape::Named("?Sized".to_owned(), Vec::new()))
            }
            TypeParamBound::Trait(it) => Some(self.path(&it.path)),
            TypeParamBound::Lifetime(lifetime) => is_static(lifetime).then(forever),
            _ => None,
        };
        bounds.into_iter().filter_map(shape).collect()
    }

    fn bounds(&self, generics: &Generics) -> Option<Bounds> {
        let mut bounds = Bounds::new();
        for parameter in &generics.params {
            match parameter {
                GenericParam::Type(it) => {
                    _ = bounds.insert(it.ident.to_string(), self.traits(&it.bounds))
                }
                GenericParam::Lifetime(_) => {}
                GenericParam::Const(_) => return None,
            }
        }
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            let WherePredicate::Type(predicate) = predicate else { continue };
            let Shape::Parameter(name) = self.shape(&predicate.bounded_ty) else { return None };
            bounds.entry(name).or_default().extend(self.traits(&predicate.bounds));
        }
        Some(bounds)
    }
}

fn is_static(lifetime: &syn::Lifetime) -> bool {
    lifetime.ident == "static"
}

fn forever() -> Shape {
    Shape::Named("'static".to_owned(), Vec::new())
}
