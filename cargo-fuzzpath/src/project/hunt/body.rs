//! A call while it is being written: its variables, and the arguments that it draws.

use super::call::{Call, Role, Statement};
use super::spelling::Spelling;
use super::supply::Supply;
use crate::project::api::{standard, words, Api, Ty};

/// Names that the harness, a closure or a check has a use for.
const RESERVED: &str = "h this other error poll callback hostile p q parsed drop str self";

/// All that writing a call depends on.
pub struct Context<'a> {
    pub api: &'a Api,
    pub spelling: Spelling<'a>,
    pub supply: Supply<'a>,
    /// Whether the crate has `unsafe` code, which is then put to the test.
    pub is_unsafe: bool,
}

pub struct Body<'a> {
    pub context: &'a Context<'a>,
    pub statements: Vec<Statement>,
    pub imports: Vec<String>,
    /// Whether what is passed by reference has to last beyond the call.
    pub lends: bool,
    /// Whether its closures may panic.
    pub is_hostile: bool,
    variables: Vec<String>,
}

impl<'a> Body<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            statements: Vec::new(),
            imports: Vec::new(),
            lends: false,
            is_hostile: false,
            variables: Vec::new(),
        }
    }

    /// A new variable, with this name if that can be, or else one after its type.
    pub fn variable(&mut self, wanted: &str, ty: &Ty) -> String {
        let is_fit = |name: &String| {
            name.starts_with(|c: char| c.is_ascii_lowercase())
                && words::escaped(name) == *name
                && !standard::is_scalar(&Ty::plain(name))
                && RESERVED.split(' ').all(|it| it != name)
        };
        let noun = match ty.core().success().std() {
            ("str" | "String", _) => "text".to_owned(),
            ("[]" | "Vec", [item]) => {
                if &*item.head == "u8" { "bytes" } else { "items" }.to_owned()
            }
            ("", _) if ty.core().success().name().len() <= 14 => {
                words::of(ty.core().success().name()).join("_")
            }
            _ => words::noun(ty.core().success().name()),
        };
        let wanted =
            Some(words::of(wanted).join("_")).filter(|_| !wanted.contains(['(', '{', '[']));
        let stem = wanted.into_iter().chain([noun]).find(is_fit).unwrap_or("value".to_owned());
        let mut names =
            std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}{number}")));
        let name = names.find(|name| !self.variables.contains(name)).unwrap_or_default();
        self.variables.push(name.clone());
        name
    }

    /// Adds a statement that runs some code.
    pub fn run(&mut self, pattern: Option<&str>, code: impl Into<String>) {
        self.statements.push(Statement::Call {
            pattern: pattern.map(Into::into),
            code: code.into(),
            error: None,
        });
    }

    /// Draws a value, and gives its variable.
    pub fn draw(&mut self, name: &str, ty: &Ty, is_input: bool) -> Option<String> {
        self.context.spelling.ty(ty).filter(|_| self.context.supply.can_draw(ty))?;
        let name = self.variable(name, ty);
        self.statements.push(Statement::Draw {
            name: name.clone(),
            ty: ty.clone(),
            is_input,
            is_changed: false,
        });
        Some(name)
    }

    /// Takes note of the drawn variables that these arguments borrow mutably.
    pub fn pass(&mut self, arguments: &[String]) {
        for statement in &mut self.statements {
            if let Statement::Draw { name, is_changed, .. } = statement {
                *is_changed |= arguments.contains(&format!("&mut {name}"));
            }
        }
    }

    /// The code for an argument of this type.
    pub fn argument(&mut self, name: &str, ty: &Ty, is_input: bool) -> Option<String> {
        let is_unsized = |ty: &Ty| matches!(&*ty.head, "str" | "[]");
        let is_callable = |ty: &Ty| matches!(&*ty.head, "fn" | "closure");
        match ty.std() {
            (kind @ ("fn" | "closure"), [inputs, output]) => {
                self.closure(&inputs.args, output, kind == "closure")
            }
            ("Box" | "Rc" | "Arc", [inner]) if is_callable(inner) => Some(format!(
                "{}::new({})",
                self.context.spelling.head(ty)?,
                self.argument(name, inner, false)?
            )),
            ("&'static", [text]) if &*text.head == "str" => Some("\"a\"".to_owned()),
            ("&'static", [slice]) if &*slice.head == "[]" => Some(
                if &*slice.args[0].head == "u8" { "b\"a\".as_slice()" } else { "&[]" }.to_owned(),
            ),
            ("&" | "&mut", [to]) => {
                let lent =
                    (self.lends || is_unsized(to)).then(|| self.draw(name, ty, is_input)).flatten();
                let borrow = if &*ty.head == "&" { "&" } else { "&mut " };
                let owned = standard::owned(to);
                // A temporary would not last, and an empty slice does.
                if &*to.head == "[]" && !self.context.supply.can_draw(&owned) {
                    return Some(format!("{borrow}[]"));
                }
                lent.or_else(|| Some(format!("{borrow}{}", self.argument(name, &owned, is_input)?)))
            }
            ("Option", _) => self.draw(name, ty, is_input).or(Some("None".to_owned())),
            (kind, _) if standard::COLLECTIONS.contains(&kind) && !kind.starts_with('[') => self
                .draw(name, ty, is_input)
                .or_else(|| Some(format!("{}::new()", self.context.spelling.head(ty)?))),
            _ => self.draw(name, ty, is_input),
        }
    }

    /// It keeps the promises that callers are asked to keep, such as that an order is total.
    fn closure(&mut self, inputs: &[Ty], output: &Ty, can_capture: bool) -> Option<String> {
        let (api, supply) = (self.context.api, &self.context.supply);
        let is_hostile = self.is_hostile;
        let ending = |code: &str| {
            if is_hostile {
                format!("{{ callback(); {code} }}")
            } else {
                code.to_owned()
            }
        };
        let using = |index: Option<usize>, code: &str| {
            let params = (0..inputs.len()).map(|at| if Some(at) == index { "p" } else { "_" });
            Some(format!("|{}| {}", Vec::from_iter(params).join(", "), ending(code)))
        };
        let can_clone = api.is(output, "std::clone::Clone");
        let source = inputs.iter().position(|it| it == output || it.core() == output && can_clone);
        match (output.std(), inputs) {
            (("()", []), _) => using(None, "()"),
            (("Ordering", _), [a, b]) if a == b && api.is(a.core(), "std::cmp::Ord") => {
                Some(format!("|p, q| {}", ending("Ord::cmp(&p, &q)")))
            }
            (("Ordering", _), [_, _]) => using(None, "std::cmp::Ordering::Equal"),
            (("bool", _), [a, b]) if a == b && api.is(a.core(), "std::cmp::PartialEq") => {
                Some(format!("|p, q| {}", ending("p == q")))
            }
            (("bool", _), [first, ..]) if can_capture && standard::is_scalar(first.core()) => {
                // Drawn numbers are mostly small, so it mostly holds, and the code behind it is reached.
                let limit = self.draw("limit", first.core(), false)?;
                let test = format!("{}p >= {limit}", if first.is_ref() { "*" } else { "" });
                Some(format!("move {}", using(Some(0), &test)?))
            }
            _ if source.is_some() => {
                using(source, if inputs[source?] == *output { "p" } else { "p.clone()" })
            }
            _ if can_capture && can_clone && supply.can_draw(output) => {
                let answer = self.draw("answer", output, false)?;
                Some(format!("move {}", using(None, &format!("{answer}.clone()"))?))
            }
            (("Result", [value, _]), _) if value.is_unit() => using(None, "Ok(())"),
            (("Result", [value, _]), _) if api.is(value, "std::default::Default") => {
                using(None, "Ok(Default::default())")
            }
            _ => using(None, "Default::default()")
                .filter(|_| api.is(output, "std::default::Default")),
        }
    }

    /// The call of these statements, all of which are essential.
    pub fn finish(self, name: String, role: Role) -> Call {
        Call {
            name,
            role,
            essential: self.statements.len(),
            statements: self.statements,
            result: None,
            success: "_".to_owned(),
            function: None,
            imports: self.imports,
            may_panic: false,
            is_hostile: self.is_hostile,
            is_auxiliary: false,
            is_drain: false,
            score: 0,
        }
    }
}
