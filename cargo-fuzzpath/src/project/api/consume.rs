//! Uses what a call returns. A lazy parser has done nothing until it is drained.

use super::arguments::Writer;
use super::feed::{self, Feed, InputType};
use super::items::Id;
use super::reach::Graph;
use super::shape::{Bounds, Header, Receiver, Shape};
use super::words;

/// Methods that give one piece at a time, and those that do the whole job, by their first word.
const STEPS: &[&str] = &["next", "read"];
const JOBS: &[&str] = &["parse", "decode", "decompress", "deserialize", "load", "lex", "tokenize"];

/// Writes the rest of a body, from the call on.
#[derive(Clone)]
pub struct Consumer<'a> {
    pub writer: Writer<'a>,
    graph: &'a Graph,
    feed: &'a Feed,
    /// The library's functions that the rest calls.
    pub called: Vec<Id>,
    is_handed_over: bool,
}

impl<'a> Consumer<'a> {
    /// Goes on from the lines that `writer` has.
    pub fn new(writer: Writer<'a>, graph: &'a Graph, feed: &'a Feed) -> Self {
        Self { writer, graph, feed, called: Vec::new(), is_handed_over: false }
    }

    /// Writes a call, and the use of what it returns.
    pub fn consume(&mut self, call: &str, output: Option<&Shape>) {
        let Some(output) = output else { return self.writer.lines.push(format!("{call};")) };
        // What was made from a slice and could fail has been parsed. A reader may have given no
        // more than a header.
        let is_lazy = unwrapped(output).0.is_none() || self.feed.is_reader();
        if self.drain(call, output).is_none() && !(is_lazy && self.drive(call, output).is_some()) {
            self.keep(call);
        }
    }

    /// Unused results would let the optimizer drop the code that makes them.
    fn keep(&mut self, call: &str) {
        self.writer.lines.push(format!("let _ = std::hint::black_box({call});"));
    }

    /// Some parsers repeat their last event for ever, so every loop has a bound.
    fn bound(&self) -> &'static str {
        match self.feed.input {
            InputType::Bytes => "4 * data.len() + 16",
            InputType::Text => "4 * text.len() + 16",
        }
    }

    /// Names the value that a call gives, and leaves the body if it gives none.
    fn bind(&mut self, call: &str, output: &Shape, is_mutable: bool) -> String {
        let (variant, value) = unwrapped(output);
        let name = match value {
            Shape::Local(id, _) => words::noun(&self.writer.api.items.types[*id].name),
            _ => "output".to_owned(),
        };
        let Some(variant) = variant else { return self.writer.bind(&name, call, is_mutable) };
        let (name, keyword) = (self.writer.variable(&name), if is_mutable { "mut " } else { "" });
        self.writer
            .lines
            .push(format!("let {variant}({keyword}{name}) = {call} else {{ return }};"));
        name
    }

    /// Runs an iterator or a reader to its end.
    fn drain(&mut self, call: &str, output: &Shape) -> Option<()> {
        let value = unwrapped(output).1;
        let lines = if let Some(item) = self.implemented(value, "Iterator") {
            let name = self.bind(call, output, false);
            let mut lines = vec![format!("for item in {name}.take({}) {{", self.bound())];
            match item.is("Result") {
                true => lines.extend(stop_if("std::hint::black_box(item).is_err()")),
                false => lines.push("    std::hint::black_box(item);".to_owned()),
            }
            [lines, vec!["}".to_owned()]].concat()
        } else {
            self.implemented(value, "Read")?;
            let name = self.bind(call, output, false);
            let limited = format!("std::io::Read::take({name}, 1 << 20)");
            vec![format!("let _ = std::io::copy(&mut {limited}, &mut std::io::sink());")]
        };
        self.writer.lines.extend(lines);
        Some(())
    }

    /// If a value has a trait: its `Item`, or else anything.
    fn implemented(&mut self, value: &Shape, name: &str) -> Option<Shape> {
        let api = self.writer.api;
        match value.inside("Box").filter(|inner| matches!(inner, Shape::Dyn(_))).unwrap_or(value) {
            Shape::Impl(traits) | Shape::Dyn(traits) => {
                let found = traits.iter().find(|one| one.is(name))?;
                Some(found.inside(name).cloned().unwrap_or(Shape::Other))
            }
            Shape::Local(id, _) => {
                let (index, block) = api.blocks_of(*id).find(|(_, block)| {
                    block.of_trait.as_ref().is_some_and(|one| one.is(name))
                        && block
                            .bounds
                            .as_ref()
                            .is_some_and(|bounds| self.fits(value, &block.self_type, bounds))
                })?;
                self.called.extend(api.functions_in(index));
                Some(block.item.clone().unwrap_or(Shape::Other))
            }
            _ => None,
        }
    }

    /// Whether an `impl` for `pattern`, with these bounds, is one for `value`.
    fn fits(&self, value: &Shape, pattern: &Shape, bounds: &Bounds) -> bool {
        let (Shape::Local(_, actual), Shape::Local(_, wanted)) = (value, pattern) else {
            return false;
        };
        let holds = |actual: Option<&Shape>, bound: &Shape| match (actual, bound) {
            _ if bound.is("'static") => false,
            _ if feed::is_common(bound) => true,
            // A library gives out no value of its own types that its own `impl`s refuse.
            (None | Some(Shape::Local(..)), Shape::Local(..)) => true,
            (Some(Shape::Parameter(_)), _) => {
                self.feed.traits.contains(&bound.to_string().as_str())
            }
            (Some(actual), _) if actual.to_string() == "&[u8]" => {
                bound.is("Read") || bound.is("BufRead")
            }
            (Some(Shape::Local(..) | Shape::Named(..)), _) => {
                self.feed.is_reader() && bound.is("Read")
            }
            _ => false,
        };
        wanted.iter().enumerate().all(|(index, wanted)| match wanted {
            Shape::Parameter(name) => {
                bounds.get(name).into_iter().flatten().all(|bound| holds(actual.get(index), bound))
            }
            _ => !wanted.is_generic() && actual.get(index) == Some(wanted),
        })
    }

    /// Calls the method that makes a lazy value do its work: of several, the one with most code
    /// behind it.
    fn drive(&mut self, call: &str, output: &Shape) -> Option<()> {
        let (api, value) = (self.writer.api, unwrapped(output).1);
        let Shape::Local(id, _) = value else { return None };
        let attempt = |method: Id| {
            let header = api.header(method).filter(|header| header.receiver != Receiver::None)?;
            let block = &api.blocks[api.items.functions[method].owner?];
            self.fits(value, &block.self_type, &header.bounds).then_some(())?;
            let mut attempt = self.clone();
            let merit = attempt.call_method(call, output, &header)?;
            attempt.called.push(method);
            (!self.graph.has_effects(method)).then_some(())?;
            let size = self.graph.size(&attempt.called).max(1).ilog2() as i32;
            Some((
                (merit + size - 2 * attempt.writer.guesses, -(header.name.len() as i32)),
                attempt,
            ))
        };
        *self = api.methods_of(*id).filter_map(attempt).max_by_key(|(merit, _)| *merit)?.1;
        Some(())
    }

    /// Returns how likely this method is to be the one that users call.
    fn call_method(&mut self, call: &str, output: &Shape, method: &Header) -> Option<i32> {
        let (result, words) = (method.output.as_ref()?, words::of(&method.name));
        let verb = words.first()?.as_str();
        let name = self.bind(call, output, method.receiver == Receiver::Mutable);
        let call = format!("{name}.{}{}", method.name, self.writer.arguments(method, None)?);
        let brevity = -(words.len() as i32) - method.parameters.len() as i32;
        if self.drain(&call, result).is_some() {
            return Some(3 + brevity);
        }
        // A decoder may read the header, and hand over to another type for the rest.
        let hands_over = method.receiver == Receiver::Plain && STEPS.contains(&verb);
        if hands_over && !std::mem::replace(&mut self.is_handed_over, true) {
            return self.drive(&call, result).map(|()| 3 + brevity);
        }
        let has_ended = match unwrapped(result) {
            _ if JOBS.contains(&verb) => {
                self.keep(&call);
                return Some(3 + brevity);
            }
            _ if !STEPS.contains(&verb) || method.receiver != Receiver::Mutable => return None,
            (Some("Ok"), inner) if inner.is("Option") => format!("!matches!({call}, Ok(Some(_)))"),
            (Some("Ok"), _) => format!("{call}.is_err()"),
            (Some(_), inner) if inner.is("Result") => format!("!matches!({call}, Some(Ok(_)))"),
            (Some(_), _) => format!("{call}.is_none()"),
            (None, _) => return None,
        };
        // A second call needs its arguments and the receiver back.
        let is_lent =
            |(_, shape): &(String, Shape)| matches!(shape, Shape::Shared(_) | Shape::Mutable(_));
        (!method.keeps_receiver && method.parameters.iter().all(is_lent)).then_some(())?;
        let start = format!("for _ in 0..{} {{", self.bound());
        self.writer
            .lines
            .extend([start].into_iter().chain(stop_if(&has_ended)).chain(["}".into()]));
        Some(2 + brevity)
    }
}

/// The variant that holds a call's value, if it may give none, and the value's type.
fn unwrapped(output: &Shape) -> (Option<&'static str>, &Shape) {
    match (output.inside("Result"), output.inside("Option")) {
        (Some(value), _) => (Some("Ok"), value),
        (_, Some(value)) => (Some("Some"), value),
        _ => (None, output),
    }
}

fn stop_if(condition: &str) -> [String; 3] {
    [format!("    if {condition} {{"), "        break;".to_owned(), "    }".to_owned()]
}
