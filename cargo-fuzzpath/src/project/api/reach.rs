//! A rough call graph, to tell how much code lies behind a function, and whether it touches the
//! world outside the process.

use super::items::{Definition, Id};
use super::resolved::Api;
use super::shape::Shape;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};

/// Names that mean files, processes or the network.
const OUTSIDE: &[&str] = &[
    "fs",
    "File",
    "OpenOptions",
    "Command",
    "TcpStream",
    "TcpListener",
    "UdpSocket",
    "UnixStream",
    "UnixListener",
    "set_current_dir",
];

/// A method whose receiver's type is unknown may be any of its name, if there are this few.
const MOST_NAMESAKES: usize = 3;

#[derive(Default)]
struct Node {
    tokens: usize,
    mentions_outside: bool,
    /// The functions that it surely calls.
    sure: BTreeSet<Id>,
    /// Those that it may call.
    likely: BTreeSet<Id>,
    /// For a constructor, those that its caller may go on to use.
    opened: Vec<Id>,
}

/// One node for each of the library's functions.
pub struct Graph(Vec<Node>);

impl Graph {
    /// Finds what each function of a library refers to.
    pub fn new(api: &Api) -> Self {
        let mut methods: BTreeMap<String, Vec<(Id, Id)>> = BTreeMap::new();
        for (id, function) in api.items.functions.iter().enumerate() {
            if let Some(owner) = type_of(api, id) {
                methods.entry(function.signature.ident.to_string()).or_default().push((owner, id));
            }
        }
        let node = |id| {
            let mut scan = Scan { api, methods: &methods, function: id, node: Node::default() };
            scan.tokens(api.items.functions[id].body.clone());
            scan.node
        };
        let mut nodes: Vec<Node> = (0..api.items.functions.len()).map(node).collect();
        // What a type is made for is often done through a trait, in generic code that hides it.
        let through_traits = trait_functions(api);
        for (id, node) in nodes.iter_mut().enumerate() {
            let is_constructor = api.items.functions[id].signature.receiver().is_none();
            let owner = type_of(api, id).filter(|_| is_constructor);
            node.opened
                .extend(owner.and_then(|owner| through_traits.get(&owner)).into_iter().flatten());
        }
        Self(nodes)
    }

    /// The tokens in these functions and in all that they may call.
    pub fn size(&self, functions: &[Id]) -> usize {
        self.reached(functions, true).iter().map(|&id| self.0[id].tokens).sum()
    }

    /// Whether a function, or one that it surely calls, uses files, processes or the network.
    pub fn has_effects(&self, function: Id) -> bool {
        self.reached(&[function], false).iter().any(|&id| self.0[id].mentions_outside)
    }

    fn reached(&self, from: &[Id], follows_likely: bool) -> BTreeSet<Id> {
        let (mut reached, mut next) = (BTreeSet::new(), from.to_vec());
        while let Some(id) = next.pop() {
            if reached.insert(id) {
                next.extend(&self.0[id].sure);
                next.extend(self.0[id].likely.iter().filter(|_| follows_likely));
                next.extend(
                    self.0[id].opened.iter().filter(|_| follows_likely && !from.contains(&id)),
                );
            }
        }
        reached
    }
}

fn type_of(api: &Api, function: Id) -> Option<Id> {
    let owner = match &api.blocks[api.items.functions[function].owner?].self_type {
        Shape::Shared(inner) | Shape::Mutable(inner) => inner,
        owner => owner,
    };
    match owner {
        Shape::Local(id, _) => Some(*id),
        _ => None,
    }
}

/// Each type's functions of traits that are not the standard library's.
fn trait_functions(api: &Api) -> BTreeMap<Id, Vec<Id>> {
    let mut all: BTreeMap<Id, Vec<Id>> = BTreeMap::new();
    for (id, function) in api.items.functions.iter().enumerate() {
        let is_counted = match function.owner.and_then(|block| api.blocks[block].of_trait.as_ref())
        {
            Some(Shape::Named(path, _)) => path.contains("::") && !path.starts_with("fmt::"),
            other => other.is_some(),
        };
        if let Some(owner) = type_of(api, id).filter(|_| is_counted) {
            all.entry(owner).or_default().push(id);
        }
    }
    all
}

struct Scan<'a> {
    api: &'a Api,
    /// By name: each method's type, and the method.
    methods: &'a BTreeMap<String, Vec<(Id, Id)>>,
    function: Id,
    node: Node,
}

impl Scan<'_> {
    fn tokens(&mut self, tokens: TokenStream) {
        // The path being read, and what came before its dot if it is a method's name.
        let (mut path, mut receiver, mut continues) = (Vec::<String>::new(), None, false);
        for token in tokens {
            self.node.tokens += 1;
            match token {
                TokenTree::Ident(name) if continues => path.push(name.to_string()),
                TokenTree::Punct(mark)
                    if mark.as_char() == ':'
                        && (continues || mark.spacing() == proc_macro2::Spacing::Joint) =>
                {
                    continues = true;
                    continue;
                }
                other => {
                    let before = std::mem::take(&mut path);
                    let was_method = if before.is_empty() { None } else { receiver.take() };
                    self.mention(&before, was_method);
                    match other {
                        TokenTree::Ident(name) => path.push(name.to_string()),
                        TokenTree::Punct(mark) if mark.as_char() == '.' => {
                            receiver = Some(before == ["self"])
                        }
                        TokenTree::Group(group) => self.tokens(group.stream()),
                        _ => receiver = None,
                    }
                }
            }
            continues = false;
        }
        self.mention(&path, receiver);
    }

    /// `is_on_self` is there for a method.
    fn mention(&mut self, path: &[String], is_on_self: Option<bool>) {
        let Some((name, start)) = path.split_last() else { return };
        let (api, module) = (self.api, self.api.items.functions[self.function].module);
        let namesakes = self.methods.get(name).map_or(&[][..], Vec::as_slice);
        let owner = match is_on_self {
            Some(true) => type_of(api, self.function),
            Some(false) => None,
            None if start == ["Self"] => type_of(api, self.function),
            None => {
                self.node.sure.extend(api.names.function_at(&api.items, module, path));
                let named = if start.is_empty() { path } else { start };
                match api.names.type_at(&api.items, module, named) {
                    Definition::Type(id) if !start.is_empty() => Some(id),
                    Definition::Foreign(full) => {
                        let is_outside = |name: &String| OUTSIDE.contains(&name.as_str());
                        self.node.mentions_outside |=
                            full.len() + start.len() > 1 && full.iter().any(is_outside);
                        return;
                    }
                    _ => return,
                }
            }
        };
        self.node.mentions_outside |= owner.is_none() && name == "to_socket_addrs";
        let own = namesakes.iter().filter(|&&(of, _)| Some(of) == owner).map(|&(_, id)| id);
        self.node.sure.extend(own);
        if owner.is_none() && namesakes.len() <= MOST_NAMESAKES {
            self.node.likely.extend(namesakes.iter().map(|&(_, id)| id));
        }
    }
}
