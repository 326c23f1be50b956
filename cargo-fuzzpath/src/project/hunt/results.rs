//! Uses what a call gives: visits the crate's types in it, and drains its iterators.

use super::body::Body;
use super::call::{Call, Role, Statement};
use crate::project::api::{hostile, standard, Ty};

/// A pattern for a value, and the statements that use its variables.
type Use = (String, Vec<Statement>);

/// A pattern for a `Result` or an `Option` that has succeeded, around that for what it holds.
pub fn successful(ty: &Ty, inner: &str) -> String {
    match ty.std() {
        ("Result", [value, ..]) => format!("Ok({})", successful(value, inner)),
        ("Option", [value]) => format!("Some({})", successful(value, inner)),
        _ => inner.to_owned(),
    }
}

/// The code that reads a reader to its end, or far enough.
pub fn read_to_end(reader: &str) -> String {
    format!("std::io::copy(&mut std::io::Read::take({reader}, 1 << 20), &mut std::io::sink())")
}

/// Whether it is text, a scalar or a hostile element, or a slice of those.
fn is_plain(ty: &Ty) -> bool {
    match ty.parts() {
        ("[]", [item]) => is_plain(item),
        (head, _) => head == "str" || standard::is_scalar(ty) || *ty == hostile::element(),
    }
}

/// What a closure takes, if this is one, perhaps in a box.
fn closure_inputs(ty: &Ty) -> Option<&[Ty]> {
    match ty.std() {
        ("Box", [inner]) => closure_inputs(inner),
        ("impl" | "dyn", bounds) => {
            let bound = bounds.iter().find(|it| matches!(it.std().0, "Fn" | "FnMut" | "FnOnce"))?;
            Some(&bound.args.first()?.args)
        }
        _ => None,
    }
}

impl Body<'_> {
    /// Ends with some code whose value has this type. The call gives the part of that which is `kept`,
    /// and uses the rest.
    pub fn conclude(
        mut self,
        (name, role): (String, Role),
        code: String,
        output: &Ty,
        kept: Option<&Ty>,
    ) -> Call {
        let mut result = None;
        let (pattern, uses) = match (kept, output.success()) {
            (Some(kept), whole) => {
                let variable = result.insert(self.variable("", kept));
                let at = whole.args.iter().position(|it| it == kept).filter(|_| whole != kept);
                let parts = (0..whole.args.len()).map(|index| {
                    if Some(index) == at {
                        variable.as_str()
                    } else {
                        "_"
                    }
                });
                let inner = if at.is_some() {
                    format!("({})", Vec::from_iter(parts).join(", "))
                } else {
                    variable.clone()
                };
                (successful(output, &inner), Vec::new())
            }
            (None, _) => self.take_apart(output),
        };
        let error = match output.std() {
            ("Result", [_, error]) => self.context.api.public(error).map(|_| error.clone()),
            _ => None,
        };
        let pattern = match pattern {
            unused if unused == "_" => error.as_ref().map(|_| "Ok(_)".to_owned()),
            pattern => Some(pattern),
        };
        self.statements.push(Statement::Call { pattern, code, error });
        let mut call = Call { result, success: successful(output, "_"), ..self.finish(name, role) };
        call.statements.extend(uses);
        call
    }

    /// The pattern is `_` if there is nothing to use.
    pub fn take_apart(&mut self, ty: &Ty) -> Use {
        let unused = || ("_".to_owned(), Vec::new());
        // Behind a reference, patterns bind references.
        let inside = |part: &Ty| if ty.is_ref() { part.within(&ty.head) } else { part.clone() };
        let (pattern, uses) = match ty.core().std() {
            (kind @ ("Result" | "Option"), [value, ..]) => {
                let (pattern, uses) = self.take_apart(&inside(value));
                (format!("{}({pattern})", if kind == "Result" { "Ok" } else { "Some" }), uses)
            }
            ("()", parts @ [_, _, ..]) => {
                let (patterns, uses): (Vec<_>, Vec<_>) =
                    parts.iter().map(|it| self.take_apart(&inside(it))).unzip();
                (format!("({})", patterns.join(", ")), uses.concat())
            }
            _ => self.use_whole(ty).unwrap_or_else(unused),
        };
        if uses.is_empty() {
            unused()
        } else {
            (pattern, uses)
        }
    }

    fn use_whole(&mut self, ty: &Ty) -> Option<Use> {
        let (api, core) = (self.context.api, ty.core());
        let run = |pattern: Option<String>, code| Statement::Call { pattern, code, error: None };
        if api.public(core).is_some() {
            let borrow = match &*ty.head {
                "&mut" => "&mut *",
                "&" | "&'static" => "&*",
                _ => "",
            };
            let name = self.variable("", core);
            return Some((name.clone(), vec![Statement::Visit { name, borrow, ty: core.clone() }]));
        }
        let is_opaque = ty
            .find(&|it| matches!(&*it.head, "dyn" | "impl") || api.types.contains_key(&it.head))
            .is_some();
        let is_unique = !ty.is_ref() || &*ty.head == "&mut";
        match core.std() {
            _ if is_unique
                && core.is_ground()
                && &*core.head != "?"
                && api.is(core, "std::iter::Iterator")
                && !core.head.starts_with("::") =>
            {
                let items = self.variable("items", core);
                let mut uses = Vec::new();
                // A type with no public name has no calls of its own.
                if self.is_hostile
                    && matches!(ty.std().0, "" | "impl")
                    && api.is(core, "std::clone::Clone")
                {
                    uses.extend(
                        [format!("{items}.next()"), format!("{items}.clone()")]
                            .map(|it| run(None, it)),
                    );
                }
                uses.push(self.drain(&items, api.item_of(core).as_ref()));
                Some((format!("mut {items}"), uses))
            }
            // Nothing else would read what a reference points to.
            _ if self.context.is_unsafe && ty.is_ref() && is_plain(core) => {
                let value = self.variable("", core);
                Some((value.clone(), vec![run(None, format!("{value}.to_owned()"))]))
            }
            (kind, _) if standard::COLLECTIONS.contains(&kind) => {
                let item = api
                    .item_of(&core.within("&"))
                    .filter(|it| it.find(&|it| api.public(it).is_some()).is_some())?;
                let (all, items) = (self.variable("all", core), self.variable("items", core));
                let start = run(Some(format!("mut {items}")), format!("{all}.iter()"));
                Some((all, vec![start, self.drain(&items, Some(&item))]))
            }
            _ if !ty.is_ref() && closure_inputs(ty).is_some() => {
                let (closure, first) = (self.variable("closure", core), self.statements.len());
                let arguments: Option<Vec<_>> =
                    closure_inputs(ty)?.iter().map(|it| self.argument("", it, false)).collect();
                let mut uses = self.statements.split_off(first);
                uses.push(run(None, format!("{closure}({})", arguments?.join(", "))));
                Some((format!("mut {closure}"), uses))
            }
            ("Box" | "Rc" | "Arc" | "Cow", [inner]) if !matches!(&*inner.head, "dyn") => {
                let (pattern, uses) = self.use_whole(&inner.within("&"))?;
                let pointer = self.variable("pointer", core);
                let start = run(
                    Some(pattern),
                    format!("&*{}{pointer}", if ty.is_ref() { "*" } else { "" }),
                );
                Some((pointer, [vec![start], uses].concat()))
            }
            _ if is_opaque && is_unique && api.is(core, "std::io::Read") => {
                let reader = self.variable("reader", core);
                Some((reader.clone(), vec![run(None, read_to_end(&reader))]))
            }
            _ if is_opaque && api.is(core, "std::fmt::Display") => {
                let value = self.variable("", core);
                Some((value.clone(), vec![run(None, format!("{value}.to_string()"))]))
            }
            _ => None,
        }
    }

    /// Takes items from an iterator, up to the first error.
    pub fn drain(&mut self, items: &str, item: Option<&Ty>) -> Statement {
        let (pattern, body) = match item.map(|item| (item, item.core().std())) {
            Some((item, ("Result", [value, ..]))) if !item.is_ref() => {
                let (pattern, body) = self.take_apart(value);
                (format!("Ok({pattern})"), body)
            }
            Some((item, (kind, _))) if kind != "Option" => self.take_apart(item),
            _ => ("_".to_owned(), Vec::new()),
        };
        Statement::Each { pattern, items: items.to_owned(), body }
    }
}
