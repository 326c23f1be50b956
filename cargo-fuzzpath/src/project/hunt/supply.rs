//! Which types a target can have values of.

use crate::project::api::{hostile, standard, Api, Form, Function, Ty};
use std::collections::HashSet;
use std::sync::Arc;

/// The types of `std` that the harness draws, if it can draw their arguments.
const DRAWN: &str = "String OsString CString PathBuf File Vec VecDeque LinkedList BinaryHeap BTreeSet \
    BTreeMap HashSet HashMap Box Rc Arc Mutex Cell RefCell Wrapping Cursor BufReader Ready Range \
    RangeInclusive RangeFrom RangeTo RangeToInclusive RangeFull Bound Duration SystemTime IpAddr Ipv4Addr Ipv6Addr SocketAddr \
    DefaultHasher RandomState NonZero Option Result SeekFrom";

/// The crate's types that something makes. It judges by heads alone, and so may be wrong about one
/// instance of a generic type.
pub struct Supply<'a> {
    api: &'a Api,
    made: HashSet<Arc<str>>,
}

/// The public type that a function's output holds, if it holds one, as a parser's holds what it read.
pub fn product<'t>(api: &Api, output: &'t Ty) -> Option<&'t Ty> {
    match output.success() {
        pair if &*pair.head == "()" => pair.args.iter().find(|it| api.public(it).is_some()),
        only => api.public(only).map(|_| only),
    }
}

impl<'a> Supply<'a> {
    pub fn of(api: &'a Api) -> Self {
        let constants = api.constants.iter().filter(|(_, ty)| api.public(ty).is_some());
        let mut supply = Self { api, made: constants.map(|(_, ty)| ty.head.clone()).collect() };
        loop {
            let types = api.types.iter().filter(|(_, ty)| !ty.paths.is_empty());
            let written =
                types.filter(|(_, ty)| ty.forms.iter().any(|form| supply.can_write(form)));
            let returned = api.functions.iter().filter_map(|function| supply.made_by(function));
            let new = written.map(|(head, _)| head.clone()).chain(returned);
            let new = Vec::from_iter(new.filter(|head| !supply.made.contains(head)));
            if new.is_empty() {
                return supply;
            }
            supply.made.extend(new);
        }
    }

    fn can_write(&self, form: &Form) -> bool {
        form.is_open && form.fields.iter().all(|(_, ty)| self.can_pass(ty))
    }

    fn made_by(&self, function: &Function) -> Option<Arc<str>> {
        let output = self.api.normal(&function.output);
        let made = product(self.api, &output).filter(|_| !function.is_unsafe)?;
        let can_pass = |(_, ty): &(String, Ty)| {
            self.can_pass(ty) && (!self.api.borrows(made) || self.outlasts_call(ty))
        };
        function.inputs.iter().all(can_pass).then(|| made.head.clone())
    }

    /// Whether an argument of this type can be had for the rest of a run.
    pub fn outlasts_call(&self, ty: &Ty) -> bool {
        !ty.is_ref() || !self.api.borrows(ty.core())
    }

    fn can_pass(&self, ty: &Ty) -> bool {
        matches!(ty.core().std().0, "fn" | "Option") || self.can_draw(&standard::owned(ty.core()))
    }

    /// Whether the harness can draw one. A parameter is given the benefit of the doubt.
    pub fn can_draw(&self, ty: &Ty) -> bool {
        let all = |parts: &[Ty]| parts.iter().all(|it| self.can_draw(it));
        match ty.std() {
            _ if ty.is_param() || ty.head.starts_with(['#', ':']) && !ty.is_ground() => true,
            _ if standard::is_scalar(ty) || ty.head.starts_with('#') => true,
            ("&", [text]) | ("Box" | "Arc" | "Cow", [text]) if &*text.head == "str" => true,
            ("&" | "&mut" | "Box" | "Cow", [slice]) if &*slice.head == "[]" => {
                all(&slice.args) && !(ty.is_ref() && self.api.borrows(slice))
            }
            ("&" | "&mut", [to]) => self.can_draw(to) && !self.api.borrows(to),
            ("()", items) => items.len() <= 4 && all(items),
            ("[;]", parts) => all(parts),
            ("PhantomData" | "BuildHasherDefault", _) => true,
            ("IntoIter", items) => ty.head.starts_with("std::vec") && all(items),
            ("Ordering", _) => ty.head.starts_with("std::cmp"),
            ("", _) => self.made.contains(&ty.head) && !self.api.is_unsized(ty),
            (name, parts) => {
                DRAWN.split(' ').chain(hostile::NAMES).any(|it| it == name) && all(parts)
            }
        }
    }

    /// The crate's types that are made when one of this type is drawn.
    pub fn parts<'t>(&self, ty: &'t Ty) -> Vec<&'t Ty> {
        match ty.std().0 {
            "" => vec![ty],
            "PhantomData" | "BuildHasherDefault" => Vec::new(),
            "HashMap" => ty.args.iter().take(2).flat_map(|it| self.parts(it)).collect(),
            "HashSet" => ty.args.iter().take(1).flat_map(|it| self.parts(it)).collect(),
            _ => ty.args.iter().flat_map(|it| self.parts(it)).collect(),
        }
    }
}
