//! Writes the calls that need no function: of constants, variants and public fields.

use super::body::{Body, Context};
use super::call::{Call, Role};
use super::spelling::last;
use crate::project::api::{Bindings, Form, Ty};

/// A type that has more is a table, whose entries are alike.
const MOST_CONSTANTS: usize = 16;
const MOST_VARIANTS: usize = 200;

/// All such calls of one type.
pub fn calls(context: &Context, subject: &Ty) -> Vec<Call> {
    let Some(declared) = context.api.public(subject) else { return Vec::new() };
    let params = declared.generics.params.iter().map(|(param, _)| param.head.clone());
    let bindings = Bindings::from_iter(params.zip(subject.args.iter().cloned()));
    let mut all = Vec::new();
    for form in declared.forms.iter().take(MOST_VARIANTS) {
        let resolve =
            |(name, ty): &(String, Ty)| (name.clone(), context.api.normal(&ty.with(&bindings)));
        let writer =
            Writer { context, subject, form, fields: form.fields.iter().map(resolve).collect() };
        all.extend(writer.literal());
        for field in &writer.fields {
            all.extend(writer.getter(field));
            all.extend(
                (!form.is_open && form.variant.is_none()).then(|| writer.setter(field)).flatten(),
            );
        }
    }
    let constants =
        context.api.constants.iter().filter(|(_, ty)| ty == subject).take(MOST_CONSTANTS);
    all.extend(constants.map(|(path, _)| {
        let name = (last(path).to_owned(), Role::Makes);
        Body::new(context).conclude(name, context.spelling.shorten(path), subject, Some(subject))
    }));
    all.into_iter().map(|call| Call { is_auxiliary: true, ..call }).collect()
}

struct Writer<'a> {
    context: &'a Context<'a>,
    subject: &'a Ty,
    form: &'a Form,
    fields: Vec<(String, Ty)>,
}

impl Writer<'_> {
    fn after(&self, start: &str) -> String {
        self.form
            .variant
            .iter()
            .fold(start.to_owned(), |start, variant| format!("{start}::{variant}"))
    }

    fn is_tuple(&self) -> bool {
        self.fields.first().is_none_or(|(name, _)| name.starts_with(char::is_numeric))
    }

    fn literal(&self) -> Option<Call> {
        let mut body = Body::new(self.context);
        body.lends = true;
        let mut values = Vec::new();
        for (name, ty) in self.fields.iter() {
            let value = body.argument(name, ty, false).filter(|value| !value.starts_with('&'))?;
            values.push(if self.is_tuple() { value } else { format!("{name}: {value}") });
        }
        let path = self.context.spelling.path(self.subject)?;
        let path =
            if path.starts_with('<') { self.context.spelling.head(self.subject)? } else { path };
        let (path, values) = (self.after(&path), values.join(", "));
        let code = match self.form {
            Form { is_open, .. } if !is_open || self.context.api.is_unsized(self.subject) => {
                return None
            }
            Form { is_unit: true, .. } => path,
            _ if self.is_tuple() && !values.is_empty() => format!("{path}({values})"),
            _ => format!("{path} {{ {values} }}"),
        };
        Some(body.conclude(
            (self.after(self.subject.name()), Role::Makes),
            code,
            self.subject,
            Some(self.subject),
        ))
    }

    fn getter(&self, (field, ty): &(String, Ty)) -> Option<Call> {
        let mut body = Body::new(self.context);
        let is_shared = matches!(&*ty.head, "&" | "&'static");
        let (pattern, uses) = body.take_apart(&ty.core().within("&"));
        (!uses.is_empty() && (is_shared || !ty.is_ref())).then_some(())?;
        let path = self.after(&self.context.spelling.head(self.subject)?);
        match self.form.variant {
            None => body
                .run(Some(&pattern), format!("{}this.{field}", if is_shared { "" } else { "&" })),
            Some(_) if is_shared => return None,
            Some(_) if self.is_tuple() => {
                let before = "_, ".repeat(field.parse().ok()?);
                body.run(Some(&format!("{path}({before}{pattern}, ..)")), "this")
            }
            Some(_) => body.run(Some(&format!("{path} {{ {field}: {pattern}, .. }}")), "this"),
        }
        let mut call =
            body.finish(format!("{}.{field}", self.after(self.subject.name())), Role::Reads);
        call.statements.extend(uses);
        Some(call)
    }

    /// This is how options are set that cannot all be written out.
    fn setter(&self, (field, ty): &(String, Ty)) -> Option<Call> {
        self.context.api.is(self.subject, "std::default::Default").then_some(())?;
        let mut body = Body::new(self.context);
        let value = body.draw(field, ty, false)?;
        body.run(None, format!("this.{field} = {value}"));
        Some(body.finish(format!("{}.{field} =", self.subject.name()), Role::Changes))
    }
}
