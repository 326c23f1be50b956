//! A library's items, with the names in their signatures resolved.

use super::items::{Definition, Id, Items};
use super::library::Library;
use super::names::Names;
use super::shape::{Block, Bounds, Header, Receiver, Shape};
use std::collections::BTreeMap;
use syn::{FnArg, GenericArgument, GenericParam, Generics, Pat, PathArguments, ReceiverKind};
use syn::{ReturnType, Type, TypeParamBound, WherePredicate};

/// Aliases of aliases are followed this far.
const ALIAS_DEPTH: usize = 8;

/// A library's items, with their names resolved.
pub struct Api {
    pub items: Items,
    pub names: Names,
    /// One for each of the items' `impl`s.
    pub blocks: Vec<Block>,
}

impl Api {
    /// Reads a library's source.
    pub fn read(library: &Library) -> Self {
        let items = Items::read(library);
        let mut api = Self { names: Names::resolve(&items, &library.name), items, blocks: vec![] };
        api.blocks = (0..api.items.impls.len()).map(|id| api.block(id)).collect();
        api
    }

    /// The shortest public path of a type.
    pub fn path_of(&self, id: Id) -> Option<&String> {
        self.names.paths(&Definition::Type(id)).first()
    }

    /// The `impl`s of a type, each with its index.
    pub fn blocks_of(&self, id: Id) -> impl Iterator<Item = (Id, &Block)> {
        let blocks = self.blocks.iter().enumerate();
        blocks
            .filter(move |(_, block)| matches!(block.self_type, Shape::Local(own, _) if own == id))
    }

    /// The functions of an `impl`.
    pub fn functions_in(&self, block: Id) -> impl Iterator<Item = Id> + '_ {
        let functions = &self.items.functions;
        (0..functions.len()).filter(move |&id| functions[id].owner == Some(block))
    }

    /// The functions of a type that belong to no trait.
    pub fn methods_of(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        let own = self.blocks_of(id).filter(|(_, block)| block.of_trait.is_none());
        own.flat_map(|(block, _)| self.functions_in(block))
    }

    /// What names mean in a module.
    pub fn place(&self, module: Id) -> Place<'_> {
        Place { api: self, module, known: BTreeMap::new(), depth: 0 }
    }

    fn place_in_impl(&self, id: Id) -> Place<'_> {
        let block = &self.items.impls[id];
        let mut place = self.place(block.module).with(&block.generics);
        place.known.insert("Self".to_owned(), place.shape(&block.self_type));
        place
    }

    fn block(&self, id: Id) -> Block {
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

/// What names mean at one place in the source.
#[derive(Clone)]
pub struct Place<'a> {
    api: &'a Api,
    module: Id,
    /// `Self` and the type parameters.
    known: BTreeMap<String, Shape>,
    depth: usize,
}

impl Place<'_> {
    fn with(mut self, generics: &Generics) -> Self {
        let names = generics.type_params().map(|parameter| parameter.ident.to_string());
        self.known.extend(names.map(|name| (name.clone(), Shape::Parameter(name))));
        self
    }

    /// What a type that is written here means.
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
