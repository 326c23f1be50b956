//! Makes an API of rustdoc's documents.

use super::document::{has_attribute, list, text, variant, Document};
use super::model::{Api, Form, Function, Generics, Impl, Type};
use super::names::Names;
use super::ty::{Bindings, Ty};
use super::words::escaped;
use serde_json::Value;
use std::collections::HashMap;
use std::path::PathBuf;

/// The API of the first document's crate, which code knows by this name. The others are those of
/// crates that it re-exports from.
pub fn read(name: &str, documents: &[Document]) -> Api {
    let mut items =
        Vec::from_iter(documents.iter().flat_map(|it| it.own_items().map(move |item| (it, item))));
    items.sort_by_cached_key(|(_, item)| (place(item), item["id"].as_u64()));
    let api = Api { name: name.to_owned(), ..Api::default() };
    let mut reader = Reader {
        api,
        names: Names::find(name, documents),
        traits: HashMap::new(),
        warnings: HashMap::new(),
    };
    items.iter().for_each(|(document, item)| reader.add_definition(document, item));
    items.iter().for_each(|(document, item)| reader.add_impl(document, item));
    let api = &mut reader.api;
    for generics in api.types.values().map(|it| &it.generics) {
        for (param, default) in
            generics.params.iter().filter_map(|(param, default)| Some((param, default.as_ref()?)))
        {
            api.vouched
                .extend(generics.of(param).map(|bound| (default.head.clone(), bound.head.clone())));
            let is_foreign = default.std().0.is_empty() && !api.types.contains_key(&default.head);
            api.vouched.extend(is_foreign.then(|| (default.head.clone(), "".into())));
        }
    }
    reader.api
}

struct Reader<'a> {
    api: Api,
    names: Names,
    /// What each type's docs say of the panics of its methods.
    warnings: HashMap<String, String>,
    traits: HashMap<String, (&'a Document, &'a Value)>,
}

fn place(item: &Value) -> (PathBuf, usize) {
    (
        text(&item["span"]["filename"]).into(),
        item["span"]["begin"][0].as_u64().unwrap_or(0) as usize,
    )
}

impl<'a> Reader<'a> {
    fn add_definition(&mut self, document: &'a Document, item: &'a Value) {
        let (key, (kind, inner)) = (document.key(&item["id"]), variant(&item["inner"]));
        let paths = self.names.of(&key).to_vec();
        match (kind, paths.first()) {
            ("struct" | "enum", _) => {
                let forms = match kind {
                    "struct" => vec![form(document, item, inner, None)],
                    _ => (document.items(&inner["variants"]))
                        .map(|it| {
                            form(document, it, &it["inner"]["variant"], Some(text(&it["name"])))
                        })
                        .collect(),
                };
                let params = list(&inner["generics"]["params"]).iter();
                let lifetimes = params.filter(|it| it["kind"]["lifetime"].is_object()).count();
                let mut blocks = document.items(&inner["impls"]).map(|it| &it["inner"]["impl"]);
                let is_sized = !blocks.any(|it| {
                    it["is_negative"] == true && document.named(&it["trait"]).name() == "Sized"
                });
                let generics = document.generics(&inner["generics"]);
                self.warnings.insert(key.clone(), said_of_methods(text(&item["docs"])));
                self.api
                    .types
                    .insert(key.into(), Type { paths, lifetimes, is_sized, generics, forms });
            }
            ("trait", Some(path)) => {
                self.api.traits.insert(key.as_str().into(), path.clone());
                self.traits.insert(key, (document, inner));
            }
            ("function", Some(_)) => {
                let paths = [paths, vec![document.head(&item["id"])]].concat();
                self.api
                    .functions
                    .push(Function { paths, ..function(document, item, &Bindings::new()) });
            }
            ("constant", Some(path)) => {
                self.api.constants.push((path.clone(), document.ty(&inner["type"])))
            }
            ("static", Some(path)) if inner["is_mutable"] == false => self
                .api
                .constants
                .push((format!("&{path}"), document.ty(&inner["type"]).within("&"))),
            _ => {}
        }
    }

    fn add_impl(&mut self, document: &Document, item: &Value) {
        let block = &item["inner"]["impl"];
        // Rustdoc lists each blanket implementation again for every type.
        if !block["blanket_impl"].is_null()
            || block["is_synthetic"] != false
            || block["is_negative"] == true
        {
            return;
        }
        let owner = document.ty(&block["for"]);
        let mut own = Bindings::from([("$Self".into(), owner.clone())]);
        let mut generics = document.generics(&block["generics"]).with(&own);
        self.add_hints(&mut generics, owner.core());
        let of_trait =
            block["trait"].is_object().then(|| document.named(&block["trait"]).with(&own));
        let is_derived = has_attribute(item, "automatically_derived");
        let items = |kind| {
            document.items(&block["items"]).filter(move |it| variant(&it["inner"]).0 == kind)
        };
        let mut functions =
            Vec::from_iter(items("function").map(|it| function(document, it, &own)));
        if let Some(of_trait) = &of_trait {
            let associated = |it: &Value| {
                (
                    text(&it["name"]).into(),
                    document.ty(&it["inner"]["assoc_type"]["type"]).with(&own),
                )
            };
            let types = Vec::from_iter(items("assoc_type").map(associated));
            let block = Impl {
                generics: generics.clone(),
                of_trait: of_trait.clone(),
                owner: owner.clone(),
                types: types.clone(),
                is_derived,
            };
            self.api.impls.entry(of_trait.head.clone()).or_default().push(block);
            match self.traits.get(&*of_trait.head) {
                Some(&(home, declared)) => {
                    let params =
                        home.generics(&declared["generics"]).params.into_iter().enumerate();
                    for (index, (param, default)) in params {
                        let given =
                            of_trait.args.get(index).cloned().or(default.map(|it| it.with(&own)));
                        own.extend(given.map(|ty| (param.head, ty)));
                    }
                    let methods = home
                        .items(&declared["items"])
                        .filter(|it| it["inner"]["function"].is_object());
                    add_declared(&mut functions, methods.map(|it| function(home, it, &own)));
                }
                None if of_trait.head.starts_with("std::") => {}
                None => return,
            }
            for function in &mut functions {
                let parts =
                    function.inputs.iter_mut().map(|it| &mut it.1).chain([&mut function.output]);
                parts.for_each(|ty| *ty = with_own_types(ty, &owner, &types));
            }
        } else if let Some(path) =
            self.names.of(&owner.head).first().filter(|_| owner.args.is_empty())
        {
            let constant = |it: &Value| {
                (
                    format!("{path}::{}", text(&it["name"])),
                    document.ty(&it["inner"]["assoc_const"]["type"]).with(&own),
                )
            };
            self.api.constants.extend(items("assoc_const").map(constant));
        }
        let homes = self.homes(&owner, of_trait.as_ref());
        for mut function in functions.into_iter().filter(|_| !homes.is_empty()) {
            function.paths =
                homes.iter().map(|home| format!("{home}::{}", function.name)).collect();
            let own = std::mem::replace(&mut function.generics, generics.clone());
            function.generics.extend(own);
            function
                .docs
                .extend(self.warnings.get(&*owner.head).filter(|_| of_trait.is_none()).cloned());
            let (owner, of_trait) = (Some(owner.clone()), of_trait.clone());
            self.api.functions.push(Function { owner, of_trait, is_derived, ..function });
        }
    }

    /// The paths that a user would look for a method under: its type's, or else its trait's.
    fn homes(&self, owner: &Ty, of_trait: Option<&Ty>) -> Vec<String> {
        let named = [Some(owner.core()), of_trait].into_iter().flatten();
        let mut named = named.chain(of_trait.into_iter().flat_map(Ty::plain_args).map(Ty::core));
        let home = named.find(|it| !self.names.of(&it.head).is_empty());
        home.map(|it| [self.names.of(&it.head), &[it.head.to_string()]].concat())
            .unwrap_or_default()
    }

    /// Has an `impl`'s parameters start as its type's defaults.
    fn add_hints(&self, generics: &mut Generics, owner: &Ty) {
        let declared =
            self.api.types.get(&owner.head).into_iter().flat_map(|it| &it.generics.params);
        for (argument, (_, default)) in owner.args.iter().zip(declared) {
            let param = generics.params.iter_mut().find(|(param, _)| param == argument);
            if let Some(((_, hint), default)) = param.zip(default.clone().filter(Ty::is_ground)) {
                *hint = Some(default);
            }
        }
    }
}

/// The sentences of a type's docs that say that all its methods may panic.
fn said_of_methods(docs: &str) -> String {
    let is_meant = |sentence: &&str| {
        let words = Vec::from_iter(sentence.split_whitespace().map(str::to_lowercase));
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        has(&["panic", "panics"])
            && has(&["all", "every", "each", "its"])
            && has(&["method", "methods", "operation", "operations"])
    };
    docs.split('.').filter(is_meant).map(|it| format!("\n{it}.")).collect()
}

/// Adds a trait's provided methods to those of an implementation, and its docs to the others.
fn add_declared(written: &mut Vec<Function>, declared: impl Iterator<Item = Function>) {
    for declared in declared {
        match written.iter_mut().find(|it| it.name == declared.name) {
            Some(own) => own.docs += &format!("\n{}", declared.docs),
            None => written.push(Function { is_provided: true, ..declared }),
        }
    }
}

/// A type with an implementation's own for each such as `Self::Output`. Its trait may have other
/// implementations for the same type.
fn with_own_types(ty: &Ty, owner: &Ty, own: &[(String, Ty)]) -> Ty {
    let is_meant = |(name, _): &&(String, Ty)| {
        ty.head.strip_prefix("::") == Some(name) && ty.args.first() == Some(owner)
    };
    own.iter()
        .find(is_meant)
        .map_or_else(|| ty.map(|it| with_own_types(it, owner, own)), |it| it.1.clone())
}

fn form(document: &Document, item: &Value, inner: &Value, name: Option<&str>) -> Form {
    let (kind, contents) = variant(&inner["kind"]);
    let ids = if kind == "tuple" { contents } else { &contents["fields"] };
    let field =
        |it: &Value| (escaped(text(&it["name"])), document.ty(&it["inner"]["struct_field"]));
    let fields = Vec::from_iter(document.items(ids).map(field));
    let is_whole = fields.len() == list(ids).len() && contents["has_stripped_fields"] != true;
    let is_open = is_whole && !has_attribute(item, "non_exhaustive");
    Form { variant: name.map(escaped), fields, is_open, is_unit: contents.is_null() }
}

/// A function with no paths or owner yet. `outer` has what the parameters around it stand for.
fn function(document: &Document, item: &Value, outer: &Bindings) -> Function {
    let (inner, mut bindings) = (&item["inner"]["function"], outer.clone());
    let generics = document.generics(&inner["generics"]);
    // A trait's method may name its parameters as the implementation does.
    let renamed =
        |(param, _): &(Ty, _)| (param.head.clone(), Ty::plain(&format!("{}'", param.head)));
    bindings.extend(generics.params.iter().map(renamed));
    let mut generics = generics.with(&bindings);
    let own_params = generics.params.iter().map(|(param, _)| param.clone()).collect();
    let input = |it: &Value| {
        (text(&it[0]).into(), with_params(&document.ty(&it[1]).with(&bindings), &mut generics))
    };
    let inputs = list(&inner["sig"]["inputs"]).iter().map(input).collect();
    let output = document.ty(&inner["sig"]["output"]).with(&bindings);
    let future = output.args.iter().find(|it| &*output.head == "impl" && it.std().0 == "Future");
    Function {
        name: escaped(text(&item["name"])),
        paths: Vec::new(),
        owner: None,
        of_trait: None,
        generics,
        own_params,
        inputs,
        is_async: inner["header"]["is_async"] == true || future.is_some(),
        output: future.and_then(|it| it.constraint("Output")).unwrap_or(&output).clone(),
        is_unsafe: inner["header"]["is_unsafe"] == true,
        is_deprecated: item["deprecation"].is_object(),
        is_derived: false,
        is_provided: false,
        docs: text(&item["docs"]).to_owned(),
        place: place(item),
    }
}

/// An input with a new parameter for each `impl Trait` in it, and for a `dyn Trait` that any type with
/// that trait is coerced to.
fn with_params(ty: &Ty, generics: &mut Generics) -> Ty {
    let mut param = |bounds: &[Ty]| {
        let bounds = Vec::from_iter(bounds.iter().map(|it| with_params(it, generics)));
        let param = Ty::plain(&format!("${}", generics.params.len()));
        generics.params.push((param.clone(), None));
        generics.bounds.extend(bounds.into_iter().map(|bound| (param.clone(), bound)));
        param
    };
    match ty.std() {
        ("impl", bounds) => param(bounds),
        ("&" | "&mut" | "Box" | "Rc" | "Arc", [inner]) if &*inner.head == "dyn" => {
            param(&inner.args).within(&ty.head)
        }
        _ => ty.map(|it| with_params(it, generics)),
    }
}
