//! Writes checks that what is printed or encoded is read back as it was.

use super::body::{Body, Context};
use super::call::{Call, Role};
use super::check::ROUND_TRIP;
use super::functions::{module_of, Placed};
use super::parsers::{self, Medium};
use super::results::successful;
use super::signature::Signature;
use crate::project::api::{standard, words, Ty};
use std::collections::BTreeMap;

/// Verbs that undo each other.
const INVERSES: &[(&[&str], &[&str])] = &[
    (&["encode"], &["decode"]),
    (&["compress", "deflate"], &["decompress", "uncompress", "inflate"]),
    (&["escape", "quote"], &["unescape", "unquote"]),
    (&["pack", "marshal"], &["unpack", "unmarshal"]),
    (
        &["serialize", "write", "dump", "print", "format", "emit", "stringify", ""],
        &["deserialize", "read", "load", "parse", ""],
    ),
];
/// Words that only say what the encoded form is held in.
const FILLERS: &[&str] = &[
    "to", "as", "into", "from", "try", "str", "string", "bytes", "slice", "vec", "reader", "writer",
];
/// More of them for one type would only repeat each other.
const MOST_FOR_A_TYPE: usize = 4;

/// Whether one name is that of the other's inverse, as `to_hex` is for `from_hex`.
fn are_inverses(encoder: &str, decoder: &str) -> bool {
    let rest = |name: &str, verbs: &[&str], filler: &[&str]| {
        let has_verb =
            words::has_any(name, verbs) || verbs.contains(&"") && words::has_any(name, filler);
        let is_telling =
            |word: &String| !verbs.contains(&word.as_str()) && !FILLERS.contains(&word.as_str());
        has_verb.then(|| Vec::from_iter(words::of(name).into_iter().filter(is_telling)))
    };
    INVERSES.iter().any(|(there, back)| {
        let own = rest(encoder, there, &["to", "as", "into"]);
        own.is_some() && own == rest(decoder, back, &["from"])
    })
}

/// The round trips among these signatures.
pub fn calls(context: &Context, signatures: &[Signature]) -> Vec<Placed> {
    let mut decoders: BTreeMap<Ty, Vec<&Signature>> = BTreeMap::new();
    for signature in signatures.iter().filter(|it| !it.function.is_async) {
        let input =
            parsers::input_of(context.api, signature.function).filter(|it| it.1 != Medium::File);
        if input.is_some_and(|(at, _)| {
            at + 1 == signature.inputs.len() && at <= usize::from(signature.function.has_receiver())
        }) {
            decoders.entry(signature.output.success().clone()).or_default().push(signature);
        }
    }
    let mut all: Vec<Placed> = Vec::new();
    for encoder in
        signatures.iter().filter(|it| !it.function.is_async && !it.function.is_deprecated)
    {
        let values = encoder.inputs.iter().enumerate().take(2);
        let trips = values.flat_map(|(at, value)| {
            let decoders = decoders.get(&standard::owned(value.core())).into_iter().flatten();
            decoders.map(move |&decoder| Trip { context, encoder, decoder, at })
        });
        let best = trips.filter_map(|trip| {
            Some((trip.decoder.function.std_trait() != "FromStr", trip.call()?))
        });
        let has_room = |(subject, _): &Placed| {
            context.api.public(subject).is_none()
                || all.iter().filter(|it| it.0 == *subject).count() < MOST_FOR_A_TYPE
        };
        all.extend(best.min_by_key(|it| it.0).map(|it| it.1).filter(has_room));
    }
    all
}

struct Trip<'a> {
    context: &'a Context<'a>,
    encoder: &'a Signature<'a>,
    decoder: &'a Signature<'a>,
    /// Which of the encoder's arguments is the value. One before it is what both are methods of.
    at: usize,
}

/// Whether a type is text or bytes.
fn is_text(ty: &Ty) -> Option<bool> {
    match ty.std() {
        ("&" | "&mut" | "Cow" | "Box" | "Cursor", [inner]) => is_text(inner),
        ("str" | "String", _) => Some(true),
        ("[]" | "[;]" | "Vec", [item, ..]) if &*item.head == "u8" => Some(false),
        _ => None,
    }
}

/// The code that passes a variable of text or bytes as this type.
fn pass(variable: &str, ty: &Ty) -> Option<String> {
    Some(match ty.std() {
        ("&", [to]) if &*to.head == "str" => format!("&*{variable}"),
        ("&", [to]) if &*to.head == "[]" => format!("&{variable}[..]"),
        (borrow @ ("&" | "&mut"), [to]) => {
            format!("{borrow} {}", pass(variable, to)?).replace("& ", "&")
        }
        ("String", _) => format!("{variable}.to_string()"),
        ("Vec", _) => format!("{variable}.to_vec()"),
        ("Cursor", [inner]) => format!("std::io::Cursor::new({})", pass(variable, inner)?),
        _ => return None,
    })
}

impl Trip<'_> {
    fn call(&self) -> Option<Placed> {
        let (api, Self { encoder, decoder, .. }) = (self.context.api, self);
        let is_printing = encoder.function.std_trait() == "Display";
        let there = if is_printing { "to_string" } else { &encoder.function.name };
        let (back, value) = (&decoder.function.name, &encoder.inputs[self.at]);
        let is_subject = api.public(value.core()).is_some();
        let is_related = is_subject
            || module_of(encoder.function) == module_of(decoder.function)
                && is_text(value).is_some();
        (is_related && are_inverses(there, back) && decoder.inputs.len() == self.at + 1)
            .then_some(())?;
        let (mut body, mut shared) = (Body::new(self.context), Vec::new());
        if self.at > 0 {
            let is_alike =
                encoder.inputs[0] == decoder.inputs[0] && &*encoder.inputs[0].head == "&";
            shared.push(body.argument("", &encoder.inputs[0], false).filter(|_| is_alike)?);
        }
        let (original, argument) = match &*value.head {
            "&" if is_subject => ("this".to_owned(), "this".to_owned()),
            _ if is_subject => ("this".to_owned(), "Clone::clone(this)".to_owned()),
            _ => {
                let name = body.draw("original", &standard::owned(value.core()), true)?;
                (format!("&{name}"), pass(&name, value)?)
            }
        };
        (!is_subject
            || &*value.head == "&"
            || api.is(value, "std::clone::Clone") && !value.is_ref())
        .then_some(())?;
        let mut arguments = [shared.clone(), vec![argument]].concat();
        let is_encoded_as_text = match &encoder.inputs[self.at + 1..] {
            [] => {
                let code = encoder.code(&mut body, &arguments)?;
                body.run(Some(&successful(&encoder.output, "encoded")), code);
                is_text(encoder.output.success()).or(is_printing.then_some(true))?
            }
            [writer] => {
                is_text(writer).filter(|_| matches!(writer.core().std().0, "Vec" | "String"))?;
                body.run(
                    Some("mut encoded"),
                    format!("{}::new()", self.context.spelling.path(writer.core())?),
                );
                arguments.push("&mut encoded".to_owned());
                // A writer that is taken by value is now a reference.
                let code = encoder
                    .code(&mut body, &arguments)
                    .filter(|code| writer.is_ref() || !code.contains(">("))?;
                body.run(Some(&successful(&encoder.output, "_")), code);
                is_text(writer)?
            }
            _ => return None,
        };
        let medium = decoder.inputs.last()?;
        (is_text(medium)? == is_encoded_as_text).then_some(())?;
        shared.push(pass("encoded", medium)?);
        let code = decoder.code(&mut body, &shared)?;
        body.run(Some("decoded"), code);
        let mut assert = |pattern: &str, fault: &str| {
            body.run(None, format!("assert!(matches!(&decoded, {pattern}), \"{ROUND_TRIP}`{back}` {fault} `{there}` gives\")"))
        };
        if *decoder.output.success() != decoder.output {
            assert(&successful(&decoder.output, "_"), "refuses what");
        }
        let can_compare = api.is(&standard::owned(value.core()), "std::cmp::PartialEq");
        if can_compare {
            // Not a number equals nothing.
            let exception = if is_subject && !api.is(value.core(), "std::cmp::Eq") {
                " || this != this"
            } else {
                ""
            };
            let pattern = format!(
                "{} if parsed == {original}{exception}",
                successful(&decoder.output, "parsed")
            );
            assert(&pattern, "makes another value of what");
        }
        let name = format!("{}, then {back}", encoder.name().replace(" as Display", "::to_string"));
        Some(match is_subject {
            true => (value.core().clone(), body.finish(name, Role::Checks)),
            false => (
                module_of(encoder.function),
                Call { score: i32::MIN, ..body.finish(name, Role::Feeds) },
            ),
        })
    }
}

/// Those through JSON, for a type that has serde's traits.
pub fn through_serde(context: &Context, subject: &Ty) -> Vec<Call> {
    let (api, mut all) = (context.api, Vec::new());
    let (Some(ty), true) = (context.spelling.ty(subject), api.is(subject, "serde::Deserialize"))
    else {
        return all;
    };
    if api.is_by_hand(subject, "serde::Deserialize") {
        let mut body = Body::new(context);
        let json = body.draw("json", &Ty::plain("str").within("&"), true).unwrap_or_default();
        let name = (format!("{}::deserialize", subject.name()), Role::Parses);
        let output = Ty::new("std::result::Result", [subject.clone(), Ty::plain("?")]);
        let call = body.conclude(
            name,
            format!("serde_json::from_str::<{ty}>({json})"),
            &output,
            Some(subject),
        );
        all.push(Call { score: -100, ..call });
    }
    if api.is(subject, "serde::Serialize") && !api.borrows(subject) {
        let mut body = Body::new(context);
        body.run(Some("Ok(json)"), "serde_json::to_value(this)");
        body.run(Some("decoded"), format!("serde_json::from_value::<{ty}>(json.clone())"));
        // JSON has null for a float that is not finite.
        let test = "decoded.is_ok() || json.to_string().contains(\"null\")";
        body.run(
            None,
            format!(
                "assert!({test}, \"{ROUND_TRIP}`deserialize` refuses what `serialize` gives\")"
            ),
        );
        if api.is(subject, "std::cmp::PartialEq") {
            // A derived implementation may be told to skip fields.
            let is_by_hand = ["serde::Serialize", "serde::Deserialize"]
                .iter()
                .any(|it| api.is_by_hand(subject, it));
            let exception = if is_by_hand {
                "json.to_string().contains(\"null\")"
            } else {
                "serde_json::to_value(parsed).unwrap() == json"
            };
            let test = format!("decoded.iter().all(|parsed| parsed == this || {exception})");
            body.run(None, format!("assert!({test}, \"{ROUND_TRIP}`deserialize` makes another value of what `serialize` gives\")"));
        }
        all.push(
            body.finish(format!("{}::serialize, then deserialize", subject.name()), Role::Checks),
        );
    }
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_inverses_if_their_verbs_are_and_the_rest_is_the_same() {
        let pairs = "to_string:from_str to_string:parse to_hex:from_hex encode:decode write_to:read_from as_bytes:from_slice";
        let others =
            "to_hex:from_str encode:parse to_be_bytes:from_le_bytes name:from_str to_string:new";
        for (list, expected) in [(pairs, true), (others, false)] {
            for (there, back) in list.split(' ').filter_map(|pair| pair.split_once(':')) {
                assert_eq!(super::are_inverses(there, back), expected, "{there} and {back}");
            }
        }
    }
}
