//! Reads a crate's public API, and writes calls that feed a fuzzer's input to it.
//!
//! Nothing is compiled, so whatever cannot be known from the source, such as a `cfg` that a build
//! script sets or an item that a macro writes, is left out rather than guessed.

mod arguments;
mod attributes;
mod call;
mod consume;
mod feed;
mod items;
mod library;
mod names;
mod rank;
mod reach;
mod shape;

pub use library::Library;

use items::{Definition, Id, Items};
use names::Names;
use shape::{Block, Shape};
use std::collections::BTreeSet;

/// What a target takes from the fuzzer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// `data: &[u8]`
    Bytes,
    /// `text: &str`
    Text,
}

/// A function that a target could call, and the call.
#[derive(Debug)]
pub struct Candidate {
    /// Its shortest public path, such as `semver::Version::parse`.
    pub path: String,
    /// Every path that a user may know it by.
    pub aliases: Vec<String>,
    pub input: Input,
    /// The lines of the target's body.
    pub body: Vec<String>,
    /// Whether its input may name a file, a command or a host, which a fuzzer must not make up.
    pub has_effects: bool,
    /// Higher is more worth fuzzing.
    score: f64,
}

/// A library's items, with their names resolved.
struct Api {
    items: Items,
    names: Names,
    /// One for each of the items' `impl`s.
    blocks: Vec<Block>,
}

impl Api {
    fn read(library: &Library) -> Self {
        let items = Items::read(library);
        let mut api = Self { names: Names::resolve(&items, &library.name), items, blocks: vec![] };
        api.blocks = (0..api.items.impls.len()).map(|id| api.block(id)).collect();
        api
    }

    /// The shortest public path of a type.
    fn path_of(&self, id: Id) -> Option<&String> {
        self.names.paths(&Definition::Type(id)).first()
    }

    /// The `impl`s of a type, each with its index.
    fn blocks_of(&self, id: Id) -> impl Iterator<Item = (Id, &Block)> {
        let blocks = self.blocks.iter().enumerate();
        blocks
            .filter(move |(_, block)| matches!(block.self_type, Shape::Local(own, _) if own == id))
    }

    fn functions_in(&self, block: Id) -> impl Iterator<Item = Id> + '_ {
        let functions = &self.items.functions;
        (0..functions.len()).filter(move |&id| functions[id].owner == Some(block))
    }

    /// The functions of a type that belong to no trait.
    fn methods_of(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        let own = self.blocks_of(id).filter(|(_, block)| block.of_trait.is_none());
        own.flat_map(|(block, _)| self.functions_in(block))
    }
}

/// Every function of these libraries that can be fed, likeliest first.
pub fn candidates(libraries: &[Library]) -> Vec<Candidate> {
    let mut all: Vec<Candidate> = libraries.iter().flat_map(candidates_in).collect();
    all.sort_by(|a, b| a.has_effects.cmp(&b.has_effects).then(b.score.total_cmp(&a.score)));
    // A method and a trait's function may have one path.
    let mut paths = BTreeSet::new();
    all.retain(|candidate| paths.insert(candidate.path.clone()));
    all
}

fn candidates_in(library: &Library) -> Vec<Candidate> {
    let api = Api::read(library);
    let graph = reach::Graph::new(&api);
    let calls = (0..api.items.functions.len()).filter_map(|id| call::write(&api, &graph, id));
    let candidate = |call: call::Call| Candidate {
        score: rank::score(&call, &graph, &library.name),
        has_effects: rank::has_effects(&call, &graph),
        path: call.paths[0].clone(),
        aliases: call.paths,
        input: call.input,
        body: call.body,
    };
    calls.map(candidate).collect()
}
