//! What rustdoc wrote of one crate. Its format changes with most releases, so only the few fields
//! that are needed are read, and whatever is not understood becomes an unknown type.

use super::model::Generics;
use super::ty::{Bindings, Ty};
use anyhow::{ensure, Context, Result};
use serde::Deserialize;
use serde_json::Value;
use std::cell::Cell;

/// That of the oldest compiler that can fuzz.
const OLDEST_FORMAT: u64 = 45;
/// Only aliases that name each other go deeper.
const DEEPEST: usize = 64;

/// One crate's JSON.
pub struct Document {
    json: Value,
    depth: Cell<usize>,
}

/// The items of a list, or none.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or an empty one.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The name and the contents of a variant of one of the format's enums.
pub(super) fn variant(value: &Value) -> (&str, &Value) {
    let first = value.as_object().and_then(|all| all.iter().next());
    first.map_or((text(value), &Value::Null), |(name, inner)| (name, inner))
}

/// Whether an item has an attribute. Formats spell those in several ways.
pub(super) fn has_attribute(item: &Value, name: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace('_', "");
    list(&item["attrs"]).iter().any(|it| plain(&it.to_string()).contains(&plain(name)))
}

impl Document {
    /// Refuses JSON that lacks the fields that every crate has.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut reader = serde_json::Deserializer::from_slice(bytes);
        reader.disable_recursion_limit();
        let json = Value::deserialize(&mut reader).context("rustdoc wrote no JSON")?;
        let document = Self { json, depth: Cell::new(0) };
        let version = document.json["format_version"].as_u64().unwrap_or(0);
        let is_whole = |item: &Value| match variant(&item["inner"]) {
            ("function", it) => {
                it["sig"]["inputs"].is_array() && it["header"]["is_unsafe"].is_boolean()
            }
            ("impl", it) => it["items"].is_array() && it["for"].is_object(),
            _ => true,
        };
        ensure!(
            version >= OLDEST_FORMAT
                && document.root()["inner"]["module"]["items"].is_array()
                && !document.path(&document.json["root"]).is_empty()
                && document.own_items().all(is_whole),
            "rustdoc's JSON has format {version}, which this release cannot read\nUpdate cargo-fuzzpath, or use a compiler of its time."
        );
        Ok(document)
    }

    pub(super) fn root(&self) -> &Value {
        self.item(&self.json["root"])
    }

    /// Whether the crate defines any function.
    pub fn has_functions(&self) -> bool {
        self.own_items().any(|item| variant(&item["inner"]).0 == "function")
    }

    /// The item with this id, or null if it is hidden or another crate's.
    pub(super) fn item(&self, id: &Value) -> &Value {
        Some(&self.json["index"][id.to_string()])
            .filter(|it| it["crate_id"] == 0)
            .unwrap_or(&Value::Null)
    }

    /// The items with these ids.
    pub(super) fn items<'a>(&'a self, ids: &'a Value) -> impl Iterator<Item = &'a Value> {
        list(ids).iter().map(|id| self.item(id)).filter(|item| !item.is_null())
    }

    pub(super) fn own_items(&self) -> impl Iterator<Item = &Value> {
        let all = self.json["index"].as_object().into_iter().flat_map(|index| index.values());
        all.filter(|item| item["crate_id"] == 0)
    }

    /// Where an item is defined, starting with its crate.
    pub(super) fn path(&self, id: &Value) -> Vec<&str> {
        list(&self.json["paths"][id.to_string()]["path"]).iter().map(text).collect()
    }

    /// What tells an item from every other, in any crate's document.
    pub(super) fn key(&self, id: &Value) -> String {
        match text(&self.json["paths"][id.to_string()]["kind"]) {
            "function" | "constant" | "static" | "macro" => self.head(id) + "()",
            _ => self.head(id),
        }
    }

    /// The head of a type or a trait. Those of `std` get the path that most of them are public by.
    pub(super) fn head(&self, id: &Value) -> String {
        match &self.path(id)[..] {
            ["std" | "core" | "alloc", module, .., name] => format!("std::{module}::{name}"),
            [] => format!("{}::{id}::{}", text(&self.root()["name"]), text(&self.item(id)["name"])),
            path => path.join("::"),
        }
    }

    pub(super) fn ty(&self, value: &Value) -> Ty {
        if self.depth.replace(self.depth.get() + 1) >= DEEPEST {
            self.depth.set(DEEPEST);
            return Ty::plain("?");
        }
        let all = |types: &Value| Vec::from_iter(list(types).iter().map(|it| self.ty(it)));
        let ty = match variant(value) {
            _ if value.is_null() => Ty::plain("()"),
            ("resolved_path", path) => self.named(path),
            ("primitive", name) => Ty::plain(text(name)),
            ("generic", name) => Ty::plain(&format!("${}", text(name))),
            ("tuple", items) => Ty::new("()", all(items)),
            ("slice", item) => self.ty(item).within("[]"),
            ("array", it) => Ty::new("[;]", [self.ty(&it["type"]), constant(text(&it["len"]))]),
            ("borrowed_ref", it) if it["is_mutable"] == true => self.ty(&it["type"]).within("&mut"),
            ("borrowed_ref", it) if it["lifetime"] == "'static" => {
                self.ty(&it["type"]).within("&'static")
            }
            ("borrowed_ref", it) => self.ty(&it["type"]).within("&"),
            ("impl_trait", bounds) => Ty::new("impl", self.bounds(bounds)),
            ("dyn_trait", it) => {
                Ty::new("dyn", list(&it["traits"]).iter().map(|it| self.named(&it["trait"])))
            }
            ("function_pointer", it) if it["header"]["abi"] == "Rust" => {
                let inputs = list(&it["sig"]["inputs"]).iter().map(|input| self.ty(&input[1]));
                Ty::new("fn", [Ty::new("()", inputs), self.ty(&it["sig"]["output"])])
            }
            ("qualified_path", it) => {
                let parts = [self.ty(&it["self_type"]), self.named(&it["trait"])];
                Ty::new(&format!("::{}", text(&it["name"])), parts)
            }
            _ => Ty::plain("?"),
        };
        self.depth.set(self.depth.get() - 1);
        ty
    }

    /// A type or a trait by its path, with aliases expanded and defaults filled in.
    pub(super) fn named(&self, path: &Value) -> Ty {
        let (kind, item) = variant(&self.item(&path["id"])["inner"]);
        let mut ty = Ty::new(&self.head(&path["id"]), self.arguments(&path["args"]));
        let mut bindings = Bindings::new();
        for (index, param) in params(&item["generics"]).enumerate().filter(|_| kind != "trait") {
            if index == ty.args.len() {
                ty.args
                    .push(self.default_of(param).map_or(Ty::plain("?"), |it| it.with(&bindings)));
            }
            bindings.insert(format!("${}", text(&param["name"])).into(), ty.args[index].clone());
        }
        let is_alias = self.json["paths"][path["id"].to_string()]["kind"] == "type_alias";
        match ty.name() {
            _ if kind == "type_alias" => self.ty(&item["type"]).with(&bindings),
            "Result" if is_alias => {
                let value = ty.args.first().cloned().unwrap_or(Ty::plain("()"));
                Ty::new("std::result::Result", [value, Ty::plain("?")])
            }
            name if is_alias && ty.head.starts_with("std::num::NonZero") => {
                Ty::plain(&name["NonZero".len()..].to_lowercase()).within("std::num::NonZero")
            }
            _ => ty,
        }
    }

    fn arguments(&self, arguments: &Value) -> Vec<Ty> {
        match variant(arguments) {
            ("parenthesized", it) => {
                let inputs = Ty::new("()", list(&it["inputs"]).iter().map(|it| self.ty(it)));
                vec![inputs, self.ty(&it["output"]).within("=Output")]
            }
            (_, it) => {
                let term = |term: &Value| match variant(term) {
                    ("type", ty) => Some(self.ty(ty)),
                    ("const" | "constant", it) => Some(constant(text(&it["expr"]))),
                    _ => None,
                };
                let constraint = |it: &Value| {
                    Some(
                        term(&it["binding"]["equality"])?
                            .within(&format!("={}", text(&it["name"]))),
                    )
                };
                let constraints = list(&it["constraints"]).iter().filter_map(constraint);
                list(&it["args"]).iter().filter_map(term).chain(constraints).collect()
            }
        }
    }

    fn bounds(&self, bounds: &Value) -> Vec<Ty> {
        let traits = list(bounds).iter().map(|it| &it["trait_bound"]);
        traits.filter(|it| it["modifier"] == "none").map(|it| self.named(&it["trait"])).collect()
    }

    fn default_of(&self, param: &Value) -> Option<Ty> {
        match variant(&param["kind"]) {
            (_, it) if it["default"].is_null() => None,
            ("const", it) => Some(constant(text(&it["default"]))),
            (_, it) => Some(self.ty(&it["default"])),
        }
    }

    /// Without those for `impl Trait` among a function's inputs.
    pub(super) fn generics(&self, generics: &Value) -> Generics {
        let mut all = Generics::default();
        for param in params(generics) {
            let ty = Ty::plain(&format!("${}", text(&param["name"])));
            let value = match text(&param["kind"]["const"]["type"]["primitive"]) {
                "" => None,
                "bool" => Some("#true"),
                "char" => Some("#'a'"),
                _ => Some("#4"),
            };
            all.bounds.extend(
                self.bounds(&param["kind"]["type"]["bounds"])
                    .into_iter()
                    .map(|it| (ty.clone(), it)),
            );
            all.params.push((ty, self.default_of(param).or(value.map(Ty::plain))));
        }
        for predicate in list(&generics["where_predicates"]).iter().map(|it| &it["bound_predicate"])
        {
            let ty = self.ty(&predicate["type"]);
            all.bounds
                .extend(self.bounds(&predicate["bounds"]).into_iter().map(|it| (ty.clone(), it)));
        }
        all
    }
}

fn params(generics: &Value) -> impl Iterator<Item = &Value> {
    let is_spelt = |it: &&Value| {
        it["kind"]["lifetime"].is_null() && it["kind"]["type"]["is_synthetic"] != true
    };
    list(&generics["params"]).iter().filter(is_spelt)
}

/// A short name is taken for a parameter, and any other expression is left to the compiler.
fn constant(expression: &str) -> Ty {
    match syn::parse_str::<syn::Lit>(expression) {
        Ok(_) => Ty::plain(&format!("#{}", expression.trim_end_matches("usize"))),
        Err(_) if syn::parse_str::<syn::Ident>(expression).is_ok() => {
            Ty::plain(&format!("${expression}"))
        }
        Err(_) => Ty::plain("?"),
    }
}

#[cfg(test)]
mod tests {
    use super::Document;

    #[test]
    fn a_format_with_other_fields_is_refused_whatever_its_number() {
        let document = |version: u32, signature: &str| {
            let json = format!(
                r#"{{"format_version": {version}, "root": 0, "paths": {{"0": {{"path": ["k"]}}}}, "index": {{
                "0": {{"crate_id": 0, "inner": {{"module": {{"items": [1]}}}}}},
                "1": {{"crate_id": 0, "inner": {{"function": {{"{signature}": {{"inputs": []}},
                "header": {{"is_unsafe": false}}}}}}}}}}}}"#
            );
            Document::parse(json.as_bytes()).err().map(|error| error.to_string())
        };
        assert_eq!((document(45, "sig"), document(999, "sig")), (None, None));
        assert!(document(999, "signature").unwrap().contains("format 999"));
        assert!(document(30, "sig").unwrap().contains("format 30"));
    }
}
