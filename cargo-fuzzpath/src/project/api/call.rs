//! Writes the body of a target that calls one function.

use super::arguments::{has_parameters, Writer};
use super::consume::Consumer;
use super::feed::{Feed, InputType};
use super::items::{Definition, Id};
use super::reach::Graph;
use super::resolved::Api;
use super::shape::{Header, Receiver, Shape};
use super::words;

/// What a parameter that takes a document tends to be called.
const INPUT_NAMES: &[&str] =
    &["input", "data", "bytes", "src", "source", "text", "reader", "haystack", "buf", "s"];

/// A call that feeds the input to a function.
pub struct Call {
    pub function: Id,
    pub header: Header,
    /// The function's paths, the one that is called first.
    pub paths: Vec<String>,
    /// The name of the parameter that takes the input.
    pub parameter: String,
    pub input: InputType,
    pub body: Vec<String>,
    pub guesses: i32,
    /// The functions that the body then calls on the result.
    pub followed_by: Vec<Id>,
}

/// The call of a function, if other crates can make one.
pub fn write(api: &Api, graph: &Graph, function: Id) -> Option<Call> {
    let header = api.header(function)?;
    let feeds = (header.parameters.iter().enumerate())
        .filter_map(|(index, (_, shape))| Some((index, Feed::of(shape, &header.bounds)?)));
    let (index, feed) = feeds.min_by_key(|(index, feed)| {
        let is_named_so = INPUT_NAMES.contains(&header.parameters[*index].0.as_str());
        (feed.borrow == "&mut " && !feed.is_reader(), !is_named_so)
    })?;
    let paths = paths(api, function, &header.name)?;
    let mut writer = Writer::new(api);
    let callee = callee(&mut writer, function, &header, &paths[0])?;
    let arguments = writer.arguments(&header, Some((index, &feed)))?;
    let expression = match callee {
        Callee::Named(name) => format!("{name}{arguments}"),
        Callee::Parsed(path) => format!("text.parse::<{path}>()"),
    };
    let mut consumer = Consumer::new(writer, graph, &feed);
    consumer.consume(&expression, header.output.as_ref());
    // A conversion that cannot fail does next to nothing, unless it gives a lazy parser.
    (header.name != "from" || !consumer.called.is_empty()).then_some(())?;
    Some(Call {
        function,
        parameter: header.parameters[index].0.clone(),
        input: feed.input,
        body: consumer.writer.lines,
        guesses: consumer.writer.guesses,
        followed_by: consumer.called,
        header,
        paths,
    })
}

/// A function's public paths, and then the one where it is defined.
fn paths(api: &Api, function: Id, name: &str) -> Option<Vec<String>> {
    let own = &api.items.functions[function];
    let Some(block) = own.owner else {
        let public = api.names.paths(&Definition::Function(function));
        let home = format!("{}::{name}", api.items.modules[own.module].path);
        return public.first().map(|_| [public, &[home]].concat());
    };
    let Shape::Local(id, _) = api.blocks[block].self_type else { return None };
    let (public, item) = (api.names.paths(&Definition::Type(id)), &api.items.types[id]);
    let home = format!("{}::{}", api.items.modules[item.module].path, item.name);
    public.first()?;
    Some(public.iter().chain([&home]).map(|path| format!("{path}::{name}")).collect())
}

enum Callee {
    /// What comes before the arguments.
    Named(String),
    /// A type that is `FromStr`.
    Parsed(String),
}

fn callee(writer: &mut Writer, function: Id, header: &Header, path: &str) -> Option<Callee> {
    let (api, name) = (writer.api, &header.name);
    let Some(block) = api.items.functions[function].owner.map(|id| &api.blocks[id]) else {
        return Some(Callee::Named(path.to_owned()));
    };
    let Shape::Local(id, _) = block.self_type else { return None };
    let Some(of_trait) = &block.of_trait else {
        let namesakes =
            api.methods_of(id).filter(|&one| api.items.functions[one].signature.ident == name);
        // Without its type arguments, a path could mean either.
        (namesakes.count() == 1).then_some(())?;
        if header.receiver == Receiver::None {
            return Some(Callee::Named(path.to_owned()));
        }
        let value = writer.instance(id)?;
        let receiver = writer.bind(
            &words::noun(&api.items.types[id].name),
            &value,
            header.receiver == Receiver::Mutable,
        );
        return Some(Callee::Named(format!("{receiver}.{name}")));
    };
    let own = api.path_of(id).filter(|_| !has_parameters(api, id))?;
    let of_trait = match of_trait {
        _ if header.receiver != Receiver::None || !block.bounds.as_ref()?.is_empty() => {
            return None
        }
        _ if of_trait.is("FromStr") => return Some(Callee::Parsed(own.clone())),
        _ if of_trait.is("From") => "From<_>",
        _ if of_trait.is("TryFrom") => "std::convert::TryFrom<_>",
        Shape::Local(id, arguments) if arguments.is_empty() => api.path_of(*id)?,
        _ => return None,
    };
    Some(Callee::Named(format!("<{own} as {of_trait}>::{name}")))
}
