//! The functions that a target could call, likeliest first.

use super::feed::InputType;
use super::library::Library;
use super::resolved::Api;
use super::{call, rank, reach};
use std::collections::BTreeSet;

/// A function that a target could call, and the call.
#[derive(Debug)]
pub struct Candidate {
    /// Its shortest public path, such as `semver::Version::parse`.
    pub path: String,
    /// Every path that a user may know it by.
    pub aliases: Vec<String>,
    pub input: InputType,
    /// The lines of the target's body.
    pub body: Vec<String>,
    /// Whether its input may name a file, a command or a host, which a fuzzer must not make up.
    pub has_effects: bool,
    /// Higher is more worth fuzzing.
    score: f64,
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
